"""Where a graph's photos, drawings and numbers come from."""

from pathlib import Path
from typing import Annotated

from photograft.sdk import (
    CurrentPhoto,
    Range,
    RenderSize,
    node,
    read_mask,
    read_photo,
    read_trimap,
)
from photograft.values import Image, Mask, Trimap


@node("load.photo")
def photo(current: CurrentPhoto, size: RenderSize) -> Image:
    """The photo that the graph is run on, upright."""
    return current.load(size)


@node("load.image")
def image(path: Path, size: RenderSize) -> Image:
    """Another picture, from a file. In its name, {stem} stands for the photo's."""
    return read_photo(path, size, sidecars=False).in_working_space()


@node("load.mask")
def mask(image: Image, path: Path) -> Mask:
    """A mask for the image, from a file that is white where selected."""
    return Mask(read_mask(path, image.shape).at(image.shape))


@node("load.trimap")
def trimap(image: Image, path: Path) -> Trimap:
    """A trimap for the image, from a file: white is the object, black the background."""
    return Trimap(read_trimap(path, image.shape).at(image.shape))


@node("value.amount")
def amount(value: Annotated[float, Range(0, 1)] = 1.0) -> float:
    """A number from 0 to 1, such as the strength of a whole edit."""
    return value


@node("value.number")
def number(value: float = 0.0) -> float:
    """A number, to drive several settings at once."""
    return value


@node("value.text")
def text(value: str = "") -> str:
    """Some text, to drive several settings at once."""
    return value
