"""Photos with faces, made from one sample."""

import cv2
import numpy as np

from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image

PORTRAIT = Image(read_photo(sample_photos()["astronaut"]).pixels[:256, 96:352])
SIDE = 256


def turned(degrees, scale=1.0):
    """The portrait turned about its middle, and a function that says where its pixels went."""
    matrix = cv2.getRotationMatrix2D((127.5, 127.5), degrees, scale)
    pixels = cv2.warpAffine(PORTRAIT.pixels, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return Image(pixels), lambda points: points @ matrix[:, :2].T + matrix[:, 2]


def side_by_side(*images):
    return Image(np.hstack([image.pixels for image in images]))


TRIO = side_by_side(PORTRAIT, turned(20, 0.8)[0], turned(-15, 1.15)[0])
