"""Seeded doodles of nothing in particular. They favour no kind of thing, and are no one's data."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from photograft.values import Array, Sketch, Stroke, Strokes

_POINTS = 48


def doodle(seed: int) -> Sketch:
    """A body, with parts and limbs on its outline and details inside it."""
    random = np.random.default_rng(seed)
    body = _shape(random, np.zeros(2), 1.0)
    lines = [body]
    for _ in range(random.integers(0, 6)):
        at = body[random.integers(_POINTS)]
        size = random.uniform(0.15, 0.7)
        lines.append(_shape(random, at * (1 + size * random.uniform(0.3, 1)), size))
    for _ in range(random.integers(0, 7)):
        at = random.choice(lines)[random.integers(_POINTS)]
        lines.append(_line(random, at, at * random.uniform(0.2, 0.8) + random.normal(0, 0.1, 2)))
    for _ in range(random.choice([0, 1, 2, 4, 12])):
        at = body[random.integers(_POINTS)] * random.uniform(0, 0.8)
        small = random.random() < 0.5
        lines.append(
            _shape(random, at, random.uniform(0.03, 0.15))
            if small
            else _line(random, at, random.normal(0, 0.25, 2))
        )
    shaky = [line + gaussian_filter1d(random.normal(0, 0.03, line.shape), 2, 0) for line in lines]
    reach = 2.2 * np.abs(np.vstack(shaky)).max()
    strokes = (Stroke.from_pixels((line / reach + 0.5) * 400, 2, (400, 400)) for line in shaky)
    return Sketch.from_strokes(Strokes(tuple(strokes)), (400, 400))


def _shape(random: np.random.Generator, centre: Array, size: float) -> Array:
    """A closed outline: an oval, a blob, a box or a triangle."""
    turns = np.linspace(0, 2 * np.pi, _POINTS)
    radius = np.ones(_POINTS)
    if corners := random.choice([0, 0, 0, 3, 4, 4]):
        sector = 2 * np.pi / corners
        radius = np.cos(sector / 2) / np.cos((turns + sector / 2) % sector - sector / 2)
    elif random.random() < 0.6:
        for waves in range(2, 7):
            radius += random.normal(0, 0.25 / waves) * np.cos(waves * turns + random.uniform(0, 7))
    outline = radius * (np.cos(turns) + 1j * random.uniform(0.25, 1) * np.sin(turns))
    outline *= size * np.exp(1j * random.choice([0, np.pi / 2, random.uniform(0, np.pi)]))
    return np.asarray(centre + np.c_[outline.real, outline.imag])


def _line(random: np.random.Generator, start: Array, towards: Array) -> Array:
    along = np.linspace(0, 1, _POINTS)[:, None]
    bend = random.normal(0, 0.3) * np.array([-towards[1], towards[0]])
    return np.asarray(start + along * towards + along**2 * bend)
