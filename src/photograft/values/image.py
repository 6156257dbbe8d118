"""A picture, with what it takes to write it back as it came."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import cv2
import numpy as np

from photograft.imaging import deferred
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import are_alike, convert_profile, quantise, to_unit
from photograft.imaging.converted import Converted, converter
from photograft.imaging.cubed import Cubed
from photograft.imaging.deferred import Deferred, Draw, Tabulated, WholeOnRead, assembled
from photograft.imaging.gamut import across_gamut
from photograft.imaging.resample import blur, resize, shape_within
from photograft.imaging.strips import blurred, in_strips
from photograft.imaging.toned import Toned, tabled
from photograft.imaging.warping import warped
from photograft.imaging.window import Window
from photograft.values.base import Value
from photograft.values.photo_map import PhotoMap
from photograft.values.settings import Colour

_OF_THE_FRAME = "frame", "optics"


@dataclass(frozen=True, eq=False)
class Image(Value, tag="photograft.image", formerly="Image"):
    """Gamma-encoded RGB, as float32 of (height, width, 3). In a graph it is sRGB.

    White is 1; a high-dynamic-range photo goes beyond it. A colour that sRGB lacks has a channel
    below 0 or above 1. Alpha is straight, not premultiplied.
    Reading `pixels` draws all of a large image. `region`, `mapped` and `redrawn` avoid that.

    Examples
    --------
    >>> image = Image.from_array(np.full((4, 6, 3), 255, np.uint8))
    >>> image.shape, float(image.mapped(lambda pixels: pixels / 2).pixels.max())
    ((4, 6), 0.5)
    """

    pixels: WholeOnRead = WholeOnRead()  # noqa: RUF009
    alpha: Array | None = None
    profile: bytes | None = None
    """The ICC profile of `pixels`. None means sRGB."""
    depth: int = 8
    """Bits per channel in the file that it came from: 8, 16, or 32 for floating point."""
    grey: bool = False
    """Whether that file had one channel. It is written so again unless it has gained colour."""
    metadata: Mapping[str, bytes | str | float] = field(default_factory=dict)
    file_profile: bytes | None = None
    """The profile that it is written in, if `in_working_space` has taken `pixels` out of it."""
    photo_map: PhotoMap = field(default_factory=PhotoMap)
    """Where each position of the photo lies in this image."""

    def __post_init__(self) -> None:
        held = self._held
        if len(held.shape) != 3 or held.shape[2] != 3 or 0 in held.shape:
            raise ValueError(f"an image has the shape (height, width, 3), not {held.shape}")
        if not isinstance(held, Deferred):
            object.__setattr__(self, "pixels", np.ascontiguousarray(held, np.float32))
        if self.alpha is not None:
            if self.alpha.shape != self.shape:
                raise ValueError(f"alpha is {self.alpha.shape}, but the image is {self.shape}")
            object.__setattr__(self, "alpha", np.ascontiguousarray(self.alpha, np.float32))
        super().__post_init__()

    @classmethod
    def from_array(cls, array: Array, **rest: Any) -> Self:
        """From grey or RGB, with or without alpha, as uint8, uint16, or floats from 0 to 1."""
        bands = np.atleast_3d(array)
        if array.ndim not in (2, 3) or not 1 <= bands.shape[2] <= 4:
            raise ValueError(f"an image has 1 to 4 channels, but the array is {array.shape}")
        grey, has_alpha = bands.shape[2] < 3, bands.shape[2] % 2 == 0
        rgb = bands[..., [0, 0, 0]] if grey else bands[..., :3]
        tabulate = rgb.dtype in (np.uint8, np.uint16) and rgb.size >= 3 * deferred.LARGE
        pixels = Tabulated(rgb) if tabulate else to_unit(rgb)
        alpha = to_unit(bands[..., -1]) if has_alpha else None
        depth = 8 if array.dtype == np.uint8 else 16
        return cls(pixels, alpha, **{"depth": depth, "grey": grey, **rest})

    @property
    def _held(self) -> Array | Deferred:
        held: Array | Deferred = vars(self)["pixels"]
        return held

    @property
    def _suits_tables(self) -> bool:
        """Whether a table of 16 bits is exact enough, and worth making."""
        return self.depth == 8 and deferred.is_large(self.shape)

    @property
    def shape(self) -> Shape:
        return self._held.shape[0], self._held.shape[1]

    @property
    def diagonal(self) -> float:
        """In pixels. Multiply a length by it to get pixels."""
        return math.hypot(*self.shape)

    def changed(self, **fields: Any) -> Self:
        """Like `dataclasses.replace`, which would draw all of a large image."""
        return replace(self, **{"pixels": self._held, **fields})

    def with_pixels(self, pixels: Array | Deferred) -> Self:
        return replace(self, pixels=pixels)

    def reframed(self, moved: PhotoMap | None = None) -> Self:
        """Marked as cropped, turned or warped, by a map from its old positions to its new ones.

        Strokes, masks and face regions then follow. Without a map, no face region is written.
        """
        if moved:
            return self.changed(photo_map=self.photo_map.then(moved))
        kept = {name: each for name, each in self.metadata.items() if name not in _OF_THE_FRAME}
        return self if len(kept) == len(self.metadata) else self.changed(metadata=kept)

    def anonymised(self) -> Self:
        """Marked to be written with no tag that may name someone, such as a keyword or caption."""
        bare = self.reframed()
        return bare.changed(metadata={**bare.metadata, "anonymous": 1.0}) if self.metadata else bare

    def laid_on(self, other: "Image") -> Self:
        """As it shows in the frame of another image of the same photo, and at that one's size."""
        if (moved := self.photo_map.inverse.then(other.photo_map)).is_identity:
            return self
        matrix = moved.in_pixels(self.shape, other.shape)
        draw, alpha = partial(warped, self.region, self.shape, matrix), self.alpha
        if alpha is not None:
            alpha = assembled(other.shape, partial(warped, alpha.__getitem__, self.shape, matrix))
        pixels = other.redrawn(draw)._held
        return self.changed(pixels=pixels, alpha=alpha, photo_map=other.photo_map)

    def drawn(self) -> Self:
        """With all of its pixels computed now, so that nothing can fail or take long later."""
        is_pending = isinstance(self._held, Deferred) and not isinstance(self._held, Tabulated)
        return self.with_pixels(self.pixels) if is_pending else self

    def region(self, window: Window) -> Array:
        """The pixels in a window."""
        return self._held[window]

    def compact(self) -> Array:
        """All the pixels: the file's integers if a large photo is unedited, or else floats."""
        held = self._held
        if isinstance(held, Tabulated) and held.is_unedited:
            return np.ascontiguousarray(held.integers)
        return self.pixels

    def cropped(self, window: Window) -> Self:
        alpha = None if self.alpha is None else self.alpha[window]
        if math.prod(window.shape) < deferred.LARGE:
            return replace(self, pixels=self.region(window), alpha=alpha)
        pixels = Deferred(window.shape, lambda part: self.region(part.moved(*window.origin)))
        return replace(self, pixels=pixels, alpha=alpha)

    def redrawn(self, draw: Draw) -> Self:
        """With new pixels, from a pure function that gives those of any window."""
        if math.prod(self.shape) < deferred.LARGE:
            return self.with_pixels(assembled((*self.shape, 3), draw))
        return self.with_pixels(Deferred(self.shape, draw))

    def mapped(
        self,
        recolour: Callable[[Array], Array],
        channelwise: bool = False,
        any_gamut: bool = False,
        continuous: bool = False,
    ) -> Self:
        """With each pixel passed through a pure function on arrays of (rows, columns, 3).

        Say `channelwise` if no channel of the result depends on another channel, or else
        `continuous` if like colours give like results. A table can then stand for it. For a colour
        that sRGB lacks, the function gets the nearest that it has, and the difference is kept as
        far as the colour is. Say `any_gamut` if it is right for such colours as they are.
        """
        if self.file_profile and not any_gamut:
            recolour = tabled(recolour) if channelwise and self._suits_tables else recolour
            recolour, channelwise = partial(across_gamut, recolour), False
        if channelwise and isinstance(self._held, Tabulated):
            return self.with_pixels(self._held.through(recolour))
        if (channelwise or continuous) and self._suits_tables and isinstance(self._held, Deferred):
            return self.with_pixels((Toned if channelwise else Cubed)(self._held, recolour))
        return self.redrawn(lambda window: recolour(self.region(window)))

    def recoloured(self, window: Window, recolour: Callable[[Array], Array]) -> Array:
        """What `mapped` gives in one window, for a function that differs from window to window."""
        pixels = self.region(window)
        return across_gamut(recolour, pixels) if self.file_profile else recolour(pixels)

    def filtered(self, linear_filter: Callable[[Array], Array], reach: float | None = None) -> Self:
        """Blur, scale or warp, without letting the colour of transparent pixels leak out.

        If the filter keeps the shape, give its `reach`: the most pixels that it reads around
        each. A large image is then filtered in strips, and only where it is read.
        """
        if reach is not None and deferred.is_large(self.shape):
            return self._filtered_later(lambda held: in_strips(held, linear_filter, reach))
        if self.alpha is None:
            return self.with_pixels(linear_filter(self.pixels))
        alpha = linear_filter(self.alpha)
        weighted = linear_filter(self.pixels * self.alpha[..., None])
        pixels = weighted / np.maximum(alpha, 1e-6)[..., None]
        return replace(self, pixels=pixels, alpha=np.clip(alpha, 0, 1))

    def blurred(self, sigma: float) -> Self:
        """With a Gaussian blur of `sigma` pixels, which never draws a large image whole."""
        if deferred.is_large(self.shape):
            return self._filtered_later(lambda held: blurred(held, sigma))
        return self.filtered(lambda array: blur(array, sigma))

    def _filtered_later(self, later: Callable[[Array | Deferred], Deferred]) -> Self:
        if (alpha := self.alpha) is None:
            return self.with_pixels(later(self._held))
        weighted = later(Deferred(self.shape, lambda w: self.region(w) * _tripled(alpha[w])))
        share = later(alpha).whole().clip(0, 1)
        image = self.redrawn(lambda w: weighted[w] / _tripled(share[w].clip(1e-6, 1)))
        return image.changed(alpha=share)

    def resized(self, shape: Shape) -> Self:
        if shape == self.shape:
            return self
        shrinks = shape[0] <= self.shape[0] and shape[1] <= self.shape[1]
        if self.alpha is None and shrinks and isinstance(self._held, Deferred):
            return self.with_pixels(self._held.shrunk(shape))
        return self.filtered(lambda array: resize(array, shape))

    def within(self, long_side: int | None) -> Self:
        """Shrunk, never enlarged, until its longer side fits."""
        return self.resized(shape_within(self.shape, long_side))

    def in_working_space(self) -> Self:
        """As a graph gets a photo: in sRGB with nothing clipped, yet written in its own profile."""
        if self.profile is None or are_alike(self.profile, None):
            return self
        pixels = Converted(self._held, self.profile)
        return replace(self, pixels=pixels, profile=None, file_profile=self.profile)

    def in_profile(self, profile: bytes | None) -> Self:
        """The same colours in another profile, in which it is then written.

        They are clipped to its gamut, except in sRGB (None) and in a floating-point image.
        """
        held, source, clip = self._held, self.profile, self.depth < 32
        if isinstance(held, Converted) and source is None and are_alike(held.profile, profile):
            image = self.with_pixels(held.original)
        elif not are_alike(source, profile):
            convert = converter(source, profile, clip, self._suits_tables)
            image = self.redrawn(lambda window: convert(self.region(window)))
        elif (source, self.file_profile) == (profile, None):
            return self
        else:
            image = self
        return image.changed(profile=profile, file_profile=None)

    def native(self, colour: Colour) -> Array:
        """An sRGB colour as a pixel of this image."""
        return convert_profile(np.array([[colour.rgb]], np.float32), None, self.profile).ravel()

    def srgb(self) -> Array:
        """The pixels as sRGB from 0 to 1, for analysis and display."""
        return np.clip(self.in_profile(None).pixels, 0, 1)

    def srgb_bytes(self) -> Array:
        """The same as uint8, for which a large image need not be drawn whole."""
        image = self.in_profile(None)
        held = image._held
        if isinstance(held, Tabulated) and held.is_unedited and held.integers.dtype == np.uint8:
            return held.integers.copy()
        return assembled((*self.shape, 3), lambda band: quantise(image.region(band)), np.uint8)

    def lab(self) -> Array:
        """The pixels as CIE L*a*b*, with L* from 0 to 100."""
        lab: Array = cv2.cvtColor(self.srgb(), cv2.COLOR_RGB2Lab)
        return lab


def _tripled(plane: Array) -> Array:
    tripled: Array = cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)
    return tripled
