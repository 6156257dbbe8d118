"""JPEG."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

import pyvips
import simplejpeg

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Draw
from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.formats.fields import FULL_SHAPE, check_size, field, set_fields
from photograft.io.photos.formats.jpeg_strips import encoded
from photograft.io.photos.mention import mention_frames

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MP_INDEX = re.compile(rb"\xff\xe2..MPF\0(II|MM)", re.S)
_HEADERS, _MP_ENTRIES, _ANOTHER_VIEW = 2**18, 0xB002, 2
_LONGEST_SIDE, _PROFILE_PART = 65_500, 65_519
_LOST_DATA = re.compile(
    r"premature end of data segment|bad \w+ code|instead of RST|\d{3} extraneous .* 0xd[0-7]"
)
"""Some of libjpeg's warnings. Stray bytes are harmless, unless many lie before a restart marker."""
_DAMAGED = "it is damaged, and a part of the picture is lost"


def decode_jpeg(data: bytes, name: str, long_side: int | None) -> Decoded:
    """It may come smaller, down to `long_side`."""
    header = _opened(data)
    height, width = shape = header.height, header.width
    check_size(width, height)
    mention_frames(name, _views_in(data, name))
    stored = Decoded(_undamaged(data, header, shrink_factor(shape, long_side)), header)
    set_fields(header, {FULL_SHAPE: shape})
    if (orientation := field(header, "orientation") or 1) == 1:
        return stored
    (image := stored.image()).set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return Decoded(Decoded.of(image.autorot()).pixels, header)


def shrink_factor(shape: Shape, long_side: int | None) -> int:
    """How many times smaller a JPEG is decoded when only `long_side` is wanted."""
    (height, width), spare = shape, max(shape) / long_side if long_side else 1
    return next(by for by in (8, 4, 2, 1) if width % by == height % by == 0 and by <= max(spare, 1))


def encode_jpeg(
    levels: Draw, shape: Shape, quality: int, profile: bytes | None, dpi: tuple[float, float]
) -> bytes:
    """`levels` gives any band as 8 bits of grey or RGB. Raises ValueError.

    OpenCV and libvips give the same pixels, but libvips takes twice as long for a small photo.
    """
    if max(shape) > _LONGEST_SIDE:
        raise ValueError(f"a side may have {_LONGEST_SIDE:,} pixels at most")
    density = (min(round(each), 0xFFFF) for each in dpi)
    jfif = _segment(0xE0, b"JFIF\0\1\1\1" + struct.pack(">HHxx", *density))
    after_own_jfif = memoryview(encoded(levels, shape, quality))[2 + len(jfif) :]
    return b"".join([_START, jfif, *_profile_segments(profile or b""), after_own_jfif])


def _profile_segments(profile: bytes) -> Iterator[bytes]:
    """ICC.1, annex B.4."""
    starts = range(0, len(profile), _PROFILE_PART)
    for number, at in enumerate(starts, 1):
        part = profile[at : at + _PROFILE_PART]
        yield _segment(0xE2, b"ICC_PROFILE\0" + bytes([number, len(starts)]) + part)


def _segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _undamaged(data: bytes, header: pyvips.Image, shrink: int) -> Array:
    """libjpeg only warns of lost data, as it does of the harmless quirks of many cameras."""
    try:
        return _without_warning(data, header, shrink)
    except ValueError as error:
        if _LOST_DATA.search(str(error)):
            raise ValueError(_DAMAGED) from error
    if data.endswith(bytes(64)):  # An unfinished copy may end in zeros, which decode as a picture.
        data = data.rstrip(b"\0")
    pixels = _despite_quirks(data, shrink).pixels
    # libvips overlooks a warning in the last rows. What libjpeg made up there is a flat grey.
    if (pixels[-1, -64 // shrink :] == 128).all() and not _is_whole(data.removesuffix(_END)):
        raise ValueError(_DAMAGED)
    return pixels


def _without_warning(data: bytes, header: pyvips.Image, shrink: int) -> Array:
    """The same pixels as libvips gives, and for a small photo three times as fast."""
    colours = {1: "GRAY", 3: "RGB", 4: "CMYK"}.get(header.bands, "RGB")
    height, width = (header.height // shrink, header.width // shrink) if shrink > 1 else (0, 0)
    pixels: Array = simplejpeg.decode_jpeg(data, colours, min_height=height, min_width=width)
    return ~pixels if colours == "CMYK" else pixels  # Inks are stored inverted.


def _despite_quirks(data: bytes, shrink: int) -> Decoded:
    try:
        return Decoded.of(_opened(data, shrink))
    except pyvips.Error:
        if data.endswith(_END) or not _is_whole(data := data.removesuffix(b"\xff")):
            raise
        return Decoded.of(_opened(data + _END, shrink))
    finally:
        _forget_warnings()


def _opened(data: bytes, shrink: int = 1) -> pyvips.Image:
    """The loader is named, because for a JPEG with a gain map libvips would pick another."""
    return pyvips.Image.jpegload_buffer(data, shrink=shrink, fail_on="error", access="sequential")


def _views_in(data: bytes, name: str) -> int:
    """How many an MPO has, as from a stereo camera. Previews and gain maps are stored alike."""
    if not (found := _MP_INDEX.search(data, 0, _HEADERS)):
        return 1
    index, order = data[found.start(1) : found.start(1) + 4096], "<" if found[1] == b"II" else ">"
    with suppress(struct.error):
        entry = index.find(struct.pack(f"{order}HH", _MP_ENTRIES, 7))
        size, at = struct.unpack_from(f"{order}II", index, entry + 4)
        kinds = [kind for (kind,) in struct.iter_unpack(f"{order}I12x", index[at : at + size])]
        if name.lower().endswith(".mpo"):
            return len(kinds)
        return 1 + sum(kind >> 16 & 0xFF == _ANOTHER_VIEW for kind in kinds[1:])
    return 1


def _is_whole(data: bytes) -> bool:
    """libjpeg makes up what is missing. So a file is whole if what follows it changes nothing."""
    one, other = (
        pyvips.Image.jpegload_buffer(data + fill * 64 + _END) for fill in (b"\0", b"\xaa")
    )
    try:
        return bool((one != other).max() == 0)
    except pyvips.Error:
        return False
    finally:
        _forget_warnings()


def _forget_warnings() -> None:
    """Or libvips would put them at the head of the next file's error."""
    pyvips.vips_lib.vips_error_clear()
