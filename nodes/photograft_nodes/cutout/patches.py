"""What deep features say about an unknown pixel. Votes run from -1, background, to 1, object."""

from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import WorkingImage, node
from photograft.values import Array, Value, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.cutout.colours import WorkingTrimap
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, marks_at, workplace

_PATCHES = 900


@dataclass(frozen=True, eq=False)
class CloseUp(Value, tag="photograft.cutout.close_up", formerly="CloseUp"):
    """Deep features of the window in which a cut is made."""

    patches: Array
    """(rows, columns, channels), centred and of unit length."""
    backbone: str = DINOV2_SMALL.identity

    def regressed_votes(self, marks: Array) -> Array:
        """Kernel ridge regression on the marked patches: precise where marks are near."""
        weight, vote = self._marked(marks)
        known = weight > 0
        kernel = np.exp((self._likeness()[:, known] - 1) / 2)
        system = kernel[known] + np.diag(0.1 / weight[known])
        return self._as_pixels(kernel @ np.linalg.solve(system, vote[known]), marks)

    def spread_votes(self, marks: Array) -> Array:
        """Votes that diffuse between like patches, most between near ones: good for scribbles."""
        weight, vote = self._marked(marks)
        places = np.indices(self.patches.shape[:2]).reshape(2, -1, 1)
        apart = np.square(places - places.transpose(0, 2, 1)).sum(0)
        links = np.exp((self._likeness() - 1) / 0.08) * (np.exp(-apart / 18) + 0.02)
        np.fill_diagonal(links, 0)
        links /= np.sqrt(np.outer(links.sum(1), links.sum(1)))
        system = np.diag(links.sum(1) + 10 * weight) - links
        return self._as_pixels(np.linalg.solve(system, 10 * weight * vote), marks)

    def _likeness(self) -> Array:
        rows = self.patches.reshape(-1, self.patches.shape[2])
        likeness: Array = rows @ rows.T
        return likeness

    def _marked(self, marks: Array) -> tuple[Array, Array]:
        """How much of each patch is marked, and how its marks vote."""
        grid = self.patches.shape[0], self.patches.shape[1]
        inside, outside = (
            resize((marks == mark).astype(np.float32), grid).ravel()
            for mark in (OBJECT, BACKGROUND)
        )
        # However little of a side is marked, it gets a patch's weight.
        inside, outside = (side / np.clip(side.sum(), 1e-9, 1) for side in (inside, outside))
        return inside + outside, (inside - outside) / np.maximum(inside + outside, 1e-9)

    def _as_pixels(self, votes: Array, marks: Array) -> Array:
        grid = votes.reshape(self.patches.shape[:2]).astype(np.float32)
        pixels: Array = cv2.resize(grid, marks.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return pixels


@node("cutout.close_up")
def close_up(
    image: WorkingImage, trimap: WorkingTrimap = None, backbone: DefaultBackbone = DINOV2_SMALL
) -> CloseUp:
    """What a backbone sees around the lasso, or in the whole photo if there is none."""
    part = image.cropped(workplace(marks_at(image.shape, trimap)))
    patches = backbone.embed(part.srgb(), patch_grid(part.shape, _PATCHES)).patches
    patches = patches - patches.mean((0, 1))
    return CloseUp(normalised(patches), backbone.identity)
