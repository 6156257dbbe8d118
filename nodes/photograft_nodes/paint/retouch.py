"""Brushes that copy from elsewhere in the picture."""

from collections.abc import Iterator
from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.drawing.brush import Brush
from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, resize
from photograft.sdk import Role, checkpoint, node
from photograft.values import Array, Image, Strokes, Window
from photograft_nodes.composite.apply import overwritten
from photograft_nodes.ranges import Fraction, Offset

Shift: TypeAlias = tuple[int, int]
"""In pixels, to the right and down."""

_COMPARED_WIDTH = 40
"""Sources are compared at a size at which the spot is at most so many pixels wide."""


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
    """Paint with the picture itself, from each stroke's source, or else from an offset."""
    retouched, brush = _Retouched(image), Brush(hardness, opacity, flow)
    for group, shift in _by_source(strokes, image, (offset_x, offset_y)):
        window, coverage = brush.patch(group, image.shape, margin=2)
        retouched.copy(window, coverage, shift, heals=False)
    return retouched.result()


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
    """Paint with the texture of each stroke's source, in the light and colour around the stroke.

    A stroke without a source copies from the offset. If a source is cropped away, one is found.
    """
    retouched, brush = _Retouched(image), Brush(hardness, opacity, flow)
    for group, shift in _by_source(strokes, image, (offset_x, offset_y)):
        window, coverage = brush.patch(group, image.shape, margin=2)
        if group.strokes[0].source and not Window.whole(image.shape).holds(window.moved(*shift)):
            shift = retouched.best_source(window, coverage) or shift
        retouched.copy(window, coverage, shift, heals=True)
    return retouched.result()


@node("paint.spot_heal")
def spot_heal(
    image: Image, strokes: Strokes = Strokes(), hardness: Fraction = 0.8, opacity: Fraction = 1.0
) -> Image:
    """Heal what each click or stroke covers, from the place nearby that suits it best."""
    retouched, brush = _Retouched(image), Brush(hardness, opacity)
    for group in _one_by_one(strokes):
        margin = 2 + 0.25 * group.strokes[0].diameter * image.diagonal
        window, coverage = brush.patch(group, image.shape, margin)
        if shift := retouched.best_source(window, coverage):
            retouched.copy(window, coverage, shift, heals=True)
    return retouched.result()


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


def _one_by_one(strokes: Strokes) -> Iterator[Strokes]:
    """Each stroke that paints, with the later ones that erase."""
    for index, stroke in enumerate(strokes.strokes):
        if not stroke.erases:
            yield Strokes((stroke, *(each for each in strokes.strokes[index:] if each.erases)))


def _by_source(
    strokes: Strokes, image: Image, offset: tuple[float, float]
) -> Iterator[tuple[Strokes, Shift]]:
    """The strokes that go by the offset, all together, and then each that has its own source."""
    plain = Strokes(tuple(each for each in strokes.strokes if each.source is None))
    if not plain.is_empty:
        yield plain, (round(offset[0] * image.diagonal), round(offset[1] * image.diagonal))
    for group in _one_by_one(strokes):
        if (first := group.strokes[0]).source:
            right, down = np.subtract(first.source, first.points[0]) * image.shape[::-1]
            yield group, (round(right), round(down))


class _Retouched:
    """An image with patches laid on it one after another. Each sees those before it."""

    def __init__(self, image: Image) -> None:
        self._image, self._whole = image, Window.whole(image.shape)
        self._patches: list[tuple[Window, Array]] = []

    def result(self) -> Image:
        return self._image.redrawn(self.region) if self._patches else self._image

    def region(self, window: Window) -> Array:
        return overwritten(self._image, self._patches, window)

    def copy(self, window: Window, coverage: Array, shift: Shift, heals: bool) -> None:
        """Nothing is copied from beyond the picture, or from where it is transparent."""
        checkpoint()
        bounds = window & self._whole.moved(-shift[0], -shift[1])
        if bounds.is_empty or not (coverage := coverage[bounds.inside(window)]).any():
            return
        source, alpha = bounds.moved(*shift), self._image.alpha
        before, patch = self.region(bounds), self.region(source)
        if heals:
            around = coverage < 0.02 * coverage.max()
            if alpha is not None:
                around &= np.minimum(alpha[bounds], alpha[source]) > 0.5
            patch = patch + membrane(before - patch, around)
        weight = coverage if alpha is None else coverage * alpha[source]
        self._patches.append((bounds, before + (patch - before) * weight[..., None]))

    def best_source(self, window: Window, coverage: Array) -> Shift | None:
        """The place nearby whose surroundings are most like the spot's, and that has no spot."""
        covered = coverage > 0
        if covered.all() or not covered.any():
            return None
        width = 2 * float(distance_from(~covered).max())
        step, wide = 1 + int(width / _COMPARED_WIDTH), window.grown(3 * width, self._image.shape)
        # The coarse grid begins on the window, so that shifts are whole steps.
        top, left = (inner.start % step for inner in window.inside(wide))
        pixels = cv2.blur(self.region(wide), (step, step))[top::step, left::step]
        origin = np.array(window.inside(wide).origin) // step
        costs = _costs_of_sources(np.ascontiguousarray(pixels), covered[::step, ::step], origin)
        # The last row and column of the grid may stand for pixels beyond the picture.
        costs[-1] = costs[:, -1] = np.inf
        best = np.array(np.unravel_index(costs.argmin(), costs.shape))[::-1]
        right, down = ((best - origin) * step).tolist()
        return (right, down) if np.isfinite(costs.min()) else None


def _costs_of_sources(pixels: Array, covered: Array, origin: Array) -> Array:
    """For a spot at `origin`, how ill each place in the pixels would serve as its source."""
    own = Window.whole(covered.shape).moved(*origin.tolist())
    around, inside = (~covered).astype(np.float32), covered.astype(np.float32)

    def means(plane: Array, weights: Array, factor: Array | float = 1) -> Array:
        kernel = (weights * factor / max(weights.sum(), 1)).astype(np.float32)
        found: Array = cv2.matchTemplate(plane, kernel, cv2.TM_CCORR)
        return found

    # Healing mends a difference of tone, so only its variance around the spot counts.
    variance = np.zeros(np.subtract(pixels.shape[:2], covered.shape) + 1, np.float32)
    for plane in cv2.split(pixels):
        plane = plane - plane[own][~covered].mean() if around.any() else plane
        variance += means(plane**2, around) - means(plane, around) ** 2
        variance += (plane[own] ** 2 * around).sum() / max(around.sum(), 1)
        variance -= 2 * means(plane, around, plane[own])
    detail = np.abs(pixels - blur(pixels, _COMPARED_WIDTH / 8)).mean(axis=2)
    stands_out = np.maximum(means(detail, inside) - means(detail, around), 0)
    # By the variance alone a blank source would win, since no two grains of wood agree.
    grain = np.abs(pixels - blur(pixels, 1)).mean(axis=2)
    usual = np.median(grain[own][~covered]) if around.any() else 0
    lacks = np.maximum(usual - means(grain, inside), 0)
    spot = np.zeros(pixels.shape[:2], np.float32)
    spot[own] = inside
    costs: Array = np.sqrt(variance.clip(0) / 3) + 2 * (stands_out + lacks)
    return np.where(means(spot, inside) > 1e-3, np.inf, costs)
