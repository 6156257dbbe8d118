"""Conversions between ICC profiles, and between gamma-encoded and linear light."""

import tempfile
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from photograft.imaging.arrays import Array

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
"""The share of red, green and blue in luminance (ITU-R BT.709)."""


def power(base: Array, exponent: float) -> Array:
    """For floats from 0 up. OpenCV's is ten times as fast as NumPy's."""
    if not np.size(base):
        return base
    raised: Array = cv2.pow(np.reshape(base, (1, -1)), exponent)
    return raised.reshape(np.shape(base))


def to_linear(encoded: Array) -> Array:
    """Undo the sRGB curve. Values outside 0 to 1 pass through its natural extension."""
    curved = power((np.maximum(encoded, 0.04045) + 0.055) / 1.055, 2.4)
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def from_linear(linear: Array) -> Array:
    """Apply the sRGB curve: the inverse of `to_linear`."""
    curved = 1.055 * power(np.maximum(linear, 0.0031308), 1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curved)


def quantise(array: Array, depth: int = 8) -> Array:
    """Values from 0 to 1 as the nearest unsigned integers of 8 or 16 bits."""
    rows = np.ascontiguousarray(array, np.float32).reshape(len(array), -1)
    kind = cv2.CV_8U if depth == 8 else cv2.CV_16U
    # Scales, rounds and clips in one pass, with no float copy.
    levels: Array = cv2.addWeighted(rows, 2**depth - 1, rows, 0, 0, dtype=kind)
    return levels.reshape(array.shape)


def to_unit(array: Array) -> Array:
    """Unsigned integers as float32 from 0 to 1. Other numbers keep their values."""
    if array.dtype in (np.uint8, np.uint16):
        unit: Array = np.divide(array, np.iinfo(array.dtype).max, dtype=np.float32)
        return unit
    return array.astype(np.float32, copy=False)


def convert_profile(pixels: Array, source: bytes | None, target: bytes | None) -> Array:
    """RGB pixels from one ICC profile to another, where None is sRGB."""
    return pixels if are_alike(source, target) else _transformed(pixels, source, target)


@lru_cache(maxsize=64)
def are_alike(source: bytes | None, target: bytes | None) -> bool:
    """Most photos carry one of the many spellings of sRGB, which are not worth converting."""
    if source == target:
        return True
    probe = (np.indices((9, 9, 9), np.float32) / 8).reshape(3, 27, 27).transpose(1, 2, 0)
    # In linear light, because near black the curve magnifies the rounding in a profile's matrix.
    change = to_linear(_transformed(probe, source, target)) - to_linear(probe)
    return bool(np.abs(change).max() < 0.002)


def _transformed(pixels: Array, source: bytes | None, target: bytes | None) -> Array:
    import pyvips

    image = pyvips.Image.new_from_array(quantise(pixels, 16), interpretation="rgb16")
    with tempfile.TemporaryDirectory() as folder:

        def named(profile: bytes | None, name: str) -> str:
            """libvips takes profiles by file name only."""
            if profile is None:
                return "srgb"
            Path(folder, name).write_bytes(profile)
            return str(Path(folder, name))

        converted: Array = image.icc_transform(
            named(target, "target.icc"), input_profile=named(source, "source.icc"), depth=16
        ).numpy()
    return to_unit(converted).reshape(pixels.shape)
