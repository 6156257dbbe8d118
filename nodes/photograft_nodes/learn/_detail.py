"""Noise reduction, sharpening and grain, which show only at full size.

Tiles of the edited photos are compared with the recipe's result by the strength of their finest
detail, block by block. Unlike pixels, that can be matched for grain, and needs no exact alignment.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np

from photograft.imaging.align import rescaled
from photograft.imaging.resample import blur, resize
from photograft.learning import Pair
from photograft.sdk import checkpoint
from photograft.values import Array, Image, Window
from photograft_nodes.filter.denoise import denoise
from photograft_nodes.filter.noise import noise
from photograft_nodes.filter.sharpen import sharpen

_TILE, _BLOCK = 64, 16
_PLACES = [(x, y) for x in (0.2, 0.5, 0.8) for y in (0.25, 0.7)]
_MOST_PAIRS, _MOST_PIXELS = 8, 50e6
_FLOOR = 1 / 255
"""Detail as faint as this comes and goes with a file's compression."""
_WORTH = 0.9
"""A step has to bring the mismatch down to this share, and by `_LEAST_GAIN`."""
_LEAST_GAIN = 0.015


@dataclass(frozen=True, eq=False)
class Finish:
    """A step, and the values that are tried for its settings. The first setting is in pixels."""

    title: str
    node: Callable[..., Image]
    options: Mapping[str, Sequence[Any]]


Steps: TypeAlias = list[tuple[Finish, dict[str, Any]]]

_DENOISE = Finish(
    "Noise reduction",
    denoise,
    {
        "radius": (2, 1, 3, 4),
        "luminance": (0.01, 0, 0.005, 0.02, 0.03, 0.05, 0.08, 0.15, 0.5),
        "colour": (0.02, 0, 0.01, 0.04, 0.08, 0.2),
    },
)
_SHARPEN = Finish(
    "Sharpening",
    sharpen,
    {
        "radius": (0.9, 0.5, 0.7, 1.3, 2.0),
        "amount": (0.5, 0.15, 0.3, 0.75, 1.0, 1.5, 2.2, 3.2),
        "limit": (0.08, 0.03, 0.05, 0.3),
        "masking": (0.005, 0, 0.012),
    },
)
GRAIN = Finish(
    "Grain",
    noise,
    {
        "size": (1.0, 1.4, 2.0, 3.0, 4.5),
        "amount": tuple(np.geomspace(0.005, 0.12, 13).round(4).tolist()),
        "coloured": (False, True),
    },
)


def finishing_steps(pairs: Sequence[Pair], render: Callable[[int, Image], Image]) -> Steps:
    """Those that the pairs show, with their settings. `render` edits a pair's original."""
    tiles: list[tuple[Array, ...]] = []
    diagonals: list[float] = []
    pixels = 0
    for index, pair in enumerate(pairs):
        if len(diagonals) < _MOST_PAIRS and pixels < _MOST_PIXELS and pair.framing.is_upright:
            original, edited = (file.load() for file in pair.files)
            scale = pair.alignment.scale(original.shape, edited.shape)
            if scale < 1.02 and (own := [*_tiles(render(index, original), edited, pair, scale)]):
                tiles, pixels = tiles + own, pixels + np.prod(original.shape, dtype=int)
                diagonals.append(original.diagonal * scale)
    if not tiles:
        return []
    *ours, theirs = (np.vstack(side) for side in zip(*tiles, strict=True))
    # A smaller export is sharp or soft by the editor's way of scaling, which is not a step.
    match = min((_Match(Image(each), _strengths(theirs)) for each in ours), key=_Match.mismatch)
    diagonal = float(np.median(diagonals))
    return [(finish, _for_size(settings, diagonal)) for finish, settings in match.best()]


