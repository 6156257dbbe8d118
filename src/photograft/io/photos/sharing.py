"""Copies of pictures for a stranger, which hold their pixels and their colour and nothing else."""

import re
import struct
from collections.abc import Iterator
from pathlib import PurePath

from photograft.io.photos.decode import decode, format_of
from photograft.io.photos.erasing import erase_hidden
from photograft.io.photos.formats.fields import ICC, field, wrap
from photograft.io.photos.formats.png import chunks_of
from photograft.io.photos.identity import picture_digest
from photograft.io.photos.read import decode_photo, pixels_of
from photograft.io.photos.tags import orientation_in
from photograft.io.photos.write import LOSSLESS_SUFFIX, encode_photo

_PNG_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_PNG_COLOUR = {b"iCCP", b"cICP", b"sRGB", b"cHRM", b"gAMA"}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8]")
_JPEG_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xdd]|\xe2..ICC_PROFILE\0|\xee..Adobe)", re.S)
"""Frames, tables and scans, the profile, and the mark that says how the channels are coded."""
_START, _SCAN, _END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


def shareable(data: bytes, name: str) -> tuple[bytes, str]:
    """The content and the name of a file's copy. What is no picture, such as a LUT, stays as it is.

    A picture that cannot be read raises FileError, since nobody knows what else it holds.
    """
    if (kind := format_of(data, name)) is None:
        return data, name
    picture = decode_photo(data, name)
    hides_pixels = picture.alpha is not None and not picture.alpha.all()
    if kind in ("jpeg", "png") and not hides_pixels:
        # These keep their compressed pixels, as a JPEG would be five times as large without loss.
        bare = b"".join(_bare_jpeg(data) if kind == "jpeg" else _bare_png(data))
        same_colours = decode_photo(bare, name, long_side=1).profile == picture.profile
        if same_colours and picture_digest(bare, name) == picture_digest(data, name):
            return bare, name
    suffix = ".tif" if picture.depth == 32 else LOSSLESS_SUFFIX
    own_greys = _own_greys(data, name) if picture.grey and picture.depth < 32 else None
    content = own_greys or encode_photo(picture.changed(metadata={}), suffix)
    return content, PurePath(name).with_suffix(suffix).name


def _bare_png(png: bytes) -> Iterator[bytes | memoryview]:
    yield png[:8]
    yield from (whole for kind, whole in chunks_of(png) if kind in _PNG_CHUNKS | _PNG_COLOUR)


def _bare_jpeg(jpeg: bytes) -> Iterator[bytes]:
    """Up to the end of the first picture, after which phones keep videos and further pictures."""
    import PIL.ExifTags
    import PIL.Image

    yield _START
    if (orientation := orientation_in(jpeg)) != 1:
        (exif := PIL.Image.Exif())[PIL.ExifTags.Base.Orientation] = orientation
        yield b"\xff\xe1" + struct.pack(">H", len(block := exif.tobytes()) + 2) + block
    marker = _JPEG_MARKER.search(jpeg)
    while marker and marker[0] != _END:
        start, is_scan = marker.start(), marker[0] == _SCAN
        end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        marker = _JPEG_MARKER.search(jpeg, end)
        if is_scan:  # Its pixels run on to the next marker.
            end = marker.start() if marker else len(jpeg)
        if _JPEG_SEGMENT.match(jpeg, start):
            yield jpeg[start:end]
    yield _END


def _own_greys(data: bytes, name: str) -> bytes | None:
    """A PNG of a file with a grey profile. It may be a mask, whose numbers must not change."""
    source = decode(data, name)
    if (profile := field(source.header, ICC) or b"")[16:20] != b"GRAY":
        return None
    if (bands := pixels_of(source)).shape[2] == 2:
        erase_hidden(bands)
    return bytes(wrap(bands, {ICC: profile}).pngsave_buffer(keep="icc"))
