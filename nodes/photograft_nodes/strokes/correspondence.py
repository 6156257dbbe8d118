"""Finding a stroke again in another photo, by what lies on it and to either side of it."""

from typing import NamedTuple

import numpy as np

from photograft.imaging.resample import centres, resize, sample, sample_affine
from photograft.sdk import PhotograftError
from photograft.values import Array, Arrays, Features, Labels, Shape, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.paths import length, normals, smoothed, stretched
from photograft_nodes.strokes.traces import Trace

_STATIONS = 6
_JOINTS = 48
_PATCHES = 900
_SIDE_STEPS = np.array([-8, -5, -2.5, -1, 0, 1, 2.5, 5, 8]) * 0.02
"""Of the diagonal, where a patch is 0.024."""
_NEAR_STEPS = 5  # Only a band looks at the outer ones, which place it among the scene's layers.
_BAND = 0.5  # A stroke that spans more of the photo's width or height, in lessons that agree.
_LENGTHS = 0.75, 1.33  # The least and the most of its taught length that another stroke keeps.
_AT_BORDER = 0.04
_LABEL_WEIGHT = 0.25
_ALIKE = 0.35  # How alike the same thing is in two photos, next to a patch and itself.
_SPRING = 0.08


class Found(NamedTuple):
    path: Array
    """As positions."""
    likeness: float
    """How well it fits, where 1 is as well as the same thing in another photo usually does."""
    doubt: float
    """How far away, as a share of the photo, the places lie that would suit it nearly as well."""


def comparable_maps(features: Features, subject: int | None = None) -> dict[str, Array]:
    """The maps that vary over the photo, scaled so that together they have about unit length."""
    maps = {}
    for full_name, values in features.maps.items():
        name, _, owner = full_name.partition("@")
        if owner not in ("", str(subject)) or values.shape[:2] == (1, 1):
            continue
        if name == "deep":  # Much of what all patches share is the light and the kind of photo.
            maps[name] = normalised(values - 0.6 * values.mean(axis=(0, 1)))
        else:
            centred = values - values.mean(axis=(0, 1), dtype=np.float32)
            maps[f"wired/{name}"] = centred / (np.sqrt(centred.var(axis=(0, 1)).sum()) + 1e-9)
    if not maps:
        raise PhotograftError("Its features describe only the whole photo, not places in it.")
    return {name: values / len(maps) ** 0.5 for name, values in maps.items()}


