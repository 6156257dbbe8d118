"""From labels to masks, and back."""

from typing import Annotated

import numpy as np

from photograft.imaging.matting import enlarge_matte_later, refine_edges
from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE, AtSize, PreparedBy, Range, WorkingImage, node
from photograft.values import Array, Box, Image, Labels, Mask, Region, Shape
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.mask.gaps import with_gaps
from photograft_nodes.ranges import LabelNames

# A region with coarser pixels than this, such as one found in patches, is matted.
_ROUGH_CELL = 0.006
_REACH, _REACH_OF_SKY = 1.5, 2
"""How far the matte may move an outline, in those pixels. Colour tells a sky from all else."""


def _rough_outline(image: Image, labels: Labels, names: LabelNames = "sky") -> Mask:
    """The regions that are too coarse to use as they are, refined at the working size."""
    if not (rough := _rough_and_fine(labels, names, image.shape)[0]):
        return Mask.empty((1, 1))
    working = image.within(WORKING_SIZE)
    cell = max(_cell(region, image.shape) for region in rough)
    likelihood = _union(rough, working.shape)
    if all(region.name == "sky" for region in rough):
        return Mask(refine_edges(with_gaps(likelihood, working), working, _REACH_OF_SKY * cell))
    return Mask(refine_edges(likelihood, working, _REACH * cell))


@node("mask.label", version=3, migrations={2: lambda saved: saved.retire("edges")})
def label_mask(
    image: Image,
    labels: Labels,
    names: LabelNames = "sky",
    outline: Annotated[Mask | None, PreparedBy(_rough_outline), AtSize(WORKING_SIZE)] = None,
) -> Mask:
    """The regions that bear one of some names, separated by commas, out to the photo's edges."""
    rough, fine = _rough_and_fine(labels, names, image.shape)
    if not rough:
        small = shape_within(image.shape, WORKING_SIZE)
        if fine and all(_is_matte(region, small) for region in fine):
            return Mask(enlarge_matte_later(_union(fine, small), image))
        return Mask(_union(fine, image.shape))
    outline = outline or _rough_outline(image, labels, names)
    mask = Mask(enlarge_matte_later(outline.coverage, image))
    if not fine:
        return mask
    rest = _union(fine, image.shape)
    return Mask.deferred(image.shape, lambda w: (mask.region(w) + rest[w]).clip(0, 1))


@node("label.named", advanced=True)
def named(mask: Mask, name: str = "thing") -> Labels:
    """Make a mask a label. After a learned selection, this is a labeler that you can teach."""
    return Labels(() if mask.is_empty else (Region(name, mask.coverage),))


@node("label.length", advanced=True)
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
