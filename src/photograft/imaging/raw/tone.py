"""Tone curves, from the light of a scene to the tones of its picture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.colour_space import from_linear, to_linear

MIDDLE_GREY = 0.18
KNOTS = np.arange(-16, 8.01, 0.25)
"""In stops from the light that saturates a sensor."""
_CONTRAST = 1.15
"""Of the standard curve around middle grey, in stops of the picture for a stop of the scene."""
_LEAST_SLOPE, _SLOPE_BEYOND_WHITE = 0.1, 0.6
"""In the same unit. A curve is never flat, so it loses nothing and can be undone."""
_GAINS = np.arange(-2, 4.01, 0.05)
"""The stops by which a camera may brighten what its sensor recorded."""
_BLACK, _WHITE = 0.02, 0.98
"""A JPEG's tones beyond these are clipped or mostly noise."""
_STIFFNESS, _TETHER = 3.0, 0.01
_STEPS, _HIGHEST = 65535, 64.0


@dataclass(frozen=True)
class Tone:
    """A rising curve for each channel. Its tones have sRGB's encoding, and run on beyond white."""

    stops: tuple[float, ...]
    """The picture's light at each of `KNOTS`, in stops from white."""

    @classmethod
    def linear(cls) -> Self:
        return cls(tuple(KNOTS.tolist()))

    @classmethod
    def standard(cls) -> Self:
        """An S that leaves middle grey and white where they are."""
        return cls._rising(_standard(KNOTS))

    @classmethod
    def matching(cls, light: Array, tones: Array) -> Self:
        """The curve that gives some light the histogram of some tones of the same scene.

        It is the standard curve at the best exposure, bent smoothly where the scene has evidence.
        So a frame without highlights still gets a usual shoulder.
        """
        ranks = np.linspace(0.002, 0.998, 200)
        at = np.log2(np.quantile(light, ranks).clip(2 ** KNOTS[0], 2 ** KNOTS[-1]))
        wanted = np.quantile(tones, ranks)
        usable = (wanted > _BLACK) & (wanted < _WHITE)
        if not usable.any():
            return cls.standard()
        at, wanted = at[usable], wanted[usable]
        misses = from_linear(np.exp2(_standard(at + _GAINS[:, None]))) - wanted
        gain = _GAINS[np.abs(misses).mean(axis=1).argmin()]

        shares = np.maximum(1 - np.abs(at[:, None] - KNOTS) / (KNOTS[1] - KNOTS[0]), 0)
        weights = wanted[:, None]  # An error of a stop shows in proportion to the tone.
        identity = np.eye(len(KNOTS))
        smoothness = [_STIFFNESS * np.diff(identity, 2, axis=0), _TETHER * identity]
        rows = np.vstack([weights * shares, *smoothness])
        rest = weights[:, 0] * (np.log2(to_linear(wanted)) - _standard(at + gain))
        bend = np.linalg.solve(rows.T @ rows, rows[: len(at)].T @ rest)
        return cls._rising(_standard(KNOTS + gain) + bend)

    @classmethod
    def _rising(cls, stops: Array) -> Self:
        step, rising = KNOTS[1] - KNOTS[0], [float(stops[0])]
        for value in stops[1:]:
            last = rising[-1]
            least = last + step * (_SLOPE_BEYOND_WHITE if last >= 0 else _LEAST_SLOPE)
            rising.append(least if last >= 0 else max(float(value), least))
        return cls(tuple(np.round(rising, 4).tolist()))

    def light_for(self, shown: float) -> float:
        """The scene's light that becomes this much light in the picture."""
        return float(np.exp2(np.interp(np.log2(shown), self.stops, KNOTS)))

    def tones(self, light: Array) -> Array:
        """For float32 pixels. What is below 0 lies outside the primaries, and is only encoded."""
        tones = _looked_up(np.sqrt(light.clip(0)), _HIGHEST**0.5, self._to_tones)
        return tones + from_linear(light.clip(None, 0)) if light.min() < 0 else tones

    def light(self, tones: Array) -> Array:
        """The inverse of `tones`."""
        light = _looked_up(tones, float(self._to_tones[-1]), self._to_light)
        return light + to_linear(tones.clip(None, 0)) if tones.min() < 0 else light

    @cached_property
    def _to_tones(self) -> Array:
        light = np.linspace(0, _HIGHEST**0.5, _STEPS + 1) ** 2
        return from_linear(_through(light, KNOTS, np.array(self.stops)))

    @cached_property
    def _to_light(self) -> Array:
        shown = to_linear(np.linspace(0, self._to_tones[-1], _STEPS + 1))
        return _through(shown, np.array(self.stops), KNOTS)


def _standard(stops: Array) -> Array:
    """Its slope is 1 in deep shadows, rises around middle grey, and falls to a shoulder."""
    grey = np.log2(MIDDLE_GREY)
    away = stops - grey
    toe = 2 * (_CONTRAST - 1) * 2 * np.tanh(away / 4)
    shoulder = (_CONTRAST - 1) * away * (1 - (away.clip(0, -grey) / grey) ** 2)
    below_white: Array = stops + np.where(away < 0, toe, shoulder)
    return np.where(stops > 0, _SLOPE_BEYOND_WHITE * stops, below_white)


def _through(light: Array, knots: Array, stops: Array) -> Array:
    """Below the first knot, the result is in proportion to the light."""
    at = np.log2(np.maximum(light, 1e-30))
    moved: Array = np.exp2(np.interp(at, knots, stops) + np.minimum(at - knots[0], 0))
    return moved.astype(np.float32)


def _looked_up(pixels: Array, highest: float, table: Array) -> Array:
    rows = np.ascontiguousarray(pixels, np.float32).reshape(len(pixels), -1)
    steps = cv2.addWeighted(rows, _STEPS / highest, rows, 0, 0, dtype=cv2.CV_16U)
    found: Array = cv2.LUT(steps, table.astype(np.float32, copy=False))
    return found.reshape(pixels.shape)
