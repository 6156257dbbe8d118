"""A part of a node that is cached by itself."""

from typing import Annotated

import numpy as np

from photograft.engine.declare import declared_type
from photograft.macro import Macro
from photograft.sdk import AtSize, PreparedBy, node
from photograft.values import Image

seen = []


def width_times(image: Image, factor: float = 1.0) -> float:
    seen.append((image.shape, factor))
    return image.shape[1] * factor


@node("toy.prepared")
def prepared(
    image: Image,
    factor: float = 1.0,
    extra: float = 0.0,
    width: Annotated[float, PreparedBy(width_times), AtSize(10)] = 0.0,
) -> float:
    return width + extra + image.shape[1]


def test_it_runs_once_for_all_sizes_and_again_only_for_its_own_inputs():
    macro, photo = Macro(), np.zeros((20, 40, 3), np.uint8)
    macro.add("sum", prepared, image=macro.add("photo", "load.photo"), factor=2)
    assert [macro.run(photo, size=size).value for size in (None, 20)] == [60, 40]
    macro.set("sum.extra", 1)
    assert macro.run(photo).value == 61 and seen == [((5, 10), 2)]
    macro.set("sum.factor", 3)
    assert macro.run(photo).value == 71
    assert "width" not in declared_type(prepared).inputs
