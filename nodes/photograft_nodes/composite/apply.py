"""Applying an edit inside a mask: the one place where that is done."""

import numpy as np

from photograft.imaging.deferred import Draw
from photograft.sdk import node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.modes import Blend, blended, spread
from photograft_nodes.ranges import Fraction


@node("composite.apply")
def apply(
    image: Image,
    edit: Image,
    mask: Mask | None = None,
    opacity: Fraction = 1.0,
    blend: Blend = "normal",
) -> Image:
    """Show an edited version of the image inside a mask, or everywhere if none is wired.

    The image keeps its own transparency, and shows through where the edit has more.
    """
    edit = edit.resized(image.shape).in_profile(image.profile)
    coverage = None if mask is None else mask.at(image.shape)
    if edit.alpha is not None:
        solid = edit.alpha
        if image.alpha is not None:
            solid = np.minimum(solid / np.maximum(image.alpha, 1e-6), 1)
        coverage = solid if coverage is None else coverage * solid
    return mix(image, edit.region, coverage, opacity, blend)


@node("composite.layer")
def as_layer(image: Image, mask: Mask) -> Image:
    """The image, transparent outside a mask: a layer that can be blurred or warped by itself."""
    coverage = mask.at(image.shape)
    return image.changed(alpha=coverage if image.alpha is None else coverage * image.alpha)


@node("composite.over")
def over(
    image: Image,
    layer: Image,
    mask: Mask | None = None,
    opacity: Fraction = 1.0,
    blend: Blend = "normal",
) -> Image:
    """Lay another picture over the image, also where the image is transparent.

    This is source-over compositing (W3C, "Compositing and Blending Level 1", sections 6 and 9).
    """
    layer = layer.resized(image.shape).in_profile(image.profile)
    coverage = np.full(image.shape, opacity, np.float32)
    if layer.alpha is not None:
        coverage *= layer.alpha
    if mask is not None:
        coverage *= mask.at(image.shape)
    if (below := image.alpha) is None:
        return mix(image, layer.region, coverage, blend=blend)

    def source(window: Window) -> Array:
        own = layer.region(window)
        return _between(own, blended(image.region(window), own, blend), below[window])

    alpha = below + coverage * (1 - below)
    return mix(image, source, coverage / np.maximum(alpha, 1e-12)).changed(alpha=alpha)


def mix(
    image: Image,
    edit: Draw,
    coverage: Array | None,
    opacity: float = 1.0,
    blend: Blend = "normal",
) -> Image:
    """Blend in an edit, which is asked only for windows that the coverage reaches."""
    whole = Window.whole(image.shape)
    bounds = whole if coverage is None else Window.covering(coverage)
    if not opacity or bounds.is_empty:
        return image
    if coverage is None and opacity == 1 and blend == "normal":
        return image.redrawn(edit)

    def draw(window: Window) -> Array:
        pixels, part = image.region(window), window & bounds
        weight = opacity if coverage is None else coverage[part] * opacity
        if part.is_empty or not np.max(weight):
            return pixels
        before = pixels[part.inside(window)]
        after = _between(before, blended(before, edit(part), blend), weight)
        if part == window:
            return after
        pixels = pixels.copy()
        pixels[part.inside(window)] = after
        return pixels

    return image.redrawn(draw)


def patched(image: Image, window: Window, pixels: Array, coverage: Array) -> Image:
    """Blend in pixels that, like their coverage, are given for one window only."""

    def draw(asked: Window) -> Array:
        before, part = image.region(asked), asked & window
        if part.is_empty:
            return before
        after, here, there = before.copy(), part.inside(asked), part.inside(window)
        after[here] = _between(before[here], pixels[there], coverage[there].astype(np.float32))
        return after

    return image.redrawn(draw)


def _between(before: Array, after: Array, weight: Array | float) -> Array:
    if np.min(weight) == 1:
        return after
    change: Array = after - before
    change *= spread(weight) if isinstance(weight, np.ndarray) else weight
    change += before
    return change
