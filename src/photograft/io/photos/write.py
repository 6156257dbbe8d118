"""Writing photos, and the other values that a graph can give."""

import json
from functools import partial
from typing import Any

import numpy as np
import pyvips

from photograft.errors import FileError, suggestion
from photograft.imaging.arrays import require_numbers
from photograft.imaging.colour_space import are_alike, is_linear, quantise, to_linear
from photograft.imaging.deferred import Draw, assembled
from photograft.imaging.icc import LINEAR
from photograft.imaging.raw.development import WIDE_PROFILE
from photograft.io.photos.erasing import erase_hidden
from photograft.io.photos.formats.fields import CHROMATICITIES, ICC, with_dpi, with_fields
from photograft.io.photos.formats.jpeg import encode_jpeg
from photograft.io.photos.metadata import dots_per_inch, embedded, has_tags, with_blocks
from photograft.io.photos.profiles import profile_of, with_srgb_curve
from photograft.values import Array, Image, Mask, Shape, Strokes, Trimap, Window, codec

_JPEG = {"Q": 95}
_TIFF = {"compression": "deflate", "predictor": "horizontal", "level": 2}
"""The default level of 6 takes up to three times as long, to save a tenth of the size."""
_OPTIONS: dict[str, dict[str, Any]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), _JPEG),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    ".png": {"compression": 3, "filter": "sub"},
    ".webp": {"Q": 95, "smart_subsample": True, "exact": True},
    ".avif": {"Q": 90, "effort": 2},
    ".exr": {},
}
WRITABLE_SUFFIXES = frozenset(_OPTIONS)
LOSSLESS_SUFFIX = ".png"
_LOST_IN_AVIF = 15
"""It holds 12 bits, in which a 16-bit alpha up to this becomes 0."""


def photo_suffix(name: str) -> str:
    """The suffix of a format that can be written, from its name with or without the dot."""
    suffix = "." + name.lower().lstrip(".")
    if suffix not in _OPTIONS:
        hint = suggestion(suffix[1:], (known[1:] for known in _OPTIONS))
        raise FileError(f"Cannot write the format '{name}'.{hint}")
    return suffix


def deepest(suffix: str) -> int:
    """The most bits per channel that a format holds, where 32 is floating point."""
    suffix = photo_suffix(suffix)
    return 32 if suffix in (".tif", ".tiff", ".exr") else 16 if suffix in (".png", ".avif") else 8


def holds_alpha(suffix: str) -> bool:
    return _OPTIONS[photo_suffix(suffix)] is not _JPEG


def in_file_profile(image: Image, holds_light: bool = False) -> Image:
    """In the profile that it is written in.

    A linear one gets sRGB's curve, unless the file has the bits to hold light without banding.
    For the same reason a developed RAW is in sRGB at 8 bits, as the camera's JPEG is.
    """
    profile = image.profile or image.file_profile
    if profile == WIDE_PROFILE and image.depth == 8:
        profile = None
    if profile and not holds_light and is_linear(profile):
        profile = with_srgb_curve(profile)
    return image.in_profile(profile)


def encode_photo(
    image: Image, suffix: str, quality: int | None = None, *, erase: bool = True
) -> bytes:
    """The content of a photo's file, at its own bit depth as far as the format has it.

    Parameters
    ----------
    image
        Its profile and metadata are kept. In a JPEG, what is transparent is laid on white.
    suffix
        The format, such as ".png" or "jpg".
    quality
        From 1 to 100, for JPEG, WebP and AVIF. The other formats are lossless.
    erase
        Whether the colours under wholly transparent pixels are erased, as they must be in a file
        that others get.

    Examples
    --------
    >>> encode_photo(Image.from_array(np.zeros((2, 2), np.uint8)), ".png")[1:4]
    b'PNG'
    """
    suffix = photo_suffix(suffix)
    if suffix == ".exr":
        return _encode_exr(image)
    options, alpha = _OPTIONS[suffix], image.alpha
    if quality is not None and "Q" in options:
        options = {**options, "Q": quality}
    depth = min(image.depth, deepest(suffix))
    if alpha is not None and not holds_alpha(suffix):
        image, alpha = _on_white(image, alpha), None
    holds_light = depth == image.depth > 8 and "Q" not in options
    image = in_file_profile(image.changed(depth=depth), holds_light)
    if _OPTIONS[suffix] is _JPEG:
        return _encode_jpeg(image, suffix, options["Q"])
    if depth < 32:
        pixels = assembled((*image.shape, 3), partial(_levels, image), f"uint{depth}")
        alpha = None if alpha is None else quantise(alpha, depth)
    elif image.profile is None:
        pixels, options = image.mapped(to_linear).pixels, {**options, "predictor": "float"}
    else:
        pixels = image.pixels
    pixels = _grey_if_it_was(pixels, image)
    bands = pixels if alpha is None else np.dstack([pixels, alpha])
    if erase and alpha is not None:
        erase_hidden(bands, _LOST_IN_AVIF if (suffix, depth) == (".avif", 16) else 0)
    return _encode(bands, image, suffix, options)


