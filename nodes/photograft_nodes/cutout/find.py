"""Finding the thing that a search matched, so that it is cut out with no marks at all."""

import cv2
import numpy as np

from photograft.imaging.resample import centres, resize
from photograft.sdk import WorkingImage, node
from photograft.values import (
    Array,
    Backbone,
    Box,
    Image,
    Mask,
    Match,
    Shape,
    Sketch,
    Window,
    patch_grid,
)
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.cutout.things import (
    GRID,
    Thing,
    answers,
    border_share,
    overlap,
    spread_points,
)

_PATCHES = 400
_PROBES = np.array([(0.5, 0.5), (0.35, 0.5), (0.65, 0.5), (0.5, 0.65)])
"""Where the segmenter is clicked besides, as fractions of the box."""
_TRUST_IN_WORDS = 20
"""Nats for a cosine of 1."""


@node("cutout.find")
def find(
    image: WorkingImage,
    match: Match | None = None,
    sketch: Sketch | None = None,
    text: str = "",
    backbone: DefaultBackbone = DINOV2_SMALL,
    *,
    embedding: Embedded,
) -> Mask:
    """The likelihood of the main thing in a match's box, or in the whole photo.

    Of the things that the segmenter sees there, it takes a central one that stands out from its
    surroundings for the backbone. With a sketch wired, it prefers one of that shape, and with
    `text`, one that SigLIP calls so.
    """
    box = Box(*np.clip(match.box, 0, 1).tolist()) if match else Box()
    margin, unframed = 8 + 0.25 * GRID[0] * box.size.max(), _unframed(image)
    around = Window.around(box.corners * GRID, margin, GRID) & unframed
    around = unframed if min(around.shape) < 8 else around
    salience = _salience(image, around, backbone)
    offsets = (centres(GRID) - box.corners.mean(0)) / np.maximum(box.size, 0.02)
    central = np.exp(-np.square(offsets).sum(2) / (2 * 0.3**2))
    drawn = None
    if sketch is not None and not sketch.is_empty:
        drawn = _silhouette(_filled(sketch), sketch.shape)

    def merit(thing: Thing) -> float:
        region = thing.region
        if not (seen := region[around]).any() or seen.all():
            return 0.0
        correlation = max(salience[seen].sum() / seen.size / seen.std(), 0.01)
        prominence = (central[region].sum() / central.sum()) ** 0.7 * seen.sum() / region.sum()
        # Sky, ground and walls run along the photo's border. Things are often cut off only below.
        apart = np.exp(region[unframed][-1].mean() / 2 - 3 * border_share(region[unframed]))
        alike = 1.0 if drawn is None else _likeness(_silhouette(region, image.shape), drawn)
        return float(correlation * prominence * thing.proposal.stability**2 * apart * alike**0.5)

    core = np.zeros(GRID, bool)
    core[around] = _main_piece(salience, central[around])
    points, bounds = spread_points(core, 4), Box.around(core)
    probes = [*points, *map(tuple, (box.corners[0] + _PROBES * box.size).tolist())]
    things = [thing for probe in probes for thing in answers(embedding, [probe])]
    things += answers(embedding, points)
    things += answers(embedding, box=bounds) + answers(embedding, points[:3], bounds)
    merits = np.array([merit(thing) for thing in things])
    if text.strip():
        merits *= np.exp(_TRUST_IN_WORDS * _cosines(image, things, text))
    return Mask(_settled(embedding, things[merits.argmax()]).likelihood(image.shape))


def _settled(embedding: PhotoEmbedding, thing: Thing) -> Thing:
    """The same thing asked for by its own bounds, if that leaves less of it in doubt."""
    if not (region := thing.region).any():
        return thing
    again = answers(embedding, box=Box.around(region))
    again += Thing(thing.proposal, box=Box.around(region)).corrected(embedding)
    return max(
        [thing, *again], key=lambda each: overlap(each.region, region) * each.proposal.stability
    )


def _unframed(image: Image) -> Window:
    """The window of `GRID` inside any plain frame or bars, which are not the thing's background."""
    pixels = resize(image.srgb(), GRID)
    differs = np.abs(pixels - pixels[0, 0]).max(2) > 0.08
    rows, columns = (np.flatnonzero(differs.mean(axis) > 0.25) for axis in (1, 0))
    if min(len(rows), len(columns)) > GRID[0] / 2:
        inner = Window(slice(rows[0] + 2, rows[-1] - 1), slice(columns[0] + 2, columns[-1] - 1))
        if border_share(differs[inner]) > 0.55:
            return inner
    return Window.whole(GRID)


def _salience(image: Image, window: Window, backbone: Backbone) -> Array:
    """How unlike the rim of a window of `GRID` each of its cells is, in standard deviations."""
    corners = np.array([window.origin, np.add(window.origin, window.shape[::-1])]) / GRID
    crop = image.cropped(Window.around(corners * image.shape[::-1] - 0.5, 0, image.shape))
    patches = normalised(backbone.embed(crop.srgb(), patch_grid(crop.shape, _PATCHES)).patches)
    rim = np.concatenate([patches[0], patches[-1], patches[1:-1, 0], patches[1:-1, -1]])
    # Not the one likest patch, since the thing itself may touch the rim.
    unlike = resize(-np.percentile(patches @ rim.T, 90, axis=2).astype(np.float32), window.shape)
    standardised: Array = (unlike - unlike.mean()) / (unlike.std() + 1e-9)
    return standardised


def _main_piece(salience: Array, weight: Array) -> Array:
    """The heaviest connected piece of what lies above Otsu's threshold."""
    levels = cv2.normalize(salience, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
    pieces = cv2.connectedComponents(above)[1]
    main: Array = pieces == np.bincount(pieces.ravel(), (weight * levels * above).ravel()).argmax()
    return main


def _cosines(image: Image, things: list[Thing], text: str) -> Array:
    """How well the words suit each thing."""
    grid = (12, 12)
    shares = np.array([resize(thing.region.astype(np.float32), grid) for thing in things])
    regions = shares >= shares.max(axis=(1, 2), keepdims=True) / 2
    seen = SIGLIP.pool(SIGLIP.embed(image.srgb(), grid).patches, regions)
    cosines: Array = normalised(seen) @ normalised(SIGLIP.embed_text(text))
    return cosines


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