def _tiles(ours: Image, theirs: Image, pair: Pair, scale: float) -> Iterator[tuple[Array, ...]]:
    """Ours by the Lanczos filter and by averaging, and theirs, which is never resampled."""
    side = _TILE if abs(scale - 1) < 0.01 else round(_TILE / scale)
    positions = pair.alignment.positions((100, 100))
    for x, y in _PLACES:
        checkpoint()
        cell = round(100 * y), round(100 * x)
        here = _around((np.array(cell) + 0.5) / 100, side, ours)
        there = _around(positions[cell][::-1], _TILE, theirs)
        if here and there:
            own = ours.cropped(here).changed(alpha=None).srgb()
            scaled = (scaler(own, (_TILE, _TILE)).clip(0, 1) for scaler in (rescaled, resize))
            yield *scaled, theirs.cropped(there).srgb()


def _around(position: Array, side: int, image: Image) -> Window | None:
    starts = np.floor(position * image.shape - side / 2 + 1e-3).astype(int)
    if (starts < 0).any() or (starts + side > image.shape).any():
        return None
    window = Window(*(slice(start, start + side) for start in starts.tolist()))
    return window if image.alpha is None or image.alpha[window].min() > 0.99 else None


def _strengths(srgb: Array) -> Array:
    """Of a column of tiles, the log of each block's fine, coarser and coloured detail."""
    channels = cv2.cvtColor(srgb.clip(0, 1), cv2.COLOR_RGB2YCrCb)
    soft = blur(channels, 2)
    fine = blur(luma := np.ascontiguousarray(channels[..., 0]), 0.8)
    colour = channels[..., 1:] - soft[..., 1:]
    energy = cv2.merge(
        [(luma - fine) ** 2, (fine - soft[..., 0]) ** 2, colour[..., 0] ** 2 + colour[..., 1] ** 2]
    )
    rim = _BLOCK // 2  # There the tiles run into each other.
    tiles = energy.reshape(-1, _TILE, _TILE, 3)
    inner = tiles[:, rim:-rim, rim:-rim].reshape(-1, _TILE - _BLOCK, 3)
    blocks = resize(inner, (inner.shape[0] // _BLOCK, inner.shape[1] // _BLOCK))
    logs: Array = np.log(np.sqrt(blocks) + _FLOOR)
    return logs


def _for_size(settings: Mapping[str, Any], diagonal: float) -> dict[str, Any]:
    """With the length in pixels as a share of a picture's diagonal."""
    length = next(iter(settings))
    return {**settings, length: float(f"{settings[length] / diagonal:.3g}")}


@dataclass(frozen=True)
class _Match:
    ours: Image
    wanted: Array

    def best(self) -> Steps:
        """Noise is either taken away or added, since the two would undo each other."""
        plain = self.mismatch()
        if plain < 2 * _LEAST_GAIN:
            return []
        alone = [self._tuned([(each, _start(each))]) for each in (_DENOISE, _SHARPEN, GRAIN)]
        noise_step = min(alone[0], alone[2], key=self.mismatch)
        both = [*noise_step, *alone[1]] if noise_step is alone[0] else [*alone[1], *noise_step]
        best: Steps = []
        for steps in (min(alone, key=self.mismatch), both):
            steps, mismatch = self._tuned(steps), self.mismatch(best)
            if self.mismatch(steps) > min(_WORTH * mismatch, mismatch - _LEAST_GAIN):
                break
            best = steps
        return best

    def _tuned(self, steps: Steps) -> Steps:
        """By coordinate descent, with the amounts before the length."""
        for index, (finish, _) in reversed(list(enumerate(steps))):
            length, *amounts = finish.options
            for name in (*amounts, length, amounts[0]):
                trials = [
                    [*steps[:index], (finish, steps[index][1] | {name: value}), *steps[index + 1 :]]
                    for value in finish.options[name]
                ]
                steps = min(trials, key=self.mismatch)
        return steps

    def mismatch(self, steps: Steps | None = None) -> float:
        checkpoint()
        image = self.ours
        for finish, settings in steps or ():
            image = finish.node(image, **_for_size(settings, image.diagonal))
        return float(np.abs(_strengths(image.pixels) - self.wanted).mean())


def _start(finish: Finish) -> dict[str, Any]:
    return {name: values[0] for name, values in finish.options.items()}
