"""Knowing a photo by its picture, whatever is written into its metadata.

Lessons, corrections and the ledger store these digests, so they must never change.
"""

import xxhash

from photograft.io.photos.decode import decode, format_of

_LONG_SIDE = 256
"""A JPEG decodes several times faster at a fraction of its size, which still tells it apart."""


def picture_digest(data: bytes, name: str) -> str:
    """A digest of a file's upright pixels. Raises what the decoder raises."""
    if format_of(data, name) == "raw":
        from photograft.io.photos.raw.sensor import opened

        # The sensor's own numbers, since developing them is slow and changes with the library.
        with opened(data) as raw:
            return _digest((raw.raw_image.shape, raw.sizes.flip), raw.raw_image.tobytes())
    image = decode(data, name, _LONG_SIDE)
    return _digest((image.height, image.width, image.bands), image.write_to_memory())


def _digest(layout: tuple[object, ...], pixels: bytes) -> str:
    hasher = xxhash.xxh3_128(repr(layout).encode())
    hasher.update(pixels)
    return hasher.hexdigest()
