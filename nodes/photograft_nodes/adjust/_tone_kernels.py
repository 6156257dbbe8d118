"""The inner loops of tone mapping, on flat arrays. They work on the log2 of tones."""

import numpy as np

from photograft.imaging.compiled import exp2, inlined, kernel, log2
from photograft.values import Array

_f = np.float32
_ZERO, _ONE, _TINY = _f(0), _f(1), _f(1e-12)
_FLOOR = _f(0.03)
"""Added to tones before the logarithm, so that noise in the blacks does not count as detail."""
WHITE = _f(np.log2(1 + _FLOOR))


@kernel
def logs_of(tones: Array) -> Array:
    logs = np.empty_like(tones)
    for index in range(len(tones)):
        logs[index] = log2(max(tones[index], _ZERO) + _FLOOR)
    return logs


@inlined
def above_middle(log: np.float32) -> np.float32:
    """How far a tone lies above middle grey, and smoothly 0 below it."""
    return _f(log2(_ONE + exp2(min(_f(4) * (log + _ONE), _f(120)))) * _f(0.25))


@kernel
def curved(logs: Array, curve: Array) -> Array:
    """`curve` says how much to squeeze what is beyond white, and to lift shadows and highlights."""
    mapped, (squeeze, dark, bright) = np.empty_like(logs), curve
    for index in range(len(logs)):
        squeezed = logs[index] - squeeze * above_middle(logs[index]) if squeeze else logs[index]
        tone = min(max(exp2(squeezed) - _FLOOR, _ZERO), _ONE)
        rest = _ONE - tone
        lift = tone * rest * (dark * rest * rest + bright * tone * tone)
        mapped[index] = log2(tone + lift + _FLOOR)
    return mapped


@kernel
def remapped(pixels: Array, tones: Array, slope: Array, offset: Array, curve: Array) -> Array:
    """The pixels, whose luminosities are `tones`, with those curved and their detail added."""
    logs, gains, result = logs_of(tones), np.empty_like(tones), np.empty_like(pixels)
    mapped = curved(logs, curve)
    for index in range(len(tones)):
        extra = slope[index] * logs[index] + offset[index]
        room = max(WHITE - mapped[index], _f(1e-4))
        steepness = min(max(extra / room, _ZERO), _f(15)) * _f(2 / np.log(2))
        tanh = _ONE - _f(2) / (exp2(steepness) + _ONE)
        raised = exp2(mapped[index] + min(extra, room * tanh))  # Detail never clips to white.
        gains[index] = raised / (max(tones[index], _ZERO) + _FLOOR)
        mapped[index] = min(max(raised - _FLOOR, _ZERO), _ONE)
    for index in range(len(tones)):
        # As in the blend mode "luminosity", a colour gives up saturation to stay within 0 to 1.
        old, new = tones[index], mapped[index]
        red, green, blue = (
            pixels[3 * index] - old,
            pixels[3 * index + 1] - old,
            pixels[3 * index + 2] - old,
        )
        below, above = max(-min(red, green, blue), _TINY), max(red, green, blue, _TINY)
        gain = min(gains[index], new / below, (_ONE - new) / above)
        result[3 * index] = new + gain * red
        result[3 * index + 1] = new + gain * green
        result[3 * index + 2] = new + gain * blue
    return result
