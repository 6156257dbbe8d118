"""Where sketches come from."""

from pathlib import Path

import numpy as np

from photograft.imaging.regions import border_of
from photograft.sdk import WorkingImage, node, read_drawing
from photograft.values import Array, Sketch, Strokes

_BARE_CANVAS = (768, 1024)
_FAINTEST_INK = 0.1


@node("sketch.draw")
def draw(strokes: Strokes = Strokes(), image: WorkingImage | None = None) -> Sketch:
    """Strokes as a sketch, on a canvas in the shape of the image, or else of 4 to 3."""
    return Sketch.from_strokes(strokes, _BARE_CANVAS if image is None else image.shape)


@node("load.sketch")
def load_sketch(path: Path) -> Sketch:
    """A sketch, from a file with dark lines on a light or transparent ground."""
    return Sketch(ink_of(*read_drawing(path, channel=np.min)))


@node("sketch.from_image")
def from_image(image: WorkingImage) -> Sketch:
    """A picture of a drawing as a sketch, so that a graph can be run on files of sketches."""
    alpha = np.ones(image.shape, np.float32) if image.alpha is None else image.alpha
    return Sketch(ink_of(image.srgb().min(axis=2), alpha))


def ink_of(tone: Array, alpha: Array) -> Array:
    """How far each pixel is from the paper, whether that is white, grey, black or transparent."""
    on_white = 1 + (tone - 1) * alpha
    if np.ptp(on_white) < _FAINTEST_INK:  # Nothing, or white lines on a transparent ground.
        on_white = 1 - alpha
    # Paper covers most of the canvas, except that a silhouette may leave it only the border.
    paper = float(max(np.median(on_white), np.median(border_of(on_white))))
    darker, lighter = paper - on_white.min(), on_white.max() - paper
    if max(darker, lighter) < _FAINTEST_INK:
        return np.zeros_like(tone)
    ink: Array = (paper - on_white) / darker if darker > lighter else (on_white - paper) / lighter
    return np.clip(ink, 0, 1)
