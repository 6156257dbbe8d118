"""Encoding a JPEG in strips on all cores, so that a large picture is never held whole.

A restart marker makes what follows it independent of what came before (ITU-T T.81, B.2.1). So
strips that are encoded apart with the same tables join into one file with the same pixels.
"""

import struct

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Draw, is_large
from photograft.imaging.threads import in_runs
from photograft.imaging.window import Window

_ROWS = 128
"""A multiple of 64: a marker follows each row of blocks, and their numbers repeat after eight."""
_EIGHTH_RESTART, _END = b"\xff\xd7", b"\xff\xd9"
_FRAME, _SCAN = 0xC0, 0xDA


def encoded(levels: Draw, shape: Shape, quality: int) -> bytes:
    """From a function that gives any band as 8 bits of grey or RGB. Chroma is not subsampled."""
    restart_interval = -(-shape[1] // 8) if is_large(shape) else 0

    def swapped(band: Window) -> Array:
        own = levels(band)
        return cv2.cvtColor(own, cv2.COLOR_RGB2BGR) if own.shape[2] == 3 else own

    def in_one(strip: Window) -> bytes:
        return _coded(np.concatenate([*map(swapped, strip.bands())]), quality, restart_interval)

    if not is_large(shape):
        return in_one(Window.whole(shape))
    strips = in_runs(in_one, [*Window.whole(shape).strips(_ROWS)])
    at_height, end = _segment(strips[0], _FRAME).start + 5, _segment(strips[0], _SCAN).stop
    header = bytearray(strips[0][:end])
    struct.pack_into(">H", header, at_height, shape[0])
    scans = _EIGHTH_RESTART.join(strip[end : -len(_END)] for strip in strips)
    return b"".join([header, scans, _END])


def _coded(bands: Array, quality: int, restart_interval: int) -> bytes:
    options = (
        *(cv2.IMWRITE_JPEG_QUALITY, quality),
        *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
        *(cv2.IMWRITE_JPEG_RST_INTERVAL, restart_interval),
    )
    succeeded, coded = cv2.imencode(".jpg", bands, options)
    if not succeeded:
        raise ValueError("the encoder failed")
    return bytes(coded.data)


def _segment(content: bytes, marker: int) -> slice:
    """Where the first segment with a marker lies."""
    found = slice(0, 2)
    while content[found.start + 1] != marker:
        [length] = struct.unpack_from(">H", content, found.stop + 2)
        found = slice(found.stop, found.stop + 2 + length)
    return found
