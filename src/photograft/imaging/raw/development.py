"""How a RAW file became a picture. It travels with the picture, so that it can be done otherwise.

Nothing is clipped and the tone curve always rises, so the picture still holds the scene's light.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeAlias

import cv2
import msgspec
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.icc import D65, SRGB, SRGB_CURVE, RgbSpace
from photograft.imaging.raw.tone import Tone

_SPACE = RgbSpace.of((0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *D65), SRGB_CURVE)
WIDE_PROFILE = _SPACE.profile("Rec. 2020 primaries, sRGB curve")
"""That of a developed picture. The tone curve works on its channels."""
SRGB_TO_WIDE = np.linalg.solve(_SPACE.to_xyz, SRGB.to_xyz)
DEVELOPMENT, OPTICS = "development", "optics"
"""The entries of an image's metadata that hold these, as JSON."""
KELVINS = 2000, 25_000

_XYZ_TO_SRGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
_Three: TypeAlias = tuple[float, float, float]


@dataclass(frozen=True)
class Optics:
    """What Lensfun needs to know of a shot."""

    make: str = ""
    camera: str = ""
    lens_names: tuple[str, ...] = ()
    """What the file calls the lens, in its several places."""
    focal_length: float = 0
    aperture: float = 0
    crop: float = 1
    """The diagonal of the sensor over that of the picture."""
    is_evenly_lit: bool = False
    """Whether the file's own gain maps have removed the vignetting."""

    @classmethod
    def of(cls, metadata: Mapping[str, object]) -> Self | None:
        """None for a picture that came from no RAW file, or has been cropped or warped since."""
        stored = metadata.get(OPTICS)
        return msgspec.json.decode(stored, type=cls) if isinstance(stored, bytes) else None

    def packed(self) -> bytes:
        return msgspec.json.encode(self)


@dataclass(frozen=True)
class Development:
    """By default, that of a picture which came from no RAW file."""

    tone: Tone = field(default_factory=Tone.linear)
    to_srgb: tuple[_Three, ...] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    """From the camera's channels after white balance to linear sRGB."""
    illuminant: _Three = 1, 1, 1
    """The light that was made white, in the camera's channels, where daylight is 1."""

    @classmethod
    def of(cls, metadata: Mapping[str, object]) -> Self:
        stored = metadata.get(DEVELOPMENT)
        return msgspec.json.decode(stored, type=cls) if isinstance(stored, bytes) else cls()

    def packed(self) -> bytes:
        return msgspec.json.encode(self)

    @property
    def to_wide(self) -> Array:
        """From the camera's channels to the linear light of `WIDE_PROFILE`."""
        matrix: Array = SRGB_TO_WIDE @ self.to_srgb
        return matrix

    @cached_property
    def temperature(self) -> float:
        """In kelvins: that of the light with the illuminant's balance of red and blue."""
        mireds = np.linspace(1e6 / KELVINS[1], 1e6 / KELVINS[0], 200)
        red, _, blue = np.log([self._seen(1e6 / each) for each in mireds]).T
        own = np.log(self.illuminant[0] / self.illuminant[2])
        return 1e6 / float(np.interp(own, np.maximum.accumulate(red - blue), mireds))

    def gains_for(self, kelvins: float) -> Array:
        """For the camera's channels, so that light of another temperature is white. Tint stays."""
        gains: Array = self._seen(self.temperature) / self._seen(kelvins)
        return gains

    def _seen(self, kelvins: float) -> Array:
        light: Array = np.linalg.solve(self.to_srgb, _XYZ_TO_SRGB @ _white_of(kelvins))
        return light.clip(0.02)  # A camera's matrix is too coarse for the blue of a candle.

    @staticmethod
    def to_srgb_from(from_xyz: Array) -> Array:
        """A camera's matrix as a DNG states it, turned round and scaled so that white stays."""
        from_srgb = from_xyz @ np.linalg.inv(_XYZ_TO_SRGB)
        return np.linalg.inv(from_srgb / from_srgb.sum(axis=1, keepdims=True))


def mixed(light: Array, matrix: Array) -> Array:
    """Float32 pixels, each multiplied by a matrix."""
    product: Array = cv2.transform(light, matrix)
    return product


def _white_of(kelvins: float) -> Array:
    """As XYZ: a black body's up to 4,000 K (Kang et al., 2002), and CIE daylight from 5,000."""
    k = 1000 / float(np.clip(kelvins, *KELVINS))
    x = np.polyval([-0.2661239, -0.2343589, 0.8776956, 0.179910], k)
    if kelvins < 2222:
        glowing = x, np.polyval([-1.1063814, -1.34811020, 2.18555832, -0.20219683], x)
    else:
        glowing = x, np.polyval([-0.9549476, -1.37418593, 2.09137015, -0.16748867], x)
    if kelvins < 7000:
        x = np.polyval([-4.6070, 2.9678, 0.09911, 0.244063], k)
    else:
        x = np.polyval([-2.0064, 1.9018, 0.24748, 0.237040], k)
    share = np.clip(kelvins / 1000 - 4, 0, 1)
    daylight = x, np.polyval([-3, 2.87, -0.275], x)
    x, y = (1 - share) * np.array(glowing) + share * np.array(daylight)
    return np.array([x / y, 1, (1 - x - y) / y])
