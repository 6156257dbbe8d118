"""Plain words for what steps do, from their measured effect."""

import numpy as np

from photograft.values import Array
from photograft_nodes.adjust.channels import split_tone
from photograft_nodes.adjust.colour import hue_range
from photograft_nodes.composite.modes import luminosity
from photograft_nodes.learn._family import BLUR, TONE_MAP
from photograft_nodes.learn._recipe import Step
from photograft_nodes.learn._samples import to_lab

_TINTS = {
    15: "redder",
    65: "warmer",
    105: "yellower",
    150: "greener",
    205: "more cyan",
    270: "bluer",
    325: "more magenta",
}
"""By the angle in the a*b* plane."""
_HUES = {
    0: "Reds",
    28: "Oranges",
    55: "Yellows",
    110: "Greens",
    180: "Cyans",
    220: "Blues",
    275: "Purples",
    315: "Magentas",
}


def title_of(step: Step) -> str:
    """That of its kind, but a range of hues is called after the colours in its middle."""
    if step.kind.node is not hue_range:
        return step.kind.title
    return _nearest(_HUES, step.kind.arguments(step.numbers[0])["centre"])


def words_for_step(step: Step, before: Array, after: Array, coverage: Array) -> str:
    """`before` and `after` are (pairs, pixels, 3) in sRGB, and `coverage` is (pairs, pixels, 1)."""
    if step.varies:
        return "photo by photo"
    if step.kind.looks_around and step.kind.node is not TONE_MAP.node:
        return "softer" if step.kind.node is BLUR.node else "crisper"
    if step.kind.node is split_tone:
        tones = luminosity(before)[..., None]
        dark, light = (_tint(before, after, coverage * w**2) for w in (1 - tones.clip(0, 1), tones))
        return dark if dark == light else f"{dark} shadows and {light} highlights"
    return words_for_change(before, after, coverage)


def _tint(before: Array, after: Array, weights: Array) -> str:
    return _name_of(((to_lab(after) - to_lab(before)) * weights).sum(axis=(0, 1))[1:])


def _name_of(shift: Array) -> str:
    return _nearest(_TINTS, np.degrees(np.arctan2(shift[1], shift[0])))


def _nearest(names: dict[int, str], angle: float) -> str:
    return names[min(names, key=lambda own: abs((own - angle + 180) % 360 - 180))]


def words_for_change(before: Array, after: Array, coverage: Array) -> str:
    """The one or two plainest differences, such as "darker and bluer"."""
    old, new = (to_lab(pixels).reshape(-1, 3) for pixels in (before, after))
    size = np.linalg.norm(new - old, axis=1)
    # Pixels that it leaves alone, such as other hues, would dilute what it does.
    weights = coverage.ravel() * np.minimum(size, 2) + 1e-9

    def mean(values: Array) -> Array:
        averaged: Array = np.average(values, axis=0, weights=weights)
        return averaged

    def spread(values: Array) -> float:
        return float(np.sqrt(mean((values - mean(values)) ** 2)))

    chroma, new_chroma = (np.linalg.norm(lab[:, 1:], axis=1) for lab in (old, new))
    lightness = float(mean(new[:, 0] - old[:, 0]))
    # Darkening narrows the tones too, which nobody would call less contrast.
    darkening = mean(new[:, 0]) / (mean(old[:, 0]) + 1e-6)
    contrast = np.median([0, *(spread(new[:, 0]) - k * spread(old[:, 0]) for k in (1, darkening))])
    gain = mean((new[:, 1:] * old[:, 1:]).sum(axis=1)) / (mean(chroma**2) + 1e-6)
    # A shift of every colour that greyer or more vivid colours do not account for, and the rest.
    shift, plain_shift = mean(new[:, 1:] - gain * old[:, 1:]), mean(new[:, 1:] - old[:, 1:])
    tinted = np.linalg.norm(shift) > 0.3 * np.linalg.norm(plain_shift)
    vividness = float(mean(new_chroma - chroma))
    found = {
        "lighter" if lightness > 0 else "darker": abs(lightness),
        "more contrast" if contrast > 0 else "less contrast": abs(contrast),
    }
    if mean(new_chroma) < min(1, 0.2 * mean(chroma)):
        found["black and white"] = 2 * abs(vividness)
    elif (tinted or vividness > 0) and np.linalg.norm(plain_shift) > 0.8 * abs(vividness):
        found[_name_of(plain_shift)] = float(np.linalg.norm(plain_shift))
    else:
        found["more vivid" if vividness > 0 else "muted"] = abs(vividness)
    chief = sorted(found, key=found.__getitem__)[-2:]
    return " and ".join(w for w in found if w in chief and found[w] >= 0.4 * found[chief[-1]])
