"""What a sketch or some words mean, as a deep vector that can be compared with those of photos."""

from functools import cache
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.regions import dilated, eroded, holes
from photograft.sdk import PhotograftError, Range, node
from photograft.values import Array, Backbone, Sketch, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SIGLIP, SigLipBackbone
from photograft_nodes.ranges import Fraction
from photograft_nodes.search import nouns
from photograft_nodes.search.lines import centre_lines

_CANVAS, _DRAWING, _WIDEST_GAP = 448, 390, 15
_DOODLES = 32
"""How many are averaged on the spot, for a backbone whose mean does not ship."""

_means: dict[tuple[str, int, int, float], Array] = {}


@node("search.appearance")
def appearance(
    sketch: Sketch,
    backbone: SigLipBackbone,
    grid: Annotated[int, Range(4, 28)] = 12,
    pen: Annotated[int, Range(1, 31)] = 7,
    fill: Fraction = 0.0,
) -> Vectors:
    """What a backbone sees in a sketch, less what it sees in every drawing.

    The sketch is drawn anew on 448 pixels with a `pen` so wide, and seen in `grid` by `grid`
    patches. `fill` darkens its inside, which helps DINOv2 and hinders SigLIP.
    """
    seen = unit_vector(sketch, backbone, grid, pen, fill) - _mean(backbone, grid, pen, fill)
    return Vectors(seen[None], basis=backbone.identity)


@node("search.meaning")
def meaning(
    appearance: Vectors | None = None,
    text: str = "",
    text_weight: Annotated[float, Range(0, 100, slider=(0, 30))] = 10.0,
    noun_weight: Annotated[float, Range(0, 10)] = 2.0,
) -> Vectors:
    """The vector to look up for a sketch, for words in English, or for a sketch that they narrow.

    It is the sum of the sketch's appearance, the nouns that it seems to show, and the text. The
    last two need SigLIP.
    """
    if appearance is None and not text.strip():
        raise PhotograftError("It needs a sketch, a photo or some words to look for.")
    basis = appearance.basis if appearance else SIGLIP.identity
    vector = normalised(appearance.rows[0]) if appearance else np.zeros(SIGLIP.width, np.float32)
    if appearance and noun_weight:
        vector = vector + noun_weight * nouns.blend(appearance)
    if text.strip():
        nouns.require_siglip(basis, "Words")
        vector = vector + text_weight * normalised(SIGLIP.embed_text(text))
    return Vectors(vector[None], basis=basis)


def unit_vector(sketch: Sketch, backbone: Backbone, grid: int, pen: int, fill: float) -> Array:
    """A backbone's view of a sketch that is centred and drawn anew."""
    lines, canvas = centre_lines(sketch, _DRAWING), np.zeros((_CANVAS, _CANVAS), np.uint8)
    top, left = (_CANVAS - np.array(lines.shape)) // 2
    canvas[top : top + lines.shape[0], left : left + lines.shape[1]] = lines
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pen, pen))
    tone = 1 - cv2.dilate(canvas, nib).astype(np.float32)
    if fill:
        outline = dilated(canvas > 0, _WIDEST_GAP // 2)
        tone *= 1 - np.float32(fill) * eroded(outline | holes(outline), _WIDEST_GAP // 2)
    return normalised(backbone.embed(np.dstack([tone] * 3), (grid, grid)).whole)


def mean_of_doodles(backbone: Backbone, grid: int, pen: int, fill: float, count: int) -> Array:
    """What all drawings have in common. With it, every sketch would find photos of drawings."""
    from photograft_nodes.search._doodles import doodle

    vectors = [unit_vector(doodle(seed), backbone, grid, pen, fill) for seed in range(count)]
    mean: Array = np.mean(vectors, axis=0)
    return mean


def mean_file(identity: str) -> Path:
    """Written by scripts/fit_sketch_vectors.py."""
    return Path(__file__).with_name("sketch_means") / f"{identity}.txt"


def _mean(backbone: Backbone, grid: int, pen: int, fill: float) -> Array:
    if backbone.identity in _shipped_means():
        return _shipped_means()[backbone.identity]
    if (key := (backbone.identity, grid, pen, fill)) not in _means:
        _means[key] = mean_of_doodles(backbone, grid, pen, fill, _DOODLES)
    return _means[key]


@cache
def _shipped_means() -> dict[str, Array]:
    return {file.stem: np.loadtxt(file, np.float32) for file in mean_file("any").parent.iterdir()}
