"""JPEG XL, and what its header states that the library does not tell (ISO/IEC 18181-1)."""

from typing import Any, NamedTuple

import numpy as np
import pyvips

from photograft.imaging.colour_space import is_linear
from photograft.io.photos.formats.boxes import boxes_in
from photograft.io.photos.formats.fields import EXIF, ICC, XMP, check_size, unpremultiplied, wrap
from photograft.io.photos.mention import mention

_SIDE = (1, 9), (1, 13), (1, 18), (1, 30)


def library() -> Any:
    try:
        import pyjpegxl
    except ImportError as error:
        raise ValueError("JPEG XL needs pyjpegxl, which is not installed") from error
    return pyjpegxl


def decode_jpeg_xl(data: bytes, name: str) -> pyvips.Image:
    """libjxl turns it upright, and gives whatever colour it states as a profile."""
    size = library().probe(data)
    check_size(size.width, size.height)
    found, pixels = library().decode_to_numpy(data)
    if pixels.dtype == np.uint8 and pixels.shape[2] > 2 and is_linear(found.icc):
        # A lossy file with a profile is decoded to linear light, for which 8 bits are too few.
        found, pixels = library().decode_to_numpy(data, dtype="uint16")
    exif = found.exif and found.exif[4 + int.from_bytes(found.exif[:4]) :]
    image, header = wrap(pixels, {ICC: found.icc, EXIF: exif, XMP: found.xmp}), _header(data)
    if header.is_animated:
        mention(f"{name} holds the frames of an animation. Only one is used.")
    return unpremultiplied(image) if header.is_premultiplied else image


class _Header(NamedTuple):
    is_animated: bool = False
    is_premultiplied: bool = False


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        self._rest, taken = divmod(self._rest, 1 << count)
        return taken

    def number(self, *ways: tuple[int, int]) -> int:
        """Two bits choose one of four ways to code it, each an offset and a count of bits."""
        offset, count = ways[self.take(2)]
        return offset + self.take(count)

    def skip_size(self, is_preview: bool = False) -> None:
        in_eights = self.take()

        def side() -> int:
            if not is_preview:
                return self.take(5) if in_eights else self.number(*_SIDE)
            if in_eights:
                return self.number((16, 0), (32, 0), (1, 5), (33, 9))
            return self.number((1, 6), (65, 8), (321, 10), (1345, 12))

        side()
        if not self.take(3):  # It has none of the usual proportions.
            side()

    def skip_depth(self) -> None:
        is_float = self.take()
        self.number((0, 0), (0, 0), (0, 0), (1, 6))
        self.take(4 * is_float)


def _header(data: bytes) -> _Header:
    stream = data[:2048]
    if not data.startswith(b"\xff\x0a"):
        parts = ((kind, body) for kind, body in boxes_in(data) if kind in (b"jxlc", b"jxlp"))
        stream = b"".join(body[4 * (kind == b"jxlp") : 2048] for kind, body in parts)[:2048]
    bits, is_animated = _Bits(stream[2:]), False
    bits.skip_size()
    if bits.take():  # All else is as by default.
        return _Header()
    if bits.take():
        bits.take(3)  # The orientation.
        for is_preview in (False, True):
            if bits.take():
                bits.skip_size(is_preview)
        if is_animated := bool(bits.take()):  # Its speed, as a fraction, and its repetitions.
            bits.number((100, 0), (1000, 0), (1, 10), (1, 30))
            bits.number((1, 0), (1001, 0), (1, 8), (1, 10))
            bits.number((0, 0), (0, 3), (0, 16), (0, 32))
            bits.take()
    bits.skip_depth()
    bits.take()
    has_extra_channels = bits.number((0, 0), (1, 0), (2, 4), (1, 12))
    # The first of them must be described in full, and as alpha, which is of the kind 0.
    if not has_extra_channels or bits.take() or bits.number((0, 0), (1, 0), (2, 4), (18, 6)):
        return _Header(is_animated)
    bits.skip_depth()
    bits.number((0, 0), (3, 0), (4, 0), (1, 3))
    bits.take(8 * bits.number((0, 0), (0, 4), (16, 5), (48, 10)))  # Its name.
    return _Header(is_animated, bool(bits.take()))
