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
from photograft_nodes.composite.modes import spread
from photograft_nodes.ranges import Fraction

_BLEED_SIDE = 128
_DROP = 0.025
"""A drop shadow's offset and softness, as a share of the subject's size."""


@node("composite.cut_out")
def cut_out(image: Image, mask: Annotated[Mask, Role("alpha")], amount: Fraction = 1.0) -> Image:
    """Make a mask the image's alpha, and take the old background's colour out of its soft edge.

    What becomes wholly transparent is erased, so the file does not give it away. An `amount`
    under 1 only fades the background.
    """
    if not amount:
        return image
    coverage = mask.at(image.shape)
    alpha = coverage if amount == 1 else 1 - amount + amount * coverage
    subject = defringe(image, Mask(alpha), purity=6)
    if image.alpha is not None:
        alpha = alpha * image.alpha
    bled = _bled(image, alpha)

    def draw(window: Window) -> Array:
        pixels = np.array(resize_part(bled, image.shape, window))
        shown = Window.covering(alpha[window])
        if not shown.is_empty:
            part = shown.moved(*window.origin)
            np.copyto(pixels[shown], subject.region(part), where=spread(alpha[part]) > 0)
        return pixels

    return image.redrawn(draw).changed(alpha=alpha)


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


def _bled(image: Image, alpha: Array) -> Array:
    """A small picture of the subject's colours, spread a little way outwards and flat beyond.

    A program that scales a picture without regard to its alpha then gets no dark or light rim.
    """
    small = image.changed(alpha=None).within(WORKING_SIZE)
    weight = resize(alpha, small.shape)[..., None] ** 4
    planes = np.dstack([small.pixels * weight, weight])
    planes = resize(planes, shape_within(small.shape, _BLEED_SIDE))
    planes = blur(planes, 0.7) + 1e-3 * planes.mean(axis=(0, 1))
    return np.asarray(planes[..., :3] / np.maximum(planes[..., 3:], 1e-12))


def _dropped(coverage: Array) -> Array:
    """The coverage, softened and moved down as under a light from above."""
    offset = _DROP * math.sqrt(math.prod(Window.covering(coverage > 0.5).shape))
    down = np.array([[1, 0, 0], [0, 1, offset]])
    return blur(cv2.warpAffine(coverage, down, coverage.shape[::-1]), offset)
