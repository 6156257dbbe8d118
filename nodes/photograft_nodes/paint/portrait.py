"""Brushes for skin and lips. Each works at the scale of its stroke, and so of any face."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from photograft.drawing.brush import Brush
from photograft.imaging.resample import blur
from photograft.sdk import Range, node
from photograft.values import Array, Image, Mask, Strokes, Window
from photograft_nodes.adjust.repaint import surrounding_mean
from photograft_nodes.composite.apply import patched
from photograft_nodes.composite.modes import as_rgb, blended, luminosity
from photograft_nodes.ranges import Fraction, ramp

_FLOOR = 0.02
"""Added to tones before they are divided, so that noise in the blacks is not amplified."""


@node("paint.conceal")
def conceal(
    image: Image,
    strokes: Strokes = Strokes(),
    spare: Mask | None = None,
    texture: Fraction = 0.6,
    lighten: Annotated[float, Range(0, 1, slider=(0, 0.2))] = 0.0,
    opacity: Fraction = 1.0,
) -> Image:
    """Heal shadows and creases from the skin around the strokes, keeping some of its fine texture.

    It needs no source offset, and hardly darkens. What `spare` selects, such as the eyes, is
    neither changed nor taken from.
    """
    spared = None if spare is None else spare.resized(image.shape)

    def healed(window: Window, coverage: Array, diameter: float) -> tuple[Array, Array]:
        pixels = image.region(window)
        free = np.ones_like(coverage) if spared is None else 1 - spared.region(window)
        logs = np.log(np.maximum(pixels, 0) + _FLOOR)
        tones = luminosity(logs)
        # Lashes, hair and glints beside the stroke are not skin.
        usual = np.quantile(tones[coverage >= coverage.max() / 2], 0.7)
        skin = free * (1 - ramp(np.abs(tones - usual), 0.3, 0.7))
        own = _local_means(logs, skin, 0.05 * diameter)
        around = _local_means(logs, skin * (1 - coverage) ** 2, 0.45 * diameter) + lighten
        even = np.exp(around + texture * (logs - own)) - _FLOOR
        darker = ramp(luminosity(around - own), -0.1, 0.02)
        return even, opacity * coverage * free * darker * ramp(tones - usual, -1.1, -0.6)

    return _stroke_by_stroke(image, strokes, Brush(0.35), healed)


@node("paint.shine")
def shine(
    image: Image, strokes: Strokes = Strokes(), mask: Mask | None = None, amount: Fraction = 0.5
) -> Image:
    """Make a surface look wet along the strokes, inside an optional mask.

    Light is screened on where the surface is already brighter than around, so the highlight breaks
    up over its creases. In dim light it is dim too.
    """
    surface = None if mask is None else mask.resized(image.shape)

    def wet(window: Window, coverage: Array, diameter: float) -> tuple[Array, Array]:
        pixels = image.region(window)
        inside = np.ones_like(coverage) if surface is None else surface.region(window)
        tones = luminosity(pixels).clip(0, 1)
        usual = surrounding_mean(tones, inside, 0.22 * diameter)
        relief = (blur(tones, 0.02 * diameter) - usual) / (usual + _FLOOR)
        glints = ramp(relief + 0.1 * (coverage - 1), -0.05, 0.16)
        light = as_rgb(np.minimum(2.2 * usual, 1).astype(np.float32))
        return blended(pixels, light, "screen"), amount * coverage * inside * glints

    return _stroke_by_stroke(image, strokes, Brush(0.0), wet)


def _stroke_by_stroke(
    image: Image,
    strokes: Strokes,
    brush: Brush,
    edit: Callable[[Window, Array, float], tuple[Array, Array]],
) -> Image:
    """`edit` gives pixels and their weights, from a stroke's window, coverage and diameter."""
    painted = brush.coverage(strokes, image.shape)
    result = image
    for stroke in strokes.strokes:
        points, diameter = stroke.in_pixels(image.shape)
        window = Window.around(points, diameter + 2, image.shape)
        if not (stroke.erases or window.is_empty) and painted[window].any():
            result = patched(result, window, *edit(window, painted[window], diameter))
    return result


def _local_means(pixels: Array, weight: Array, sigma: float) -> Array:
    planes = [surrounding_mean(pixels[..., channel], weight, sigma) for channel in range(3)]
    return np.dstack(planes).astype(np.float32)
