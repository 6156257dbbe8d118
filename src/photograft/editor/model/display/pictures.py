"""A value as something to look at, chosen by its type. This runs on worker threads."""

import colorsys
import io
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image
from PIL import ImageCms

from photograft.console import count
from photograft.engine.cancel import checkpoint
from photograft.engine.ports import to_json, type_name
from photograft.imaging.colour_space import quantise
from photograft.imaging.deferred import assembled
from photograft.imaging.resample import resize, sample, shape_within
from photograft.values import (
    Array,
    Colour,
    Curve,
    Features,
    Image,
    Labels,
    Mask,
    Match,
    Matches,
    Point,
    Shape,
    Sketch,
    Strokes,
    Trimap,
    Value,
    Window,
    codec,
)
from photograft.values.notebook import false_colours
from photograft.values.prompts import Prompts

Layer = tuple[Array, ...]
"""Premultiplied BGRA bytes in sRGB: at full size, then at half that, and so on."""
Rgb = tuple[int, int, int]

_SMALLEST_LEVEL = 512
_LABEL_SIZE = 1024


MASK_STYLES = "Tint", "Outline", "Black and white"


@dataclass(frozen=True)
class Style:
    """How to draw values that can be drawn in several ways."""

    channel: str = ""
    """Which map of Features."""
    mask: str = MASK_STYLES[0]
    marks_clipping: bool = False


USUAL_STYLE = Style()


class LabelMarker(NamedTuple):
    """A label's name, where to write it, and its landmarks."""

    name: str
    colour: Rgb
    centre: Point
    points: Array | None
    subject: int | None
    fingerprint: str
    """The digest of what it covers."""


@dataclass(frozen=True, eq=False)
class Picture:
    base: Layer = ()
    overlay: Layer = ()
    strokes: Strokes = field(default_factory=Strokes)
    markers: tuple[LabelMarker, ...] = ()

    @property
    def shape(self) -> Shape | None:
        layer = self.base or self.overlay
        return (layer[0].shape[0], layer[0].shape[1]) if layer else None


def is_drawn_on_photo(kind: Any) -> bool:
    return kind in (Mask, Trimap, Labels, Strokes, Features, Sketch)


def picture_of(
    value: Any, under: Image | None = None, long_side: int | None = None, style: Style = USUAL_STYLE
) -> Picture:
    """`under` is the image that the value belongs to."""
    if isinstance(value, Image):
        layer = layer_of(value.within(long_side))
        return Picture(layer, _clipped(layer[0]) if style.marks_clipping else ())
    base = layer_of(under.within(long_side)) if under else ()
    match value:
        case Mask():
            levels = quantise(value.at(shape_within(value.shape, long_side)))
            if base and style.mask == "Outline":
                return Picture(base, _outlined(levels))
            is_tint = base and style.mask == "Tint"
            return Picture(base, _tinted(levels, _SELECTED if is_tint else _GREYS))
        case Trimap():
            marks = value.at(shape_within((len(value.marks), value.marks.shape[1]), long_side))
            return Picture(base, _tinted(marks, _MARKED if base else _GREYS))
        case Sketch():
            ink = resize(value.ink, shape_within(value.shape, long_side))
            return Picture(base, _tinted(quantise(ink), _INKED if base else _GREYS[::-1].copy()))
        case Strokes():
            return Picture(base, strokes=value)
        case Labels():
            shape = shape_within(under.shape if under else (768, 1024), long_side or _LABEL_SIZE)
            return Picture(base, *_labelled(value, shape))
        case Features() if value.maps:
            return Picture(base, _false_colours(value.maps, style.channel))
    return Picture(base)


