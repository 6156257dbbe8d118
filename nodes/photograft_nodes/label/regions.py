"""From labels to masks, and back."""

from typing import Annotated

import numpy as np

from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE, AtSize, PreparedBy, Range, WorkingImage, node
from photograft.values import Array, Box, Image, Labels, Mask, Region, Shape
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.mask.edges import Edges, enlarged, keep_snapped_edges, refined
from photograft_nodes.mask.gaps import with_gaps
from photograft_nodes.ranges import LabelNames

# A region with coarser pixels than this, such as one found in patches, is snapped to the edges.
_ROUGH_CELL = 0.006


def _rough_outline(
    image: Image, labels: Labels, names: LabelNames = "sky", edges: Edges = "matte"
) -> Mask:
    """The regions that are too coarse to use as they are, refined at the working size."""
    if not (rough := _rough_and_fine(labels, names, image.shape)[0]):
        return Mask.empty((1, 1))
    working = image.within(WORKING_SIZE)
    reach = max(_cell(region, image.shape) for region in rough) * working.diagonal
    likelihood = _union(rough, working.shape)
    if edges == "matte" and all(region.name == "sky" for region in rough):
        likelihood = with_gaps(likelihood, working)
    elif edges == "matte":
        # The matte alone mends a sky's outline, but not one that is patches off among many colours.
        likelihood = refined(likelihood, working, reach, "snapped")
        reach /= 4
    return Mask(refined(likelihood, working, reach, edges))


@node("mask.label", version=2, migrations={1: keep_snapped_edges})
def label_mask(
    image: Image,
    labels: Labels,
    names: LabelNames = "sky",
    edges: Edges = "matte",
    outline: Annotated[Mask | None, PreparedBy(_rough_outline), AtSize(WORKING_SIZE)] = None,
) -> Mask:
    """The regions that bear one of some names, separated by commas, out to the photo's edges.

    `edges` are a matte, or only snapped to changes of colour.
    """
    rough, fine = _rough_and_fine(labels, names, image.shape)
    if not rough:
        small = shape_within(image.shape, WORKING_SIZE)
        if edges == "matte" and fine and all(_is_matte(region, small) for region in fine):
            return enlarged(_union(fine, small), image, edges)
        return Mask(_union(fine, image.shape))
    outline = outline or _rough_outline(image, labels, names, edges)
    mask = enlarged(outline.coverage, image, edges)
    if not fine:
        return mask
    rest = _union(fine, image.shape)
    return Mask.deferred(image.shape, lambda w: (mask.region(w) + rest[w]).clip(0, 1))


@node("label.named")
def named(mask: Mask, name: str = "thing") -> Labels:
    """Make a mask a label. After a learned selection, this is a labeler that you can teach."""
    return Labels(() if mask.is_empty else (Region(name, mask.coverage),))


@node("label.length")
def length(
    image: WorkingImage, labels: Labels, share: Annotated[float, Range(0, 20, slider=(0, 1))] = 0.1
) -> float:
    """A share of the faces' usual size, as a length: for a radius that suits near and far faces."""
    sizes = [subject.size for subject in Landmarks.of(labels, image.shape).values()]
    return share * float(np.median(sizes or [0])) / image.diagonal


def _rough_and_fine(labels: Labels, names: str, shape: Shape) -> tuple[list[Region], list[Region]]:
    regions = labels.named(*map(str.strip, names.split(",")))
    rough = [region for region in regions if _cell(region, shape) > _ROUGH_CELL]
    return rough, [region for region in regions if region not in rough]


def _cell(region: Region, photo: Shape) -> float:
    """How wide one of the region's pixels is, as a length."""
    return float(
        Box(*region.frame).size[0] * photo[1] / region.coverage.shape[1] / np.hypot(*photo)
    )


def _is_matte(region: Region, working: Shape) -> bool:
    """Whether it gives each pixel of the photo at working size, and so can gain finer detail."""
    return region.coverage.shape == working and Box(*region.frame) == Box()


def _union(regions: list[Region], shape: Shape) -> Array:
    labels = Labels(tuple(regions))
    return labels.mask(shape, *labels.names).coverage
