"""BMP, WebP and GIF."""

import io

import numpy as np
import pyvips

from photograft.io.photos.formats.fields import check_size, field, with_dpi, wrap
from photograft.io.photos.mention import mention_frames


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
