"""Files that hold several pictures, of which a graph can take only one."""

import io
import logging
from functools import lru_cache

_SUBFILE_TYPE, _WIDTH, _HEIGHT = 254, 256, 257
_PREVIEW_OR_MASK = 0b101
_LARGEST_THUMBNAIL = 256


def only_page(tiff: bytes, count: int) -> int:
    """The index of the one true page among a TIFF's `count` pictures. The rest must be previews.

    Raises ValueError if there are more, since each is a photo of its own.
    """
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    stream, is_big = io.BytesIO(tiff), b"+" in tiff[2:4]
    tags = ImageFileDirectory_v2(tiff[: 16 if is_big else 8])
    sides = {}
    for index in range(count):
        stream.seek(tags.next)
        tags.load(stream)
        if not tags.get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            sides[index] = max(tags[_WIDTH], tags[_HEIGHT])
    thumbnail = min(_LARGEST_THUMBNAIL, max(sides.values(), default=0) / 4)
    pages = [index for index, side in sides.items() if side > thumbnail] or [0]
    if len(pages) > 1:
        raise ValueError(f"it has {len(pages)} pages. Save each as a file of its own")
    return pages[0]


def frames_of_png(png: bytes) -> int:
    """libvips takes an animated PNG for a still one."""
    at = png.find(b"\0\0\0\x08acTL", 0, png.find(b"IDAT"))
    return 1 if at < 0 else int.from_bytes(png[at + 8 : at + 12])


@lru_cache(maxsize=1024)  # A photo is decoded at several sizes, and is mentioned once.
def mention_frames(name: str, count: int) -> None:
    """Say that all but the main picture of an animation or a burst is passed over."""
    if count > 1:
        logging.getLogger(__name__).warning(
            "%s holds %d frames or parts. Only the main one is used.", name, count
        )
