"""JPEG."""

import pyvips

from photograft.io.photos.formats.fields import FULL_SHAPE, check_size, with_fields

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
    image = pyvips.Image.jpegload_buffer(data, shrink=shrink, fail_on="error")
    if not data.endswith(_END):
        try:
            image = image.copy_memory()
        except pyvips.Error:  # If only the marker was missing, there is now not even a warning.
            ended = data.removesuffix(b"\xff") + _END
            image = pyvips.Image.jpegload_buffer(ended, shrink=shrink, fail_on="warning")
    return with_fields(image, {FULL_SHAPE: (height, width)}).autorot()
