"""How far each part of a photo lies from the plane in which its subject stands."""

from typing import Annotated

import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import resize, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Range, node
from photograft.values import Array, Mask

_SIDE = 256
_CUT_OFF = 0.985
"""A subject that reaches below this share of the photo's height stands outside of it."""
_FOOTPRINT = 0.1
"""Far feet and wheels lie higher in the photo than near ones, by this share of a thing's size."""
_NEARER = 0.4
"""How fast the ground in front blurs, beside that behind. A lens blurs both alike, but that veils
the subject."""


@node("mask.out_of_focus")
def out_of_focus(
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    falloff: Annotated[float, Range(0, 4, slider=(0, 2))] = 0.5,
) -> Mask:
    """How blurred each place would be with the masked subject in focus, for `filter.lens_blur`.

    It takes the ground to be level, so the rows where the subject stands are sharp, and the blur
    grows with the height above them. It is full after `falloff` times the subject's size. It is
    full everywhere if the feet are out of the picture, or at a `falloff` of 0, which suits what
    flies or hangs.
    """
    shape = shape_within(mask.shape, _SIDE)
    parts = Components(mask.at(shape) > 0.5)
    feet, areas = parts.tops + parts.heights, parts.areas
    if not (falloff and areas.size) or feet[areas.argmax()] > _CUT_OFF * shape[0]:
        return Mask(np.ones(mask.shape, np.float32))
    chief, sizes = areas > 0.2 * areas.max(), np.maximum(parts.widths, parts.heights)
    nearest, farthest = feet[chief].max(), (feet - _FOOTPRINT * sizes)[chief].min()
    # However small the subject, the blur must come on too slowly to show as a line.
    span = falloff * max(sizes[chief].max(), 0.3 * shape[0])
    rows = np.arange(shape[0])[:, None] + 0.5
    distance: Array = np.maximum(farthest - rows, _NEARER * (rows - nearest)) / span
    return Mask(resize(distance.clip(0, 1).astype(np.float32), mask.shape))
