"""The choice of edges that selectors and `mask.label` offer."""

from typing import Literal, TypeAlias

from photograft.imaging.edges import follow_edges_later, snap_to_edges
from photograft.imaging.matting import enlarge_matte_later, refine_edges
from photograft.sdk import SavedNode
from photograft.values import Array, Image, Mask

Edges: TypeAlias = Literal["matte", "snapped"]

_STRANDS = 2
"""Hair and gaps are sought this much further out than the outline itself may be off."""


def refined(rough: Array, image: Image, reach: float, edges: Edges, trust: float = 1.0) -> Array:
    """The coverage of an image's pixels, from a likelihood that may be `reach` of them off.

    With less `trust` in colour, from 0 to 1, the outline moves less.
    """
    if edges == "snapped":
        return snap_to_edges(rough, image, reach, trust)
    return refine_edges(rough, image, _STRANDS * trust**2 * reach / image.diagonal)


def enlarged(coverage: Array, image: Image, edges: Edges) -> Mask:
    """A refined mask at the size of a larger image, with the detail that it could not hold."""
    return Mask((enlarge_matte_later if edges == "matte" else follow_edges_later)(coverage, image))


def keep_snapped_edges(saved: SavedNode) -> None:
    """Migrates a node from before the matte, so that it gives the masks that it gave."""
    saved.settings["edges"] = "snapped"
