"""What stands out from its surroundings in a photo, and so is the main thing there."""

import cv2
import numpy as np

from photograft.imaging.resample import centres, resize
from photograft.values import Array, Backbone, Box, Image, Shape, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.things import GRID, Thing, answers, border_share, spread_points

_PATCHES = 400
_PROBES = np.array([(0.5, 0.5), (0.35, 0.5), (0.65, 0.5), (0.5, 0.65)])
"""Where the segmenter is clicked besides, as fractions of the box."""


def main_thing(image: Image, box: Box, backbone: Backbone, embedding: PhotoEmbedding) -> Thing:
    """Of the things that the segmenter sees in a box, a central one that stands out."""
    margin, inner = 8 + 0.25 * GRID[0] * box.size.max(), unframed(image)
    around = Window.around(box.corners * GRID, margin, GRID) & inner
    around = inner if min(around.shape) < 8 else around
    crop = cropped(image, around)
    patches = backbone.embed(crop.srgb(), patch_grid(crop.shape, _PATCHES)).patches
    salience = salience_of(patches, around.shape)
    offsets = (centres(GRID) - box.corners.mean(0)) / np.maximum(box.size, 0.02)
    central = np.exp(-np.square(offsets).sum(2) / (2 * 0.3**2))

    def merit(thing: Thing) -> float:
        region = thing.region
        if not (seen := region[around]).any() or seen.all():
            return 0.0
        correlation = max(salience[seen].sum() / seen.size / seen.std(), 0.01)
        prominence = (central[region].sum() / central.sum()) ** 0.7 * seen.sum() / region.sum()
        # Sky, ground and walls run along the photo's border. Things are often cut off only below.
        apart = np.exp(region[inner][-1].mean() / 2 - 3 * border_share(region[inner]))
        return float(correlation * prominence * thing.proposal.stability**2 * apart)

    core = np.zeros(GRID, bool)
    core[around] = _main_piece(salience, central[around])
    points, bounds = spread_points(core, 4), Box.around(core)
    probes = [*points, *map(tuple, (box.corners[0] + _PROBES * box.size).tolist())]
    things = [thing for probe in probes for thing in answers(embedding, [probe])]
    things += answers(embedding, points)
    things += answers(embedding, box=bounds) + answers(embedding, points[:3], bounds)
    return max(things, key=merit)


def unframed(image: Image) -> Window:
    """The window of `GRID` inside any plain frame or bars, which are not the thing's background."""
    pixels = resize(image.srgb(), GRID)
    differs = np.abs(pixels - pixels[0, 0]).max(2) > 0.08
    rows, columns = (np.flatnonzero(differs.mean(axis) > 0.25) for axis in (1, 0))
    if min(len(rows), len(columns)) > GRID[0] / 2:
        inner = Window(slice(rows[0] + 2, rows[-1] - 1), slice(columns[0] + 2, columns[-1] - 1))
        if border_share(differs[inner]) > 0.55:
            return inner
    return Window.whole(GRID)


def cropped(image: Image, window: Window) -> Image:
    """The part of a picture under a window of `GRID`."""
    corners = np.array([window.origin, np.add(window.origin, window.shape[::-1])]) / GRID
    return image.cropped(Window.around(corners * image.shape[::-1] - 0.5, 0, image.shape))


def salience_of(patches: Array, shape: Shape) -> Array:
    """How unlike the rim of a grid of patches each place is, in standard deviations."""
    patches = normalised(patches)
    rim = np.concatenate([patches[0], patches[-1], patches[1:-1, 0], patches[1:-1, -1]])
    # Not the one likest patch, since the thing itself may touch the rim.
    unlike = resize(-np.percentile(patches @ rim.T, 90, axis=2).astype(np.float32), shape)
    standardised: Array = (unlike - unlike.mean()) / (unlike.std() + 1e-9)
    return standardised


def _main_piece(salience: Array, weight: Array) -> Array:
    """The heaviest connected piece of what lies above Otsu's threshold."""
    levels = cv2.normalize(salience, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
    pieces = cv2.connectedComponents(above)[1]
    main: Array = pieces == np.bincount(pieces.ravel(), (weight * levels * above).ravel()).argmax()
    return main
