"""The composite picture of a Photoshop file."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyvips
from psd_tools import PSDImage
from psd_tools.api.layers import AdjustmentLayer
from psd_tools.constants import ColorMode, Resource, Tag

from photograft.imaging.arrays import Array
from photograft.imaging.colour_space import quantise, to_unit
from photograft.imaging.icc import LINEAR, RgbSpace, space_of
from photograft.io.photos.formats.fields import EXIF, ICC, IPTC, XMP, check_size, with_dpi, wrap
from photograft.io.photos.mention import mention

_HEADER = 26
_DRAWN_EFFECTS = "Overlay", "Stroke", "DropShadow", "OuterGlow"
_COLOURS = {ColorMode.GRAYSCALE: 1, ColorMode.RGB: 3, ColorMode.LAB: 3, ColorMode.CMYK: 4}
_MERGED_TRANSPARENCY = (
    Tag.SAVING_MERGED_TRANSPARENCY,
    Tag.SAVING_MERGED_TRANSPARENCY16,
    Tag.SAVING_MERGED_TRANSPARENCY32,
)


def decode_psd(data: bytes, name: str) -> pyvips.Image:
    psd = _opened(data, name)
    check_size(psd.width, psd.height)
    stored, mode = psd.image_resources.get_data, psd.color_mode
    fields = {
        ICC: stored(Resource.ICC_PROFILE),
        EXIF: stored(Resource.EXIF_DATA_1),
        XMP: stored(Resource.XMP_METADATA),
        IPTC: stored(Resource.IPTC_NAA),
    }
    if psd.depth == 32:  # Its numbers are light, whatever curve its profile has.
        fields[ICC] = _linear(fields[ICC])
    if mode not in _COLOURS:  # A palette, a bitmap or a duotone.
        picture = psd.composite()
        pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
        image = wrap(pixels, {**fields, ICC: None})
    else:
        bands = _stored(psd) if psd.has_preview() else _composited(psd, name)
        image = _in_mode(bands, mode, fields)
    if resolution := stored(Resource.RESOLUTION_INFO):  # Per inch, whatever unit it is shown in.
        return with_dpi(image, resolution.horizontal / 65536, resolution.vertical / 65536)
    return image


def _opened(data: bytes, name: str) -> PSDImage:
    """psd-tools refuses a whole file over one damaged resource, such as its thumbnail."""
    try:
        return PSDImage.open(io.BytesIO(data))
    except Exception:
        start = _HEADER + 4 + int.from_bytes(data[_HEADER : _HEADER + 4])
        end = start + 4 + int.from_bytes(data[start : start + 4])
        psd = PSDImage.open(io.BytesIO(data[:start] + bytes(4) + data[end:]))
        mention(f"The resources of {name} cannot be read, so its profile is left out.")
        return psd


def _stored(psd: PSDImage) -> Array:
    """The colours and any transparency, without saved selections and spot colours."""
    planes = psd.low_level.image_data.get_data(psd.low_level.header)
    kind = np.dtype({8: "u1", 16: "u2", 32: "f4"}[psd.depth])
    colours = _COLOURS[psd.color_mode]
    stored = [np.frombuffer(plane, kind.newbyteorder(">")) for plane in planes[: colours + 1]]
    bands = np.stack(stored, axis=1, dtype=kind).reshape(psd.height, psd.width, -1)
    if len(planes) > colours and _has_transparency(psd, bands):
        return _off_white(bands, psd.color_mode)
    return bands[..., :colours]


def _has_transparency(psd: PSDImage, bands: Array) -> bool:
    """Whether the first channel after the colours is the composite's alpha."""
    layers = psd.low_level.layer_and_mask_information.layer_info
    blocks, stored = psd.tagged_blocks or (), psd.image_resources.get_data
    if any(key in blocks for key in _MERGED_TRANSPARENCY) or (layers and layers.layer_count < 0):
        return True
    if identifiers := stored(Resource.ALPHA_IDENTIFIERS):
        return bool(identifiers[0] == 0)
    names = stored(Resource.ALPHA_NAMES_UNICODE) or stored(Resource.ALPHA_NAMES_PASCAL)
    if names:
        return bool(names[0].startswith("Transparen"))
    # Other programs state nothing. Where their picture is transparent, it has been laid on white.
    unit = to_unit(bands)
    tones = unit[..., :1] if psd.color_mode == ColorMode.LAB else unit[..., :-1]
    return not len(psd) and bool((tones + unit[..., -1:]).min() > 0.98)


def _off_white(bands: Array, mode: ColorMode) -> Array:
    """Photoshop stores a transparent composite laid on white."""
    top = 1 if bands.dtype.kind == "f" else np.iinfo(bands.dtype).max
    white = top * np.array([1, 128 / 255, 128 / 255] if mode == ColorMode.LAB else [1])
    partly = (bands[..., -1] > 0) & (bands[..., -1] < top)
    mixed = bands[partly].astype(np.float64)
    own = white + (mixed[:, :-1] - white) * top / mixed[:, -1:]
    bands[partly, :-1] = own.clip(0) if top == 1 else np.rint(own.clip(0, top))
    return bands


def _composited(psd: PSDImage, name: str) -> Array:
    """A file saved without "Maximize compatibility" holds only its layers."""
    from psd_tools.composite import composite

    if missed := [*_not_drawn(psd)]:
        mention(
            f"{name} holds no composite, and these cannot be drawn: {', '.join(missed)}. "
            'Save it with "Maximize compatibility".'
        )
    colours, _, alpha = composite(psd)
    colours = np.broadcast_to(colours, (psd.height, psd.width, _COLOURS[psd.color_mode]))
    bands = np.dstack([colours, alpha])
    if psd.depth == 32:
        return bands
    return quantise(bands, psd.depth)


def _not_drawn(psd: PSDImage) -> Iterator[str]:
    """The visible layers and layer effects that psd-tools passes over."""
    from psd_tools.composite.adjustments import ADJUSTMENT_FUNC

    for layer in psd.descendants():
        if not layer.is_visible():
            continue
        # Most kinds of colour look-up are passed over too, and it does not tell which.
        is_drawn = layer.kind in ADJUSTMENT_FUNC and layer.kind != "colorlookup"
        if isinstance(layer, AdjustmentLayer) and not is_drawn:
            yield f"the layer '{layer.name}' ({_spaced(layer)})"
        for effect in layer.effects if layer.effects.enabled else ():
            if effect.enabled and not type(effect).__name__.endswith(_DRAWN_EFFECTS):
                yield f"the {_spaced(effect)} of '{layer.name}'"


def _spaced(part: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(part).__name__).lower()


def _in_mode(bands: Array, mode: ColorMode, fields: dict[str, bytes | None]) -> pyvips.Image:
    if mode == ColorMode.CMYK:
        inks = np.dstack([~bands[..., :4], bands[..., 4:]])  # Full ink is stored as 0.
        return wrap(inks, fields).copy(interpretation="cmyk")
    if mode == ColorMode.LAB:  # As libvips' signed 16 bits.
        step = 256 if bands.dtype == np.uint8 else 1
        labs = bands * np.float32(32767 / np.iinfo(bands.dtype).max)
        labs[..., 1:3] = bands[..., 1:3].astype(np.float32) * step - 32768
        return wrap(np.rint(labs).astype(np.int16), fields).copy(interpretation="labs")
    return wrap(bands, fields)


def _linear(profile: bytes | None) -> bytes | None:
    with suppress(ValueError):
        if profile and (space := space_of(profile)):
            return RgbSpace(space.to_xyz, (LINEAR,)).profile("Linear RGB")
    return None
