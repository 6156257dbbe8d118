"""HEIC, Canon's HIF and AVIF, which share one container."""

from contextlib import suppress
from typing import Any

import numpy as np
import pi_heif
import pyvips

from photograft.io.photos.formats.boxes import boxes_at
from photograft.io.photos.formats.fields import (
    CICP,
    EXIF,
    ICC,
    XMP,
    check_size,
    field,
    unpremultiplied,
    with_fields,
    wrap,
)
from photograft.io.photos.mention import mention_frames


def decode_heif(data: bytes, name: str) -> pyvips.Image:
    """libvips decodes only AVIF, and pi-heif only the others."""
    is_avif = b"avif" in data[8:40] or b"avis" in data[8:40]
    image, stills = _avif(data) if is_avif else _heic(data)
    tables = boxes_at(data, b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsz")
    mention_frames(name, max([stills, *(int.from_bytes(table[8:12]) for table in tables)]))
    is_premultiplied = image.hasalpha() and any(boxes_at(data, b"meta", b"iref", b"prem"))
    return unpremultiplied(image) if is_premultiplied else image


def _avif(data: bytes) -> tuple[pyvips.Image, int]:
    image = pyvips.Image.heifload_buffer(data, fail_on="error")
    check_size(image.width, image.height)
    if not field(image, ICC):
        with suppress(ValueError, RuntimeError):  # It knows fewer kinds of box than libvips.
            image = with_fields(image, {CICP: _codes(pi_heif.open_heif(data).info)})
    return image.autorot(), field(image, "n-pages") or 1


def _heic(data: bytes) -> tuple[pyvips.Image, int]:
    heif = pi_heif.open_heif(data, convert_hdr_to_8bit=False)
    check_size(*heif.size)
    info, pixels = heif.info, np.array(heif)  # A copy: the decoder's buffer dies with `heif`.
    fields = {ICC: info.get("icc_profile"), EXIF: info.get("exif"), XMP: info.get("xmp")}
    return wrap(pixels, {**fields, CICP: None if fields[ICC] else _codes(info)}), len(heif)


def _codes(info: dict[str, Any]) -> tuple[int, int] | None:
    nclx = info.get("nclx_profile")
    return (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None
