"""Warps, which keep the frame and resample the picture in it."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.imaging.colour_space import to_unit
from photograft.imaging.deferred import Deferred, assembled, is_large
from photograft.imaging.remap import remap
from photograft.sdk import Length, PhotograftError, Range, Role, node
from photograft.values import Array, Box, Image, Mask, PhotoMap, Shape, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.geometry.frame import BORDERS, EdgeMode, Picture, ready_for
from photograft_nodes.ranges import PivotX, PivotY, Rotation

Move: TypeAlias = Annotated[float, Range(-10, 10, slider=(-0.5, 0.5))]
Scale: TypeAlias = Annotated[float, Range(0.01, 100, slider=(0.25, 4))]
Push: TypeAlias = Annotated[float, Length(-0.5, 0.5, slider=(-0.05, 0.05))]


@node("geometry.affine")
def affine(
    image: Picture,
    x: Annotated[Move, Role("shift_x")] = 0.0,
    y: Annotated[Move, Role("shift_y")] = 0.0,
    scale: Annotated[Scale, Role("scale")] = 1.0,
    angle: Rotation = 0.0,
    stretch: Scale = 1.0,
    shear: Annotated[float, Range(-10, 10, slider=(-1, 1))] = 0.0,
    pivot_x: PivotX = 0.5,
    pivot_y: PivotY = 0.5,
    edges: EdgeMode = "transparent",
) -> Picture:
    """Stretch upwards, shear, scale and turn an image or a mask about a pivot, and then move it.

    Moves are fractions of its width and height.
    """
    size = np.array(image.shape[::-1])
    linear = cv2.getRotationMatrix2D((0, 0), -angle, scale)[:, :2] @ [[1, shear], [0, stretch]]
    corners = ((Box().corners - (pivot_x, pivot_y)) * size) @ linear.T / size
    return _onto(image, corners + np.array([pivot_x + x, pivot_y + y]), edges)


@node("geometry.corner_warp")
def corner_warp(
    image: Picture,
    top_left_x: Annotated[Move, Role("top_left_x")] = 0.0,
    top_left_y: Annotated[Move, Role("top_left_y")] = 0.0,
    top_right_x: Annotated[Move, Role("top_right_x")] = 0.0,
    top_right_y: Annotated[Move, Role("top_right_y")] = 0.0,
    bottom_right_x: Annotated[Move, Role("bottom_right_x")] = 0.0,
    bottom_right_y: Annotated[Move, Role("bottom_right_y")] = 0.0,
    bottom_left_x: Annotated[Move, Role("bottom_left_x")] = 0.0,
    bottom_left_y: Annotated[Move, Role("bottom_left_y")] = 0.0,
    edges: EdgeMode = "transparent",
) -> Picture:
    """Move each corner of an image or a mask, and the rest with it in perspective."""
    moves = [
        [top_left_x, top_left_y],
        [top_right_x, top_right_y],
        [bottom_right_x, bottom_right_y],
        [bottom_left_x, bottom_left_y],
    ]
    corners = Box().corners + moves
    if not cv2.isContourConvex(corners.astype(np.float32)):
        raise PhotograftError("The corners cross or bend inwards, which no perspective does.")
    return _onto(image, corners, edges)


@node("geometry.displace")
def displace(
    image: Picture, by: Image, x: Push = 0.01, y: Push = 0.01, edges: EdgeMode = "mirror"
) -> Picture:
    """Push the pixels of an image or a mask about: sideways by another's red, and up by its green.

    Middle grey moves nothing. White moves a pixel left by x and up by y, and black the other way.
    """
    if not (x or y):
        return image
    pushes = np.array([[x, 0, 0, -x / 2], [0, y, 0, -y / 2]]) * 2 * image.diagonal
    by, border = by.resized(image.shape), BORDERS[edges]

    def warp(array: Array, window: Window) -> Array:
        moves = cv2.split(cv2.transform(by.region(window), pushes))
        strength = 1 if by.alpha is None else by.alpha[window]
        across, down = (m * strength + at for m, at in zip(moves, window.grid(), strict=True))
        return remap(array, across, down, border)

    return resampled(image, image.shape, warp, edges)


def _onto(image: Picture, corners: Array, edges: EdgeMode) -> Picture:
    """The picture with its corners at four positions, clockwise from its top left."""
    if np.allclose(corners, Box().corners, atol=1e-9):
        return image
    size = np.array(image.shape[::-1])
    target = corners * size - 0.5
    top, right, bottom, left = np.linalg.norm(np.roll(target, -1, axis=0) - target, axis=1)
    # What will be smaller is averaged down first, since interpolation alone would alias.
    shrunk = np.clip(np.rint([max(top, bottom), max(left, right)]), 1, size).astype(int)
    source = Box().corners * shrunk - 0.5
    matrix = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))

    def warp(array: Array, window: Window) -> Array:
        left, top = window.origin
        moved = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
        border = BORDERS[edges]
        warped: Array = cv2.warpPerspective(array, moved, window.shape[::-1], borderMode=border)
        return warped

    small = image.resized((int(shrunk[1]), int(shrunk[0])))
    moved = PhotoMap.from_pixels(matrix, small.shape, image.shape)
    return resampled(small, image.shape, warp, edges, moved)


def resampled(
    picture: Picture,
    shape: Shape,
    warp: Callable[[Array, Window], Array],
    edges: EdgeMode,
    moved: PhotoMap | None = None,
) -> Picture:
    """A picture of a new shape. `warp` gives any window of it from all of an old array.

    `moved` says where it takes each position, if a perspective can.
    Of a large picture, only the old pixels are held whole, and they may be a file's integers.
    """
    if isinstance(picture, Mask):
        return Mask.deferred(shape, partial(warp, picture.coverage))
    alpha = ready_for(picture, edges).alpha
    if picture.alpha is None:
        pixels = picture.compact()
    else:  # The colour of transparent pixels must not leak out.
        pixels = picture.pixels * picture.alpha[..., None]
    share = None if alpha is None else assembled(shape, partial(warp, alpha))

    def draw(window: Window) -> Array:
        moved = to_unit(warp(pixels, window))
        return moved if share is None else moved / as_rgb(at_least(share[window], 1e-6))

    new = Deferred(shape, draw) if is_large(shape) else assembled((*shape, 3), draw)
    alpha = None if share is None else share.clip(0, 1)
    return picture.changed(pixels=new, alpha=alpha).reframed(moved)
