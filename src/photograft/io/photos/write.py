"""Writing photos, and the other values that a graph can give."""

import io
import json
from typing import Any

import numpy as np
import pyvips

from photograft.errors import FileError, suggestion
from photograft.imaging.colour_space import quantise, to_linear
from photograft.imaging.deferred import assembled
from photograft.io.photos.metadata import with_exif_in_xmp, with_metadata
from photograft.values import Array, Image, Mask, Shape, Strokes, Trimap, codec

_JPEG = {"Q": 95, "subsample_mode": "off"}
_TIFF = {"compression": "deflate", "predictor": "horizontal"}
_OPTIONS: dict[str, dict[str, Any]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), _JPEG),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    ".png": {"compression": 3, "filter": "sub"},
    ".webp": {"Q": 95, "smart_subsample": True},
    ".avif": {"Q": 90, "effort": 2},
    ".exr": {},
}
WRITABLE_SUFFIXES = frozenset(_OPTIONS)
LOSSLESS_SUFFIX = ".png"


def photo_suffix(name: str) -> str:
    """The suffix of a format that can be written, from its name with or without the dot."""
    suffix = "." + name.lower().lstrip(".")
    if suffix not in _OPTIONS:
        hint = suggestion(suffix[1:], (known[1:] for known in _OPTIONS))
        raise FileError(f"Cannot write the format '{name}'.{hint}")
    return suffix


def encode_photo(image: Image, suffix: str, quality: int | None = None) -> bytes:
    """The content of a photo's file, at its own bit depth as far as the format has it.

    Parameters
    ----------
    image
        Its profile and metadata are kept. In a JPEG, what is transparent is laid on white.
    suffix
        The format, such as ".png" or "jpg".
    quality
        From 1 to 100, for JPEG, WebP and AVIF. The other formats are lossless.

    Examples
    --------
    >>> encode_photo(Image.from_array(np.zeros((2, 2), np.uint8)), ".png")[1:4]
    b'PNG'
    """
    suffix = photo_suffix(suffix)
    if suffix == ".exr":
        return _encode_exr(image)
    options, alpha = _OPTIONS[suffix], image.alpha
    deepest = 32 if options is _TIFF else 16 if suffix in (".png", ".avif") else 8
    depth = min(image.depth, deepest)
    if alpha is not None and options is _JPEG:
        image, alpha = _on_white(image, alpha), None
    if depth < 32:
        pixels = assembled(
            (*image.shape, 3), lambda band: quantise(image.region(band), depth), f"uint{depth}"
        )
        alpha = None if alpha is None else quantise(alpha, depth)
    elif image.profile is None:
        pixels, options = image.mapped(to_linear).pixels, {**options, "predictor": "float"}
    else:
        pixels = image.pixels
    if image.grey and not image.profile and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., :1]
    bands = pixels if alpha is None else np.dstack([pixels, alpha])
    profile = {"icc-profile-data": image.profile} if image.profile else {}
    metadata = with_exif_in_xmp(image.metadata) if deepest == 32 else image.metadata
    if quality is not None and "Q" in options:
        options = {**options, "Q": quality}
    return _encode(with_metadata(_wrap(bands), {**metadata, **profile}), suffix, options)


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


def _on_white(image: Image, alpha: Array) -> Image:
    return image.redrawn(lambda band: 1 + (image.region(band) - 1) * alpha[band][..., None])


def _strokes_in_pixels(strokes: Strokes, shape: Shape) -> list[dict[str, Any]]:
    serialised = []
    for stroke, fields in zip(strokes.strokes, strokes.to_json(), strict=True):
        points, diameter = stroke.in_pixels(shape)
        serialised.append({**fields, "points": points.round(3).tolist(), "diameter": diameter})
    return serialised


def _wrap(bands: Array) -> pyvips.Image:
    grey = bands.shape[2] < 3
    interpretation = {
        "uint8": "b-w" if grey else "srgb",
        "uint16": "grey16" if grey else "rgb16",
        "float32": "b-w" if grey else "scrgb",
    }[bands.dtype.name]
    image = pyvips.Image.new_from_array(np.ascontiguousarray(bands), interpretation=interpretation)
    return image.copy(xres=72 / 25.4, yres=72 / 25.4)


def _encode(image: pyvips.Image, suffix: str, options: dict[str, Any]) -> bytes:
    try:
        return bytes(image.write_to_buffer(suffix, **options))
    except pyvips.Error as error:
        cause = error.detail.strip().partition("\n")[0]
        raise FileError(f"Cannot encode the result as {suffix}: {cause}.") from error


def _encode_exr(image: Image) -> bytes:
    import OpenEXR

    linear = to_linear(image.in_profile(None).pixels)
    if image.alpha is not None:
        linear = np.dstack([linear * image.alpha[..., None], image.alpha])
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    stream = io.BytesIO()
    OpenEXR.File(header, {"RGB" if image.alpha is None else "RGBA": linear}).write(stream)
    return stream.getvalue()
