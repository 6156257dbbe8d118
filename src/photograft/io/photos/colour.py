"""What a file's numbers mean as colours. That is decided here, and nowhere else.

The first of these that a file states counts: the codes of ITU-T H.273 (CICP), an ICC profile,
chromaticities and gamma, or EXIF's marks. Without any, integers are sRGB and floats are light.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyvips

from photograft.imaging.colour_space import PROPHOTO, are_alike, from_linear, power
from photograft.imaging.icc import (
    LINEAR,
    SRGB_CURVE,
    SRGB_PRIMARIES,
    ToneCurve,
    space_of,
    tags_of,
)
from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.formats.fields import CHROMATICITIES, CICP, GAMMA, ICC, field
from photograft.io.photos.mention import mention
from photograft.io.photos.profiles import (
    ADOBE_RGB,
    CURVES,
    DISPLAY_P3,
    PRIMARIES,
    has_srgb_primaries,
    profile_of,
)
from photograft.io.photos.tags import numbers
from photograft.values import Array, Image

_PQ, _HLG, _UNSPECIFIED = 16, 18, 2
_DIFFUSE_WHITE = 203
"""In cd/m², in a high-dynamic-range picture (ITU-R BT.2408)."""
_KNEE = 0.75
"""Light up to this share of diffuse white is kept. All above it is fitted into the rest."""
_NOT_RGB = b"GRAY", b"CMYK", b"Lab "
"""Colour spaces, as an ICC header spells them."""
_BT_2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)


@dataclass(frozen=True)
class Colours:
    """How to read a file's RGB or grey."""

    profile: bytes | None = None
    to_light: Callable[[Array], Array] | None = None
    """For PQ and HLG. The profile is then that of the tones which this light is fitted into."""

    def applied_to(self, image: Image) -> Image:
        """The image in a profile that it can be written in again."""
        if to_light := self.to_light:
            image = image.mapped(lambda signal: _fitted(to_light(signal.clip(0, 1))))
            image = image.changed(depth=16)
        image = image.changed(profile=self.profile)
        if are_alike(self.profile, None):
            return image
        if image.grey or (image.depth == 32 and self.profile == _LINEAR_SRGB):
            return image.in_profile(None)
        if space_of(self.profile) is None:  # A camera's or scanner's tables work one way only.
            return image.in_profile(DISPLAY_P3 if image.depth == 8 else PROPHOTO)
        return image


_LINEAR_SRGB = profile_of(SRGB_PRIMARIES, LINEAR)


def stated_colours(source: pyvips.Image, exif: Mapping[str, str], name: str) -> Colours:
    """Of an RGB or grey image. `exif` has EXIF's values as text, by the names of their tags."""
    is_float = source.format in ("float", "double")
    try:
        return _stated(source, exif, is_float)
    except (ValueError, pyvips.Error) as error:
        cause = str(error).partition("\n")[0]
        mention(f"{name} is taken as sRGB, since its colours are stated wrongly: {cause}.")
        return Colours(_LINEAR_SRGB if is_float else None)


def as_rgb_or_grey(source: Decoded) -> Decoded:
    """An RGB photo keeps its numbers and its profile. Any other is converted."""
    colour_space = (field(source.header, ICC) or b"")[16:20]
    if source.header.interpretation in ("cmyk", "lab", "labs") or colour_space in _NOT_RGB:
        return Decoded.of(_converted(source.image(), colour_space))
    return source


def _converted(image: pyvips.Image, colour_space: bytes) -> pyvips.Image:
    depth = 8 if image.format == "uchar" else 16
    if image.interpretation == "cmyk":  # Inks reach beyond sRGB.
        return image.icc_transform(
            "p3", embedded=True, input_profile="cmyk", intent="perceptual", depth=depth
        )
    if image.interpretation in ("lab", "labs"):
        opaque = image[:3].colourspace("lab").icc_export(output_profile="p3", depth=16)
        if image.bands == 3:
            return opaque
        top = 32767 if image.interpretation == "labs" else 255
        return opaque.bandjoin((image[3] * (65535 / top) + 0.5).cast("ushort"))
    if image.bands < 3 and colour_space == b"GRAY" and image.format != "float":
        converted = image.icc_transform("srgb", embedded=True, depth=depth)
        image = converted[1].bandjoin(converted[3]) if image.bands == 2 else converted[1]
    image = image.copy()
    image.remove(ICC)
    return image


def _stated(source: pyvips.Image, exif: Mapping[str, str], is_float: bool) -> Colours:
    codes, profile = field(source, CICP), field(source, ICC)
    if profile and not codes:
        # No curve of a profile can hold PQ or HLG, so such a profile names them in a tag.
        in_profile = tuple(tags_of(profile).get(b"cicp", b"")[8:10])
        if in_profile[1:] not in ((_PQ,), (_HLG,)):
            are_alike(profile, None)  # It raises if the profile is of no use.
            return Colours(profile)
        codes = in_profile
    if codes and set(codes) != {_UNSPECIFIED}:
        primaries, transfer = map(int, codes)
        curve = CURVES.get(transfer, SRGB_CURVE)
        to_light = {_PQ: _pq_light, _HLG: _hlg_light}.get(transfer)
        return Colours(profile_of(PRIMARIES.get(primaries, SRGB_PRIMARIES), curve), to_light)
    chromaticities, gamma = field(source, CHROMATICITIES), field(source, GAMMA)
    if not (chromaticities or gamma) and exif.get("ColorSpace") != "1":
        if exif.get("InteroperabilityIndex") == "R03" or exif.get("ColorSpace") == "2":
            return Colours(ADOBE_RGB)  # As a camera marks it (DCF 2.0, section 4.5.4).
        chromaticities = numbers(exif, "PrimaryChromaticities") + numbers(exif, "WhitePoint")
        gamma = numbers(exif, "Gamma")
    is_whole = len(chromaticities or ()) == 8 and any(chromaticities)
    primaries_xy = tuple(chromaticities) if is_whole else SRGB_PRIMARIES
    curve = ToneCurve(gamma[0]) if gamma and gamma[0] else LINEAR if is_float else SRGB_CURVE
    if abs(curve.gamma - 2.2) < 0.03 and has_srgb_primaries(primaries_xy):
        return Colours()  # That is how a file without a profile spells sRGB.
    if not 0.1 <= curve.gamma <= 10:
        raise ValueError(f"its gamma is {curve.gamma:g}")
    return Colours(profile_of(primaries_xy, curve))


def _pq_light(signal: Array) -> Array:
    """SMPTE ST 2084, with diffuse white at 1."""
    root = power(signal, 32 / 2523)
    ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
    return power(ratio, 16384 / 2610) * (10_000 / _DIFFUSE_WHITE)


def _hlg_light(signal: Array) -> Array:
    """ITU-R BT.2100 on a display of 1,000 cd/m², with diffuse white at 1."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    light: Array = scene * power(scene @ _BT_2020_LUMA, 0.2)[..., None] * (1000 / _DIFFUSE_WHITE)
    return light


def _fitted(light: Array) -> Array:
    """Tones up to 1. Highlights are rolled off and keep their hue."""
    peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    above = (peak - _KNEE) / (1 - _KNEE)
    return from_linear(light * ((_KNEE + (1 - _KNEE) * above / (1 + above)) / peak))
