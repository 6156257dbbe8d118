"""SigLIP's vectors of common nouns, against which words and sketches are weighed."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.values import Array

LIST = Path(__file__).with_name("nouns.txt")
VECTORS = LIST.with_suffix(".npy")
"""Written by scripts/fit_sketch_vectors.py."""


class Nouns(NamedTuple):
    names: list[str]
    plain: Array
    """The unit vector of each bare noun."""
    drawn: Array
    """That of "a doodle of a" and the noun."""


def names() -> list[str]:
    lines = (line for line in LIST.read_text("utf-8").splitlines() if not line.startswith("#"))
    return [name.strip() for line in lines for name in line.split(",") if name.strip()]


@cache
def known() -> Nouns:
    return Nouns(names(), *np.load(VECTORS).astype(np.float32))
