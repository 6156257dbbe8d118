"""Brushes that copy from elsewhere in the picture."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import Role, node
from photograft.values import Array, Image, Strokes, Window
from photograft_nodes.composite.apply import mix
from photograft_nodes.paint.engine import Brush
from photograft_nodes.ranges import Fraction, Offset


@node("paint.clone")
def clone(
    image: Image,
    strokes: Strokes = Strokes(),
    offset_x: Annotated[Offset, Role("source_x")] = 0.0,
    offset_y: Annotated[Offset, Role("source_y")] = 0.03,
    hardness: Fraction = 0.5,
    opacity: Fraction = 1.0,
    flow: Fraction = 1.0,
) -> Image:
    """Paint with the picture itself, taken from an offset to the right of and below the brush."""
    coverage = Brush(hardness, opacity, flow).coverage(strokes, image.shape)
    return _copied(image, coverage, (offset_x, offset_y), heals=False)


@node("paint.heal")
def heal(
    image: Image,
    strokes: Strokes = Strokes(),
    offset_x: Annotated[Offset, Role("source_x")] = 0.0,
    offset_y: Annotated[Offset, Role("source_y")] = 0.03,
    hardness: Fraction = 0.7,
    opacity: Fraction = 1.0,
    flow: Fraction = 1.0,
) -> Image:
    """Paint with the texture from an offset, in the light and colour around the strokes."""
    coverage = Brush(hardness, opacity, flow).coverage(strokes, image.shape)
    return _copied(image, coverage, (offset_x, offset_y), heals=True)


def membrane(values: Array, known: Array) -> Array:
    """Values (rows, columns, channels) with those not known stretched smoothly between the rest.

    It approaches the solution of Laplace's equation: solved at half the size, then relaxed.
    """
    if known.all() or not known.any():
        return values * known[..., None]
    rows, columns = known.shape
    half = (rows + 1) // 2, (columns + 1) // 2
    weight = resize(known.astype(np.float32), half)
    coarse = resize(values * known[..., None], half) / np.maximum(weight, 1e-6)[..., None]
    filled = resize(membrane(coarse, weight > 1e-3), (rows, columns))
    kept = known.astype(np.uint8)
    for _ in range(min(max(12, 500_000 // known.size), 100)):  # Small levels are cheap.
        filled = cv2.blur(cv2.copyTo(values, kept, filled), (3, 3))
    result: Array = cv2.copyTo(values, kept, filled)
    return result


def _copied(image: Image, coverage: Array, offset: tuple[float, float], heals: bool) -> Image:
    """Nothing is copied from beyond the picture, or from where it is transparent."""
    right, down = (round(length * image.diagonal) for length in offset)
    painted = Window.covering(coverage)
    bounds = painted.grown(2, image.shape) & Window.whole(image.shape).moved(-right, -down)
    if painted.is_empty or bounds.is_empty:
        return image
    source = image.cropped(bounds.moved(right, down))
    patch, weight = source.pixels, np.zeros(image.shape, np.float32)
    weight[bounds] = coverage[bounds] * (1 if source.alpha is None else source.alpha)
    if heals:
        around = coverage[bounds] < 0.02 * coverage[painted].max()
        if image.alpha is not None and source.alpha is not None:
            around &= np.minimum(image.alpha[bounds], source.alpha) > 0.5
        patch = patch + membrane(image.region(bounds) - patch, around)
    return mix(image, lambda window: patch[window.inside(bounds)], weight)
