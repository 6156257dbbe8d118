"""Removing things by content-aware fill."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from photograft.imaging.regions import Components, distance_from
from photograft.imaging.resample import blur, resize, resize_part
from photograft.sdk import WORKING_SIZE, AtSize, Length, PhotograftError, node
from photograft.values import Array, Assessment, Image, Mask, Shape, Window
from photograft_nodes.backbones.inpainter import Inpainter
from photograft_nodes.composite.apply import patched
from photograft_nodes.paint._layout import laid_out
from photograft_nodes.paint._patches import (
    RADIUS,
    Level,
    copied,
    enlarged_offsets,
    resized,
    with_texture,
)
from photograft_nodes.paint.retouch import membrane
from photograft_nodes.ranges import Fraction, Seed

MARGIN = 0.007
DOUBT = Path(__file__).with_name("doubt.json")
"""The weights of a logistic regression, from scripts/fit_fill_doubt.py."""

_MOST_SEARCHED, _LARGEST_LEVEL = 250_000, 2_000_000
"""In pixels of a hole and of its surroundings. At finer sizes the last offsets only copy."""


class _Fill(NamedTuple):
    window: Window
    where: Array
    pixels: Array
    """Those of all the window, of which `where` are new."""
    risks: Array
    """The features from which `doubt.json` estimates how far it is from what was hidden."""


class Removal(NamedTuple):
    result: Image
    assessment: Assessment = Assessment()


@node("paint.remove")
def remove(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    margin: Annotated[float, Length(0, 0.1, slider=(0, 0.02))] = MARGIN,
    seed: Seed = 0,
    min_confidence: Fraction = 0.35,
    network: Inpainter | None = None,
) -> Removal:
    """Erase what is masked, and fill its place with pieces of the picture around it.

    `margin` takes a rim away too, where the thing's colour and shadow linger. Another `seed` gives
    another fill. It continues texture and simple lines, and invents nothing that is not nearby.
    Its confidence is the chance that the worst fill looks like what was hidden, and one under
    `min_confidence` is flagged. A wired `network` paints the fill instead, with no confidence.
    """
    if network:
        return Removal(_repainted(image, mask, margin, network))
    if not (fills := fills_for(image, mask, margin, seed)):
        return Removal(image)
    weights = json.loads(DOUBT.read_text(encoding="utf-8"))
    confidence = min(1 / (1 + math.exp(-fill.risks @ weights)) for fill in fills)
    flag = "the fill may show" if confidence < min_confidence else ""

    def draw(band: Window) -> Array:
        pixels = np.array(image.region(band))
        for window, where, new, _ in fills:
            if not (part := band & window).is_empty:
                there = part.inside(window)
                np.copyto(pixels[part.inside(band)], new[there], where=where[there][..., None])
        return pixels

    return Removal(image.redrawn(draw), Assessment(confidence, flag))


def fills_for(image: Image, mask: Mask, margin: float, seed: int) -> list[_Fill]:
    small = image.within(WORKING_SIZE)
    return [
        _filled(image, small, window, hole, known, np.random.default_rng(seed))
        for window, hole, known in _places(small, mask, margin)
    ]


def _repainted(image: Image, mask: Mask, margin: float, network: Inpainter) -> Image:
    small, result = image.within(WORKING_SIZE), image
    for window, hole, known in _places(small, mask, margin):
        full = _at_full_size(window, small, image)
        where, sources = _at(hole, known, full.shape)
        result = patched(
            result, full, network.filled(image.region(full).clip(0, 1), ~sources), where
        )
    return result


def _at_full_size(window: Window, small: Image, image: Image) -> Window:
    spans = zip(window, np.divide(image.shape, small.shape), strict=True)
    return Window(*(slice(round(s.start * zoom), round(s.stop * zoom)) for s, zoom in spans))


def _places(small: Image, mask: Mask, margin: float) -> list[tuple[Window, Array, Array]]:
    """Windows, each with its hole and with the pixels that it may be filled from."""
    coverage = mask.at(small.shape)
    if coverage.max() < 0.05:
        return []
    selected = coverage >= 0.3 * coverage.max()
    holes = distance_from(selected, exact=True) <= margin * small.diagonal
    known = ~holes if small.alpha is None else ~holes & (small.alpha > 0.5)
    return [(window, hole, known[window]) for window, hole in _each_hole(holes, known)]


def _each_hole(holes: Array, known: Array) -> Iterator[tuple[Window, Array]]:
    """Each hole, or group of near ones, in a window with enough of the picture to fill it from."""
    patch, shape = np.ones((2 * RADIUS + 3,) * 2, np.uint8), holes.shape[:2]
    usable = cv2.erode(known.view(np.uint8), patch, borderValue=0)
    if not usable.any():
        raise PhotograftError("Its mask leaves nothing of the picture to fill from.")
    groups = Components(cv2.dilate(holes.view(np.uint8), patch))
    for number, area in enumerate(groups.areas.tolist()):
        bounds = groups.window(number)
        reach = 12 + math.sqrt(area)
        while usable[window := bounds.grown(reach, shape)].sum() < area and window.shape != shape:
            reach *= 2
        yield window, holes[window] & (groups.labels[window] == number)


def _filled(
    image: Image,
    small: Image,
    window: Window,
    hole: Array,
    known: Array,
    random: np.random.Generator,
) -> _Fill:
    """The fill is laid out at the working size, so that a preview shows what an export will."""
    planes = with_texture(small.region(window).clip(0, 2), known)
    level, layout, misfit = _solved(planes, hole, known, random)
    risks = _risks(level, layout, misfit, small.diagonal)
    full = _at_full_size(window, small, image)
    part = image.changed(alpha=None).cropped(full).drawn()
    for shape in _finer_shapes(window.shape, full.shape, float(hole.mean())):
        colours = part.resized(shape).pixels.clip(0, 2)
        finer = _level(np.dstack([colours, resize(planes[..., 3:].copy(), shape)]), hole, known)
        if not finer.usable.any():
            break
        finer.take_over(level, random)
        finer.improve(2, 2, random)
        level = finer
    where, sources = _at(hole, known, full.shape)
    inner = Window.covering(where)
    offsets, weights = enlarged_offsets(level, full.shape), resize(level.weights, full.shape)
    # Offsets that were enlarged change in visible steps, so a few neighbours are averaged.
    radius, stride = int(level.shape != full.shape), math.ceil(full.shape[0] / level.shape[0] / 3)
    pixels = np.array(resize_part(_shading(level), full.shape, inner))
    pixels[where[inner]] += copied(part.pixels, sources, where, offsets, weights, radius, stride)
    pixels = pixels.clip(min(0, part.pixels.min()), max(1, part.pixels.max()))
    return _Fill(inner.moved(*full.origin), where[inner].copy(), pixels, risks)


def _solved(
    planes: Array, hole: Array, known: Array, random: np.random.Generator
) -> tuple[Level, Array, float]:
    """From the size at which a patch spans much of the hole, up to the planes' own.

    The layout that it followed comes with it, and that layout's misfit.
    """
    levels = [Level(planes, hole, known)]
    depth = distance_from(~hole).max()
    while depth > 2 * RADIUS:
        depth, (rows, columns) = depth / 2, levels[-1].shape
        coarser = _level(resized(planes, ((rows + 1) // 2, (columns + 1) // 2)), hole, known)
        if coarser.usable.sum() < coarser.hole.sum() / 4:
            break
        levels.append(coarser)
    layout, misfit = laid_out(levels[-2:][0])
    level = levels.pop()
    level.begin(layout, random)
    level.improve(_rounds(level), max(level.shape), random, layout if levels else None)
    for finer in reversed(levels):
        finer.take_over(level, random)
        is_coarse = finer is levels[-1] and finer is not levels[0]
        finer.improve(_rounds(finer), max(finer.shape) // 2, random, layout if is_coarse else None)
        level = finer
    return level, layout, misfit


def _risks(level: Level, layout: Array, misfit: float, diagonal: float) -> Array:
    """The logarithms of what makes a fill doubtful, and a constant. Fine texture does not count."""
    broad, planned = (
        blur(p[..., :3].copy(), 0.015 * diagonal)
        for p in (level.planes, resized(layout, level.shape))
    )
    strayed = np.abs(broad - planned)[level.hole].mean()
    size = math.sqrt(level.hole.sum()) / diagonal
    return np.append(np.log(np.array([misfit, strayed, size]) + 0.005), 1)


def _rounds(level: Level) -> int:
    """Small levels decide the layout, and cost little."""
    return int(np.clip(150_000 // level.overlapping.sum(), 3, 16))


def _finer_shapes(start: Shape, end: Shape, share: float) -> Iterator[Shape]:
    steps = math.ceil(math.log2(end[0] / start[0]))
    for step in range(1, steps + 1):
        rows, columns = (
            round(a * (b / a) ** (step / steps)) for a, b in zip(start, end, strict=True)
        )
        if rows * columns <= min(_MOST_SEARCHED / share, _LARGEST_LEVEL):
            yield rows, columns


def _level(planes: Array, hole: Array, known: Array) -> Level:
    return Level(planes, *_at(hole, known, planes.shape[:2]))


def _at(hole: Array, known: Array, shape: Shape) -> tuple[Array, Array]:
    """The hole and the known pixels at another size. A pixel that mixes them is in the hole."""
    least = 0 if shape[0] < len(hole) else 100
    inside, unknown = (resize(r.view(np.uint8) * 255, shape) > least for r in (hole, ~known))
    return inside, ~unknown


def _shading(level: Level) -> Array:
    """The smooth change that hides the seams between copied pieces, and round the hole."""
    change = np.zeros((*level.shape, 3), np.float32)
    smooth = level.voted(level.overlapping, RADIUS)[:, :3]
    change[level.overlapping] = smooth - level.voted(level.overlapping, 0)[:, :3]
    between_pieces = blur(change, 1.5)
    change[level.overlapping] = level.planes[level.overlapping][:, :3] - smooth
    rim = level.overlapping & level.known
    near = Window.covering(level.overlapping)
    weight = rim[near].astype(np.float32)
    # Averaged along the rim, since a single pixel's misfit is texture and would leave a streak.
    misfit = blur(change[near] * weight[..., None], 3) / (blur(weight, 3)[..., None] + 1e-6)
    between_pieces[near] += membrane(misfit, rim[near])
    return between_pieces
