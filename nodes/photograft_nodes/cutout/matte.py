"""Soft edges for hair and fur, and the object's own colours within them."""

from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.edges import follow_edges
from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import resize
from photograft.sdk import WORKING_SIZE, Length, SavedNode, checkpoint, node
from photograft.values import Array, Image, Mask, Trimap, Window
from photograft_nodes.cutout.marks import (
    OBJECT,
    UNKNOWN,
    around_outline,
    held,
    marks_at,
)

Softness: TypeAlias = Annotated[float, Length(0, 0.05, (0, 0.02))]
SOFTNESS = 0.006

_FLATNESS = 1e-5
"""The epsilon of Levin et al. Colours that vary less than its root say nothing of coverage."""
_TRUST_IN_OUTLINE = 0.02
_NOISE = 0.06


def _keep_closed_form(saved: SavedNode) -> None:
    saved.settings["method"] = "closed_form"
    if "softness" not in saved.wires:
        saved.settings.setdefault("softness", SOFTNESS)


@node("cutout.matte", version=2, migrations={1: _keep_closed_form})
def matte(
    image: Image,
    mask: Mask,
    softness: Softness = REACH,
    trimap: Trimap | None = None,
    method: Literal["sampled", "closed_form"] = "sampled",
) -> Mask:
    """Find hair, fur, gaps and blur within the length `softness` of a mask's outline.

    The default is the refinement that selections and cut-outs use, at the photo's full size. The
    other is closed-form matting alone (Levin et al., 2008), at 1,024 pixels.
    """
    marks = marks_at(image.shape, trimap)
    if method == "closed_form":
        return soft_matte(image, mask, softness, marks)
    return Mask(refine_edges(mask.coverage, image, softness, marks))


def soft_matte(image: Image, mask: Mask, softness: float, marks: Array) -> Mask:
    """The mask at the image's size, matted near its outline. The marks hold."""
    if softness == 0 or mask.is_empty:
        return held(np.array(follow_edges(mask.coverage, image)), marks)
    coverage, reach = np.array(mask.at(image.shape)), softness * image.diagonal
    window = Window.covering(coverage).grown(reach + 2, image.shape)
    part = image.cropped(window)
    small = part.within(WORKING_SIZE)
    reach = max(reach * small.diagonal / part.diagonal, 1)
    inside = resize(coverage[window], small.shape) > 0.5
    band = around_outline(inside, reach, reach, Trimap(marks[window]).at(small.shape))
    coverage[window] = follow_edges(closed_form_matte(small.srgb(), band, inside), part)
    return held(coverage, marks)


def closed_form_matte(pixels: Array, marks: Array, inside: Array) -> Array:
    """Levin, Lischinski and Weiss (2008): in each 3 x 3 window, coverage is linear in colour.

    A weak pull towards the hard outline keeps an edge crisp where the two sides look alike.
    """
    from scipy import sparse
    from scipy.sparse.linalg import cg

    unknown = marks == UNKNOWN
    coverage = np.where(unknown, inside, marks == OBJECT).astype(np.float32)
    near = cv2.dilate(unknown.view(np.uint8), np.ones((3, 3), np.uint8))
    corners = np.ravel_multi_index(np.nonzero(near[1:-1, 1:-1]), marks.shape)
    if not corners.size:
        return coverage
    members = corners[:, None] + (np.arange(3)[:, None] * marks.shape[1] + np.arange(3)).ravel()
    # Each window's Laplacian is the identity less the projection on these four rows.
    basis = _orthonormal_rows(pixels.reshape(-1, 3)[members])
    columns = np.broadcast_to(members[:, None], basis.shape).ravel()
    rows = sparse.csr_array(
        (basis.ravel(), columns, np.arange(0, basis.size + 1, 9)), (basis.size // 9, marks.size)
    )
    places, hard = np.flatnonzero(unknown), coverage[unknown]
    free, windows = rows[:, places], np.bincount(members.ravel(), minlength=marks.size)[places]
    diagonal = (windows + _TRUST_IN_OUTLINE).astype(np.float32)
    system = sparse.diags_array(diagonal) - free.T @ free
    misfit = free.T @ (rows @ coverage.ravel()) - windows.astype(np.float32) * hard
    jacobi = sparse.diags_array(1 / system.diagonal())
    change, _ = cg(
        system, misfit, rtol=3e-3, maxiter=150, M=jacobi, callback=lambda _: checkpoint()
    )
    coverage[unknown] = np.clip((hard + change - _NOISE) / (1 - 2 * _NOISE), 0, 1)
    return coverage


def _orthonormal_rows(colours: Array) -> Array:
    """For windows (n, 9, 3): a constant and the whitened channels, as (n, 4, 9)."""
    rows = np.ones((4, 9, len(colours)), np.float32)
    rows[1:] = colours.T
    # Gram-Schmidt on each channel, lengthened by a place of its own that holds epsilon's root.
    extra = np.eye(4, dtype=np.float32)[:, 1:, None] * np.float32(np.sqrt(_FLATNESS))
    rows = np.concatenate([rows, np.broadcast_to(extra, (4, 3, len(colours)))], axis=1)
    for index, row in enumerate(rows):
        for earlier in rows[:index]:
            row -= earlier * (row * earlier).sum(0)
        row /= np.sqrt(np.square(row).sum(0))
    return rows[:, :9].transpose(2, 0, 1)
