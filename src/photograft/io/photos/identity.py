"""Knowing a photo by its picture, whatever is written into its metadata.

Lessons, corrections and the ledger store these digests, so they must never change.
"""

import xxhash

from photograft.imaging.arrays import Array
from photograft.io.photos.decode import decode, format_of
from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.formats.fields import FULL_SHAPE, field
from photograft.io.photos.formats.jpeg import shrink_factor

_LONG_SIDE = 256
"""A JPEG decodes several times faster at a fraction of its size, which still tells it apart."""


def picture_digest(data: bytes, name: str) -> str:
    """A digest of a file's upright pixels. Raises what the decoder raises."""
    if format_of(data, name) == "raw":
        from photograft.io.photos.raw.sensor import opened

        # The sensor's own numbers, since developing them is slow and changes with the library.
        with opened(data) as raw:
            return _digest((raw.raw_image.shape, raw.sizes.flip), raw.raw_image.tobytes())
    pixels = decode(data, name, _LONG_SIDE).pixels
    return _digest(pixels.shape, pixels)


def digest_of_decoded(decoded: Decoded) -> str | None:
    """The `picture_digest` of a file that is decoded already, if that was at the size it takes."""
    pixels = decoded.pixels
    if stored := field(decoded.header, FULL_SHAPE):
        height, width = map(int, stored)
        if max(pixels.shape[:2]) * shrink_factor((height, width), _LONG_SIDE) != max(height, width):
            return None
    return _digest(pixels.shape, pixels)


def _digest(layout: tuple[object, ...], pixels: bytes | Array) -> str:
    hasher = xxhash.xxh3_128(repr(layout).encode())
    hasher.update(pixels if isinstance(pixels, bytes) else pixels.data)
    return hasher.hexdigest()
