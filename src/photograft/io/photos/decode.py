"""From a file's bytes to its upright pixels, whatever its format."""

import re
from pathlib import Path

import pyvips

from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.formats.fields import wrap
from photograft.io.photos.formats.jpeg import decode_jpeg
from photograft.io.photos.formats.jpeg_xl import decode_jpeg_xl
from photograft.io.photos.formats.others import decode_bmp, decode_webp_or_gif
from photograft.io.photos.formats.png import decode_png

RAW_SUFFIXES = {
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef",
    ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf",
    ".srw",
}  # fmt: skip
PHOTO_SUFFIXES = RAW_SUFFIXES | {
    ".apng", ".avif", ".avifs", ".bmp", ".exr", ".gif", ".heic", ".heics", ".heif", ".heifs",
    ".hif", ".jfif", ".jif", ".jpe", ".jpeg", ".jpg", ".jps", ".jxl", ".mpo", ".png", ".psb",
    ".psd", ".tif", ".tiff", ".webp",
}  # fmt: skip

_SIGNATURES = {
    "jpeg": rb"\xff\xd8",
    "png": rb"\x89PNG",
    "raw": rb"II[RU]|MMOR|FUJIFILM|\0MRM|....ftypcrx |II\*\0....CR|II\x1a\0\0\0HEAP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "heif": rb"....ftyp",
    "webp or gif": rb"RIFF....WEBP|GIF8",
    "psd": rb"8BPS",
    "exr": rb"v/1\x01",
    "jpeg xl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "bmp": rb"BM.{12}[\x0c-\x7c]\0\0\0",
}

# Every file is read once, and a cached operation would keep its pixels alive.
pyvips.cache_set_max(0)


def format_of(data: bytes, name: str) -> str | None:
    """By its content. Its name counts only for RAW files that look like a TIFF or like nothing."""
    found = next((kind for kind, start in _SIGNATURES.items() if re.match(start, data, re.S)), None)
    is_named_raw = Path(name).suffix.lower() in RAW_SUFFIXES
    if found != "tiff":
        return found or ("raw" if is_named_raw else None)
    from photograft.io.photos.formats.tiff import holds_sensor_data, is_plain

    return "raw" if holds_sensor_data(data) or (is_named_raw and not is_plain(data)) else "tiff"


def decode(data: bytes, name: str, long_side: int | None = None) -> Decoded:
    """The file's own numbers, and what it states. A JPEG may come smaller, down to `long_side`.

    Raises ValueError or the decoder's own error. Each library is imported only for its own files.
    """
    if not data:
        raise ValueError("the file is empty")
    if (kind := format_of(data, name)) == "jpeg":
        return decode_jpeg(data, name, long_side)
    return Decoded.of(_opened(data, name, kind))


def _opened(data: bytes, name: str, kind: str | None) -> pyvips.Image:
    match kind:
        case "png":
            return decode_png(data, name)
        case "webp or gif":
            return decode_webp_or_gif(data, name)
        case "jpeg xl":
            return decode_jpeg_xl(data, name)
        case "bmp":
            return decode_bmp(data)
        case "tiff":
            from photograft.io.photos.formats.tiff import decode_tiff

            return decode_tiff(data, name)
        case "raw":
            from photograft.io.photos.raw.develop import develop

            return wrap(develop(data, name).image.srgb_bytes(), {})
        case "heif":
            from photograft.io.photos.formats.heif import decode_heif

            return decode_heif(data, name)
        case "psd":
            from photograft.io.photos.formats.psd import decode_psd

            return decode_psd(data, name)
        case "exr":
            from photograft.io.photos.formats.exr import decode_exr

            return decode_exr(data, name)
    raise ValueError("it is not a photo in a format that photograft reads")
