"""Finding a stroke again in another photo, by what lies on it and to either side of it."""

import cv2
import numpy as np

from photograft.imaging.resample import centres, sample
from photograft.values import Array, Arrays, Labels, Shape
from photograft.values.vectors import normalised
from photograft_nodes.strokes.paths import length, normals, smoothed, stretched
from photograft_nodes.strokes.traces import Trace

_STATIONS = 6
_JOINTS = 48
_SIDE_STEPS = np.array([-2.5, -1, 0, 1, 2.5]) * 0.02  # Of the diagonal, where a patch is 0.024.
_AT_BORDER = 0.04
_LABEL_WEIGHT = 0.25
_ALIKE = 0.35  # How alike the same thing is in two photos, next to a patch and itself.
_SPRING = 0.08


class Scene:
    """A photo's deep features and scene labels. Paths here are positions."""

    def __init__(self, patches: Array, labels: Labels, shape: Shape) -> None:
        self.grid, self.shape = (patches.shape[0], patches.shape[1]), shape
        # Much of what all patches share is the light and the kind of photo.
        patches = patches - 0.6 * patches.mean(axis=(0, 1))
        self.maps = {"deep": normalised(patches)}
        for name in labels.names:
            coverage = labels.mask(self.grid, name).coverage[..., None]
            self.maps[f"label/{name}"] = _LABEL_WEIGHT * 2 * coverage

    def surroundings(self, path: Array) -> Arrays:
        """For each map, (stations, side steps, channels) along a path."""
        joints = stretched(path[:, :2], _JOINTS)
        places = joints[:, None] + self._side_steps(joints, 0.05)
        # A long stroke passes many things by chance, so its stretches are pooled more.
        pooling = np.clip(length(path) / 2, 0.1, 0.5)
        return {
            name: smoothed(sample(values, places), pooling, _STATIONS).astype(np.float32)
            for name, values in self.maps.items()
        }

    def find(self, trace: Trace) -> tuple[Array, float]:
        """The elastic copy of a trace's path that fits best, and how well: 1 is as expected."""
        joints = stretched(trace.path[:, :2], _JOINTS)
        fits = self._fits(trace, joints)
        places = centres(fits.shape[1:])
        roam = np.full_like(joints, 0.3 / trace.lessons**0.5) + 2 * np.array(trace.spread)
        pinned = np.zeros(joints.shape, bool)  # An end at the photo's border stays there.
        pinned[[0, -1]] = np.abs(joints[[0, -1]] - 0.5) > 0.5 - _AT_BORDER
        roam[pinned] = 0.005
        strays = (((places - joints[:, None, None]) / roam[:, None, None]) ** 2).sum(axis=-1)
        rows, columns = _elastic_fit(0.05 * strays.astype(np.float32) - fits, joints, places).T
        moves = np.where(pinned, 0, smoothed(places[rows, columns] - joints, 0.6 / _JOINTS))
        path = trace.path[:, :2] + stretched(moves, len(trace.path))
        return path, float(fits[np.arange(_JOINTS), rows, columns].mean())

    def _fits(self, trace: Trace, joints: Array) -> Array:
        """(joints, rows, columns), twice as fine as the patches: how well each joint suits."""
        likeness, expected = np.zeros((_STATIONS, len(_SIDE_STEPS), *self.grid), np.float32), 1e-6
        for name, seen in trace.looks.items():
            # What tells the sides apart counts extra, so that a boundary is found as a boundary.
            wanted = seen + 4 * (seen - seen[:, ::-1])
            if name in self.maps:
                likeness += np.tensordot(wanted, self.maps[name], (2, 2))
            by_chance = 1 + (1 / _ALIKE - 1) / trace.lessons if name == "deep" else 1
            if name != "edges":
                expected += (wanted * seen).sum() / _STATIONS / by_chance
        rows, columns = self.grid
        fits = np.zeros((_JOINTS, 2 * rows, 2 * columns), np.float32)
        steps = self._side_steps(joints, 0.25) * (columns, rows) - 0.25
        for fit, planes, shifts in zip(fits, stretched(likeness, _JOINTS), steps, strict=True):
            for plane, shift in zip(planes, shifts, strict=True):
                fit += cv2.warpAffine(
                    plane.astype(np.float32),
                    np.c_[np.eye(2) / 2, shift],
                    fit.shape[::-1],
                    flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                    borderMode=cv2.BORDER_REPLICATE,
                )
        return fits / expected

    def _side_steps(self, joints: Array, smoothing: float) -> Array:
        size = np.array(self.shape[::-1])
        across = normals(joints * size, smoothing) * np.hypot(*size) / size
        steps: Array = across[:, None] * _SIDE_STEPS[:, None]
        return steps


def _elastic_fit(costs: Array, joints: Array, places: Array) -> Array:
    """The row and column for each joint that cost least, with springs between them (Viterbi)."""
    links, axes = np.diff(joints, axis=0), (places[0, :, 0], places[:, 0, 1])
    # A link gives way across the path more readily than along it, and by a cell at least.
    give = np.maximum(2 * np.abs(links[:, ::-1]) + 0.7 * np.abs(links), 2 * places[0, 0])
    springs = [
        [_SPRING * ((at[:, None] - at - link[k]) / slack[k]) ** 2 for k, at in enumerate(axes)]
        for link, slack in zip(links.tolist(), give.tolist(), strict=True)
    ]
    totals = [costs[0]]
    for cost, (across, down) in zip(costs[1:], springs, strict=True):
        sideways = (totals[-1].T + across[:, :, None]).min(axis=1).T
        totals.append(cost + (sideways + down[:, :, None]).min(axis=1))
    cells = [np.unravel_index(totals.pop().argmin(), places.shape[:2])]
    for across, down in springs[::-1]:
        row, column = cells[-1]
        total = totals.pop() + down[row][:, None] + across[column]
        cells.append(np.unravel_index(total.argmin(), total.shape))
    return np.array(cells[::-1])
