"""TIFF and BigTIFF, and telling them from the camera RAW files that are built like them."""

import io
import logging
import struct
from contextlib import suppress
from typing import Any

import numpy as np
import pyvips
import tifffile

from photograft.io.photos.formats.fields import ICC, check_size, wrap
from photograft.io.photos.mention import mention

_PREVIEW_OR_MASK = 0b101
_LARGEST_THUMBNAIL = 256
_SENSOR_DATA = tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW
_LAB = tifffile.PHOTOMETRIC.CIELAB, tifffile.PHOTOMETRIC.ICCLAB
_UNSPECIFIED = tifffile.EXTRASAMPLE.UNSPECIFIED

# It logs every oddity of a file. Those that matter are reported by libvips.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def decode_tiff(data: bytes, name: str) -> pyvips.Image:
    pages = _pages(data)
    page = pages[index := _only_page(pages)]
    check_size(page.imagewidth, page.imagelength)
    if (page.photometric in _LAB and page.bitspersample == 8) or page.bitspersample == 64:
        image = _without_libvips(data, page, index)
    else:  # At the level "truncated", half a file would pass.
        mended = _mended(data, page, name)
        image = pyvips.Image.tiffload_buffer(mended, page=index, fail_on="error")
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


def _mended(data: bytes, page: Any, name: str) -> bytes:
    """libtiff refuses a whole file over an orientation or a unit of 0, as some programs write."""
    for tag, highest in (("Orientation", 8), ("ResolutionUnit", 3)):
        if page.tags.valueof(tag, 1) not in range(1, highest + 1):
            mention(f"The {tag} of {name} is not valid, and is passed over.")
            at, one = page.tags[tag].valueoffset, struct.pack(f"{page.parent.byteorder}H", 1)
            data = data[:at] + one + data[at + 2 :]
    return data


def _without_libvips(data: bytes, page: Any, index: int) -> pyvips.Image:
    """It misreads Lab of 8 bits, and refuses colours of 64."""
    orientation = page.tags.valueof("Orientation", 1)
    if (page.photometric, page.samplesperpixel) == (_LAB[0], 3):  # Only Pillow unpacks LZW.
        from PIL.TiffImagePlugin import TiffImageFile

        (picture := TiffImageFile(io.BytesIO(data))).seek(index)
        levels, orientation = np.asarray(picture), 1  # It has turned them upright.
    else:
        levels = np.atleast_3d(page.asarray().transpose(np.argsort([*map("YXS".find, page.axes)])))
    bands = levels.astype(np.uint32 if levels.dtype.kind in "iu" and levels.itemsize > 1 else "f4")
    if is_lab := page.photometric in _LAB:
        is_signed = page.photometric == _LAB[0]
        bands[..., 0] /= 2.55
        bands[..., 1:3] = levels[..., 1:3].view(np.int8) if is_signed else bands[..., 1:3] - 128
    image = wrap(bands, {ICC: None if is_lab else page.iccprofile})
    image = image.copy(interpretation="lab") if is_lab else image
    image.set_type(pyvips.GValue.gint_type, "orientation", int(orientation))
    return image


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
