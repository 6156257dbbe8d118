"""Changes of the frame, which move whole pixels and lose nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, TypeAlias, TypeVar

import cv2
import numpy as np

from photograft.imaging import deferred
from photograft.sdk import Range, Role, check_size, node
from photograft.values import Array, Image, Mask, PhotoMap, Window
from photograft_nodes.ranges import Fraction

Picture = TypeVar("Picture", Image, Mask)
EdgeMode: TypeAlias = Literal["transparent", "mirror", "stretch", "repeat"]
Margin: TypeAlias = Annotated[float, Range(0, 2, slider=(0, 1))]

BORDERS: dict[EdgeMode, int] = {
    "transparent": cv2.BORDER_CONSTANT,
    "mirror": cv2.BORDER_REFLECT,
    "stretch": cv2.BORDER_REPLICATE,
    "repeat": cv2.BORDER_WRAP,
}


@node("geometry.flip")
def flip(image: Picture, direction: Literal["horizontal", "vertical"] = "horizontal") -> Picture:
    """Mirror an image or a mask."""
    across = direction == "horizontal"
    moved = PhotoMap.of([[-1, 0, 1], [0, 1, 0]] if across else [[1, 0, 0], [0, -1, 1]])
    return _rearranged(image, lambda array: cv2.flip(array, int(across)), moved)


@node("geometry.turn")
def turn(image: Picture, quarters: Annotated[int, Range(-3, 3)] = 1) -> Picture:
    """Turn an image or a mask clockwise by right angles."""
    moved = PhotoMap.of(np.linalg.matrix_power([[0, -1, 1], [1, 0, 0], [0, 0, 1]], quarters % 4))
    return _rearranged(image, lambda array: np.rot90(array, -quarters), moved)


@node("geometry.crop")
def crop(
    image: Picture,
    left: Annotated[Fraction, Role("crop_left")] = 0.0,
    top: Annotated[Fraction, Role("crop_top")] = 0.0,
    right: Annotated[Fraction, Role("crop_right")] = 1.0,
    bottom: Annotated[Fraction, Role("crop_bottom")] = 1.0,
) -> Picture:
    """Keep the part of an image or a mask between four edges, and at least one pixel."""

    def span(edges: tuple[float, float], size: int) -> slice:
        start = min(round(min(edges) * size), size - 1)
        return slice(start, max(round(max(edges) * size), start + 1))

    window = Window(span((top, bottom), image.shape[0]), span((left, right), image.shape[1]))
    return cropped_to(image, window)


def cropped_to(image: Picture, window: Window) -> Picture:
    if isinstance(image, Mask):
        return Mask(image.coverage[window])
    if window.shape == image.shape:
        return image
    return image.cropped(window).reframed(PhotoMap.to_window(window, image.shape))


@node("geometry.extend")
def extend(
    image: Picture,
    left: Margin = 0.0,
    top: Margin = 0.0,
    right: Margin = 0.0,
    bottom: Margin = 0.0,
    edges: EdgeMode = "transparent",
) -> Picture:
    """Enlarge the canvas of an image or a mask, by fractions of its width and height."""
    rows, columns = image.shape
    margins = [round(m) for m in (top * rows, bottom * rows, left * columns, right * columns)]
    if not any(margins):
        return image
    shape = rows + sum(margins[:2]), columns + sum(margins[2:])
    check_size(shape)
    moved = PhotoMap.to_window(Window.whole(shape).moved(-margins[2], -margins[0]), image.shape)

    def bordered(array: Array) -> Array:
        larger: Array = cv2.copyMakeBorder(array, *margins, BORDERS[edges])
        return larger

    if isinstance(image, Mask) or shape[0] * shape[1] < deferred.LARGE:
        return _rearranged(ready_for(image, edges), bordered, moved)
    alpha = ready_for(image, edges).alpha
    pixels = deferred.Deferred(shape, partial(_extended_part, image, margins, BORDERS[edges]))
    alpha = None if alpha is None else bordered(alpha)
    return image.changed(pixels=pixels, alpha=alpha).reframed(moved)


def _extended_part(image: Image, margins: list[int], border: int, window: Window) -> Array:
    """A window of the enlarged canvas, without making the rest."""

    def origins(axis: int) -> Array:
        """Where each row or column comes from, or -1 for nowhere."""
        places = np.arange(image.shape[axis], dtype=np.int32)[:, None]
        before, after = margins[2 * axis : 2 * axis + 2]
        padded: Array = cv2.copyMakeBorder(places, before, after, 0, 0, border, value=-1)
        return padded[window[axis], 0]

    rows, columns = origins(0), origins(1)
    source = Window(
        *(slice(max(int(a.min()), 0), max(int(a.max()), 0) + 1) for a in (rows, columns))
    )
    left, top = source.origin
    part = (
        image.region(source).take(rows - top, 0, mode="clip").take(columns - left, 1, mode="clip")
    )
    part[rows < 0] = part[:, columns < 0] = 0
    return part


def ready_for(image: Picture, edges: EdgeMode) -> Picture:
    """With an alpha channel, if what lies beyond its edges is to be transparent."""
    if isinstance(image, Image) and edges == "transparent" and image.alpha is None:
        return image.changed(alpha=np.ones(image.shape, np.float32))
    return image


def _rearranged(image: Picture, move: Callable[[Array], Array], moved: PhotoMap) -> Picture:
    if isinstance(image, Mask):
        return Mask(move(image.coverage))
    alpha = None if image.alpha is None else move(image.alpha)
    return replace(image, pixels=move(image.pixels), alpha=alpha).reframed(moved)