def layer_of(image: Image) -> Layer:
    """Band by band, so that a large image is never whole as floats, and can be given up midway."""
    to_srgb = _to_srgb(image.profile) if image.profile else None

    def draw(band: Window) -> Array:
        checkpoint()
        pixels = quantise(image.region(band))
        if to_srgb:
            pixels = np.asarray(to_srgb.apply(PIL.Image.fromarray(pixels)))
        bgra: Array = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA)
        if image.alpha is not None:
            bgra[..., 3] = quantise(image.alpha[band])
            bgra = cv2.cvtColor(bgra, cv2.COLOR_RGBA2mRGBA)
        return bgra

    return _pyramid(assembled((*image.shape, 4), draw, np.uint8))


def histogram(layer: Layer) -> Array:
    """(red, green, blue) by 64 bins, scaled so that a spike at either end flattens nothing."""
    counts = np.array([cv2.calcHist([layer[-1]], [c], None, [64], [0, 256]) for c in (2, 1, 0)])
    counts = counts.reshape(3, 64)
    heights: Array = np.minimum(counts / max(counts[:, 1:-1].max(), 1), 1)
    return heights


def _label_colours(names: Iterable[str]) -> dict[str, Rgb]:
    """A name keeps its colour from photo to photo, unless another has taken it."""
    colours: dict[str, Rgb] = {}
    for name in names:
        start = zlib.crc32(name.encode(errors="replace"))
        hues = (colorsys.hsv_to_rgb((start + 5 * step) % 12 / 12, 0.62, 1) for step in range(12))
        wheel = [(round(255 * r), round(255 * g), round(255 * b)) for r, g, b in hues]
        colours[name] = next((each for each in wheel if each not in colours.values()), wheel[0])
    return colours


def caption_of(value: Any) -> str:
    match value:
        case Image():
            return ""
        case Mask():
            return "nothing selected" if value.is_empty else f"{value.coverage.mean():.1%} selected"
        case Strokes():
            return count(len(value.strokes), "stroke")
        case Prompts():
            return count(len(value.items), "mark")
        case Labels():
            return count(len(value.names), "label")
        case Features():
            return count(len(value.maps), "feature map")
        case Match():
            return Path(value.path).name or value.digest
        case Matches():
            return f"{len(value.found)} found"
        case Curve():
            return count(len(value.points), "point")
        case Colour():
            return "#" + bytes(round(255 * part) for part in value.rgb).hex()
        case Value():
            return type_name(type(value))
        case float():
            return f"{value:.3g}" if abs(value) < 999 else f"{value:.0f}"
        case bool() | int() | str() | tuple():
            return str(to_json(value))
    return type(value).__name__


def readout(value: Any, position: Point) -> str:
    """What a value holds at one place."""

    def pixel(shape: tuple[int, ...]) -> Window:
        row, column = (np.clip(position[::-1], 0, 1 - 1e-9) * shape).astype(int).tolist()
        return Window(slice(row, row + 1), slice(column, column + 1))

    def at(array: Array) -> Any:
        return array[pixel(array.shape)].item()

    match value:
        case Image():
            parts = value.region(pixel(value.shape)).ravel().tolist()
            parts += [] if value.alpha is None else [at(value.alpha)]
            return "  ".join(f"{n} {255 * v:3.0f}" for n, v in zip("RGBA", parts, strict=False))
        case Mask():
            return f"{at(value.coverage):.0%} selected"
        case Trimap():
            return {Trimap.OBJECT: "object", Trimap.BACKGROUND: "background"}.get(
                at(value.marks), "unknown"
            )
        case Labels():
            names = []
            for region in value.regions:
                corner, end = np.reshape(region.frame, (2, 2))
                place = (position - corner) / (end - corner)
                if place.min() >= 0 and place.max() <= 1 and sample(region.coverage, place) > 0.5:
                    names.append(region.name)
            return ", ".join(names)
    return ""


def _ramp(*stops: tuple[int, int, int, int]) -> Array:
    """256 premultiplied BGRA pixels through evenly spaced RGBA colours."""
    colours = np.array(stops, float)
    colours[:, :3] *= colours[:, 3:] / 255
    places = np.linspace(0, 255, len(stops))
    ramp = [np.interp(range(256), places, colours[:, channel]) for channel in (2, 1, 0, 3)]
    return np.ascontiguousarray(np.transpose(ramp).round(), np.uint8)


