"""Photoshop's adjustments and filters as our nodes."""

import colorsys
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, get_args

from photograft.values import Colour, Curve
from photograft_nodes.adjust.colour import Colours
from photograft_nodes.importers.photoshop._actions import Part
from photograft_nodes.importers.photoshop._script import Descriptor, first_target
from photograft_nodes.importers.photoshop._selection import Frame, NotCarriedError, number

Reader: TypeAlias = Callable[[Descriptor, Frame], Iterator[Part | str]]
"""Gives the nodes, and a remark for whatever they leave out."""

_CHANNELS = ("red", "green", "blue", "composite")
"""In the order in which Photoshop applies them."""
_BLENDS = {
    "colorBurn": "colour-burn", "linearBurn": "linear-burn", "colorDodge": "colour-dodge",
    "linearDodge": "add", "softLight": "soft-light", "hardLight": "hard-light",
    "blendSubtraction": "subtract", "color": "colour",
    **{name: name for name in ("normal", "darken", "multiply", "lighten", "screen", "overlay",
                               "difference", "exclusion", "hue", "saturation", "luminosity")},
}  # fmt: skip


def read_blend(mode: Any) -> str:
    if not isinstance(mode, str) or mode not in _BLENDS:
        raise NotCarriedError(
            f"there is no blend mode like '{mode if isinstance(mode, str) else '?'}'"
        )
    return _BLENDS[mode]


def read_colour(colour: Any) -> Colour:
    match colour:
        case {"red": red, "green": green, "blue": blue}:
            return Colour(*(_unit(channel, 255) for channel in (red, green, blue)))
        case {"hue": hue, "saturation": saturation, "brightness": value}:
            hsv = _unit(hue, 360), _unit(saturation, 100), _unit(value, 100)
            return Colour(*colorsys.hsv_to_rgb(*hsv))
    raise NotCarriedError("its colour is not given as RGB or HSB")


def updated(data: Descriptor, change: Descriptor) -> Descriptor:
    """An adjustment layer's settings after a change, which names only what differs."""
    entries: dict[Any, Descriptor] = {}
    for entry in _entries(data) + _entries(change):
        key = first_target(entry.get("channel")).value, number(entry.get("localRange", 0.0))
        entries[key] = Descriptor({**entries.get(key, {}), **entry})
    return Descriptor({**data, **change, "adjustment": [*entries.values()]})


def values_not_logged(data: Descriptor) -> Iterator[str]:
    """Remarks on what any adjustment took from elsewhere."""
    settings = [item for each in (data, *_entries(data)) for item in each.items()]
    if any(str(key).startswith("auto") and value is not False for key, value in settings):
        yield "the log does not hold the values that Auto chose"
    if "using" in data:
        yield "the log does not hold the values of its preset file"


def _entries(data: Descriptor) -> list[Descriptor]:
    listed = data.get("adjustment")
    return [e for e in listed if isinstance(e, Descriptor)] if isinstance(listed, list) else []


def _unit(value: Any, whole: float) -> float:
    return min(max(number(value) / whole, 0), 1)


def _numbers(values: Any, count: int, whole: float) -> list[float]:
    if not isinstance(values, list) or len(values) != count:
        raise NotCarriedError(f"a list in it does not have {count} numbers")
    return [number(value) / whole for value in values]


def _percents(data: Descriptor, *keys: str) -> dict[str, float]:
    return {key: number(data.get(key, 0.0)) / 100 for key in keys}


def _by_channel(kind: str, read: Callable[[Descriptor], dict[str, Any]]) -> Reader:
    def reader(data: Descriptor, _: Frame) -> Iterator[Part | str]:
        entries = {first_target(e.get("channel")).value or "composite": e for e in _entries(data)}
        if set(entries) - set(_CHANNELS):
            yield "only its red, green and blue channels are carried over"
        for channel in filter(entries.__contains__, _CHANNELS):
            yield Part(
                kind, read(entries[channel]), {} if channel == "composite" else {"channel": channel}
            )

    return reader


def _curve(entry: Descriptor) -> dict[str, Any]:
    match entry.get("curve"):
        case [*corners] if all(isinstance(corner, Descriptor) for corner in corners):
            points = {
                _unit(c.get("horizontal"), 255): _unit(c.get("vertical"), 255) for c in corners
            }
            if len(points) > 1:
                return {"curve": Curve(tuple(sorted(points.items())))}
    raise NotCarriedError("the log does not hold its curve's points")


def _levels(entry: Descriptor) -> dict[str, Any]:
    ends = [_numbers(entry.get(key, [0.0, 255.0]), 2, 255) for key in ("input", "output")]
    names = "black", "white", "output_black", "output_white"
    values = {name: _unit(end, 1) for name, end in zip(names, ends[0] + ends[1], strict=True)}
    return {**values, "gamma": min(max(number(entry.get("gamma", 1.0)), 0.1), 10)}


