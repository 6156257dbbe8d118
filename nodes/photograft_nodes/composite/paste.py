"""Blending a part into the canvas (Photosketcher, section 5 and figure 5)."""

from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.sdk import Length, Range, node
from photograft.values import Array, Image, Mask, Placement
from photograft_nodes.composite.place import Patch, placed
from photograft_nodes.composite.poisson import Solver, corrections


@node("composite.blend")
def blend(
    image: Image,
    part: Image,
    mask: Mask | None = None,
    placement: Placement | None = None,
    method: Literal["copy", "feather", "poisson"] = "copy",
    feather: Annotated[float, Length(0, 0.5, (0, 0.05))] = 0.005,
    keep_colour: Annotated[float, Range(0, 1)] = 0.5,
    mixed: bool = False,
    opacity: Annotated[float, Range(0, 1)] = 1.0,
    solver: Solver = "multigrid",
) -> Image:
    """Put the masked part of another photo on the image, by copy, feathering or Poisson blending.

    Feathering fades the part's rim over the length `feather`. Poisson blending shifts its colours
    to meet the image's at the seam; `keep_colour` confines that shift to the rim, and `mixed` lets
    the image's texture show through. The "factorised" solver is the paper's, and much slower.
    """
    patch = placed(part, mask, placement or Placement(), image)
    if patch is None or opacity == 0:
        return image
    weight = patch.coverage
    if method == "feather":
        weight *= _rim(weight > 0, feather * image.diagonal)
    elif method == "poisson":
        _match_seam(patch, image, mixed, keep_colour, solver)
    weight *= opacity
    return _over(image, patch)


def _rim(region: Array, width: float) -> Array:
    """From 0 at the region's outline to 1 at a depth of `width` pixels."""
    depth = cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    rise: Array = np.clip((depth - 0.5) / max(width, 0.5), 0, 1)
    return np.asarray(rise * rise * (3 - 2 * rise))


def _match_seam(patch: Patch, image: Image, mixed: bool, keep: float, solver: Solver) -> None:
    behind, pixels = image.pixels[patch.window], patch.pixels
    if image.alpha is not None:  # Where the canvas is transparent there is nothing to meet.
        behind = pixels + (behind - pixels) * image.alpha[patch.window][..., None]
    shifts = corrections(pixels, behind, patch.coverage > 0, mixed, keep, solver)
    for channel, shift in enumerate(shifts):
        pixels[..., channel] += shift
    np.clip(pixels, 0, None if image.depth == 32 else 1, out=pixels)


def _over(image: Image, patch: Patch) -> Image:
    """Porter and Duff's "over", which uses up the patch's arrays."""
    window, colours, weight = patch
    pixels, alpha = image.pixels.copy(), None
    if image.alpha is not None:
        alpha = image.alpha.copy()
        alpha[window] += weight * (1 - alpha[window])
        weight /= np.maximum(alpha[window], 1e-6)
    share = cv2.merge([weight] * 3)
    colours *= share
    pixels[window] *= np.subtract(1, share, out=share)
    pixels[window] += colours
    return replace(image, pixels=pixels, alpha=alpha)
