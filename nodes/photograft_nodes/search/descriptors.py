"""Describing edges: locally at random places, as the paper does (section 4), or as a whole."""

import zlib
from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import Range, node
from photograft.values import Array, Descriptors, Edges, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.ranges import Fraction
from photograft_nodes.search.lines import orientation_map, shape_at

Samples: TypeAlias = Annotated[int, Range(1, 10_000, slider=(50, 1000))]
Cells: TypeAlias = Annotated[int, Range(1, 16)]
Orientations: TypeAlias = Annotated[int, Range(2, 18)]
WindowSize: TypeAlias = Annotated[float, Range(0.1, 1)]

_HOG_CELL = 8


@node("search.descriptors")
def shog(
    edges: Edges,
    samples: Samples = 500,
    cells: Cells = 4,
    orientations: Orientations = 8,
    window: WindowSize = 0.4,
    roots: bool = True,
    fixed_places: bool = True,
    smoothing: Fraction = 0.3,
    least_line: Annotated[float, Range(0, 100)] = 8.0,
    steps: Annotated[int, Range(2, 32)] = 4,
) -> Descriptors:
    """The paper's SHoG: histograms of the lines' orientations, in windows at random places.

    A `window` is a fraction of the diagonal, and has `cells` by `cells` histograms. The rest are
    our departures. `roots` keeps one long line from outweighing the others. `fixed_places` samples
    every picture at the same places, which lie on a grid of `steps` to a cell. `smoothing` blurs
    the cells, by a fraction of one. Windows with under `least_line` pixels of line are dropped.
    """
    lines = edges.lines
    step = max(window * float(np.hypot(*lines.shape)) / cells / steps, 0.5)
    counts = orientation_map(lines, (step, step), orientations)
    counts = np.pad(counts, (*[(cells * steps // 2, (cells * steps + 1) // 2)] * 2, (0, 0)))
    sums = cv2.boxFilter(counts, -1, (steps, steps), normalize=False)
    if smoothing:
        sums = cv2.GaussianBlur(sums, (0, 0), smoothing * steps)
    x, y = (_places(edges, samples, fixed_places) * lines.shape[::-1] / step).astype(int).T
    centres = np.arange(cells) * steps + steps // 2
    rows = sums[y[:, None, None] + centres[:, None], x[:, None, None] + centres]
    rows = rows.reshape(samples, -1).clip(0)
    lengths = rows.sum(axis=1, keepdims=True)
    drawn = lengths[:, 0] >= max(least_line, 0.5)
    return Descriptors(np.sqrt(rows[drawn] / lengths[drawn]) if roots else normalised(rows[drawn]))


@node("search.hog")
def hog(
    edges: Edges,
    samples: Samples = 500,
    cells: Cells = 4,
    orientations: Orientations = 9,
    window: WindowSize = 0.4,
) -> Descriptors:
    """Blocks of scikit-image's HOG (Dalal and Triggs, 2005), in windows at random places.

    A `window` is a fraction of the diagonal. Empty ones are dropped.
    """
    from skimage import feature

    lines, margin = edges.lines.astype(np.float32), cells * _HOG_CELL // 2
    scale = cells * _HOG_CELL / (window * np.hypot(*lines.shape))
    drawn = np.pad(resize(lines, shape_at(lines.shape, round(scale * max(lines.shape)))), margin)
    blocks = feature.hog(
        drawn, orientations, (_HOG_CELL, _HOG_CELL), (cells, cells), feature_vector=False
    )
    x, y = (_places(edges, samples, fixed=True) * blocks.shape[1::-1]).astype(int).T
    rows = blocks[y, x].reshape(samples, -1)
    return Descriptors(rows[rows.any(axis=1)])


@node("search.layout")
def layout(
    edges: Edges, cells: Cells = 12, orientations: Orientations = 6, clutter: Fraction = 0.7
) -> Vectors:
    """Which way the lines run in each part of a picture. It tells poses apart, and finds tracings.

    Lines that run every way in a cell count the less, the higher `clutter` is.
    """
    cell = edges.lines.shape[0] / cells, edges.lines.shape[1] / cells
    lengths = cv2.GaussianBlur(orientation_map(edges.lines, cell, orientations), (0, 0), 0.5)
    rows = np.sqrt(lengths).reshape(-1, orientations)
    rows -= clutter * rows.mean(axis=1, keepdims=True)
    return Vectors(normalised((rows - rows.mean(axis=0)).reshape(1, -1)))


def _places(edges: Edges, samples: int, fixed: bool) -> Array:
    """Positions (x, y). Those of a picture's own are seeded by it, so that results repeat."""
    seed = 0 if fixed else zlib.crc32(edges.lines.tobytes())
    return np.random.default_rng(seed).random((samples, 2))
