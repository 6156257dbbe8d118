"""The shadow where a part stands on the ground."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.resample import blur, resize_part, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Range, node
from photograft.values import Array, Image, Mask, Placement, Window
from photograft_nodes.ranges import Fraction


@node("composite.shadow")
def shadow(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    placement: Placement | None = None,
    strength: Fraction = 0.6,
    spread: Annotated[float, Range(0.1, 4)] = 1.0,
) -> Image:
    """Darken the image under the foot of a part, before that part is blended in.

    The shadow is deep where the outline touches the ground, and wide and faint under the rest. The
    mask has the proportions of the part's photo.
    """
    if strength == 0:
        return image
    shape = shape_within(image.shape, WORKING_SIZE)
    matrix = (placement or Placement()).matrix(mask.shape, shape)
    # Taller than the canvas, so that a part whose foot is below the picture casts nothing in it.
    landed = cv2.warpAffine(mask.coverage, matrix, (shape[1], shape[0] * 3 // 2)) > 0.5
    if not landed.any():
        return image
    light = 1 - strength * _occlusion(landed, spread)[: shape[0]]
    return image.redrawn(
        lambda window: image.region(window) * resize_part(light, image.shape, window)[..., None]
    )


def _occlusion(region: Array, spread: float) -> Array:
    """From 0 to 1: how much of the sky an upright thing hides from the ground around it."""
    height, width = (bounds := Window.covering(region)).shape
    size, rows = np.sqrt(height * width), np.arange(len(region), dtype=np.float32)[:, None]
    present = region.any(0)
    lowest = len(region) - 1 - region[::-1].argmax(0)
    # Seen from a little above, the far feet of a thing are higher in the picture than the near.
    lift = (bounds.rows.stop - lowest) / (0.12 * size)
    touching = present * np.exp(-np.square(lift) / 2)
    contact = touching * np.exp(-np.square((rows - lowest) / (0.02 * size + 0.5)) / 2)
    mass = region.sum(0) / region.sum(0).max()
    ground = bounds.rows.stop - 0.03 * size
    under = np.sqrt(mass) * np.exp(-np.square((rows - ground) / (0.05 * size * spread)) / 2)
    tight = blur(contact.astype(np.float32), 0.012 * size * spread)
    wide = cv2.GaussianBlur(under.astype(np.float32), (0, 1), 0.07 * size * spread)
    occlusion: Array = 1 - (1 - 0.95 * tight) * (1 - 0.85 * wide)
    return np.where(occlusion < 1 / 512, np.float32(0), occlusion)
