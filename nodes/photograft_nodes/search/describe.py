"""What an index keeps of a photo. All of it comes from the pixels."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import resize
from photograft.sdk import FileError, file_digest, read_photo
from photograft.values import Array, Box, Image, Window
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import embed, patch_grid
from photograft_nodes.search import shog
from photograft_nodes.search.lines import layout_of, shape_at
from photograft_nodes.search.things import things

WIDTH = 384
MOST_VIEWS = 4
"""The whole photo, and close-ups of three things in it."""

_SIDE, _PATCHES, _PATCHES_OF_A_THING = 640, 256, 81
_SMALL_THING = 0.3
"""A thing whose box covers more of the photo is seen well enough in the whole."""
_SAME_SUBJECT = 0.4
"""A close-up this like the whole photo shows what that is a photo of."""


class DamagedError(Exception):
    """Part of an index is not as it was written."""


class Description(NamedTuple):
    digest: str
    edges: bytes
    """The Canny edges as a PNG, from which visual words can be found for any vocabulary."""
    layout: Array
    vectors: Array
    """A unit float16 row for each view. There are none in an index for SHoG alone."""
    boxes: Array
    """Where the thing in each view lies."""

    @property
    def lines(self) -> Array:
        lines = cv2.imdecode(np.frombuffer(self.edges, np.uint8), cv2.IMREAD_GRAYSCALE)
        if lines is None:
            raise DamagedError("a photo's edges cannot be read")
        return np.asarray(lines > 0)


def describe(deep: bool, path: str) -> Description | FileError:
    """A bad file gives its error, so that it stops no other."""
    try:
        digest, photo = (
            file_digest(Path(path)),
            read_photo(Path(path), _SIDE if deep else shog.SIDE),
        )
    except FileError as error:
        return error
    srgb = on_grey(photo)
    grey = cv2.cvtColor(quantise(srgb), cv2.COLOR_RGB2GRAY)
    lines = shog.canny(resize(grey, shape_at(photo.shape, shog.SIDE)))
    edges = cv2.imencode(".png", lines.astype(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
    vectors, boxes = views(srgb) if deep else (np.zeros((0, WIDTH)), np.zeros((0, 4)))
    return Description(digest, edges, layout_of(lines), vectors.astype("f2"), boxes.astype("f2"))


def views(srgb: Array) -> tuple[Array, Array]:
    """The deep vectors and the boxes of the whole photo, and of each small thing in it."""
    shape = srgb.shape[0], srgb.shape[1]
    seen = embed(srgb, patch_grid(shape, _PATCHES))
    found = [Box.around(thing) for thing in things(seen.patches, MOST_VIEWS - 1)]
    large = [box for box in found if box.size.prod() > _SMALL_THING]
    vectors, boxes = [seen.whole], [large[0] if large else Box()]
    for box in (box for box in found if box not in large):
        corners = box.corners * shape[::-1]
        window = Window.around(corners, 0.12 * np.ptp(corners, axis=0).max(), shape)
        vectors.append(embed(srgb[window], patch_grid(window.shape, _PATCHES_OF_A_THING)).whole)
        boxes.append(box)
    unit = normalised(np.array(vectors))
    if len(unit) > 1 and (alike := unit[1:] @ unit[0]).max() > _SAME_SUBJECT:
        boxes[0] = boxes[1 + alike.argmax()]
    return unit, np.array(boxes)


def on_grey(photo: Image) -> Array:
    """As sRGB, without the colours that hide under transparent pixels."""
    if photo.alpha is None:
        return photo.srgb()
    return 0.8 + (photo.srgb() - 0.8) * photo.alpha[..., None]
