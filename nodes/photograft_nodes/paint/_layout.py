"""A rough fill of a hole, by straight lines across it whose ends are alike."""

import cv2
import numpy as np

from photograft.imaging.regions import eroded
from photograft.imaging.resample import blur
from photograft.values import Array
from photograft_nodes.paint._patches import Level, blurred

_ANGLES = np.arange(16) * np.pi / 16
_FAVOURS = np.select([_ANGLES == 0, np.pi / 2 == _ANGLES], [4, 2.5], 1)
"""Most lines in photos are level or upright."""
_EDGE_WEIGHT = 1e4
"""How much more a line counts that continues an edge at both ends, for a gradient of 1."""


def laid_out(level: Level) -> tuple[Array, float]:
    """The level's planes with its hole filled, and how unlike the lines' ends are on average."""
    from photograft_nodes.paint._patch_kernels import bridge

    weight = level.known.astype(np.float32)[..., None]
    smooth = blurred(level.planes * weight, 1) / (blur(weight, 1) + 1e-6)
    directions = np.c_[np.sin(_ANGLES), np.cos(_ANGLES), _FAVOURS]
    edges = _EDGE_WEIGHT * _edges_along(smooth[..., :3].copy(), level.known)
    misfits = np.zeros(level.shape, np.float32)
    layout = bridge(smooth, level.known, level.hole, directions, edges, misfits)
    return layout, float(misfits[level.hole].mean())


def _edges_along(colours: Array, known: Array) -> Array:
    """(rows, columns, angles): the strength of the edge that runs at each angle."""
    inner = eroded(known, 1).astype(np.float32)[..., None]
    dx, dy = (cv2.Sobel(colours, -1, x, 1 - x, scale=1 / 8) * inner for x in (1, 0))
    # The structure tensor, as a vector at twice the gradient's angle.
    tensor = np.dstack([(dx * dx - dy * dy).sum(axis=2), 2 * (dx * dy).sum(axis=2)])
    tensor = blur(tensor, 1.5) / (blur(inner, 1.5) + 1e-3)
    energy = np.linalg.norm(tensor, axis=2, keepdims=True) + 1e-9
    alignment = -tensor / energy @ np.array([np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)])
    edges: Array = np.sqrt(energy) * alignment.clip(0) ** 6
    return edges
