"""JPEG."""

import re
import struct
from contextlib import suppress

import pyvips

from photograft.io.photos.formats.fields import FULL_SHAPE, check_size, computed, with_fields
from photograft.io.photos.mention import mention_frames

_END = b"\xff\xd9"
_MP_INDEX = re.compile(rb"\xff\xe2..MPF\0(II|MM)", re.S)
_HEADERS, _MP_ENTRIES, _ANOTHER_VIEW = 2**18, 0xB002, 2


def decode_jpeg(data: bytes, name: str, long_side: int | None) -> pyvips.Image:
    """It may come smaller, down to `long_side`."""
    # The loader is named, because for a JPEG with a gain map libvips would pick another.
    header = pyvips.Image.jpegload_buffer(data)
    check_size(width := header.width, height := header.height)
    mention_frames(name, _views_in(data, name))
    spare = max(width, height) / long_side if long_side else 1
    shrink = next(
        by for by in (8, 4, 2, 1) if width % by == height % by == 0 and by <= max(spare, 1)
    )

    def decoded(content: bytes) -> pyvips.Image:
        options = {"shrink": shrink, "fail_on": "error", "access": "sequential"}
        return computed(pyvips.Image.jpegload_buffer(content, **options))[0]

    try:
        image = decoded(data)
    except pyvips.Error:
        if data.endswith(_END) or not _lacks_only_its_end(data := data.removesuffix(b"\xff")):
            raise
        image = decoded(data + _END)
    return with_fields(image, {FULL_SHAPE: (height, width)}).autorot()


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


def _lacks_only_its_end(data: bytes) -> bool:
    """libjpeg makes up what is missing. So a file is whole if what follows it changes nothing."""
    one, other = (
        pyvips.Image.jpegload_buffer(data + fill * 64 + _END) for fill in (b"\0", b"\xaa")
    )
    try:
        return bool((one != other).max() == 0)
    except pyvips.Error:
        return False
    finally:
        pyvips.vips_lib.vips_error_clear()  # Or its warnings would head the next file's error.
