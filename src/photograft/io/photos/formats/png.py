"""PNG, and those of its chunks that libvips passes over."""

import struct

import numpy as np
import pyvips

from photograft.io.photos.formats.fields import (
    CHROMATICITIES,
    CICP,
    EXIF,
    GAMMA,
    ICC,
    SRGB_CODES,
    check_size,
    field,
    with_fields,
)
from photograft.io.photos.mention import mention_frames
from photograft.io.photos.tags import orientation_in

_UNIT = 100_000


def decode_png(data: bytes, name: str) -> pyvips.Image:
    image = pyvips.Image.pngload_buffer(data, fail_on="error")
    check_size(image.width, image.height)
    chunks = _chunks(data)
    mention_frames(name, int.from_bytes(chunks.get(b"acTL", b"")[:4]))
    image = with_fields(image, _colour(chunks, has_profile=bool(field(image, ICC))))
    if not field(image, EXIF) and (b"eXIf" in chunks or b"Raw profile type exif" in data):
        # It lies after the pixels, or in a text chunk.
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation_in(data))
    return image.autorot()


def _chunks(png: bytes) -> dict[bytes, memoryview]:
    chunks, at = {}, 8
    while at + 8 <= len(png) and b"IEND" not in chunks:
        size, kind = struct.unpack_from(">I4s", png, at)
        chunks[kind] = memoryview(png)[at + 8 : at + 8 + size]
        at += size + 12
    return chunks


def _colour(chunks: dict[bytes, memoryview], has_profile: bool) -> dict[str, object]:
    """In the specification's order: cICP, iCCP, sRGB, and last cHRM with gAMA."""
    if len(chunks.get(b"cICP", b"")) == 4:
        return {CICP: list(chunks[b"cICP"][:2])}
    if has_profile:
        return {}
    if b"sRGB" in chunks:
        return {CICP: SRGB_CODES}
    stated: dict[str, object] = {}
    if len(chunks.get(b"cHRM", b"")) == 32:
        white_first = np.frombuffer(chunks[b"cHRM"], ">u4") / _UNIT
        stated[CHROMATICITIES] = np.roll(white_first, -2).tolist()
    if inverse := int.from_bytes(chunks.get(b"gAMA", b"")[:4]):
        stated[GAMMA] = [_UNIT / inverse]
    return stated
