"""Made-up photos with strokes, and how far strokes lie from each other."""

import numpy as np
from scipy.spatial import KDTree

from photograft.samples import FOLDER, sample_photos
from photograft.sdk import read_mask, read_photo
from photograft.values import Image, Labels, Region, Stroke, Strokes
from photograft_nodes.paths import resampled


def points_of(strokes, shape):
    return np.vstack([resampled(stroke.in_pixels(shape)[0], 100) for stroke in strokes.strokes])


def distance(a, b):
    return (KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean()) / 2


def miss(found, wanted, shape):
    """In pixels."""
    return distance(points_of(found, shape), points_of(wanted, shape))


def share_within_a_width(found, wanted, shape):
    if found.is_empty:
        return 0.0
    a, b = points_of(found, shape), points_of(wanted, shape)
    width = wanted.strokes[0].in_pixels(shape)[1]
    return np.mean([(KDTree(x).query(y)[0] < width).mean() for x, y in ((a, b), (b, a))])


def skyline(name, start=0.0, end=1.0, diameter=8):
    """A sample landscape, and a stroke along a stretch of its skyline."""
    photo = read_photo(sample_photos()[name], 400)
    sky = read_mask(FOLDER / "sky" / f"{name}.png", photo.shape).at(photo.shape)
    points = np.c_[np.arange(400), sky.sum(axis=0)][int(400 * start) + 4 : int(400 * end) : 8]
    return photo, Strokes((Stroke.from_pixels(points, diameter, photo.shape),))


def bars(count, seed, tone):
    """Red bars on a grey ground, and a stroke along each: the lighter the ground, the wider."""
    random = np.random.default_rng(seed)
    pixels = np.full((96, 256, 3), tone) + random.normal(0, 0.01, (96, 256, 3))
    strokes = []
    for row in 12 + 24 * random.permutation(4)[:count]:
        left = random.integers(20, 120)
        pixels[row - 3 : row + 4, left : left + 100] = 0.8, 0.1, 0.1
        ends = np.array([[left + 3, row], [left + 96, row]])
        strokes.append(Stroke.from_pixels(ends, 3 + 5 * tone, (96, 256)))
    return Image(pixels), Strokes(tuple(strokes))


DOLL = 128, 128


def doll(seed, turn=0.0, skin=0.7, shake=0.0):
    """A drawn face with its labels, and a stroke over each eye that is `shake` pixels too high.

    `turn` squeezes one side of it and stretches the other, as when a head is turned.
    """

    def placed(x, y):
        return np.c_[64 + 40 * (x + turn * (x**2 - 0.5)), 64 + 40 * y]

    def region(name, points):
        return Region(name, np.ones((2, 2), np.float32), frame_of(points), points / 128, 0)

    def frame_of(points):
        return tuple(np.r_[points.min(axis=0), points.max(axis=0)] / 128)

    pixels = skin + np.random.default_rng(seed).normal(0, 0.01, (*DOLL, 3))
    circle, lid = np.linspace(0, 2 * np.pi, 12, endpoint=False), np.linspace(0.3, np.pi - 0.3, 12)
    regions, strokes = [region("face", placed(np.cos(circle), 1.2 * np.sin(circle)))], []
    for name, side in (("right_eye", -0.45), ("left_eye", 0.45)):
        regions.append(
            region(name, placed(side + 0.25 * np.cos(circle), 0.1 * np.sin(circle) - 0.3))
        )
        line = placed(side - 0.25 * np.cos(lid), -0.3 - 0.1 * np.sin(lid))
        x, y = np.round(resampled(line, 60) - 0.5).astype(int).T
        pixels[y, x] *= 0.3
        strokes.append(Stroke.from_pixels(line - (0.5, 0.5 + shake), 2.5, DOLL))
    return Image(pixels), Labels(tuple(regions)), Strokes(tuple(strokes))
