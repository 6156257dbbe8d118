"""A photo's pixels on their way from its own profile to the sRGB that graphs work in."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import (
    by_channel,
    convert_profile,
    decoded,
    encoded,
    from_linear,
    own_light,
    srgb_light,
)
from photograft.imaging.deferred import Deferred, Tabulated, is_large
from photograft.imaging.icc import SRGB_CURVE, RgbSpace, ToneCurve, space_of
from photograft.imaging.toned import tabled
from photograft.imaging.window import Window

_LOWEST = -0.6
"""The tables reach the most vivid colours of Display P3, as light and as tones."""


class Converted(Deferred):
    """It remembers the original, so a photo that no node recolours is never converted at all."""

    def __init__(self, original: Array | Deferred, profile: bytes) -> None:
        self.original, self.profile = original, profile
        shape = original.shape[:2]
        if isinstance(original, Tabulated) and (space := space_of(profile)):
            light = original.through(lambda tones: by_channel(decoded, tones, space))
            is_coarse = original.integers.dtype == np.uint8 and _has_a_toe(space)
            encode = _curve_table(encoded, SRGB_CURVE) if is_coarse else from_linear
            super().__init__(shape, lambda window: encode(srgb_light(light[window], space)))
        else:
            super().__init__(shape, lambda window: convert_profile(original[window], profile, None))

    def __getitem__(self, window: Window) -> Array:
        """A preview is converted once, since every edit asks for it again."""
        shape = self.shape[:2]
        return super().__getitem__(window) if is_large(shape) else self.whole()[window]

    def _averaged(self, shape: Shape) -> Array:
        """Shrunk first, as a photo is when it is read at a smaller size."""
        if not isinstance(self.original, Deferred):
            return super()._averaged(shape)
        return convert_profile(self.original.shrunk(shape), self.profile, None)


def converter(
    source: bytes | None, target: bytes | None, clip: bool, coarse: bool
) -> Callable[[Array], Array]:
    """`convert_profile` for many bands. If 8 bits are enough, its curves may be tables."""
    start, end = space_of(source), space_of(target)
    if not (coarse and start and end and _has_a_toe(start) and _has_a_toe(end)):
        return lambda pixels: convert_profile(pixels, source, target, clip)
    decode, encode = _curve_table(decoded, *start.curves), _curve_table(encoded, *end.curves)
    clip = clip and target is not None
    return lambda pixels: encode(own_light(srgb_light(decode(pixels), start), end, clip))


def _has_a_toe(space: RgbSpace) -> bool:
    """A pure power is so steep at black that it would make a table's rounding visible."""
    return len(space.curves) == 1 and bool(space.curves[0].c and space.curves[0].d)


@lru_cache(maxsize=4)
def _curve_table(
    apply: Callable[[Array, ToneCurve], Array], curve: ToneCurve
) -> Callable[[Array], Array]:
    return tabled(lambda values: apply(values, curve), _LOWEST)
