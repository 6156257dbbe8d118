"""What a person meant by a mask, however their tool stored it."""

from functools import reduce

import cv2
import numpy as np

from photograft.errors import PhotograftError
from photograft.values import Array, Mask

_NOISE = 0.1
"""Levels and tints below this share of white come from compression, and are not paint."""
_LARGEST_INVISIBLE_ID = 31
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_ADVICE = "Save what is to be selected as white, and the rest as black."


class AmbiguousMaskError(PhotograftError):
    """It is unclear what an array or a file selects."""


def as_mask(array: Array, name: str = "The array") -> Mask:
    """The selection that an array stands for. Files are read by the same rules.

    - Greys select in proportion, from 0 to 1, 255 or 65,535, whichever the values fit.
    - Of 0 and one other level, such as a class id, the other is selected in full. Middle grey is
      the exception, since data sets use it for "unlabelled".
    - Paint of one colour on black or white is selected, and so is the opaque part of a cut-out.

    Parameters
    ----------
    array
        Booleans or numbers of (height, width), or with 1 to 4 channels of which an even count
        ends in alpha.
    name
        What an error calls it.

    Raises
    ------
    PhotograftError
        If it holds several classes or colours, or numbers on no known scale.

    Examples
    --------
    >>> as_mask(np.array([[0, 2, 2]])).coverage.tolist()
    [[0.0, 1.0, 1.0]]
    """
    bands = np.atleast_3d(array)
    if np.ndim(array) not in (2, 3) or not bands.size or bands.shape[2] > 4:
        raise AmbiguousMaskError(
            f"{name} has the shape {np.shape(array)}, and a mask has (height, width)."
        )
    colours = bands[..., : 1 if bands.shape[2] < 3 else 3]
    if all(np.array_equal(plane, colours[..., 0]) for plane in _planes(colours)[1:]):
        colours = colours[..., :1]
    if bands.shape[2] % 2 == 0:
        alpha = unit_levels(bands[..., -1], name)
        if not alpha.any() or np.ptp(alpha) > _NOISE * alpha.max():
            return Mask(_on_transparency(unit_levels(colours, name), alpha))
    if colours.shape[2] == 3 and _is_coloured(unit := unit_levels(colours, name)):
        return Mask(_paint_coverage(unit, name))
    return Mask(_from_greys(brightest(colours), name))


def unit_levels(array: Array, name: str) -> Array:
    """A drawing's numbers as float32 from 0 to 1. The values tell the scale, not their type."""
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise AmbiguousMaskError(f"{name} holds values that are not finite numbers.")
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind == "f" and high < 1.5:  # Resampling overshoots a little.
        white = 1.0
    else:
        white = next(top for top in (1, 255, 65535, 2**31 - 1, high) if high < top + 1)
    is_score = array.dtype.kind == "f" and 1.5 <= high < 127 and (array % 1).any()
    if is_score or low < (-0.5 if white == 1 else 0):
        raise AmbiguousMaskError(
            f"{name} holds numbers from {low:g} to {high:g}, and a mask's run from 0 to 1 or 255."
        )
    unit: Array = np.divide(array, white, dtype=np.float32).clip(0, 1)
    return unit


def brightest(colours: Array) -> Array:
    """The largest of each pixel's channels."""
    return reduce(np.maximum, _planes(colours))


def chroma_of(colours: Array) -> Array:
    """How far apart each pixel's channels lie."""
    chroma: Array = brightest(colours) - reduce(np.minimum, _planes(colours))
    return chroma


def _planes(colours: Array) -> list[Array]:
    """Plane by plane is many times as fast as NumPy's reductions over a short last axis."""
    return list(np.moveaxis(colours, -1, 0))


def refuse_class_ids(levels: Array, name: str, advice: str = _ADVICE) -> None:
    """Raise if a plane of whole numbers names several classes, and is no picture in greys."""
    present = np.unique(levels)
    ids = present[(present > 0) & (present != 255)]  # Data sets mark unlabelled pixels with 255.
    if not ids.size or np.count_nonzero(present) < 2 or (present % 1).any():
        return
    if ids[-1] <= _LARGEST_INVISIBLE_ID or (ids[0] <= 5 and _has_flat_regions(levels, present)):
        listed = ", ".join(f"{level:g}" for level in present[:8]) + ", ..." * (present.size > 8)
        raise AmbiguousMaskError(f"{name} holds several class ids ({listed}). {advice}")


def _paint_coverage(colours: Array, name: str) -> Array:
    """How far each pixel has gone from a black or white ground to the one colour of paint."""
    chroma = chroma_of(colours)
    paint = np.median(colours[chroma >= 0.7 * chroma.max()][:: 1 + chroma.size // 10**6], axis=0)

    def on(ground: int) -> tuple[Array, Array]:
        towards, painted = paint - ground, colours - ground
        share = (painted @ towards / max(towards @ towards, 1e-6)).clip(0, 1)
        return share, brightest(np.abs(painted - share[..., None] * towards)) > 1.5 * _NOISE

    share, unexplained = min(on(0), on(1), key=lambda fit: fit[1].sum())
    if _fills_an_area(unexplained):
        raise AmbiguousMaskError(
            f"{name} has several colours, so it is unclear which of them is selected. {_ADVICE}"
        )
    return share


def _from_greys(levels: Array, name: str) -> Array:
    unit, high = unit_levels(levels, name), levels.max()
    if unit.max() == 1 and high <= 1.5:
        return unit
    refuse_class_ids(levels, name)
    is_one_class = high % 1 == 0 and ((levels == 0) | (levels == high)).all()
    is_middle_grey = abs(unit.max() - 0.5) < 0.01
    is_plain_grey = high > _LARGEST_INVISIBLE_ID and levels.min() == high
    return levels > 0 if is_one_class and not (is_middle_grey or is_plain_grey) else unit


def _on_transparency(colours: Array, alpha: Array) -> Array:
    """Paint or a cut-out selects where it is. Only a black and white drawing keeps its tones."""
    if not alpha.any():
        return alpha
    opacity: Array = alpha / alpha.max()
    visible = colours[opacity > 0.5]
    tones, is_grey = brightest(visible), chroma_of(visible).mean() < 0.01
    black, white = (tones < 0.02).mean(), (tones > 0.98).mean()
    is_drawing = is_grey and black > 0 and white > 0 and black + white > 0.5
    return opacity * brightest(colours) if is_drawing else opacity


def _is_coloured(colours: Array) -> bool:
    chroma = chroma_of(colours)
    return bool(chroma.max() > 3 * _NOISE) or _fills_an_area(chroma > _NOISE)


def _fills_an_area(pixels: Array) -> bool:
    """Whether they are more than the fringe that compression leaves along an edge."""
    return bool(cv2.erode(pixels.astype(np.uint8), _NEIGHBOURS, iterations=2).any()) or bool(
        pixels.mean() > 0.2
    )


def _has_flat_regions(levels: Array, present: Array) -> bool:
    """Classes are flat areas with gaps between their ids. A soft mask has the levels between."""
    plane = levels.astype(np.float32)
    jumps = cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    mostly_flat = np.unique(plane[jumps == 0]).size > 0.6 * present.size
    return bool(mostly_flat and present.size < 100 and np.diff(present).max() > 8)
