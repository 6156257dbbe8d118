"""A result past the limit is refused before its memory is asked for."""

import tracemalloc

import numpy as np
import pytest

from photograft.errors import PhotograftError
from photograft.imaging import arrays, deferred, window
from photograft.macro import Macro
from photograft.values import Mask
from photograft_nodes.geometry.frame import extend
from photograft_nodes.geometry.water import reflect
from tests.support import noise

ALL_ROUND = dict.fromkeys(("left", "top", "right", "bottom"), 2)


def test_the_third_extension_is_refused_and_the_second_is_never_drawn():
    macro = Macro()
    image = macro.add("photo", "load.photo")
    for name in ("first", "second", "third"):
        image = macro.add(name, "geometry.extend", image=image, edges="mirror", **ALL_ROUND)
    tracemalloc.start()
    with pytest.raises(PhotograftError, match=r"'third'.* 25,000 x 18,750 .* 300 megapixels"):
        macro.run(np.zeros((150, 200, 3), np.uint8))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 3750 * 3


@pytest.mark.parametrize(
    "enlarge",
    [lambda: extend(Mask.empty((24, 32)), left=1), lambda: reflect(noise((24, 32)), depth=1)],
    ids=["a mask", "a reflection"],
)
def test_every_way_to_enlarge_has_the_limit(monkeypatch, enlarge):
    monkeypatch.setattr(arrays, "MAX_PIXELS", 1000)
    with pytest.raises(PhotograftError, match="the limit"):
        enlarge()


@pytest.mark.parametrize("edges", ["transparent", "mirror", "stretch", "repeat"])
def test_extending_in_bands_gives_the_same_picture(monkeypatch, edges):
    at_once = extend(noise(alpha=True), 1.7, 0.3, 0.2, 2, edges)
    monkeypatch.setattr(deferred, "LARGE", 0)
    monkeypatch.setattr(window, "BAND_PIXELS", 500)
    in_bands = extend(noise(alpha=True), 1.7, 0.3, 0.2, 2, edges)
    assert np.array_equal(in_bands.pixels, at_once.pixels)
    assert np.array_equal(in_bands.alpha, at_once.alpha)
