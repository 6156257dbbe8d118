"""Taking a subject off its background, and standing it before a plain one."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.imaging.resample import blur, resize, resize_part, shape_within
from photograft.sdk import WORKING_SIZE, Role, node
from photograft.values import Array, Colour, Image, Mask, Window
from photograft_nodes.composite import shadow as on_ground
from photograft_nodes.composite.apply import mix
from photograft_nodes.composite.defringe import defringe
from photograft_nodes.ranges import Fraction

_DROP = 0.025
"""A drop shadow's offset and softness, as a share of the subject's size."""


@node("composite.cut_out")
def cut_out(image: Image, mask: Annotated[Mask, Role("alpha")], amount: Fraction = 1.0) -> Image:
    """Make a mask the image's alpha, and take the old background's colour out of its soft edge.

    An `amount` under 1 only fades the background.
    """
    if not amount:
        return image
    coverage = mask.at(image.shape)
    alpha = coverage if amount == 1 else 1 - amount + amount * coverage
    subject = defringe(image, Mask(alpha), purity=6)
    return subject.changed(alpha=alpha if image.alpha is None else alpha * image.alpha)


@node("composite.backdrop")
def backdrop(
    image: Image,
    fill: Literal["colour", "transparent"] = "colour",
    colour: Colour = Colour(1, 1, 1),
    shadow: Literal["ground", "drop", "none"] = "ground",
    darkness: Fraction = 0.4,
) -> Image:
    """Put a plain colour behind a cut-out, with a soft shadow on it.

    A `ground` shadow lies under what stands, unless its foot is out of the picture. A `drop` shadow
    suits what was photographed from above. With a transparent `fill` the image stays as it is.
    """
    if fill == "transparent" or (alpha := image.alpha) is None:
        return image
    small = resize(alpha, shape_within(image.shape, WORKING_SIZE))
    light = np.ones((*small.shape, 3), np.float32)
    if shadow == "drop":
        light *= 1 - darkness * _dropped(small)[..., None]
    elif shadow == "ground" and small[-1].max() < 0.5:
        light = on_ground.shadow(Image(light), Mask(small), strength=darkness).pixels
    paper = light * image.native(colour)
    behind = image.changed(alpha=None).redrawn(lambda part: resize_part(paper, image.shape, part))
    return mix(behind, image.region, alpha)


def _dropped(coverage: Array) -> Array:
    """The coverage, softened and moved down as under a light from above."""
    offset = _DROP * math.sqrt(math.prod(Window.covering(coverage > 0.5).shape))
    down = np.array([[1, 0, 0], [0, 1, offset]])
    return blur(cv2.warpAffine(coverage, down, coverage.shape[::-1]), offset)
