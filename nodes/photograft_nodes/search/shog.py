"""The paper's description of a picture: a bag of visual words (section 4).

Canny edges, SHoG descriptors at 500 random places, and the nearest of 1,000 words for each.
"""

import cv2
import numpy as np

from photograft.values import Array

SAMPLES, CELLS, ORIENTATIONS, WORDS = 500, 4, 8, 1000
NO_WORD = WORDS
"""What a sample with no line in its window gets."""
PLACES = np.random.default_rng(0).random((SAMPLES, 2))
"""The same positions in every picture, so that a word's number in the list says where it was."""

SIDE = 256
WINDOW = 0.4
SIGMA = 1.6
SHARE = 0.9
LOW = 0.5
FIT = 0.9
EMPTY = 8
POWER = 0.5
SOFT = 0.3
FLOOR = 12.0
_TRAINING_SAMPLES = 1_000_000


def canny(grey: Array) -> Array:
    """The main edges of a small uint8 picture. The thresholds follow its contrast."""
    smooth = cv2.GaussianBlur(grey, (0, 0), SIGMA)
    across, down = cv2.spatialGradient(smooth)
    strength = np.hypot(across[::3, ::3], down[::3, ::3])
    high = max(float(np.quantile(strength, SHARE)), FLOOR)
    edges: Array = cv2.Canny(across, down, high * LOW, high, L2gradient=True) > 0
    return edges


def descriptors(lines: Array) -> Array:
    drawn = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 1.0)
    across, down = cv2.Sobel(drawn, cv2.CV_32F, 1, 0), cv2.Sobel(drawn, cv2.CV_32F, 0, 1)
    y, x = np.nonzero(lines)
    cos, sin = (cv2.blur(t, (5, 5))[y, x] for t in (across**2 - down**2, 2 * across * down))
    turn = np.arctan2(sin, cos) * (ORIENTATIONS / (2 * np.pi))
    cell = WINDOW * np.hypot(*lines.shape) / CELLS
    step = cell / 4
    rows, columns = (int(s / step) + 1 + 16 for s in lines.shape)
    at = ((y / step).astype(int) + 8) * columns + (x / step).astype(int) + 8
    low = np.floor(turn)
    rest = turn - low
    low = low.astype(int)
    n = rows * columns * 8
    h = np.bincount(at * 8 + low % 8, 1 - rest, n) + np.bincount(at * 8 + (low + 1) % 8, rest, n)
    h = cv2.blur(h.astype(np.float32).reshape(rows, columns, 8), (4, 4)) * 16
    if SOFT:
        h = cv2.GaussianBlur(h, (0, 0), SOFT * 4)
    px, py = (PLACES * lines.shape[::-1] / step).astype(int).T + 8
    o = np.arange(4) * 4 - 6
    d = h[py[:, None, None] + o[:, None], px[:, None, None] + o].reshape(SAMPLES, -1)
    d[d.sum(1) < EMPTY] = 0
    d = np.maximum(d, 0) ** POWER
    return d / np.maximum(np.linalg.norm(d, axis=1, keepdims=True), 1e-6)
