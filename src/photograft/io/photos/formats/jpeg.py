"""JPEG."""

import pyvips

from photograft.io.photos.formats.fields import FULL_SHAPE, check_size, computed, with_fields

_END = b"\xff\xd9"


def decode_jpeg(data: bytes, long_side: int | None) -> pyvips.Image:
    """It may come smaller, down to `long_side`."""
    # The loader is named, because for a JPEG with a gain map libvips would pick another.
    header = pyvips.Image.jpegload_buffer(data)
    check_size(width := header.width, height := header.height)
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
