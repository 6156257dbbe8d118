"""Healing small marks, with no source to choose."""

from typing import Annotated

import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import blur, resize_part
from photograft.sdk import AtSize, checkpoint, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.paint.retouch import membrane
from photograft_nodes.ranges import Fraction

_TOUCHED = 0.02
_WAYS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


@node("paint.heal_spots")
def heal_spots(image: Image, mask: Annotated[Mask, AtSize(3072)], amount: Fraction = 1.0) -> Image:
    """Heal each separate spot of a mask, such as a pimple or a speck of dust.

    It takes the light and colour of its rim, and the fine texture of the calmest patch beside it.
    """
    touched = mask.coverage > _TOUCHED
    if not (amount and touched.any()):
        return image
    spots = Components(touched)
    scale, changes = np.divide(image.shape, mask.shape)[::-1], []
    for number in range(len(spots)):
        checkpoint()
        box = spots.window(number)
        corners = np.array([box.origin, np.add(box.origin, box.shape[::-1])])
        window = Window.around(corners * scale, 2 * scale.max(), image.shape)
        coverage = resize_part(mask.coverage, image.shape, window)
        x, y = window.grid()
        own = spots.labels[((y + 0.5) / scale[1]).astype(int), ((x + 0.5) / scale[0]).astype(int)]
        change = _healing(image, window, coverage <= _TOUCHED)
        changes.append((window, change * (amount * coverage * (own == number))[..., None]))

    def draw(window: Window) -> Array:
        pixels = image.region(window).copy()
        for around, change in changes:
            if not (part := window & around).is_empty:
                pixels[part.inside(window)] += change[part.inside(around)]
        return pixels

    return image.redrawn(draw)


def _healing(image: Image, window: Window, known: Array) -> Array:
    """What to add to a window, so that the pixels that are not known blend with the rest."""
    rows, columns = window.shape
    wide = window.grown(max(rows, columns), image.shape)
    pixels = image.region(wide)
    beside = [window.moved(x * columns, y * rows) for x, y in _WAYS]
    patches = [pixels[each.inside(wide)] for each in beside if each & wide == each]
    own = pixels[window.inside(wide)]
    if not known.any():
        return np.zeros_like(own)
    source = min(patches, key=lambda patch: patch.std(axis=(0, 1)).sum(), default=0 * own)
    texture = source - blur(source, min(rows, columns) / 8)
    change: Array = texture + membrane(own - texture, known) - own
    return change
