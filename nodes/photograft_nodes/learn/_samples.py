"""A few thousand pixels of some pairs, on which steps are tried far faster than on pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from photograft.imaging.align import rescaled
from photograft.imaging.colour_space import to_linear
from photograft.imaging.resample import blur, centres, resize
from photograft.values import Array, Box, Image

DENOISING = 0.8
"""In pixels. Both photos are blurred by this, since compression and scaling alter finer detail."""
_REGION_SHARE = 0.12
"""The least share of the pixels that a region gets. Lips matter, though they are small."""
_TO_XYZ_OVER_WHITE = np.array(
    [[0.43395, 0.37622, 0.18983], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]]
)
_TO_LAB = np.array([[0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0]], float)

Tabulate: TypeAlias = Callable[[Image, tuple[Array, ...]], Mapping[str, Array]]
"""Gives the tables of `Samples` from a whole original and the rows and columns of some pixels."""


@dataclass(frozen=True)
class Pictures:
    """A pair at one size, in sRGB."""

    before: Array
    after: Array
    known: Array
    """False where the edited photo was cropped away."""

    @classmethod
    def of(cls, original: Image, edited: Image) -> "Pictures":
        known = np.full(edited.shape, True) if edited.alpha is None else edited.alpha > 0.99
        if original.alpha is not None:
            solid = known & (resize(original.alpha, edited.shape) > 0.99)
            known = solid if solid.any() else known
        return cls(rescaled(original.srgb(), edited.shape).clip(0, 1), edited.srgb(), known)

    @property
    def shape(self) -> tuple[int, int]:
        return self.known.shape[:2]


@dataclass(frozen=True)
class Samples:
    """Every field has the shape (pairs, pixels, ...)."""

    before: Array
    wanted: Array
    """The edited photo, in L*a*b*."""
    places: Array
    """(..., 2, 3): x, y and the frame's aspect; in the original's frame, then in the crop's."""
    regions: Array
    """(..., regions): how far each covers the pixel."""
    tables: Mapping[str, Array]
    """(..., values, 3): what a slider that reads neighbours adds, at its tabulated values."""

    @classmethod
    def of(
        cls, pair: Pictures, masks: Sequence[Array], count: int, tabulate: Tabulate | None = None
    ) -> "Samples":
        """Of one pair."""
        covered = [resize(mask, pair.shape) for mask in masks]
        # Rare colours are favoured, since other photos may be full of them.
        cells = (blur(pair.before, 2) * 4.999).astype(np.intp) @ (25, 5, 1)
        weights = pair.known * (np.bincount(cells.ravel()) / cells.size + 0.005)[cells] ** -0.5
        for mask in covered:
            # An outline is never exactly right, so the pixels beside it are passed over.
            inside = blur((mask > 0.5).astype(np.float32), 1.2)
            weights *= np.where(np.abs(inside - mask) + inside * (1 - inside) < 0.1, 1, 0.05)
        weights /= weights.sum()
        for mask in covered:
            if (share := weights[mask > 0.5].sum()) > 1e-5:
                weights[mask > 0.5] *= max(_REGION_SHARE / share, 1)
        random = np.random.default_rng(0)
        chosen = random.choice(weights.size, count, p=weights.ravel() / weights.sum())
        at = np.unravel_index(chosen, pair.shape)

        before = blur(pair.before, DENOISING)
        places, aspect = centres(pair.shape)[at], pair.shape[1] / pair.shape[0]
        crop = Box.around(pair.known)
        regions = np.reshape([mask[at] for mask in covered], (len(masks), count)).T
        frames = (
            np.c_[places, np.full(count, aspect)],
            np.c_[
                (places - crop.corners[0]) / crop.size,
                np.full(count, aspect * np.divide(*crop.size)),
            ],
        )
        return cls(
            before[at][None],
            to_lab(blur(pair.after, DENOISING)[at][None]),
            np.stack(frames, axis=1)[None].astype(np.float32),
            regions[None].astype(np.float32),
            tabulate(Image(before), at) if tabulate else {},
        )

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        tables = {name: np.concatenate([p.tables[name] for p in parts]) for name in parts[0].tables}
        before, wanted, places, regions = (
            np.concatenate(each) for each in zip(*(p._arrays for p in parts), strict=True)
        )
        return cls(before, wanted, places, regions, tables)

    def __len__(self) -> int:
        return len(self.before)

    def only(self, pairs: Sequence[int]) -> "Samples":
        before, wanted, places, regions = (each[list(pairs)] for each in self._arrays)
        tables = {name: table[list(pairs)] for name, table in self.tables.items()}
        return Samples(before, wanted, places, regions, tables)

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.before, self.wanted, self.places, self.regions


def to_lab(srgb: Array) -> Array:
    """(rows, columns, 3) as CIE L*a*b*. OpenCV's is quantised, which would spoil derivatives."""
    xyz = cv2.transform(to_linear(srgb.clip(0, 1)), _TO_XYZ_OVER_WHITE)
    lab: Array = cv2.transform(
        np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), _TO_LAB
    )
    return lab