def encode_value(
    value: Any, suffix: str, shape: Shape | None = None, quality: int | None = None
) -> bytes:
    """Any value as a file. `shape` is the photo's, which strokes are measured in."""
    match value:
        case Image():
            return encode_photo(value, suffix, quality)
        case Mask():
            return encode_photo(Image.from_array(quantise(value.coverage)), suffix)
        case Trimap():
            return encode_photo(Image.from_array(value.marks), suffix)
        case Strokes():
            if shape is None:
                raise FileError("Strokes are written in a photo's pixels, so they need a photo.")
            return json.dumps({"strokes": _strokes_in_pixels(value, shape)}).encode()
    if suffix == ".npz":
        return codec.dumps(value, compress=True)
    return json.dumps(value.to_json() if hasattr(value, "to_json") else value).encode()


def _levels(image: Image, band: Window) -> Array:
    require_numbers(pixels := image.region(band))
    return quantise(pixels, image.depth)


def _grey_if_it_was(pixels: Array, image: Image) -> Array:
    is_grey = image.grey and not image.profile and (pixels == pixels[..., :1]).all()
    return pixels[..., :1] if is_grey else pixels


def _on_white(image: Image, alpha: Array) -> Image:
    return image.redrawn(lambda band: 1 + (image.region(band) - 1) * alpha[band][..., None])


def _strokes_in_pixels(strokes: Strokes, shape: Shape) -> list[dict[str, Any]]:
    serialised = []
    for stroke, fields in zip(strokes.strokes, strokes.to_json(), strict=True):
        points, diameter = stroke.in_pixels(shape)
        serialised.append({**fields, "points": points.round(3).tolist(), "diameter": diameter})
    return serialised


def _wrap(bands: Array, image: Image) -> pyvips.Image:
    grey = bands.shape[2] < 3
    interpretation = {
        "uint8": "b-w" if grey else "srgb",
        "uint16": "grey16" if grey else "rgb16",
        "float32": "b-w" if grey else "scrgb",
    }[bands.dtype.name]
    wrapped = pyvips.Image.new_from_array(
        np.ascontiguousarray(bands), interpretation=interpretation
    )
    return with_dpi(with_fields(wrapped, {ICC: image.profile}), *dots_per_inch(image.metadata))


def _encode(bands: Array, image: Image, suffix: str, options: dict[str, Any]) -> bytes:
    is_srgb, is_tagged = are_alike(image.profile, None), has_tags(image.metadata)
    try:
        if is_tagged and suffix == ".avif":
            described = with_blocks(_wrap(bands, image), image, is_srgb)
            return bytes(described.write_to_buffer(suffix, **options))
        keep = "icc" if is_tagged else "all"
        content = bytes(_wrap(bands, image).write_to_buffer(suffix, keep=keep, **options))
    except pyvips.Error as error:
        cause = error.detail.strip().partition("\n")[0]
        raise FileError(f"Cannot encode the result as {suffix}: {cause}.") from error
    return embedded(content, image, is_srgb) if is_tagged else content


def _encode_jpeg(image: Image, suffix: str, quality: int) -> bytes:
    levels: Draw = partial(_levels, image)
    if image.grey:  # Whether it still is takes all of its pixels.
        levels = _grey_if_it_was(assembled((*image.shape, 3), levels, np.uint8), image).__getitem__
    is_srgb, dpi = are_alike(image.profile, None), dots_per_inch(image.metadata)
    try:
        content = encode_jpeg(levels, image.shape, quality, image.profile, dpi)
    except ValueError as error:
        raise FileError(f"Cannot encode the result as {suffix}: {error}.") from error
    is_tagged = has_tags(image.metadata) or not is_srgb  # EXIF then points to the profile.
    return embedded(content, image, is_srgb) if is_tagged else content


def _encode_exr(image: Image) -> bytes:
    """In the primaries of the EXR that it came from, or else in sRGB's, with nothing clipped."""
    from photograft.io.photos.formats.exr import encode_exr

    primaries = tuple(map(float, str(image.metadata.get(CHROMATICITIES, "")).split()))
    profile = image.profile or image.file_profile
    if profile and len(primaries) == 8 and profile == profile_of(primaries, LINEAR):
        return encode_exr(image.in_profile(profile).pixels, image.alpha, primaries)
    return encode_exr(to_linear(image.in_profile(None).pixels), image.alpha, ())
