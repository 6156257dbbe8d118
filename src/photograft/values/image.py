"""A picture, with what it takes to write it back as it came."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np

from photograft.values.base import Array, Shape, Value
from photograft.values.colour_space import convert_profile, to_unit
from photograft.values.resample import resize, shape_within
from photograft.values.settings import Colour
from photograft.values.window import Window


@dataclass(frozen=True, eq=False)
class Image(Value):
    """Gamma-encoded RGB in the photo's own colour space, as float32 of (height, width, 3).

    White is 1; a high-dynamic-range photo goes beyond it. Alpha is straight, not premultiplied.
    """

    pixels: Array
    alpha: Array | None = None
    profile: bytes | None = None
    """The ICC profile of `pixels`. None means sRGB."""
    depth: int = 8
    """Bits per channel in the file that it came from: 8, 16, or 32 for floating point."""
    grey: bool = False
    """Whether that file had one channel. It is written so again unless it has gained colour."""
    metadata: Mapping[str, bytes | str | float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.pixels.ndim != 3 or self.pixels.shape[2] != 3 or not self.pixels.size:
            raise ValueError(f"an image has the shape (height, width, 3), not {self.pixels.shape}")
        object.__setattr__(self, "pixels", np.ascontiguousarray(self.pixels, np.float32))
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
        pixels = to_unit(bands[..., [0, 0, 0]] if grey else bands[..., :3])
        alpha = to_unit(bands[..., -1]) if has_alpha else None
        depth = 8 if array.dtype == np.uint8 else 16
        return cls(pixels, alpha, **{"depth": depth, "grey": grey, **rest})

    @property
    def shape(self) -> Shape:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def diagonal(self) -> float:
        """In pixels. Multiply a length by it to get pixels."""
        return math.hypot(*self.shape)

    def with_pixels(self, pixels: Array) -> Self:
        return replace(self, pixels=pixels)

    def region(self, window: Window) -> Array:
        """The pixels in a window."""
        return self.pixels[window]

    def cropped(self, window: Window) -> Self:
        alpha = None if self.alpha is None else self.alpha[window]
        return replace(self, pixels=self.region(window), alpha=alpha)

    def redrawn(self, draw: Callable[[Window], Array]) -> Self:
        """With new pixels, from a pure function that gives those of any window."""
        pixels = np.empty((*self.shape, 3), np.float32)
        for band in Window.whole(self.shape).bands():
            pixels[band] = draw(band)
        return self.with_pixels(pixels)

    def mapped(self, recolour: Callable[[Array], Array], channelwise: bool = False) -> Self:
        """With each pixel passed through a pure function on arrays of (rows, columns, 3).

        Say `channelwise` if no channel of the result depends on another channel.
        """
        return self.redrawn(lambda window: recolour(self.region(window)))

    def filtered(self, linear_filter: Callable[[Array], Array]) -> Self:
        """Blur, scale or warp, without letting the colour of transparent pixels leak out."""
        if self.alpha is None:
            return self.with_pixels(linear_filter(self.pixels))
        alpha = linear_filter(self.alpha)
        weighted = linear_filter(self.pixels * self.alpha[..., None])
        pixels = weighted / np.maximum(alpha, 1e-6)[..., None]
        return replace(self, pixels=pixels, alpha=np.clip(alpha, 0, 1))

    def resized(self, shape: Shape) -> Self:
        return self if shape == self.shape else self.filtered(lambda array: resize(array, shape))

    def within(self, long_side: int | None) -> Self:
        """Shrunk, never enlarged, until its longer side fits."""
        return self.resized(shape_within(self.shape, long_side))

    def in_profile(self, profile: bytes | None) -> Self:
        """The same colours in another colour space, clipped to its gamut."""
        if profile == self.profile:
            return self
        pixels = convert_profile(self.pixels, self.profile, profile)
        return replace(self, pixels=pixels, profile=profile)

    def native(self, colour: Colour) -> Array:
        """An sRGB colour as a pixel of this image."""
        return convert_profile(np.array([[colour.rgb]], np.float32), None, self.profile).ravel()

    def srgb(self) -> Array:
        """The pixels as sRGB from 0 to 1, for analysis and display."""
        return np.clip(self.in_profile(None).pixels, 0, 1)

    def lab(self) -> Array:
        """The pixels as CIE L*a*b*, with L* from 0 to 100."""
        lab: Array = cv2.cvtColor(self.srgb(), cv2.COLOR_RGB2Lab)
        return lab
