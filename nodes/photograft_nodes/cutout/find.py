"""Finding the thing that a search matched, so that it is cut out with no marks at all."""

import numpy as np

from photograft.imaging.resample import centres, resize
from photograft.sdk import WorkingImage, node
from photograft.values import Array, Box, Mask, Match, Shape, Sketch, Window
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.cutout.things import GRID, Thing, answers, border_share, overlap

_PROBES = centres((3, 3)).reshape(-1, 2) * 0.6 + 0.2
"""Where the segmenter is clicked, as fractions of the box."""


@node("cutout.find")
def find(
    image: WorkingImage,
    match: Match | None = None,
    sketch: Sketch | None = None,
    *,
    embedding: Embedded,
) -> Mask:
    """The likelihood of the main thing in a match's box, or in the whole photo.

    Of the things that the segmenter sees there, it takes a large, central and distinct one. With
    a sketch wired, it prefers one of that shape.
    """
    box = Box(*np.clip(match.box, 0, 1).tolist()) if match else Box()
    corner, size = box.corners[0], np.maximum(box.size, 0.01)
    things = [
        thing for probe in _PROBES for thing in answers(embedding, [tuple(corner + probe * size)])
    ]
    things += answers(embedding, box=box)
    offsets = (centres(GRID) - corner) / size - 0.5
    central = np.exp(-np.square(offsets).sum(2) / (2 * 0.3**2))
    within = np.abs(offsets).max(2) < 0.6
    drawn = (
        None if sketch is None or sketch.is_empty else _silhouette(_filled(sketch), sketch.shape)
    )

    def merit(thing: Thing) -> float:
        region, proposal = thing.region, thing.proposal
        if not region.any():
            return 0.0
        distinct = proposal.score**0.25 * proposal.stability
        prominent = central[region].sum() / central.sum() * within[region].mean() ** 2
        # Sky, ground and walls run along the photo's border, and things stop short of it.
        # The bottom counts less, because photos often cut a thing off there.
        apart = np.exp(region[-1].mean() - 6 * border_share(region))
        alike = 1.0 if drawn is None else _likeness(_silhouette(region, image.shape), drawn)
        return float(distinct * prominent * apart * alike)

    return Mask(max(things, key=merit).likelihood(image.shape))


def _filled(sketch: Sketch) -> Array:
    """What the lines enclose, across the gaps that a quick hand leaves."""
    lines = sketch.lines[Window.covering(sketch.lines)]
    spans = [
        np.maximum.accumulate(lines, axis)
        & np.flip(np.maximum.accumulate(np.flip(lines, axis), axis), axis)
        for axis in (0, 1)
    ]
    filled = np.zeros(sketch.shape, bool)
    filled[Window.covering(sketch.lines)] = spans[0] & spans[1]
    return filled


def _silhouette(region: Array, shape: Shape, side: int = 32) -> Array:
    """A region that spans a picture of `shape`, fitted into a square in its true proportions."""
    size = Box.around(region).size[::-1] * shape
    rows, columns = np.maximum(np.round(size * side / size.max()), 1).astype(int).tolist()
    small = resize(region[Window.covering(region)].astype(np.float32), (rows, columns)) > 0.4
    top, left = (side - rows) // 2, (side - columns) // 2
    return np.pad(small, ((top, side - rows - top), (left, side - columns - left)))


def _likeness(found: Array, drawn: Array) -> float:
    """People draw a thing facing either way, and only roughly."""
    return 0.2 + max(overlap(found, drawn), overlap(found[:, ::-1], drawn))
