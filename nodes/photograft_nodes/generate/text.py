"""Lettering."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.sdk import FileError, Length, PhotograftError, Range, node
from photograft.values import Array, Colour, Image
from photograft_nodes.generate.patterns import fill
from photograft_nodes.ranges import Angle, Fraction, Position

MAX_LETTERS = 10_000
_EM = 128
"""Letters are set at this many pixels and then scaled, so that every size has the same layout."""
_MAX_PIXELS = 200_000_000


@node("generate.text")
def text(
    image: Image,
    text: str = "photograft",
    colour: Colour = Colour(1, 1, 1),
    size: Annotated[float, Length(0.002, 1, slider=(0.005, 0.2))] = 0.05,
    weight: Fraction = 0.0,
    line_spacing: Annotated[float, Range(0.5, 3)] = 1.15,
    x: Position = 0.5,
    y: Position = 0.5,
    angle: Angle = 0.0,
    layout: Literal["once", "tiled"] = "once",
    font: Path | None = None,
) -> Image:
    """Text on a transparent ground of the image's size, once about a position or tiled all over.

    The built-in font has the English alphabet. For others, choose a TrueType or OpenType file.
    """
    if len(text) > MAX_LETTERS:
        raise PhotograftError(f"The text is over the limit of {MAX_LETTERS:,} letters.")
    em = size * image.diagonal
    finer = min(4, math.ceil(em / _EM))
    block = _set(text.splitlines() or [""], font, _EM * finer, weight, line_spacing)
    if layout == "tiled":  # Like bricks, so that the gaps between words do not line up.
        block = np.vstack([np.roll(block, i * block.shape[1] * 2 // 5, axis=1) for i in range(5)])
    extent = np.array(block.shape[::-1]) * em / (_EM * finer)
    if em < _EM:
        size_now = np.maximum(np.rint(extent), 1).astype(int).tolist()
        block = cv2.resize(block, size_now, interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), -angle, 1)[:, :2] * (extent / block.shape[::-1])
    centre = np.multiply((x, y), image.shape[::-1]) - 0.5
    placement = np.c_[turn, centre - turn @ (np.array(block.shape[::-1]) - 1) / 2]
    border = cv2.BORDER_WRAP if layout == "tiled" else cv2.BORDER_CONSTANT
    alpha = cv2.warpAffine(block / np.float32(255), placement, image.shape[::-1], borderMode=border)
    return replace(fill(image, colour), alpha=alpha)


def _set(lines: list[str], file: Path | None, em: int, weight: float, spacing: float) -> Array:
    """Centred lines as a block of uint8, with half a space on either side."""
    import PIL.Image
    from PIL import ImageDraw, ImageFont

    try:
        font = ImageFont.load_default(em) if file is None else ImageFont.truetype(file, em)
    except OSError as error:
        raise FileError(f"Cannot read the font {file}: {error}.") from error
    pitch, outline = round(em * spacing), weight * em / 16
    width = math.ceil(max(map(font.getlength, lines)) + 0.3 * em + 2 * outline)
    if width * pitch * len(lines) > _MAX_PIXELS / 5:
        raise PhotograftError("The text is too long for its size. Shorten it, or make it smaller.")
    block = PIL.Image.new("L", (width, pitch * len(lines)))
    for index, line in enumerate(lines):
        middle = width / 2, (index + 0.5) * pitch
        ImageDraw.Draw(block).text(middle, line, 255, font, "mm", stroke_width=outline)
    return np.asarray(block)
