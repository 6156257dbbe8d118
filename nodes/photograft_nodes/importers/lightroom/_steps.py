"""Lightroom's panels as our nodes, in the order in which it applies them.

Adobe does not publish what its sliders compute. Each factor here gives about the same change on an
ordinary photo.
"""

import colorsys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from photograft.values import Array, Curve
from photograft_nodes.importers.lightroom._xmp import Settings

_HUES = {
    "Red": (0, 35), "Orange": (30, 30), "Yellow": (60, 42), "Green": (115, 60),
    "Aqua": (180, 50), "Blue": (222, 48), "Purple": (275, 45), "Magenta": (318, 43),
}  # fmt: skip
"""The centre of each colour of the mixer, and how far its neighbours are, in degrees."""
_GREYS: dict[str, tuple[float, dict[str, float]]] = {
    "reds": (0.35, {"Red": 0.8, "Orange": 0.4}),
    "yellows": (0.88, {"Yellow": 0.8, "Orange": 0.6}),
    "greens": (0.6, {"Green": 1}),
    "cyans": (0.7, {"Aqua": 0.8, "Blue": 0.4}),
    "blues": (0.15, {"Blue": 0.9, "Purple": 0.4}),
    "magentas": (0.45, {"Magenta": 0.8, "Purple": 0.5}),
}
"""The grey of each pure hue, and the sliders that move it."""
_TONES = np.linspace(0, 1, 9)
_LUMINOSITY = np.array([0.3, 0.59, 0.11])
_DIAGONAL = 7200
"""Radii in pixels are taken to be for 24 megapixels."""


class Step(NamedTuple):
    name: str
    type: str
    settings: dict[str, Any]
    vignette: dict[str, float] | None = None
    """The settings of the mask that it shows through."""


def steps_of(preset: Settings) -> Iterator[Step]:
    """Every step that a preset could have. Those that it does not use have neutral settings."""
    is_old = not any("2012" in name for name in preset.entries)
    is_old |= 0 < preset.number("ProcessVersion") < 6.6 and "Exposure" in preset
    yield _noise_reduction(preset)
    yield _white_balance(preset)
    yield from _calibration(preset)
    yield from _old_tone(preset) if is_old else _tone(preset)
    yield Step("dehaze", "adjust.dehaze", {"amount": 0.8 * preset.slider("Dehaze")})
    yield from _curves(preset, is_old)
    yield from _black_and_white(preset) if _is_grey(preset) else _colour(preset)
    yield _grading(preset)
    yield from _sharpening(preset)
    yield from _effects(preset)


def _noise_reduction(preset: Settings) -> Step:
    # Every RAW file gets 25 of the second, which a developed photo has had.
    colour = max(preset.slider("ColorNoiseReduction") - 0.25, 0)
    amounts = {"luminance": 0.03 * preset.slider("LuminanceSmoothing"), "colour": 0.06 * colour}
    return Step("denoise", "filter.denoise", amounts)


def _white_balance(preset: Settings) -> Step:
    warmth, tint = preset.slider("IncrementalTemperature"), preset.slider("IncrementalTint")
    if min(preset.number("AsShotTemperature"), kelvin := _kelvin(preset)) >= 1000:
        warmth += (1e6 / preset.number("AsShotTemperature") - 1e6 / kelvin) / 130
        tint += (preset.number("Tint") - preset.number("AsShotTint")) / 100
        preset.number("Temperature")
    return Step(
        "white_balance", "adjust.white_balance", {"temperature": warmth, "tint": 0.6 * tint}
    )


def _kelvin(preset: Settings) -> float:
    """Without marking it as read: alone it cannot be carried over."""
    return Settings(preset.entries).number("Temperature")


def _calibration(preset: Settings) -> Iterator[Step]:
    names, primaries = ("red", "green", "blue"), np.eye(3)
    for index, name in enumerate(names):
        turn, purity = (preset.slider(name.title() + part) for part in ("Hue", "Saturation"))
        primaries[[(index + 1) % 3, index - 1], index] += 0.2 * turn * np.array([1, -1])
        primaries[:, index] += 0.5 * purity * (primaries[:, index] - _LUMINOSITY[index])
    primaries /= primaries.sum(axis=1, keepdims=True)  # So that greys stay grey.
    if not np.allclose(primaries, np.eye(3)):
        shares = {f"{names[r]}_from_{names[c]}": v for (r, c), v in np.ndenumerate(primaries)}
        yield Step("calibration", "adjust.channel_mixer", shares)
    yield Step(
        "shadow_tint", "adjust.split_tone", {"shadow_tint": 0.3 * preset.slider("ShadowTint")}
    )


