"""The kinds of step that an edit may be made of, in the order in which a photographer takes them.

Each is a node, and its sliders.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from photograft.values import Array, Curve
from photograft_nodes.adjust import channels, colour, haze, light, local, tone
from photograft_nodes.filter import blur
from photograft_nodes.mask import figures, vignette

PROBE = 0.3
_KNOTS = 0.1, 0.25, 0.5, 0.75, 0.9
_CHANNELS = "red", "green", "blue"
_TONES = "shadows, mean light, highlights, median"
_CASTS = {"temperature": "mean temperature, blue-yellow", "tint": "mean tint, green-red"}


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
    """The features that it may follow if it differs from photo to photo: some of the `levels` of
    `measure.light`, or in a region those of `features.region`."""
    estimate: str = ""
    """The output of `measure.light` that it then starts from."""
    is_placement: bool = False
    """Whether it says where the step acts, as a hue's width does, rather than how strongly."""
    tabulated: tuple[float, ...] = ()
    """For a step that reads neighbouring pixels, the rising values at which its effect is measured.

    Between and beyond them the effect is taken to be linear. For a placement, the table is
    of the step's other slider at `PROBE`, and that slider scales it.
    """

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
    surcharge: float = 0.0
    """What it costs beyond its sliders, so that the step that people use more wins a tie."""
    keeps_sliders: bool = False
    """Whether it would be harder to read without its idle sliders."""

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
    def penalty(self) -> Array:
        """A quadratic penalty on moves, in units. It decides what the pixels leave open."""
        penalty = 0.01 * np.eye(self.size)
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
    def reads_neighbours(self) -> bool:
        return any(slider.tabulated for slider in self.sliders)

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


def _placement(
    port: str, low: float, high: float, start: float, unit: float = 1.0, **rest: Any
) -> Slider:
    return Slider(port, (start,), low, high, unit, is_placement=True, **rest)


def _curve(port: str, *inputs: float, **rest: Any) -> Slider:
    return Slider(port, (0.0, *inputs, 1.0), 0, 1, 0.3, **rest)


def _hues(title: str, first: float, last: float) -> Kind:
    """Its centre stays among the hues that it is named after."""
    sliders = (
        _number("hue", -90, 90, unit=60),
        _number("saturation", -1, 3),
        _number("lightness", -3, 3),
        _placement("centre", first, last, (first + last) / 2, 30),
        _placement("width", 20, 120, 50, 40),
    )
    return Kind(title, colour.hue_range, sliders, surcharge=-1)


def _unsharp(title: str, radius: float) -> Kind:
    amount = _number("amount", 0, 3, title=title.lower(), tabulated=(0, PROBE))
    return Kind(title, blur.unsharp_mask, (amount,), {"radius": radius, "keep_colour": True})


WHITE_BALANCE = Kind(
    "White balance",
    light.white_balance,
    tuple(_number(p, -3, 3, follows=cast, estimate=p) for p, cast in _CASTS.items()),
)
EXPOSURE = Kind(
    "Exposure",
    light.exposure,
    (_number("stops", -8, 8, unit=2, title="exposure", follows=_TONES, estimate="stops"),),
)
_DEHAZE = Kind(
    "Dehaze",
    haze.dehaze,
    (_number("amount", -1, 1, title="dehaze", tabulated=(-0.4, 0, 0.3, 0.7)),),
)
_SHADOWS = Kind(
    "Shadows and highlights",
    local.shadows_highlights,
    (
        _number("shadows", -1, 1, tabulated=(-0.3, 0, 0.4)),
        _number("highlights", -1, 1, tabulated=(-0.4, 0, 0.3)),
    ),
)
_TONE = Kind(
    "Tone",
    tone.brightness_contrast,
    (_number("brightness", -1.5, 1.5, follows=_TONES), _number("contrast", -1, 1, follows=_TONES)),
)
_LEVELS = Kind(
    "Levels",
    tone.levels,
    (
        _number("black", 0, 0.6, unit=0.3, title="black point", follows=_TONES),
        _number("white", 0.2, 1, 1, unit=0.5, title="white point", follows=_TONES),
        _number("gamma", 0.2, 5, 1, follows=_TONES),
    ),
)
_FADE = Kind(
    "Output levels",
    tone.levels,
    (_number("output_black", 0, 1, unit=0.5), _number("output_white", 0, 1, 1, unit=0.5)),
)
CURVE = Kind(
    "Tone curve", tone.curves, (_curve("curve", *_KNOTS, title="tone curve"),), surcharge=-2
)
_LUMINOSITY = Kind(
    "Luminosity curve",
    channels.luminosity_curve,
    (_curve("curve", *_KNOTS, title="luminosity curve"),),
    surcharge=2,
)
_MIXER = Kind(
    "Channel mixer",
    channels.channel_mixer,
    tuple(
        _number(f"{to}_from_{source}", -2, 3, float(to == source))
        for to in _CHANNELS
        for source in _CHANNELS
    ),
    surcharge=8,
    keeps_sliders=True,
)
_HUE = Kind(
    "Hue and saturation",
    colour.hue_saturation,
    (
        _number("hue", -180, 180, unit=60),
        _number("saturation", -1, 0.95),
        _number("lightness", -1, 1),
    ),
    surcharge=4,
)
_VIBRANCE = Kind(
    "Vibrance", colour.vibrance, (_number("amount", -1, 1, title="vibrance"),), surcharge=1.5
)
SATURATION = Kind(
    "Saturation",
    channels.saturation,
    (_number("amount", -1, 3, title="saturation", follows="chroma"),),
)
_WASH = Kind(
    "Colour wash",
    channels.offset,
    tuple(_number(c, -1, 1, unit=0.3, title=f"{c} offset") for c in _CHANNELS),
)
_SPLIT_TONING = Kind(
    "Split toning",
    channels.split_tone,
    tuple(
        _number(f"{tones}_{axis}", -1, 1)
        for tones in ("shadow", "midtone", "highlight", "black", "white")
        for axis in ("warmth", "tint")
    ),
)
_COLOUR_CURVES = Kind(
    "Colour curves",
    channels.colour_curves,
    tuple(_curve(c, 0.25, 0.5, 0.75, title=f"{c} curve") for c in _CHANNELS),
)
_CLARITY = Kind(
    "Clarity", local.clarity, (_number("amount", -1, 2, title="clarity", tabulated=(0, 0.5)),)
)
_LOCAL_CONTRAST = Kind(
    "Local contrast",
    blur.unsharp_mask,
    (
        _number("amount", 0, 3),
        _placement("radius", 0.01, 0.12, 0.04, 0.04, tabulated=(0.01, 0.025, 0.05, 0.12)),
    ),
    {"keep_colour": True},
    keeps_sliders=True,
)
_TEXTURE = _unsharp("Texture", 0.0035)
SHARPENING = _unsharp("Sharpening", 0.0012)
_RADII = 0, 0.003, 0.006, 0.012, 0.022, 0.04
BLUR = Kind(
    "Blur",
    blur.gaussian_blur,
    (_number("radius", 0, 0.04, unit=0.03, title="blur", tabulated=_RADII),),
    surcharge=1,
)