class Scene:
    """A photo's features and scene labels, on one grid of patches. Paths here are positions."""

    def __init__(self, features: Features, labels: Labels, shape: Shape) -> None:
        maps, self.shape = comparable_maps(features), shape
        self.grid = maps["deep"].shape[:2] if "deep" in maps else patch_grid(shape, _PATCHES)
        self.maps = {name: _on_grid(values, self.grid) for name, values in maps.items()}
        for name in labels.names:
            coverage = labels.mask(self.grid, name).coverage[..., None]
            self.maps[f"label/{name}"] = _LABEL_WEIGHT * 2 * coverage

    def surroundings(self, path: Array) -> Arrays:
        """For each map, (stations, side steps, channels) along a path."""
        joints = stretched(path[:, :2], _JOINTS)
        places = joints[:, None] + self._side_steps(joints, 0.05, len(_SIDE_STEPS))
        # A long stroke passes many things by chance, so its stretches are pooled more.
        pooling = np.clip(length(path) / 2, 0.1, 0.5)
        return {
            name: smoothed(sample(values, places), pooling, _STATIONS).astype(np.float32)
            for name, values in self.maps.items()
        }

    def find(self, trace: Trace) -> Found:
        """The elastic copy of a trace's path that fits best."""
        joints = stretched(trace.path[:, :2], _JOINTS)
        longer = int(np.ptp(joints, axis=0).argmax())
        is_band = np.ptp(joints[:, longer]) > _BAND + trace.spread[longer]
        fits = self._fits(trace, joints, len(_SIDE_STEPS) if is_band else _NEAR_STEPS)
        places = centres(fits.shape[1:])
        allowed = np.full_like(joints, 0.3 / trace.lessons**0.5) + 2 * np.array(trace.spread)
        pinned = np.zeros(joints.shape, bool)  # An end at the photo's border stays there.
        pinned[[0, -1]] = np.abs(joints[[0, -1]] - 0.5) > 0.5 - _AT_BORDER
        allowed[pinned] = 0.005
        strays = (((places - joints[:, None, None]) / allowed[:, None, None]) ** 2).sum(axis=-1)
        costs = 0.05 * strays.astype(np.float32) - fits
        if is_band:  # It crosses the photo, so it can move only sideways.
            costs += _drift_costs(places, np.eye(2)[longer], joints[:, longer])
            pinned[:, longer] = True
        cells = _elastic_fit(costs, joints, places)
        doubt = _doubt(costs, places, places[tuple(cells.T)])
        if not is_band:
            costs += _drift_costs(places, *_nearly_as_long(joints, places[tuple(cells.T)]))
            cells = _elastic_fit(costs, joints, places)
        rows, columns = cells.T
        moves = np.where(pinned, 0, smoothed(places[rows, columns] - joints, 0.6 / _JOINTS))
        path = trace.path[:, :2] + stretched(moves, len(trace.path))
        likeness = float(fits[np.arange(_JOINTS), rows, columns].mean())
        return Found(path, likeness, doubt)

    def _fits(self, trace: Trace, joints: Array, sides: int) -> Array:
        """(joints, rows, columns), twice as fine as the patches: how well each joint suits."""
        looks = {name: seen for name, seen in trace.looks.items() if name != "edges"}
        sides = min(sides, *(seen.shape[1] for seen in looks.values()))  # Old models saw fewer.
        likeness, expected = np.zeros((_STATIONS, sides, *self.grid), np.float32), 1e-6
        for name, all_seen in looks.items():
            seen = _middle(all_seen.swapaxes(0, 1), sides).swapaxes(0, 1)
            # What tells the sides apart counts extra, so that a boundary is found as a boundary.
            wanted = seen + 4 * (seen - seen[:, ::-1])
            if name in self.maps:
                likeness += np.tensordot(wanted, self.maps[name], (2, 2))
            by_chance = 1 if name.startswith("label/") else 1 + (1 / _ALIKE - 1) / trace.lessons
            expected += (wanted * seen).sum() / _STATIONS / by_chance
        rows, columns = self.grid
        fits = np.zeros((_JOINTS, 2 * rows, 2 * columns), np.float32)
        steps = self._side_steps(joints, 0.25, sides) * (columns, rows) - 0.25
        for fit, planes, shifts in zip(fits, stretched(likeness, _JOINTS), steps, strict=True):
            for plane, shift in zip(planes, shifts, strict=True):
                inverse = np.c_[np.eye(2) / 2, shift]
                fit += sample_affine(plane.astype(np.float32), inverse, fit.shape)
        return fits / expected

    def _side_steps(self, joints: Array, smoothing: float, count: int) -> Array:
        size = np.array(self.shape[::-1])
        across = normals(joints * size, smoothing) * np.hypot(*size) / size
        steps: Array = across[:, None] * _middle(_SIDE_STEPS, count)[:, None]
        return steps


def _middle(rows: Array, count: int) -> Array:
    return rows[(len(rows) - count) // 2 :][:count]


def _on_grid(values: Array, grid: Shape) -> Array:
    if values.shape[:2] == grid:
        return values
    return np.dstack([resize(plane, grid) for plane in np.moveaxis(values, 2, 0).copy()])


def _drift_costs(places: Array, axis: Array, wanted: Array) -> Array:
    """(joints, rows, columns): the cost of leaving each joint's wanted place along an axis.

    Springs alone let all joints crowd into the one place that suits them best.
    """
    costs: Array = 0.1 * ((places @ axis - wanted[:, None, None]) / 0.02) ** 2
    return costs.astype(np.float32)


def _nearly_as_long(joints: Array, loose: Array) -> tuple[Array, Array]:
    """A path's main axis, and the joints' places along it: about a loose fit, but spread out."""
    centred = joints - joints.mean(axis=0)
    axis = np.linalg.svd(centred, full_matrices=False)[2][0]
    scale = np.clip(np.ptp(loose @ axis) / max(np.ptp(centred @ axis), 1e-9), *_LENGTHS)
    return axis, (loose @ axis).mean() + scale * (centred @ axis)


def _doubt(costs: Array, places: Array, chosen: Array) -> float:
    """The mean distance of each joint's other places, weighted by how little more they cost."""
    weights = np.exp((costs.min(axis=(1, 2), keepdims=True) - costs) / 0.15)
    distances = np.linalg.norm(places - chosen[:, None, None], axis=-1)
    return float(((weights * distances).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))).mean())


def _elastic_fit(costs: Array, joints: Array, places: Array) -> Array:
    """The row and column for each joint that cost least, with springs between them (Viterbi)."""
    links, axes = np.diff(joints, axis=0), (places[0, :, 0], places[:, 0, 1])
    # A link gives way across the path more readily than along it, and by a cell at least.
    slacks = np.maximum(2 * np.abs(links[:, ::-1]) + 0.7 * np.abs(links), 2 * places[0, 0])
    springs = [
        [_SPRING * ((at[:, None] - at - link[k]) / slack[k]) ** 2 for k, at in enumerate(axes)]
        for link, slack in zip(links.tolist(), slacks.tolist(), strict=True)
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
