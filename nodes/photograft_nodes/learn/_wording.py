"""Plain words for what steps do, from their measured effect."""

import numpy as np

from photograft.values import Array
from photograft_nodes.adjust.channels import luminosity_curve, split_tone
from photograft_nodes.adjust.colour import hue_range
from photograft_nodes.adjust.light import exposure
from photograft_nodes.adjust.tone import brightness_contrast, curves, levels
from photograft_nodes.composite.modes import luminosity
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
    0: "red",
    30: "orange",
    58: "yellow",
    115: "green",
    178: "cyan",
    225: "blue",
    290: "purple",
}
_OF_TONE = exposure, levels, brightness_contrast, curves, luminosity_curve
_RISE_AND_FALL = {
    "dehaze": ("clearer", "hazier"),
    "blur": ("softer", ""),
    "shadows": ("lighter shadows", "darker shadows"),
    "highlights": ("lighter highlights", "darker highlights"),
    "saturation": ("more vivid", "muted"),
    "lightness": ("lighter", "darker"),
}


def words_for_step(step: Step, before: Array, after: Array, coverage: Array) -> str:
    """`before` and `after` are (pairs, pixels, 3) in sRGB, and `coverage` is (pairs, pixels, 1)."""
    if step.varies:
        return "photo by photo"
    if step.kind.reads_neighbours or step.kind.node is hue_range:
        return _words_for_sliders(step)
    if step.kind.node is split_tone:
        tones = luminosity(before)[..., None]
        dark, light = (_tint(before, after, coverage * w**2) for w in (1 - tones.clip(0, 1), tones))
        return dark if dark == light else f"{dark} shadows and {light} highlights"
    return words_for_change(before, after, coverage, step.kind.node in _OF_TONE)


def _words_for_sliders(step: Step) -> str:
    """For steps whose sliders say what they do: the one or two that were moved furthest."""
    moves = {}
    for slider, value in zip(step.kind.sliders, step.numbers[0].tolist(), strict=True):
        if slider.port == "hue":
            hues, centre = [*_HUES], step.kind.arguments(step.kind.numbers[0])["centre"]
            own = [*_HUES.values()].index(_nearest(_HUES, centre))
            words = f"towards {_HUES[hues[(own + (1 if value > 0 else -1)) % len(hues)]]}"
            moves[words] = abs(value) / 40
        elif not slider.is_placement:
            rise, fall = _RISE_AND_FALL.get(slider.title or slider.port, ("crisper", "softer"))
            moves[rise if value >= 0 else fall] = abs(value)
    return _chief(moves) if moves else "unchanged"


def _chief(sizes: dict[str, float]) -> str:
    chief = sorted(sizes, key=sizes.__getitem__)[-2:]
    return " and ".join(w for w in sizes if w in chief and sizes[w] >= 0.4 * sizes[chief[-1]])


def _tint(before: Array, after: Array, weights: Array) -> str:
    return _name_of(((to_lab(after) - to_lab(before)) * weights).sum(axis=(0, 1))[1:])


def _name_of(shift: Array) -> str:
    return _nearest(_TINTS, np.degrees(np.arctan2(shift[1], shift[0])))


def _nearest(names: dict[int, str], angle: float) -> str:
    return names[min(names, key=lambda own: abs((own - angle + 180) % 360 - 180))]


def words_for_change(before: Array, after: Array, coverage: Array, of_tone: bool = False) -> str:
    """The one or two plainest differences, such as "darker and bluer".

    A step `of_tone` changes colours too, but that is not what it is for.
    """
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
    if of_tone:
        return _chief(found)
    if mean(new_chroma) < min(1, 0.2 * mean(chroma)):
        found["black and white"] = 2 * abs(vividness)
    elif (tinted or vividness > 0) and np.linalg.norm(plain_shift) > 0.8 * abs(vividness):
        found[_name_of(plain_shift)] = float(np.linalg.norm(plain_shift))
    else:
        found["more vivid" if vividness > 0 else "muted"] = abs(vividness)
    return _chief(found)
