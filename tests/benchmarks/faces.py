"""Faces.

Mouths that `label.face` misses in every second portrait of AFW and Helen, with iBUG's landmarks as
the truth: a miss is an IoU of the lips under 0.2. The finder's settings were chosen mostly on
the other portraits. Each photo is also made harder, around its first marked face.
"""

import json

import cv2
import numpy as np

from photograft.sdk import read_photo
from photograft.values import Image
from photograft_nodes.label.face import label_faces
from tests.benchmarks.measure import table
from tests.support import DATA, iou

EYES, LIPS, MOUTH = np.s_[36:48], np.s_[48:60], np.s_[60:68]
SMALLEST = 32


def turned(pixels, faces, random):
    degrees = random.choice([-1, 1]) * random.uniform(35, 65)
    matrix = cv2.getRotationMatrix2D(tuple(faces[0].mean(axis=0)), degrees, 1)
    pixels = cv2.warpAffine(pixels, matrix, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return pixels, faces @ matrix[:, :2].T + matrix[:, 2]


def small(pixels, faces, random):
    scale, (left, top) = 40 / np.ptp(faces[0][:, 1]), random.integers(0, 300, 2)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    below, right = np.maximum(np.subtract((768 - top, 1024 - left), pixels.shape[:2]), 0)
    return np.pad(pixels, ((top, below), (left, right), (0, 0)), "edge"), faces * scale + (
        left,
        top,
    )


def cropped(pixels, faces, corner, end=(None, None)):
    left, top = np.maximum(corner, 0).astype(int)
    return pixels[top : end[1], left : end[0]], faces - (left, top)


def dim(pixels, faces, random):
    soft = cv2.GaussianBlur(pixels, (0, 0), np.ptp(faces[0][:, 1]) / 70)
    return (0.22 * soft + random.normal(0, 3, soft.shape)).clip(0, 255).astype(np.uint8), faces


CONDITIONS = {
    "As photographed": lambda pixels, faces, _: (pixels, faces),
    "Tilted by 35 to 65 degrees": turned,
    "40 pixels from brows to chin": small,
    "Cut off beside the mouth": lambda p, f, _: cropped(p, f, (f[0][LIPS, 0].min() - 2, 0)),
    "Cut off above the eyes": lambda p, f, _: cropped(p, f, (0, f[0][EYES, 1].min() - 2)),
    "Filling the frame": lambda p, f, _: cropped(p, f[:1], f[0].min(0), f[0].max(0).astype(int)),
    "Dim, blurred and noisy": dim,
}


def misses(pixels, faces):
    shape = pixels.shape[:2]
    labels = label_faces(Image.from_array(pixels))
    found = labels.mask(shape, "upper_lip", "lower_lip").coverage > 0.5
    for points in np.rint(faces).astype(np.int32):
        in_view = points[LIPS].min() >= 0 and (points[LIPS] < shape[::-1]).all()
        if in_view and np.ptp(points, axis=0).max() >= SMALLEST:
            lips, face = np.zeros((2, *shape), np.uint8)
            cv2.fillPoly(lips, [points[LIPS], points[MOUTH]], 1)
            cv2.rectangle(face, points.min(axis=0), points.max(axis=0), 1, cv2.FILLED)
            yield iou(found & (face > 0), lips > 0) < 0.2


def row(name, harder):
    marked = json.loads((DATA / "people" / "landmarks.json").read_text("utf-8"))
    random, missed = np.random.default_rng(0), []
    for photo in sorted(marked)[::2]:
        pixels = read_photo(DATA / "people" / photo).srgb_bytes()
        missed += misses(*harder(pixels, np.array(marked[photo], float), random))
    return name, len(missed), sum(missed)


if __name__ == "__main__":
    table(("Faces", "Mouths", "Missed"), (row(*each) for each in CONDITIONS.items()))
