"""TIFF and BigTIFF, and telling them from the camera RAW files that are built like them."""

import io
import logging
from contextlib import suppress
from typing import Any

import numpy as np
import pyvips
import tifffile

from photograft.io.photos.formats.fields import check_size, wrap

_PREVIEW_OR_MASK = 0b101
_LARGEST_THUMBNAIL = 256
_SENSOR_DATA = tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW
_LAB_OF_8_BITS = tifffile.PHOTOMETRIC.CIELAB, 8, 3
_UNSPECIFIED = tifffile.EXTRASAMPLE.UNSPECIFIED

# It logs every oddity of a file. Those that matter are reported by libvips.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def decode_tiff(data: bytes) -> pyvips.Image:
    pages = _pages(data)
    page = pages[index := _only_page(pages)]
    check_size(page.imagewidth, page.imagelength)
    if (page.photometric, page.bitspersample, page.samplesperpixel) == _LAB_OF_8_BITS:
        return _lab(data, index)
    # At the level "truncated", half a file would pass.
    image = pyvips.Image.tiffload_buffer(data, page=index, fail_on="error")
    extra = page.extrasamples
    if extra and (colours := image.bands - len(extra)) > 0:
        # A saved selection or a spot colour is an extra sample too, but an unspecified one.
        alpha = [image[colours + at] for at, kind in enumerate(extra) if kind != _UNSPECIFIED]
        image = image[:colours].bandjoin(alpha[0]) if alpha else image[:colours]
    return image.autorot()


def holds_sensor_data(data: bytes) -> bool:
    """Whether it is a camera RAW file for certain, whatever it is called."""
    with suppress(Exception):  # Whoever decodes it reports the cause.
        [first, *_] = _pages(data)
        within = [first, *(first.pages or ())]
        return "DNGVersion" in first.tags or any(p.photometric in _SENSOR_DATA for p in within)
    return False


def is_plain(data: bytes) -> bool:
    """Whether it is one whole picture, and not the thumbnail in front of a camera's data."""
    with suppress(Exception):
        [first, *others] = _pages(data)
        is_whole = not (others or first.subifds or first.subfiletype & _PREVIEW_OR_MASK)
        return is_whole and first.samplesperpixel >= 3
    return False


def _lab(data: bytes, index: int) -> pyvips.Image:
    """libvips fails on these. Pillow turns them upright too."""
    from PIL.TiffImagePlugin import TiffImageFile

    picture = TiffImageFile(io.BytesIO(data))
    picture.seek(index)
    levels = np.asarray(picture)
    lab = np.dstack([levels[..., 0] / np.float32(2.55), levels[..., 1:].view(np.int8)])
    return wrap(lab, {}).copy(interpretation="lab")


def _pages(data: bytes) -> list[Any]:
    if not (pages := list(tifffile.TiffFile(io.BytesIO(data), _useframes=False).pages)):
        raise ValueError("it is cut short, or holds no picture")
    return pages


def _only_page(pages: list[Any]) -> int:
    """The index of the one true page. The rest must be previews.

    Raises ValueError if there are more, since each is a photo of its own.
    """
    sides = {
        index: max(page.imagewidth, page.imagelength)
        for index, page in enumerate(pages)
        if not page.subfiletype & _PREVIEW_OR_MASK
    }
    thumbnail = min(_LARGEST_THUMBNAIL, max(sides.values(), default=0) / 4)
    true_pages = [index for index, side in sides.items() if side > thumbnail] or [0]
    if len(true_pages) > 1:
        raise ValueError(f"it has {len(true_pages)} pages. Save each as a file of its own")
    return true_pages[0]
