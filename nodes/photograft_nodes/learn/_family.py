"""The kinds of step that an edit may be made of. Each is a node, and its sliders."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from photograft.values import Array, Curve
from photograft_nodes.adjust import channels, colour, light, local, tone
from photograft_nodes.filter import blur
from photograft_nodes.mask import figures, vignette

_KNOTS = 0.1, 0.25, 0.5, 0.75, 0.9
_TONES = "stops, median, spread, darkest, shadows, highlights, lightest"
_CAST = "green-red, blue-yellow, highlight green-red, highlight blue-yellow"


@dataclass(frozen=True)
class Slider:
    port: str
    start: tuple[float, ...]
    """The value at which it does nothing: one number, or a curve's inputs."""
    low: float
    high: float
    unit: float = 1.0
    """A large but ordinary change."""
    title: str = ""
    follows: str = ""
    """The features that it may follow, if it differs from photo to photo."""
    learner: str = "parameter.auto"

    def value(self, numbers: Array) -> float | Curve:
        if len(self.start) == 1:
            return float(numbers[0])
        return Curve(tuple(zip(self.start, numbers.clip(0, 1).tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class Kind:
    title: str
    node: Callable[..., Any]
    sliders: tuple[Slider, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)
    looks_around: bool = False
    """Whether it reads neighbouring pixels. Such steps come first in a recipe."""
    in_shapes: bool = False
    """Whether it is tried inside vignettes and gradients."""
    surcharge: float = 0.0
    """What it costs beyond its sliders, so that a plainer step wins a tie."""

    @cached_property
    def numbers(self) -> Array:
        """The start, the bounds and the unit of each number: (4, numbers)."""
        return np.transpose([(n, s.low, s.high, s.unit) for s in self.sliders for n in s.start])

    @cached_property
    def parts(self) -> list[slice]:
        """Where each slider's numbers are."""
        ends = np.cumsum([len(slider.start) for slider in self.sliders]).tolist()
        return [slice(end - len(s.start), end) for s, end in zip(self.sliders, ends, strict=True)]

    @cached_property
    def stiffness(self) -> Array:
        """A quadratic penalty on moves, in units. It decides what the pixels leave open."""
        penalty = 0.004 * np.eye(self.size)
        for slider, part in zip(self.sliders, self.parts, strict=True):
            if len(slider.start) > 2:  # A curve goes on straight through tones that no pixel has.
                slopes = np.diff(np.eye(len(slider.start)), axis=0) / np.diff(slider.start)[:, None]
                bends = np.diff(slopes, axis=0) * slider.unit
                penalty[part, part] += 0.03 * bends.T @ bends
        return penalty

    @property
    def size(self) -> int:
        return len(self.numbers[0])

    @property
    def may_vary(self) -> bool:
        return any(slider.follows for slider in self.sliders)

    def arguments(self, numbers: Array) -> dict[str, Any]:
        values = {
            s.port: s.value(numbers[p]) for s, p in zip(self.sliders, self.parts, strict=True)
        }
        return {**self.settings, **values}

    def without(self, slider: Slider) -> "Kind":
        neutral = {slider.port: slider.value(np.array(slider.start))}
        rest = tuple(each for each in self.sliders if each != slider)
        return replace(self, sliders=rest, settings={**self.settings, **neutral})


def _number(port: str, low: float, high: float, start: float = 0.0, **rest: Any) -> Slider:
    return Slider(port, (start,), low, high, **rest)


def _curve(port: str, *inputs: float, **rest: Any) -> Slider:
    return Slider(port, (0.0, *inputs, 1.0), 0, 1, 0.3, **rest)


def _hues(centre: float) -> Kind:
    sliders = (
        _number("hue", -180, 180, unit=60),
        _number("saturation", -1, 3),
        _number("lightness", -3, 3),
        _number("centre", centre - 60, centre + 60, centre, unit=30),
        _number("width", 20, 150, 55, unit=40),
    )
    return Kind("Hue range", colour.hue_range, sliders)


def _balance(tones: str) -> Kind:
    sliders = tuple(_number(port, -1, 1) for port in ("cyan_red", "magenta_green", "yellow_blue"))
    return Kind(tones.capitalize(), colour.colour_balance, sliders, {"tones": tones})


def _sharpening(title: str, radius: float) -> Kind:
    amount = _number("amount", 0, 5, title=title.lower())
    return Kind(title, blur.unsharp_mask, (amount,), {"radius": radius}, True, surcharge=1)


BLUR = Kind(
    "Blur",
    blur.gaussian_blur,
    (_number("radius", 0, 0.04, unit=0.03, title="blur"),),
    looks_around=True,
    in_shapes=True,
    surcharge=1,
)
TONE_MAP = Kind(
    "Shadows and highlights",
    local.tone_map,
    (_number("shadows", -1, 1), _number("highlights", -1, 1)),
    {"detail": 0.0},
    looks_around=True,
    surcharge=3,
)
STEPS = (
    Kind(
        "Exposure",
        light.exposure,
        (_number("stops", -6, 6, unit=2, title="exposure", follows=_TONES),),
        in_shapes=True,
    ),
    Kind(
        "White balance",
        light.white_balance,
        (_number("temperature", -3, 3, follows=_CAST), _number("tint", -3, 3, follows=_CAST)),
        in_shapes=True,
    ),
    Kind(
        "Tone",
        tone.brightness_contrast,
        (
            _number("brightness", -1.5, 1.5, follows=_TONES),
            _number("contrast", -1, 1, follows=_TONES),
        ),
        in_shapes=True,
    ),
    Kind(
        "Levels",
        tone.levels,
        (
            _number("black", 0, 0.6, unit=0.3, follows=_TONES),
            _number("white", 0.2, 1, 1, unit=0.5, follows=_TONES),
            _number("gamma", 0.2, 5, 1, follows=_TONES),
        ),
    ),
    Kind(
        "Output levels",
        tone.levels,
        (_number("output_black", 0, 1, unit=0.5), _number("output_white", 0, 1, 1, unit=0.5)),
        in_shapes=True,
    ),
    Kind("Tone curve", tone.curves, (_curve("curve", *_KNOTS, title="tone curve"),)),
    Kind(
        "Saturation",
        channels.saturation,
        (_number("amount", -1, 3, title="saturation", follows="chroma"),),
        in_shapes=True,
    ),
    Kind("Vibrance", colour.vibrance, (_number("amount", -1, 1, title="vibrance"),)),
    Kind(
        "Hue and saturation",
        colour.hue_saturation,
        (
            _number("hue", -180, 180, unit=60),
            _number("saturation", -1, 0.95),
            _number("lightness", -1, 1),
        ),
        surcharge=1,
    ),
    *map(_hues, (0, 40, 90, 160, 220, 295)),
    *map(_balance, ("shadows", "midtones", "highlights")),
    Kind(
        "Colour wash",
        channels.offset,
        tuple(_number(c, -1, 1, unit=0.3, title=f"{c} offset") for c in ("red", "green", "blue")),
    ),
    Kind(
        "Split toning",
        channels.split_tone,
        tuple(
            _number(f"{tones}_{axis}", -1, 1)
            for tones in ("shadow", "midtone", "highlight")
            for axis in ("warmth", "tint")
        ),
    ),
    Kind(
        "Luminosity curve",
        channels.luminosity_curve,
        (_curve("curve", *_KNOTS, title="luminosity curve"),),
    ),
    Kind(
        "Colour curves",
        channels.colour_curves,
        tuple(_curve(c, 0.25, 0.5, 0.75, title=f"{c} curve") for c in ("red", "green", "blue")),
    ),
    Kind(
        "Channel mixer",
        channels.channel_mixer,
        tuple(
            _number(f"{to}_from_{source}", -2, 3, float(to == source))
            for to in ("red", "green", "blue")
            for source in ("red", "green", "blue")
        ),
        surcharge=2,
    ),
    BLUR,
    _sharpening("Sharpening", 0.0012),
    _sharpening("Texture", 0.0035),
    _sharpening("Clarity", 0.012),
    _sharpening("Local contrast", 0.03),
    TONE_MAP,
)


def _vignette(size: float, feather: float) -> Kind:
    sliders = (
        _number("size", 0.1, 1.4, size),
        _number("feather", 0.02, 1, feather, unit=0.5),
        _number("roundness", 0, 1, 0.3, unit=3),
    )
    return Kind("Vignette", vignette.vignette, sliders)


def _gradient(title: str, *ends: float, spread: str = "linear") -> Kind:
    """An upright or level one stays so."""
    places = dict(zip(("start_x", "start_y", "end_x", "end_y"), ends, strict=True))
    fixed = [axis for axis in "xy" if places[f"start_{axis}"] == places[f"end_{axis}"]]
    fixed = [] if spread == "radial" else fixed
    sliders = tuple(_number(p, -1, 2, at) for p, at in places.items() if p[-1] not in fixed)
    return Kind(title, figures.gradient, sliders, {**places, "spread": spread}, surcharge=1)


SHAPES = (
    _vignette(0.8, 0.22),
    _vignette(0.65, 0.08),
    _gradient("Top", 0.5, -0.1, 0.5, 0.55),
    _gradient("Top", 0.5, -0.1, 0.5, 1.1),
    _gradient("Bottom", 0.5, 1.1, 0.5, 0.45),
    _gradient("Bottom", 0.5, 1.1, 0.5, -0.1),
    _gradient("Left", -0.1, 0.5, 0.8, 0.5),
    _gradient("Right", 1.1, 0.5, 0.2, 0.5),
    *(_gradient("Corner", x, y, 0.6 - 0.2 * x, 0.6 - 0.2 * y) for x in (0, 1) for y in (0, 1)),
    _gradient("Spot", 0.5, 0.5, 0.8, 0.8, spread="radial"),
)
BAND = _gradient("Band", 0.5, 0.55, 0.5, 0.15, spread="mirrored")
"""It is used from outside, as for a miniature's blur."""