_GREYS = _ramp((0, 0, 0, 255), (255, 255, 255, 255))
_SELECTED = _ramp((8, 8, 12, 150), (60, 230, 160, 70))
_INKED = _ramp((255, 255, 255, 190), (0, 0, 0, 255))
_MARKED = _ramp((235, 60, 70, 120), (0, 0, 0, 0), (60, 230, 160, 120))


def _tinted(levels: Array, ramp: Array) -> Layer:
    return _pyramid(cv2.LUT(cv2.merge([levels] * 4), ramp[None]))


def _clipped(bgra: Array) -> Layer:
    """Red where any channel has reached white, and blue where all are black."""
    overlay = np.zeros_like(bgra)
    is_burnt = cv2.inRange(bgra, (0, 0, 0, 0), (254, 254, 254, 255)) == 0
    overlay[is_burnt] = 40, 40, 255, 255
    overlay[cv2.inRange(bgra, (0, 0, 0, 255), (0, 0, 0, 255)) > 0] = 255, 110, 30, 255
    return _pyramid(overlay)


def _outlined(levels: Array) -> Layer:
    """A bright line with a dark rim, which shows on any picture."""
    overlay, width = np.zeros((*levels.shape, 4), np.uint8), max(round(max(levels.shape) / 600), 1)
    outlines = cv2.findContours(
        (levels > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    cv2.drawContours(overlay, outlines, -1, (0, 0, 0, 170), 2 * width, cv2.LINE_AA)
    cv2.drawContours(overlay, outlines, -1, (190, 255, 110, 255), width, cv2.LINE_AA)
    return _pyramid(overlay)


def _labelled(labels: Labels, shape: Shape) -> tuple[Layer, Strokes, tuple[LabelMarker, ...]]:
    overlay, markers = np.zeros((*shape, 4), np.uint8), []
    colours = _label_colours(labels.names)
    covered = [(region, region.at(shape) > 0.5) for region in labels.regions]
    for region, inside in sorted(covered, key=lambda each: -each[1].sum()):  # Small ones on top.
        colour = colours[region.name]
        overlay[inside] = [*(round(part * 0.4) for part in colour[::-1]), 102]
        depth = cv2.distanceTransform(np.pad(inside, 1).astype(np.uint8), cv2.DIST_L2, 3)
        x, y = cv2.minMaxLoc(depth)[3] if inside.any() else region.box.corners[0] * shape[::-1]
        centre, fingerprint = (x / shape[1], y / shape[0]), codec.digest(region.coverage)
        markers.append(
            LabelMarker(region.name, colour, centre, region.points, region.subject, fingerprint)
        )
    return _pyramid(overlay), Strokes(), tuple(markers)


def _false_colours(maps: Mapping[str, Array], channel: str) -> Layer:
    """One map's three principal components as colours, or its only channel as a heat map."""
    levels = quantise(false_colours(maps.get(channel, next(iter(maps.values())))))
    if levels.shape[2] == 1:
        colours = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)
    else:
        colours = np.ascontiguousarray(levels)
    return _pyramid(cv2.cvtColor(colours, cv2.COLOR_BGR2BGRA))


def _pyramid(bgra: Array) -> Layer:
    levels = [bgra]
    while max(shape := levels[-1].shape[:2]) > _SMALLEST_LEVEL:
        # At one half, interpolating is averaging, and is fast also for odd sizes.
        levels.append(cv2.resize(levels[-1], (max(shape[1] // 2, 1), max(shape[0] // 2, 1))))
    return tuple(levels)


@lru_cache(16)
def _to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform:
    """For the screen, 8 bits are enough, and several times as fast as `Image.srgb`."""
    source, target = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    intent, shared = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.NOCACHE
    return ImageCms.buildTransform(source, target, "RGB", "RGB", intent, shared)