def _brightness_contrast(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    values = _percents(data, "brightness", "contrast")
    if data.get("useLegacy") and any(values.values()):
        yield "its legacy formula is replaced by one that does not clip"
    yield Part("adjust.brightness_contrast", values)


def _hue_saturation(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    if data.get("colorize"):
        raise NotCarriedError("there is no node like Colorize")
    entries = {number(entry.get("localRange", 0.0)): entry for entry in _entries(data)}
    for index, colours in [*enumerate(get_args(Colours))][::-1]:
        if entry := entries.get(index):
            values = {
                "hue": number(entry.get("hue", 0.0)),
                **_percents(entry, "saturation", "lightness"),
            }
            yield Part("adjust.hue_saturation", values, {"colours": colours} if index else {})


def _colour_balance(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    keeps = bool(data.get("preserveLuminosity", True))
    for tones in ("shadow", "midtone", "highlight"):
        shifts = _numbers(data.get(f"{tones}Levels", [0.0] * 3), 3, 100)
        if any(shifts):
            values = dict(zip(("cyan_red", "magenta_green", "yellow_blue"), shifts, strict=True))
            yield Part(
                "adjust.colour_balance", values, {"tones": f"{tones}s", "keep_luminosity": keeps}
            )


def _exposure(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    if data.get("offset") or data.get("gammaCorrection", 1) != 1:
        yield "its offset and gamma are left out"
    yield Part("adjust.exposure", {"stops": number(data.get("exposure", 0.0))})


def _vibrance(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    yield Part("adjust.vibrance", {"amount": number(data.get("vibrance", 0.0)) / 100})
    if data.get("saturation"):
        yield Part("adjust.hue_saturation", _percents(data, "saturation"))


def _black_and_white(data: Descriptor, _: Frame) -> Iterator[Part | str]:
    if data.get("useTint"):
        yield "its tint is left out"
    hues = filter(data.__contains__, ("red", "yellow", "green", "cyan", "blue", "magenta"))
    yield Part("adjust.monochrome", {f"{hue}s": v for hue, v in _percents(data, *hues).items()})


def _simply(kind: str, read: Callable[[Descriptor, Frame], dict[str, Any]]) -> Reader:
    return lambda data, frame: iter([Part(kind, read(data, frame))])


def _noise(data: Descriptor, frame: Frame) -> Iterator[Part | str]:
    values = {"amount": number(data.get("noise")) / 100, "size": frame.length(1.0)}
    yield Part("filter.noise", values, {"coloured": not data.get("monochromatic")})


ADJUSTMENTS: dict[str, tuple[str, Reader]] = {
    "curves": ("curves", _by_channel("adjust.curves", _curve)),
    "levels": ("levels", _by_channel("adjust.levels", _levels)),
    "brightnessContrast": ("brightness_contrast", _brightness_contrast),
    "hueSaturation": ("hue_saturation", _hue_saturation),
    "colorBalance": ("colour_balance", _colour_balance),
    "exposure": ("exposure", _exposure),
    "vibrance": ("vibrance", _vibrance),
    "blackAndWhite": ("monochrome", _black_and_white),
    "desaturate": ("desaturate", _simply("adjust.hue_saturation", lambda *_: {"saturation": -1.0})),
    "invert": ("invert", _simply("adjust.invert", lambda *_: {})),
    "thresholdClassEvent": (
        "threshold",
        _simply("adjust.threshold", lambda d, _: {"level": _unit(d.get("level", 128.0), 255)}),
    ),
    "solidColorLayer": (
        "fill",
        _simply("generate.fill", lambda d, _: {"colour": read_colour(d.get("color"))}),
    ),
    "gaussianBlur": (
        "gaussian_blur",
        _simply("filter.gaussian_blur", lambda d, f: {"radius": f.length(d.get("radius"))}),
    ),
    "motionBlur": (
        "motion_blur",
        _simply(
            "filter.motion_blur",
            lambda d, f: {
                "distance": f.length(d.get("distance")),
                "angle": -number(d.get("angle", 0.0)),
            },
        ),
    ),
    "unsharpMask": (
        "unsharp_mask",
        _simply(
            "filter.unsharp_mask",
            lambda d, f: {
                **_percents(d, "amount"),
                "radius": f.length(d.get("radius")),
                "threshold": _unit(d.get("threshold", 0.0), 255),
            },
        ),
    ),
    "addNoise": ("noise", _noise),
}
"""By Photoshop's name: ours, and how to read it."""
