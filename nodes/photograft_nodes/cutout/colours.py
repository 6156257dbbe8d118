"""What colour says about an unknown pixel, and what is kept from one scribble to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.sdk import WORKING_SIZE, AtSize, WorkingImage, node
from photograft.values import Array, Trimap, Value, Window
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN, marks_at, workplace
from photograft_nodes.cutout.mixture import SAMPLES, ColourMixture, fit_mixture, sample_colours

WorkingTrimap: TypeAlias = Annotated[Trimap | None, AtSize(WORKING_SIZE)]

_PALETTE = 64
_NEARBY = 0.04
"""How far local colours count, as a fraction of the window's diagonal."""


@dataclass(frozen=True, eq=False)
class ColourModels(Value, tag="photograft.cutout.colour_models", formerly="ColourModels"):
    """The object's and the background's colours as the trimap alone shows them.

    Scribbles always start from these, not from the last scribble's models. That is as quick, and
    the result depends on no history, so it is the same after undo or reload.
    """

    trimap: Trimap
    lab: Array
    """The pixels of `window`."""
    desired: ColourMixture | None
    undesired: ColourMixture | None

    @cached_property
    def window(self) -> Window:
        return workplace(self.trimap.marks)

    def odds(self, marks: Array) -> Array:
        """ln P_D - ln P_U (equation 3) of the window's unknown pixels, refitted to its marks."""
        places = np.flatnonzero(marks == UNKNOWN)
        colours, first = self.lab.reshape(-1, 3).take(places, 0), self.trimap.marks[self.window]
        densities = []
        for mark, mixture in ((OBJECT, self.desired), (BACKGROUND, self.undesired)):
            if mixture is None or not np.array_equal(marks == mark, first == mark):
                mixture = fit_mixture(sample_colours(self.lab, marks == mark), start=mixture)
            densities.append(mixture.log_density(colours))
        odds = np.zeros(marks.shape, np.float32)
        odds.ravel()[places] = densities[0] - densities[1]
        return odds


@node("cutout.colours")
def colour_models(image: WorkingImage, trimap: WorkingTrimap = None) -> ColourModels:
    """Two Gaussian mixtures in L*a*b*, of the object and of its surroundings, for a cut."""
    marks = marks_at(image.shape, trimap)
    window = workplace(marks)
    lab = image.cropped(window).lab()
    samples = (sample_colours(lab, marks[window] == mark) for mark in (OBJECT, BACKGROUND))
    desired, undesired = (fit_mixture(each) if len(each) else None for each in samples)
    return ColourModels(Trimap(marks), lab, desired, undesired)


def local_odds(lab: Array, marks: Array) -> Array:
    """The log odds of each pixel's colour among the object and background pixels near it.

    Unlike two mixtures for the whole photo, this tells a dark sleeve from the pale wall beside it
    when the background is dark elsewhere.
    """
    palette = _palette(lab)
    halves = np.square(palette).sum(1) / 2
    nearest = np.array([(row @ palette.T - halves).argmax(1) for row in lab])
    cell = max(1, round(np.hypot(*marks.shape) * _NEARBY / 2))
    rows, columns = (np.arange(size) // cell for size in marks.shape)
    grid = rows[-1] + 1, columns[-1] + 1, len(palette)
    bins = (rows[:, None] * grid[1] + columns) * grid[2] + nearest
    apart = np.square(palette[:, None] - palette).sum(2)
    alike = np.exp(-apart / (np.sort(apart, 1)[:, 1:2] / 2 + 1e-3))
    logs = []
    for mark in (OBJECT, BACKGROUND):
        counts = np.bincount(bins[marks == mark], minlength=np.prod(grid)).reshape(grid)
        counts = counts @ (alike / alike.sum(1, keepdims=True))
        anywhere = counts.sum((0, 1)) / counts.sum()
        nearby = cv2.GaussianBlur(counts, (0, 0), 2) + 0.02 * cell**2 * anywhere
        logs.append(np.log(nearby / nearby.sum(2, keepdims=True) + 1e-3))
    odds: Array = (logs[0] - logs[1]).astype(np.float32).take(bins)
    return odds


def _palette(lab: Array) -> Array:
    samples = np.resize(sample_colours(lab, np.ones(lab.shape[:2], bool)), (SAMPLES, 3))
    cv2.setRNGSeed(1)  # OpenCV keeps a generator for each thread.
    rounds = cv2.TERM_CRITERIA_MAX_ITER, 6, 0
    palette: Array = cv2.kmeans(samples, _PALETTE, None, rounds, 1, cv2.KMEANS_PP_CENTERS)[2]
    return palette
