"""What colour says about an unknown pixel, and what is kept from one scribble to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np

from photograft.sdk import WORKING_SIZE, AtSize, WorkingImage, node
from photograft.values import Array, Trimap, Value, Window
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN, marks_at, working_window
from photograft_nodes.cutout.mixture import ColourMixture, fit_mixture, sample_colours

WorkingTrimap: TypeAlias = Annotated[Trimap | None, AtSize(WORKING_SIZE)]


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
        return working_window(self.trimap.marks)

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
    window = working_window(marks)
    lab = image.cropped(window).lab()
    samples = (sample_colours(lab, marks[window] == mark) for mark in (OBJECT, BACKGROUND))
    desired, undesired = (fit_mixture(each) if len(each) else None for each in samples)
    return ColourModels(Trimap(marks), lab, desired, undesired)
