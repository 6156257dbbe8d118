"""Selections."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self, final

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Deferred, Draw, WholeOnRead, assembled, is_large
from photograft.imaging.resample import blur, resize, shape_within
from photograft.imaging.strips import blurred
from photograft.imaging.tiles import plainly_enlarged
from photograft.imaging.warping import warped
from photograft.imaging.window import Window
from photograft.values.base import Value
from photograft.values.photo_map import PhotoMap
from photograft.values.prompts import Prompts
from photograft.values.strokes import Stroke


@dataclass(frozen=True)
class MaskStroke(Value, tag="photograft.mask_stroke"):
    """What a person drew on a selection. It is kept as a path, so that it is exact at any size.

    A `brush` paints along the stroke, `fill` takes all that it encloses, and `refine` has the edge
    under it found again, with its hairs and gaps.
    """

    stroke: Stroke
    kind: Literal["brush", "fill", "refine"] = "brush"
    hardness: float = 1.0


@final
@dataclass(frozen=True, eq=False)
class Mask(Value, tag="photograft.mask", formerly="Mask"):
    """How far each pixel is selected, as float32 from 0 to 1. It spans the photo at any size.

    Reading `coverage` draws all of a large mask. `region`, `resized` and `at` avoid that.

    Examples
    --------
    >>> Mask(np.array([[0.0, 1.0]])).at((1, 1)).tolist()
    [[0.5]]
    """

    coverage: WholeOnRead = WholeOnRead()  # noqa: RUF009
    prompts: Prompts = field(default_factory=Prompts)
    """The clicks that made it, if any did, so that a person can go on from them."""
    unprompted: Array | None = None
    """The coverage that those clicks corrected. None if they began with nothing."""
    painted: tuple[MaskStroke, ...] = ()
    """What was drawn by hand on top of `found`. `coverage` shows both."""
    found: "Mask | None" = None
    """It has a `made_on` of its own."""
    made_on: PhotoMap | None = None
    """The map of the image that it was made on, if it is to stay on the same things.

    The engine then gives a node the mask as it lies on the node's first image.
    """

    def __post_init__(self) -> None:
        held = self._held
        if len(held.shape) != 2 or 0 in held.shape:
            raise ValueError(f"a mask has the shape (height, width), not {held.shape}")
        if not isinstance(held, Deferred):
            object.__setattr__(self, "coverage", np.ascontiguousarray(held, np.float32))
        super().__post_init__()

    @classmethod
    def empty(cls, shape: Shape) -> Self:
        return cls(np.zeros(shape, np.float32))

    @classmethod
    def deferred(cls, shape: Shape, draw: Draw, bounds: Window | None = None) -> Self:
        """From a pure function that gives any window. A large mask is drawn only as it is read.

        Outside `bounds` it is 0, and the function is not asked.
        """
        inside = Window.whole(shape) if bounds is None else bounds & Window.whole(shape)

        def bounded(window: Window) -> Array:
            if inside.holds(window):
                return draw(window)
            coverage, part = np.zeros(window.shape, np.float32), window & inside
            if not part.is_empty:
                coverage[part.inside(window)] = draw(part)
            return coverage

        if not is_large(shape):
            return cls(assembled(shape, bounded))
        return cls(Deferred(shape, bounded, (), bounds=inside))

    @property
    def _held(self) -> Array | Deferred:
        held: Array | Deferred = vars(self)["coverage"]
        return held

    @property
    def shape(self) -> Shape:
        return self._held.shape[0], self._held.shape[1]

    @property
    def diagonal(self) -> float:
        """In pixels. Multiply a length by it to get pixels."""
        return math.hypot(*self.shape)

    @property
    def bounds(self) -> Window:
        """A window that holds all that is selected. For a large mask it may be loose."""
        held = self._held
        return held.bounds if isinstance(held, Deferred) else Window.covering(held)

    @property
    def is_empty(self) -> bool:
        if not isinstance(self._held, Deferred):
            return not self.coverage.any()
        return self.bounds.is_empty or not any(self.region(b).any() for b in self.bounds.bands())

    def changed(self, **fields: Any) -> Self:
        """Like `dataclasses.replace`, which would draw all of a large mask."""
        return replace(self, **{"coverage": self._held, **fields})

    def drawn(self) -> Self:
        """With all of its coverage computed now, so that nothing can fail or take long later."""
        return replace(self) if isinstance(self._held, Deferred) else self

    def region(self, window: Window) -> Array:
        """The coverage in a window."""
        return self._held[window]

    def at(self, shape: Shape) -> Array:
        """The coverage at another size."""
        shrinks = shape != self.shape and shape[0] <= self.shape[0] and shape[1] <= self.shape[1]
        if shrinks and isinstance(self._held, Deferred):
            return self._held.shrunk(shape)
        return resize(self.coverage, shape)

    def resized(self, shape: Shape) -> "Mask":
        """At another size. A small mask that spans a large photo is enlarged only as it is read."""
        if shape == self.shape:
            return self
        if shape[0] >= self.shape[0] and shape[1] >= self.shape[1]:
            return Mask(plainly_enlarged(self.coverage, shape))
        return Mask(self.at(shape))

    def laid_on(self, photo_map: PhotoMap, shape: Shape) -> "Mask":
        """As it lies on an image that has this map and shape, if it is `made_on` another."""
        if self.made_on is None:
            return self
        moved = self.made_on.inverse.then(photo_map)
        painted = (replace(p, stroke=p.stroke.laid_on(photo_map, shape)) for p in self.painted)
        mask = self.changed(painted=tuple(painted), made_on=None)
        if moved.is_identity:
            return mask
        wider = 1 / min(moved.magnification(shape, (0.5, 0.5)), 1)
        size = shape_within(shape, math.ceil(max(self.shape) * wider))

        def warp(held: Array | Deferred) -> Mask:
            old = held.shape[0], held.shape[1]
            draw = partial(warped, held.__getitem__, old, moved.in_pixels(old, size))
            return Mask.deferred(size, draw)

        return replace(
            mask,
            coverage=warp(self._held)._held,
            prompts=self.prompts.moved(moved),
            unprompted=None if self.unprompted is None else warp(self.unprompted).coverage,
        )

    def blurred(self, sigma: float) -> "Mask":
        """With a Gaussian blur of `sigma` pixels."""
        if (bounds := self.bounds).is_empty:
            return self
        bounds = bounds.grown(4 * sigma, self.shape)
        if is_large(bounds.shape) or isinstance(self._held, Deferred):
            soft = blurred(self._held, sigma, wide=0)
            return Mask.deferred(self.shape, lambda window: soft[window].clip(0, 1), bounds)
        part = blur(self.region(bounds), sigma).clip(0, 1)
        return Mask.deferred(self.shape, lambda window: part[window.inside(bounds)], bounds)


@dataclass(frozen=True, eq=False)
class Trimap(Value, tag="photograft.trimap", formerly="Trimap"):
    """What is known of an object's outline: each pixel is object, background or unknown.

    `marks` is uint8 of (height, width), and holds OBJECT, BACKGROUND and UNKNOWN.

    Examples
    --------
    >>> trimap = Trimap(np.array([[Trimap.OBJECT, Trimap.UNKNOWN]], np.uint8))
    >>> trimap.at((1, 4)).tolist()
    [[255, 255, 128, 128]]
    """

    BACKGROUND: ClassVar[int] = 0
    UNKNOWN: ClassVar[int] = 128
    OBJECT: ClassVar[int] = 255

    marks: Array

    def at(self, shape: Shape) -> Array:
        """The marks at another size, as uint8. Shrinking loses no scribble, however thin."""
        if shape == self.marks.shape:
            return self.marks
        marks: Array = cv2.resize(self.marks, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if marks.size < self.marks.size:
            for mark in (self.BACKGROUND, self.OBJECT):
                touched = resize((self.marks == mark).astype(np.float32), shape) > 0
                marks[touched & (marks == self.UNKNOWN)] = mark
        return marks
