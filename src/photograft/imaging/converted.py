"""A photo's pixels on their way from its own profile to the sRGB that graphs work in."""

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import (
    by_channel,
    convert_profile,
    decoded,
    from_linear,
    srgb_light,
)
from photograft.imaging.deferred import Deferred, Tabulated, is_large
from photograft.imaging.icc import space_of
from photograft.imaging.window import Window


class Converted(Deferred):
    """It remembers the original, so a photo that no node recolours is never converted at all."""

    def __init__(self, original: Array | Deferred, profile: bytes) -> None:
        self.original, self.profile = original, profile
        shape = original.shape[0], original.shape[1]
        if isinstance(original, Tabulated) and (space := space_of(profile)):
            light = original.through(lambda tones: by_channel(decoded, tones, space))
            super().__init__(shape, lambda window: from_linear(srgb_light(light[window], space)))
        else:
            super().__init__(shape, lambda window: convert_profile(original[window], profile, None))

    def __getitem__(self, window: Window) -> Array:
        """A preview is converted once, since every edit asks for it again."""
        shape = self.shape[0], self.shape[1]
        return super().__getitem__(window) if is_large(shape) else self.whole()[window]

    def _averaged(self, shape: Shape) -> Array:
        """Shrunk first, as a photo is when it is read at a smaller size."""
        if not isinstance(self.original, Deferred):
            return super()._averaged(shape)
        return convert_profile(self.original.shrunk(shape), self.profile, None)