LIGHT = WHITE_BALANCE, EXPOSURE, _DEHAZE, _SHADOWS
EVERYWHERE = (
    *LIGHT,
    *(_LEVELS, _TONE, CURVE, _LUMINOSITY, _FADE),
    *(_MIXER, _HUE),
    *(_hues("Reds", -22, 14), _hues("Oranges", 14, 42), _hues("Yellows", 42, 75)),
    *(_hues("Greens", 75, 150), _hues("Cyans", 150, 198), _hues("Blues", 198, 250)),
    _hues("Purples", 250, 338),
    *(_VIBRANCE, SATURATION, _SPLIT_TONING, _COLOUR_CURVES, _WASH),
    *(_CLARITY, _LOCAL_CONTRAST, _TEXTURE, SHARPENING, BLUR),
)
"""Regions and shapes come after these. In them a step that reads neighbours comes first, so that
what was measured of it here still holds."""
IN_REGIONS = (
    *(BLUR, _CLARITY, _TEXTURE, WHITE_BALANCE, EXPOSURE, _LEVELS, _TONE, CURVE, _FADE),
    *(_MIXER, _HUE, _VIBRANCE, SATURATION, _WASH),
)
USUAL = CURVE, SATURATION
"""Most edits have these."""
FLEXIBLE = _LUMINOSITY, _MIXER, _HUE, _COLOUR_CURVES
"""Each can pass for several plain steps, which it would then keep from being found."""
IN_SHAPES = BLUR, WHITE_BALANCE, EXPOSURE, _TONE, _FADE, SATURATION


def _vignette(size: float, feather: float) -> Kind:
    sliders = (
        _placement("size", 0.1, 1.4, size),
        _placement("feather", 0.02, 1, feather, 0.5),
        _placement("roundness", 0, 1, 0.3, 3),
    )
    return Kind("Vignette", vignette.vignette, sliders)


def _gradient(title: str, *ends: float, spread: str = "linear") -> Kind:
    """An upright or level one stays so."""
    places = dict(zip(("start_x", "start_y", "end_x", "end_y"), ends, strict=True))
    fixed = [axis for axis in "xy" if places[f"start_{axis}"] == places[f"end_{axis}"]]
    fixed = [] if spread == "radial" else fixed
    sliders = tuple(_placement(p, -1, 2, at) for p, at in places.items() if p[-1] not in fixed)
    return Kind(title, figures.gradient, sliders, {**places, "spread": spread}, surcharge=1)


SHAPES = (
    _gradient("Top", 0.5, -0.1, 0.5, 0.7),
    _gradient("Bottom", 0.5, 1.1, 0.5, 0.3),
    _gradient("Left", -0.1, 0.5, 0.8, 0.5),
    _gradient("Right", 1.1, 0.5, 0.2, 0.5),
    *(
        _gradient(f"{row} {side} corner", x, y, 0.6 - 0.2 * x, 0.6 - 0.2 * y)
        for x, side in enumerate(("left", "right"))
        for y, row in enumerate(("Top", "Bottom"))
    ),
    _gradient("Spot", 0.5, 0.5, 0.8, 0.8, spread="radial"),
    _vignette(0.75, 0.18),
)
FILTERS = tuple(replace(kind) for kind in (*SHAPES[:2], SHAPES[-1]))
"""Shapes that change the exposure right after `LIGHT`, as a graduated filter or a lens does."""
BAND = _gradient("Band", 0.5, 0.55, 0.5, 0.15, spread="mirrored")
"""It is used from outside, as for a miniature's blur."""
