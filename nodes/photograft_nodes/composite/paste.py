"""Blending a part into the canvas (Photosketcher, section 5 and figure 5)."""

from functools import partial
from typing import Literal

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.threads import side_by_side
from photograft.sdk import SavedNode, node
from photograft.values import Array, Image, Mask, Placement, Window
from photograft_nodes.composite.apply import over, overwritten
from photograft_nodes.composite.defringe import defringe
from photograft_nodes.composite.matching import Light, add_grain, relight
from photograft_nodes.composite.modes import ceiling
from photograft_nodes.composite.place import placed
from photograft_nodes.composite.poisson import Solver, meet_canvas
from photograft_nodes.ranges import Fraction, Radius, smoothstep


def _keep_copying(saved: SavedNode) -> None:
    if "method" not in saved.wires:
        saved.settings.setdefault("method", "copy")


@node("composite.blend", version=2, migrations={1: _keep_copying})
def blend(
    image: Image,
    part: Image,
    mask: Mask | None = None,
    placement: Placement | None = None,
    method: Literal["match", "copy", "feather", "poisson"] = "match",
    feather: Radius = 0.005,
    keep_colour: Fraction = 0.5,
    mixed: bool = False,
    opacity: Fraction = 1.0,
    solver: Solver = "multigrid",
    light: Fraction = 0.5,
    grain: Fraction = 1.0,
    ungraded: Image | None = None,
) -> Image:
    """Put the masked part of another photo on the image.

    "match" keeps the part's own colours and clears its rim of the old background. It moves the
    part towards the image's light by `light`, and adds `grain` of the noise that it lacks. If the
    part was graded, wire its photo to `ungraded`: the light is judged there, so that matching does
    not undo the grade.

    The others are Photosketcher's. Feathering fades the rim over the length `feather`. Poisson
    blending shifts the colours to meet the image's, with the settings of `composite.poisson`.
    """
    placement = placement or Placement()
    patch = placed(part, mask, placement, image)
    if patch is None or opacity == 0:
        return image
    window, pixels, coverage = patch
    behind, bands = image.cropped(window), list(Window.whole(window.shape).bands())
    if method == "match":
        if mask and part.alpha is None:  # Otherwise there is no old background.
            _soften(coverage, max(placement.scale * image.diagonal / part.diagonal, 1), bands)
            clean = defringe(Image(pixels, depth=image.depth), Mask(coverage))
            side_by_side(lambda band: np.copyto(pixels[band], clean.region(band)), bands)
        own_light = Light.of((ungraded or part).in_profile(image.profile))
        relight(pixels, own_light, Light.of(image), light)
        add_grain(pixels, coverage, image, grain)
    elif method == "feather":
        coverage *= _rim(coverage > 0, feather * image.diagonal)
    elif method == "poisson":
        meet_canvas(pixels, behind, coverage > 0, mixed, keep_colour, solver)
    if method in ("match", "poisson"):
        side_by_side(lambda b: pixels[b].clip(0, ceiling(image), out=pixels[b]), bands)
    blended = over(behind, Image(pixels, coverage, image.profile), opacity=opacity)

    def settle(band: Window) -> None:
        pixels[band] = blended.region(band)

    # Drawn now and in place, so that a stack of parts keeps one array for each.
    side_by_side(settle, bands)
    return _with_region(image, window, Image(pixels, blended.alpha))


@node("composite.poisson")
def poisson(
    image: Image,
    part: Image,
    mask: Mask | None = None,
    placement: Placement | None = None,
    keep_colour: Fraction = 0.0,
    mixed: bool = False,
    solver: Solver = "multigrid",
) -> Image:
    """Keep the part's gradients, and shift its colours to meet the image's (Pérez et al., 2003).

    `keep_colour` confines that shift to the rim, and `mixed` lets the image's texture show through.
    The "factorised" solver is Photosketcher's, and much slower.
    """
    return blend(
        image, part, mask, placement, "poisson", keep_colour=keep_colour, mixed=mixed, solver=solver
    )


def _soften(coverage: Array, width: float, bands: list[Window]) -> None:
    """Fade the outermost `width` pixels in place, since a hard outline holds some background."""
    region, reach = coverage > 0, np.ones((2 * round(2 * width) + 1,) * 2, np.uint8)

    def fade(band: Window) -> None:
        wider = band.grown(6 * width, region.shape[:2])
        near = cv2.GaussianBlur(region[wider].astype(np.float32), (0, 0), width)
        # A hair has no inside, and so is measured against its own middle.
        depth = near / (cv2.dilate(near, reach) + 1e-6)
        coverage[band] *= (2.1 * depth[band.inside(wider)] - 1).clip(0.05, 1)

    side_by_side(fade, bands)


def _rim(region: Array, width: float) -> Array:
    """From 0 at the region's outline to 1 at a depth of `width` pixels."""
    depth = distance_from(~region, exact=True)
    return smoothstep((depth - 0.5) / max(width, 0.5))


def _with_region(image: Image, window: Window, region: Image) -> Image:
    alpha = None if image.alpha is None else image.alpha.copy()
    if alpha is not None:
        alpha[window] = region.alpha
    draw = partial(overwritten, image, [(window, region.pixels)])
    return image.redrawn(draw).changed(alpha=alpha)
