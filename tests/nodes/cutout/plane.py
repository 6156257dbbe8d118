"""One drawn photo for all tests that need the real segmenter, so that it is embedded once."""

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.values import Image
from tests.support import noise

SHAPE = (300, 400)


def polygon(*corners):
    return cv2.fillPoly(np.zeros(SHAPE, np.uint8), [np.array(corners)], 1) > 0


PLANE = polygon(
    (30, 100), (45, 72), (58, 95), (120, 95), (100, 40), (118, 40), (160, 95), (205, 97),
    (222, 108), (205, 120), (160, 120), (118, 175), (100, 175), (120, 120), (40, 116),
)  # fmt: skip
HOUSE = polygon((260, 270), (260, 190), (315, 140), (370, 190), (370, 270))
DOOR = polygon((300, 215), (330, 215), (330, 262), (300, 262))
ON_PLANE, ON_HOUSE, ON_DOOR = (0.4, 0.36), (0.7, 0.68), (0.79, 0.8)
LOOP = ((0.02, 0.2), (0.25, 0.05), (0.6, 0.15), (0.65, 0.45), (0.35, 0.68), (0.03, 0.55))


def drawn_photo():
    """A yellow plane on a flat blue sky, and a house with a door."""
    pixels = np.full((*SHAPE, 3), (0.3, 0.5, 0.85))
    for region, colour in (
        (PLANE, (0.95, 0.8, 0.1)),
        (HOUSE, (0.7, 0.3, 0.2)),
        (DOOR, (0.3, 0.15, 0.1)),
    ):
        pixels[region] = colour
    return Image.from_array(quantise(pixels + 0.02 * noise(SHAPE).pixels))  # As it is in a file.
