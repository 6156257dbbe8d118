"""Drawn photos and strokes whose true cut-outs are known."""

import cv2
import numpy as np

from photograft.values import Image, Stroke, Strokes
from tests.support import noise

SHAPE = (120, 160)


def arc(radius, diameter=0.08, start=0, end=6.1, **rest):
    """Round on a photo of 4 to 3. The radius is a fraction of its height."""
    turn = np.linspace(start, end, 40)
    points = np.c_[0.5 + 0.75 * radius * np.cos(turn), 0.5 + radius * np.sin(turn)]
    return Stroke(tuple(map(tuple, points.tolist())), diameter, **rest)


def drawn(*strokes):
    return Strokes(strokes)


def dot(x, y, diameter=0.03, erases=False):
    return Stroke(((x, y),), diameter, erases=erases)


def disc(radius=0.3, shape=SHAPE):
    y, x = np.indices(shape) + 0.5
    return np.hypot(x - shape[1] / 2, y - shape[0] / 2) < radius * shape[0]


def ball():
    """A grainy red disc on green."""
    colour = np.where(disc()[..., None], (0.7, 0.2, 0.2), (0.2, 0.5, 0.3))
    return Image(colour + 0.1 * noise(SHAPE).pixels)


def furry():
    """A disc with thin hairs, over a graded blue: the photo, its true coverage, and its colour."""
    fine, random = np.uint8(disc(0.25, (480, 640))) * np.uint8(255), np.random.default_rng(0)
    for turn in random.uniform(0, 2 * np.pi, 90):
        tip = np.array([320, 240]) + 150 * np.array([np.cos(turn), np.sin(turn)])
        cv2.line(fine, (320, 240), tip.astype(int), 255, 2)
    truth = cv2.resize(fine, SHAPE[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    fur, sky = np.array([0.7, 0.4, 0.1]), np.linspace((0.1, 0.3, 0.9), (0.3, 0.6, 0.9), 160)
    return Image(sky + (fur - sky) * truth[..., None]), truth, fur
