"""JPEG XL, BMP, WebP and GIF."""

import io

import numpy as np
import pyvips

from photograft.imaging.colour_space import is_linear
from photograft.io.photos.formats.fields import EXIF, ICC, XMP, check_size, field, with_dpi, wrap
from photograft.io.photos.mention import mention_frames


def decode_jpeg_xl(data: bytes) -> pyvips.Image:
    """libjxl turns it upright, and gives whatever colour it states as a profile."""
    try:
        import pyjpegxl
    except ImportError as error:
        raise ValueError("JPEG XL needs pyjpegxl, which is not installed") from error

    header = pyjpegxl.probe(data)
    check_size(header.width, header.height)
    found, pixels = pyjpegxl.decode_to_numpy(data)
    if pixels.dtype == np.uint8 and pixels.shape[2] > 2 and is_linear(found.icc):
        # A lossy file with a profile is decoded to linear light, for which 8 bits are too few.
        found, pixels = pyjpegxl.decode_to_numpy(data, dtype="uint16")
    exif = found.exif and found.exif[4 + int.from_bytes(found.exif[:4]) :]
    return wrap(pixels, {ICC: found.icc, EXIF: exif, XMP: found.xmp})


def decode_bmp(data: bytes) -> pyvips.Image:
    from PIL.BmpImagePlugin import BmpImageFile

    picture = BmpImageFile(io.BytesIO(data))
    check_size(*picture.size)
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in "1L" else "RGB"
    return with_dpi(wrap(np.asarray(picture.convert(mode)), {}), *picture.info.get("dpi", (0, 0)))


def decode_webp_or_gif(data: bytes, name: str) -> pyvips.Image:
    image = pyvips.Image.new_from_buffer(data, "", fail_on="error")
    check_size(image.width, image.height)
    mention_frames(name, field(image, "n-pages") or 1)
    return image.autorot()
