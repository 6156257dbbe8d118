"""A run of operations on colours, as one 3D look-up table fine enough for 8 bits.

Its axes are value, saturation and hue. Greys then lie on its points, and so do the creases that
such operations have between the six ranges of hue. It is read by OpenCV, because loading a
compiled loop would take longer than drawing the photo.
"""

from collections.abc import Callable
from functools import cache, reduce
from threading import Lock
from typing import NamedTuple, Self, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arrays import Array, read_only
from photograft.imaging.deferred import Deferred, Draw
from photograft.imaging.window import Window

Recolour: TypeAlias = Callable[[Array], Array]

_VALUES, _SATURATIONS, _HUES = 32, 24, 120
"""The cells along each axis."""
_SHAPE = 2 * (_VALUES + 1) * (_SATURATIONS + 1), _HUES + 1
"""That of `_samples`."""
_TOLERANCE = 0.75 / 255
"""In and beside a cell whose middle is further off than this, colours are computed."""


class Cubed(Deferred):
    """A picture after a continuous function of colour. Those that follow each other share a table.

    One alone is as quick as the table, and is applied as it is.
    """

    def __init__(self, source: Deferred, recolour: Recolour) -> None:
        if isinstance(source, Cubed):
            self._run: _Run = source._run.then(recolour)
        else:
            self._run = _Run(source, (), lambda window: _samples()[window]).then(recolour)
        run, lock = self._run, Lock()

        @cache
        def table() -> _Table:
            return _Table.of(run.results(Window.whole(_SHAPE)))

        def draw(window: Window) -> Array:
            pixels = run.start[window]
            if len(run.steps) == 1 or not pixels.size:
                return run.applied_to(pixels)
            with lock:
                made = table()
            found, missed = made.look_up(pixels)
            if missed.size:
                rest = pixels.reshape(-1, 3).take(missed, 0)
                found.reshape(-1, 3)[missed] = run.applied_to(rest[None])[0]
            return found

        super().__init__(source.shape[:2], draw)


class _Run(NamedTuple):
    start: Deferred
    steps: tuple[Recolour, ...]
    results: Draw
    """What the steps make of `_samples`."""

    def then(self, step: Recolour) -> "_Run":
        # Deferred, so that a fault names this step's node and not the last one's.
        results = Deferred(_SHAPE, lambda window: step(self.results(window)))
        return _Run(self.start, (*self.steps, step), results.__getitem__)

    def applied_to(self, pixels: Array) -> Array:
        return reduce(lambda colours, step: step(read_only(colours)), self.steps, pixels)


@cache
def _samples() -> Array:
    """The colours at the cells' corners, and below them those in their middles."""
    cells = np.array([_VALUES, _SATURATIONS, _HUES])
    corners = np.moveaxis(np.indices(cells + 1), 0, -1)
    places = np.stack([corners, np.minimum(corners + 0.5, cells)]) / cells
    hsv = (places[..., ::-1] * (360, 1, 1)).astype(np.float32).reshape(*_SHAPE, 3)
    colours: Array = read_only(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))
    return colours


class _Table(NamedTuple):
    """A plane of saturation and hue for each value, one below the other."""

    colours: Array
    """With the error nearby as a fourth channel. OpenCV reads four twice as fast as three."""
    slopes: Array
    """From each plane to the next."""

    @classmethod
    def of(cls, results: Array) -> Self:
        corners, middles = results.reshape(2, _VALUES + 1, _SATURATIONS + 1, _HUES + 1, 3)
        means = _of_neighbours(np.add, corners) / 8
        errors = reduce(np.maximum, np.moveaxis(np.abs(means - middles[:-1, :-1, :-1]), 3, 0))
        nearby = _of_neighbours(np.maximum, np.pad(errors, 1))
        colours = np.concatenate([corners, nearby[..., None]], 3)
        slopes = np.diff(colours, axis=0, append=colours[-1:])
        slopes[..., 3] = 0
        return cls(*(each.reshape(-1, _HUES + 1, 4) for each in (colours, slopes)))

    def look_up(self, pixels: Array) -> tuple[Array, Array]:
        """Trilinear interpolation, and the flat indices of the pixels for which it will not do."""
        hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
        scales = np.diag([_HUES / 360, _SATURATIONS, _VALUES])
        x, y, z = (cv2.transform(hsv, weights[None]) for weights in scales)
        plane = np.floor(z)
        z -= plane
        y = cv2.scaleAdd(plane, _SATURATIONS + 1, y)
        found, slopes = (
            cv2.remap(each, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for each in self
        )
        cv2.accumulateProduct(slopes, cv2.cvtColor(z, cv2.COLOR_GRAY2RGBA), found)
        misses = cv2.extractChannel(found, 3) > _TOLERANCE
        if pixels.min() < 0 or pixels.max() > 1:
            misses |= cv2.inRange(pixels, (0, 0, 0), (1, 1, 1)) == 0
        return cv2.cvtColor(found, cv2.COLOR_RGBA2RGB), np.flatnonzero(misses)


def _of_neighbours(join: np.ufunc, grid: Array) -> Array:
    """Each block of 2 x 2 x 2 points, joined into one."""
    for _ in range(3):
        grid = np.moveaxis(join(grid[1:], grid[:-1]), 0, 2)
    return grid