def _tone(preset: Settings) -> Iterator[Step]:
    names = "Shadows", "Highlights", "Clarity", "Contrast", "Blacks", "Whites"
    yield from _toned(preset.number("Exposure2012"), 0, *(preset.slider(f"{n}2012") for n in names))


def _old_tone(preset: Settings) -> Iterator[Step]:
    """Before 2012, a RAW file's sliders began at values that only made it look normal."""
    is_raw = _is_for_raw(preset)

    def moved(name: str, start: float) -> float:
        return (preset.number(name, start * is_raw) - start * is_raw) / 100

    yield from _toned(
        stops=preset.number("Exposure"),
        brightness=moved("Brightness", 50),
        shadows=1.3 * preset.slider("FillLight"),
        highlights=-0.7 * preset.slider("HighlightRecovery"),
        clarity=0.6 * preset.slider("Clarity"),
        contrast=moved("Contrast", 25),
        blacks=-3.5 * moved("Shadows", 5),
        whites=0,
    )


def _is_for_raw(preset: Settings) -> bool:
    starts_high = max(preset.number("Brightness"), 2 * preset.number("Contrast")) >= 40
    return "IncrementalTemperature" not in preset and (_kelvin(preset) >= 1000 or starts_high)


def _toned(
    stops: float,
    brightness: float,
    shadows: float,
    highlights: float,
    clarity: float,
    contrast: float,
    blacks: float,
    whites: float,
) -> Iterator[Step]:
    # Lightroom's exposure rolls off towards white, so half of a rise is one that keeps white.
    lift = 0.5 * max(stops, 0)
    yield Step("exposure", "adjust.exposure", {"stops": stops - lift})
    local = {"shadows": 0.7 * shadows, "highlights": 0.7 * highlights}
    yield Step("shadows_and_highlights", "adjust.shadows_highlights", local)
    overall = {"brightness": 0.55 * lift + 0.7 * brightness, "contrast": 0.55 * contrast}
    yield Step("contrast", "adjust.brightness_contrast", overall)
    ends = {
        "whites": whites * (0.64 if whites > 0 else 0.32),
        "blacks": blacks * (0.67 if blacks < 0 else 0.33),
    }
    yield Step("whites_and_blacks", "adjust.whites_blacks", ends)
    yield Step("clarity", "adjust.clarity", {"amount": 0.6 * clarity})


def _curves(preset: Settings, is_old: bool) -> Iterator[Step]:
    splits = {"Shadow": 25, "Midtone": 50, "Highlight": 75}
    edges = [0, *sorted(preset.slider(f"Parametric{n}Split", v) for n, v in splits.items()), 1]
    quarters = np.interp(_TONES, edges, np.linspace(0, 1, 5))
    change = np.zeros_like(_TONES)
    for name, start, end, height in (
        ("Shadows", 0, 0.4, 0.07),
        ("Darks", 0, 0.75, 0.13),
        ("Lights", 0.25, 1, 0.13),
        ("Highlights", 0.6, 1, 0.07),
    ):
        bump = np.sin(np.pi * ((quarters - start) / (end - start)).clip(0, 1))
        change += height * preset.slider(f"Parametric{name}") * bump
    yield Step("region_curve", "adjust.curves", {"curve": _curve(change)})
    name = "ToneCurve" if is_old else "ToneCurvePV2012"
    if not (is_old and _is_for_raw(preset) and preset.text("ToneCurveName") == "Medium Contrast"):
        yield Step("point_curve", "adjust.curves", {"curve": preset.curve(name)})
    channels = {c: preset.curve(name + c.title()) for c in ("red", "green", "blue")}
    yield Step("colour_curves", "adjust.colour_curves", channels)


def _is_grey(preset: Settings) -> bool:
    """A creative profile may be grey by its own settings, whatever it is called."""
    profile = preset.structure("Look").structure("Parameters")
    switches = [each.text("ConvertToGrayscale").lower() for each in (preset, profile)]
    names = " ".join(preset.text(name).lower() for name in ("Treatment", "Look", "CameraProfile"))
    return not {"true", "1"}.isdisjoint(switches) or "monochrome" in names or "b&w" in names


