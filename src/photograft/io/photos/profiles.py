"""Colour profiles by name, by file, and from the numbers that a photo states."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from photograft.errors import FileError, suggestion
from photograft.imaging.colour_space import PROPHOTO, are_alike
from photograft.imaging.icc import (
    D65,
    LINEAR,
    SRGB_CURVE,
    SRGB_PRIMARIES,
    Chromaticities,
    RgbSpace,
    ToneCurve,
    space_of,
)
from photograft.paths import expand_home

_P3 = 0.680, 0.320, 0.265, 0.690, 0.150, 0.060
_ILLUMINANT_C = 0.310, 0.316
_SMPTE_170 = (0.630, 0.340, 0.310, 0.595, 0.155, 0.070, *D65)
_ADOBE = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *D65)
PRIMARIES: dict[int, Chromaticities] = {
    4: (0.67, 0.33, 0.21, 0.71, 0.14, 0.08, *_ILLUMINANT_C),
    5: (0.64, 0.33, 0.29, 0.60, 0.15, 0.06, *D65),
    6: _SMPTE_170,
    7: _SMPTE_170,
    8: (0.681, 0.319, 0.243, 0.692, 0.145, 0.049, *_ILLUMINANT_C),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *D65),
    10: (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3),
    11: (*_P3, 0.314, 0.351),
    12: (*_P3, *D65),
    22: (0.630, 0.340, 0.295, 0.605, 0.155, 0.077, *D65),
}
"""By their codes in ITU-T H.273. All others are sRGB's, or unspecified."""
CURVES = {4: ToneCurve(2.2), 5: ToneCurve(2.8), 8: LINEAR, 17: ToneCurve(2.6)}
"""The same for transfer functions. Those of video are shown with sRGB's, as browsers do."""

DISPLAY_P3 = RgbSpace.of(PRIMARIES[12], SRGB_CURVE).profile("Display P3")
ADOBE_RGB = RgbSpace.of(_ADOBE, ToneCurve(563 / 256)).profile("Compatible with Adobe RGB (1998)")
PROFILES = {
    "srgb": RgbSpace.of(SRGB_PRIMARIES, SRGB_CURVE).profile("sRGB"),
    "display-p3": DISPLAY_P3,
    "adobe-rgb": ADOBE_RGB,
    "prophoto": PROPHOTO,
}
_LARGEST_PROFILE = 16 * 2**20


def named_profile(name: str | Path) -> bytes:
    """One of `PROFILES`, or the content of an ICC file for RGB. Raises FileError otherwise."""
    if known := PROFILES.get(str(name).lower()):
        return known
    if not (path := expand_home(name)).is_file():
        hint = suggestion(str(name), PROFILES) or f" The names are {', '.join(PROFILES)}."
        raise FileError(f"There is no profile or ICC file '{name}'.{hint}")
    try:
        with path.open("rb") as file:
            profile = file.read(_LARGEST_PROFILE)
        if profile[36:40] == b"acsp" and profile[16:20] != b"RGB ":
            raise ValueError(f"it is for {profile[16:20].decode('latin-1').strip()}, not for RGB")
        space_of(profile)
        are_alike(None, profile)  # A scanner's profile cannot be converted to.
    except Exception as error:
        cause = getattr(error, "strerror", "") or str(error).strip().partition("\n")[0]
        raise FileError(f"Cannot use the profile {name}: {cause}.") from error
    return profile


@lru_cache(maxsize=64)
def profile_of(chromaticities: Chromaticities, curve: ToneCurve) -> bytes | None:
    """None for sRGB. Raises ValueError if the numbers span no colour space."""
    return _named(RgbSpace.of(chromaticities, curve))


@lru_cache(maxsize=64)
def with_srgb_curve(profile: bytes) -> bytes | None:
    """The same gamut, with tones that are spaced as the eye sees them."""
    space = space_of(profile)
    return _named(RgbSpace(space.to_xyz, (SRGB_CURVE,))) if space else profile


def has_srgb_primaries(chromaticities: Chromaticities) -> bool:
    return bool(np.allclose(chromaticities, SRGB_PRIMARIES, atol=0.002))


def _named(space: RgbSpace) -> bytes | None:
    profile = space.profile("Linear RGB" if space.curves[0] == LINEAR else "RGB of the original")
    usual = (None, DISPLAY_P3, ADOBE_RGB, PROPHOTO)
    return next((known for known in usual if are_alike(profile, known)), profile)
