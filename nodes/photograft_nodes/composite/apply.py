"""Applying an edit inside a mask: the one place where that is done."""

from collections.abc import Sequence

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.imaging.deferred import Draw
from photograft.sdk import node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.modes import Blend, as_rgb, blended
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
    if (opaque := edit.alpha) is None:
        return mix(image, edit.region, mask, opacity, blend)
    below, selected = image.alpha, mask and mask.resized(image.shape)

    def shown(window: Window) -> Array:
        solid = opaque[window]
        if below is not None:
            solid = (solid / at_least(below[window], 1e-6)).clip(0, 1)
        return solid * selected.region(window) if selected else solid

    bounds = Window.covering(opaque) & (selected.bounds if selected else Window.whole(image.shape))
    return mix(image, edit.region, Mask.deferred(image.shape, shown, bounds), opacity, blend)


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
    below = image.alpha
    if below is None:
        return apply(image, layer, mask, opacity, blend)
    coverage = np.full(image.shape, opacity, np.float32)
    if layer.alpha is not None:
        coverage *= layer.alpha
    if mask is not None:
        coverage *= mask.at(image.shape)

    def source(window: Window) -> Array:
        own = layer.region(window)
        return _between(own, _blended(image, window, own, blend), below[window])

    alpha = below + coverage * (1 - below)
    return mix(image, source, coverage / np.maximum(alpha, 1e-12)).changed(alpha=alpha)


def mix(
    image: Image,
    edit: Draw,
    coverage: Mask | Array | None,
    opacity: float = 1.0,
    blend: Blend = "normal",
) -> Image:
    """Blend in an edit, which is asked only for windows that the coverage reaches."""
    mask = Mask(coverage) if isinstance(coverage, np.ndarray) else coverage
    mask = mask and mask.resized(image.shape)
    bounds = mask.bounds if mask else Window.whole(image.shape)
    if not opacity or bounds.is_empty:
        return image
    if mask is None and opacity == 1 and blend == "normal":
        return image.redrawn(edit)

    def draw(window: Window) -> Array:
        if (part := window & bounds).is_empty:
            return image.region(window)
        weight: Array | float = opacity
        if mask:
            least, most, _, _ = cv2.minMaxLoc(selected := mask.region(part))
            if not most:
                return image.region(window)
            if least < 1:
                weight = selected if opacity == 1 else selected * opacity
        if blend == "normal" and part == window and np.isscalar(weight) and weight == 1:
            return edit(window)
        pixels = image.region(window)
        before = pixels[part.inside(window)]
        after = _between(before, _blended(image, part, edit(part), blend), weight)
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


def overwritten(image: Image, patches: Sequence[tuple[Window, Array]], window: Window) -> Array:
    """A window of the image with opaque patches on it, the last on top."""
    touching = [(at, patch) for at, patch in patches if not (at & window).is_empty]
    if not touching:
        return image.region(window)
    at, patch = touching[-1]
    if at.holds(window):
        return patch[window.inside(at)]
    pixels = image.region(window).copy()
    for at, patch in touching:
        pixels[(at & window).inside(window)] = patch[(at & window).inside(at)]
    return pixels


def _blended(image: Image, window: Window, source: Array, blend: Blend) -> Array:
    """The modes are defined for the colours of sRGB, so more vivid ones are bounded first."""
    if blend == "normal":
        return source
    source = at_least(source, 0) if image.file_profile else source
    return image.recoloured(window, lambda backdrop: blended(backdrop, source, blend))


def _between(before: Array, after: Array, weight: Array | float) -> Array:
    if np.min(weight) == 1:
        return after
    change: Array = after - before
    change *= as_rgb(weight) if isinstance(weight, np.ndarray) else weight
    change += before
    return change
