"""PNG, and those of its chunks that libvips passes over."""

import struct
import zlib
from collections.abc import Iterator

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
    chunks = {kind: whole[8:-4] for kind, whole in chunks_of(data)}
    mention_frames(name, int.from_bytes(chunks.get(b"acTL", b"")[:4]))
    image = with_fields(image, _colour(chunks, has_profile=bool(field(image, ICC))))
    if not field(image, EXIF) and (b"eXIf" in chunks or b"Raw profile type exif" in data):
        # It lies after the pixels, or in a text chunk.
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation_in(data))
    return image.autorot()


def chunks_of(png: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each one's kind, and all of it: its length, kind, content and checksum."""
    at, kind = 8, b""
    while at + 8 <= len(png) and kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", png, at)
        yield kind, memoryview(png)[at : (at := at + size + 12)]


def with_chunk(png: bytes, kind: bytes, content: bytes) -> bytes:
    """With one more, just before the end."""
    chunk = len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
    return png[:-12] + chunk + png[-12:]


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
