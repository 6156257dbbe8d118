"""Conversions between ICC profiles, and between gamma-encoded and linear light."""

import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least, exp, log
from photograft.imaging.arrays import Array
from photograft.imaging.icc import SRGB, SRGB_CURVE, RgbSpace, ToneCurve, space_of

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
"""The share of red, green and blue in luminance (ITU-R BT.709)."""

PROPHOTO = RgbSpace.of(
    (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585), ToneCurve(1.8)
).profile("ProPhoto RGB")
"""A profile that holds all the colours of real surfaces (ISO 22028-2)."""


def power(base: Array, exponent: float) -> Array:
    """For floats from 0 up. OpenCV's is up to ten times as fast as NumPy's."""
    if not np.size(base):
        return base
    row: Array = np.reshape(base, (1, -1))
    if row.dtype == np.float32 and row.min() > 0:  # Five times as quick, but slow at 0.
        logs = log(row)
        logs *= exponent
        return exp(logs).reshape(np.shape(base))
    raised: Array = cv2.pow(row, exponent)
    return raised.reshape(np.shape(base))


def to_linear(tones: Array) -> Array:
    """Undo the sRGB curve. It runs on beyond 1, and is mirrored below 0."""
    return decoded(tones, SRGB_CURVE)


def from_linear(linear: Array) -> Array:
    """Apply the sRGB curve: the inverse of `to_linear`."""
    return encoded(linear, SRGB_CURVE)


def decoded(tones: Array, curve: ToneCurve) -> Array:
    """The light that tones stand for."""
    if curve.table:
        steps = np.linspace(0, 1, len(curve.table))
        return np.asarray(np.interp(tones, steps, curve.table), np.float32)

    def of_positive(tones: Array) -> Array:
        base = at_least(tones, curve.d)
        base *= curve.a
        base += curve.b
        light = power(base, curve.gamma)
        if curve.e:
            light += curve.e
        if curve.d and (dark := tones <= curve.d).any():
            light[dark] = tones[dark] * curve.c + curve.f
        return light

    return _mirrored(of_positive, tones)


def encoded(light: Array, curve: ToneCurve) -> Array:
    """The inverse of `decoded`."""
    if curve.table:
        levels, first = np.unique(curve.table, return_index=True)
        return np.asarray(np.interp(light, levels, first / (len(curve.table) - 1)), np.float32)
    knee = max(curve.a * curve.d + curve.b, 0) ** curve.gamma + curve.e

    def of_positive(light: Array) -> Array:
        base = at_least(light, knee)
        if curve.e:
            base -= curve.e
        tones = power(base, 1 / curve.gamma)
        tones -= curve.b
        tones *= 1 / curve.a
        if curve.c and (dark := light <= knee).any():
            tones[dark] = (light[dark] - curve.f) / curve.c
        return tones

    return _mirrored(of_positive, light)


def _mirrored(curve: Callable[[Array], Array], values: Array) -> Array:
    flat = np.reshape(values, -1)
    flat = flat if flat.dtype.kind == "f" else flat.astype(np.float64)
    result = np.copysign(curve(np.abs(flat)), flat) if flat.min(initial=0) < 0 else curve(flat)
    return result.reshape(np.shape(values))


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


def convert_profile(
    pixels: Array, source: bytes | None, target: bytes | None, clip: bool = True
) -> Array:
    """RGB pixels from one ICC profile to another, where None is sRGB.

    Colours that sRGB lacks come out below 0 or above 1. Another target's gamut clips them,
    unless `clip` is off.
    """
    if are_alike(source, target):
        return pixels
    return _converted(pixels, source, target, clip and target is not None)


@lru_cache(maxsize=64)
def are_alike(source: bytes | None, target: bytes | None) -> bool:
    """Most photos carry one of the many spellings of sRGB, which are not worth converting."""
    if source == target:
        return True
    probe = (np.indices((9, 9, 9), np.float32) / 8).reshape(3, 27, 27).transpose(1, 2, 0)
    # In linear light, because near black the curve magnifies the rounding in a profile's matrix.
    change = to_linear(_converted(probe, source, target, clip=False)) - to_linear(probe)
    return bool(np.abs(change).max() < 0.002)


def is_linear(profile: bytes | None) -> bool:
    """Whether its tones are light, or so nearly that 8 bits of them would band in the shadows."""
    space = space_of(profile)
    return space is not None and float(decoded(np.array([0.5]), space.curves[0])[0]) > 0.35


def _converted(pixels: Array, source: bytes | None, target: bytes | None, clip: bool) -> Array:
    if (start := space_of(source)) is None:
        return _converted(_looked_up(pixels, source, PROPHOTO), PROPHOTO, target, clip)
    if (end := space_of(target)) is None:
        return _looked_up(_converted(pixels, source, PROPHOTO, clip), PROPHOTO, target)
    light = srgb_light(by_channel(decoded, pixels, start), start)
    return by_channel(encoded, own_light(light, end, clip), end)


def by_channel(apply: Callable[[Array, ToneCurve], Array], pixels: Array, space: RgbSpace) -> Array:
    """`decoded` or `encoded`, with each channel's own curve."""
    if len(space.curves) == 1:
        return apply(pixels, space.curves[0])
    return np.stack([apply(pixels[..., c], curve) for c, curve in enumerate(space.curves)], -1)


def srgb_light(light: Array, space: RgbSpace) -> Array:
    """From a space's linear RGB to that of sRGB."""
    return _mixed(light, np.linalg.solve(SRGB.to_xyz, space.to_xyz))


def own_light(light: Array, space: RgbSpace, clip: bool) -> Array:
    """From the linear RGB of sRGB to that of a space."""
    if space is not SRGB:
        matrix = np.linalg.solve(space.to_xyz, SRGB.to_xyz).astype(np.float32)
        light = _mixed(_capped(light, matrix) if clip and light.max() > 1 else light, matrix)
    return light.clip(0, 1) if clip else light


def _capped(light: Array, matrix: Array) -> Array:
    """With each channel that is beyond white stopped where it leaves the target's gamut.

    Clipping after the mixing would let it spill into the others, so that a blown highlight had
    another hue in every profile.
    """
    flat = light.reshape(-1, 3).copy()
    blown = np.flatnonzero(flat > 1) // 3  # A pixel may come more than once, to the same end.
    own = flat.take(blown, 0).T.copy()
    room = 1 - matrix @ own.clip(-np.inf, 1)
    for channel, gains in enumerate(matrix.T):
        feeds = np.flatnonzero(gains >= min(0.01, gains.max()))
        ceiling = 1 + np.min([room[c] / gains[c] for c in feeds], axis=0).clip(0)
        flat[blown, channel] = np.minimum(own[channel], ceiling)
    return flat.reshape(light.shape)


def _mixed(light: Array, matrix: Array) -> Array:
    if np.abs(matrix - np.eye(3)).max() < 5e-4:  # The same primaries, but for a profile's rounding.
        return light
    mixed: Array = cv2.transform(np.asarray(light, np.float32).reshape(1, -1, 3), matrix)
    return mixed.reshape(light.shape)


def _looked_up(pixels: Array, source: bytes | None, target: bytes | None) -> Array:
    """By Little CMS, for a profile that is made of look-up tables."""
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
