"""Deep vectors of a photo and of its parts, so that a small thing in a busy photo can be found."""

from typing import Annotated

import numpy as np

from photograft.imaging.regions import Components
from photograft.sdk import AtSize, Range, node
from photograft.values import Array, Box, Image, Vectors, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DefaultBackbone
from photograft_nodes.backbones.siglip import SigLip, SigLipBackbone
from photograft_nodes.search.edges import on_grey
from photograft_nodes.search.things import regions_of, things

_SMALL_THING = 0.3
"""A thing whose box covers more of the photo is seen well enough in the whole."""
_SAME_SUBJECT = 0.4
"""A close-up this like the whole photo shows what that is a photo of."""


@node("search.regions")
def regions(
    image: Annotated[Image, AtSize(448)],
    backbone: SigLipBackbone,
    grid: Annotated[int, Range(4, 28)] = 12,
    count: Annotated[int, Range(0, 16)] = 7,
) -> Vectors:
    """Vectors of a whole photo and of so many regions in it, all from one pass of the backbone.

    The photo is squeezed into `grid` by `grid` patches, and like patches are clustered. SigLIP
    pools each region with its own attention. With any other backbone a region gets its mean.
    """
    from scipy.ndimage import gaussian_filter

    seen = backbone.embed(on_grey(image), (grid, grid))
    if not count:
        return Vectors(normalised(seen.whole[None]), basis=backbone.identity)
    # Smoothed, or the transformer's high-norm background tokens would form regions of their own.
    centred = normalised(seen.patches - seen.patches.mean(axis=(0, 1)))
    masks = regions_of(gaussian_filter(centred, (0.6, 0.6, 0)), count)
    if isinstance(backbone, SigLip):
        pooled = backbone.pool(seen.patches, masks)
    else:
        pooled = np.array([seen.patches[mask].mean(axis=0) for mask in masks])
    rows, boxes = np.vstack([seen.whole, pooled]), [Box(), *map(_main_box, masks)]
    return Vectors(normalised(rows), np.array(boxes), basis=backbone.identity)


@node("search.close_ups")
def close_ups(
    image: Annotated[Image, AtSize(640)],
    backbone: DefaultBackbone,
    patches: Annotated[int, Range(16, 1600)] = 256,
    count: Annotated[int, Range(0, 16)] = 3,
    close_up_patches: Annotated[int, Range(16, 1600)] = 81,
) -> Vectors:
    """Vectors of a whole photo, and of close-ups of up to so many small things in it.

    Each close-up takes a further pass of the backbone. The whole photo gets the box of its subject.
    """
    srgb = on_grey(image)
    seen = backbone.embed(srgb, patch_grid(image.shape, patches))
    found = [Box.around(thing) for thing in things(seen.patches, count)]
    large = [box for box in found if box.size.prod() > _SMALL_THING]
    vectors, boxes = [seen.whole], [large[0] if large else Box()]
    for box in (box for box in found if box not in large):
        corners = box.corners * image.shape[::-1]
        window = Window.around(corners, 0.12 * np.ptp(corners, axis=0).max(), image.shape)
        grid = patch_grid(window.shape, close_up_patches)
        vectors.append(backbone.embed(srgb[window], grid).whole)
        boxes.append(box)
    unit = normalised(np.array(vectors))
    if len(unit) > 1 and (alike := unit[1:] @ unit[0]).max() > _SAME_SUBJECT:
        boxes[0] = boxes[1 + alike.argmax()]
    return Vectors(unit, np.array(boxes), basis=backbone.identity)


def _main_box(mask: Array) -> Box:
    """Around the largest pieces of a region."""
    pieces = Components(mask, 4)
    return Box.around(pieces.where(pieces.areas >= pieces.areas.max() / 2))