def _black_and_white(preset: Settings) -> Iterator[Step]:
    weights = {
        hue: grey
        + 0.6 * sum(share * preset.slider(f"GrayMixer{n}") for n, share in sliders.items())
        for hue, (grey, sliders) in _GREYS.items()
    }
    yield Step("black_and_white", "adjust.monochrome", weights)


def _colour(preset: Settings) -> Iterator[Step]:
    for name, (centre, width) in _HUES.items():
        hue, purity, light = (
            preset.slider(f"{part}Adjustment{name}") for part in ("Hue", "Saturation", "Luminance")
        )
        if hue or purity or light:
            changes = {"hue": 0.7 * width * hue, "saturation": purity, "lightness": 0.9 * light}
            yield Step(
                name.lower(), "adjust.hue_range", {"centre": centre, "width": width, **changes}
            )
    yield Step("vibrance", "adjust.vibrance", {"amount": preset.slider("Vibrance")})
    yield Step("saturation", "adjust.saturation", {"amount": preset.slider("Saturation")})


def _grading(preset: Settings) -> Step:
    """Colour grading. Its shadows and highlights are still stored as split toning."""
    balance = preset.slider("SplitToningBalance") or preset.slider("ColorGradeBalance")
    tones = _TONES ** (2**-balance)
    narrowness = 3 - 2 * preset.slider("ColorGradeBlending", 50)
    weights = {
        "Shadow": 1.3 * (1 - tones) ** narrowness,
        "Midtone": (4 * tones * (1 - tones)) ** narrowness,
        "Highlight": 1.3 * tones**narrowness,
        "Global": np.ones_like(tones),
    }
    changes = np.zeros((3, len(_TONES)))
    for part, weight in weights.items():
        old = preset.number(f"SplitToning{part}Hue"), preset.slider(f"SplitToning{part}Saturation")
        new = preset.number(f"ColorGrade{part}Hue"), preset.slider(f"ColorGrade{part}Sat")
        hue, purity = old if old[1] else new
        colour = np.array(colorsys.hsv_to_rgb(hue / 360 % 1, 1, 1))
        shift = 0.28 * purity * (colour - colour @ _LUMINOSITY)
        changes += np.outer(shift, weight * 2 * np.sqrt(_TONES * (1 - _TONES)))
        changes += 0.1 * preset.slider(f"ColorGrade{part}Lum") * weight
    curves = dict(zip(("red", "green", "blue"), map(_curve, changes), strict=True))
    return Step("colour_grading", "adjust.colour_curves", curves)


def _sharpening(preset: Settings) -> Iterator[Step]:
    if (texture := preset.slider("Texture")) > 0:
        yield Step("texture", "filter.unsharp_mask", {"amount": 0.6 * texture, "radius": 0.0012})
    elif texture:
        yield Step("texture", "filter.denoise", {"luminance": -0.03 * texture, "colour": 0})
    radius = preset.number("SharpenRadius", 1) / _DIAGONAL
    masking = 0.03 * preset.slider("SharpenEdgeMasking")
    if amount := preset.number("Sharpness") / 100:
        settings = {"amount": amount, "radius": radius, "masking": masking}
        yield Step("sharpen", "filter.sharpen", settings)


def _effects(preset: Settings) -> Iterator[Step]:
    for name, key, stops in ("lens_vignette", "Vignette", 1.5), ("vignette", "PostCropVignette", 3):
        shape = {
            "size": 0.45 + 0.6 * preset.slider(f"{key}Midpoint", 50),
            "feather": 0.03 + 0.35 * preset.slider(f"{key}Feather", 50),
            "roundness": preset.slider(f"{key}Roundness"),
        }
        yield Step(name, "adjust.exposure", {"stops": stops * preset.slider(f"{key}Amount")}, shape)
    size = 0.0002 + 0.0006 * preset.slider("GrainSize", 25)
    if amount := preset.slider("GrainAmount"):
        yield Step("grain", "filter.noise", {"amount": 0.08 * amount, "size": size})


def _curve(changes: Array) -> Curve:
    """Through `_TONES` moved by these changes. It never falls."""
    if np.abs(changes).max() < 1e-4:
        return Curve()
    outputs = np.maximum.accumulate((_TONES + changes).clip(0, 1)).round(4)
    return Curve(tuple(zip(_TONES.tolist(), outputs.tolist(), strict=True)))
