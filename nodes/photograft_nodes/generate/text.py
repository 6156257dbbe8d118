"""Lettering."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.imaging.deferred import assembled
from photograft.imaging.remap import remap
from photograft.sdk import FileError, Length, PhotograftError, Range, node
from photograft.values import Array, Colour, Image, Window
from photograft_nodes.generate.patterns import fill
from photograft_nodes.ranges import CentreX, CentreY, Fraction, Rotation

_EM = 128
"""Letters are set at this many pixels and then scaled, so that every size has the same layout."""
_MAX_PIXELS = 100_000_000


@node("generate.text")
def text(
    image: Image,
    text: str = "photograft",
    colour: Colour = Colour(1, 1, 1),
    size: Annotated[float, Length(0.002, 1, slider=(0.005, 0.2))] = 0.05,
    weight: Fraction = 0.3,
    line_spacing: Annotated[float, Range(0.5, 3)] = 1.15,
    x: CentreX = 0.5,
    y: CentreY = 0.5,
    angle: Rotation = 0.0,
    layout: Literal["once", "tiled"] = "once",
    font: Path | None = None,
) -> Image:
    """Text on a transparent ground of the image's size, once about a position or tiled all over.

    The built-in font has Latin and Cyrillic letters in any weight. For others, choose a font file.
    """
    em = size * image.diagonal
    finer = min(4, math.ceil(em / _EM))
    block = lettering(text, font, _EM * finer, weight, line_spacing)
    if layout == "tiled":  # Like bricks, so that the gaps between words do not line up.
        block = np.vstack([np.roll(block, i * block.shape[1] * 2 // 5, axis=1) for i in range(5)])
    extent = np.array(block.shape[::-1]) * em / (_EM * finer)
    if em < _EM:
        size_now = np.maximum(np.rint(extent), 1).astype(int).tolist()
        block = cv2.resize(block, size_now, interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), -angle, 1)[:, :2] * (extent / block.shape[::-1])
    centre = np.multiply((x, y), image.shape[::-1]) - 0.5
    placement = np.c_[turn, centre - turn @ (np.array(block.shape[::-1]) - 1) / 2]
    ink = block / np.float32(255)
    if layout == "tiled":
        alpha = assembled(image.shape, partial(_tiled, ink, cv2.invertAffineTransform(placement)))
    else:
        alpha = cv2.warpAffine(ink, placement, image.shape[::-1])
    return fill(image, colour).changed(alpha=alpha)


def _tiled(ink: Array, inverse: Array, window: Window) -> Array:
    """Positions are wrapped here, since OpenCV is ten times slower beyond a picture's edge."""
    x, y = window.grid()
    places = [a * x + (b * y + c) for a, b, c in inverse.tolist()]
    across, down = (p - n * np.floor(p / n) for p, n in zip(places, ink.shape[::-1], strict=True))
    return remap(ink, across, down, cv2.BORDER_WRAP)


def lettering(text: str, file: Path | None, em: int, weight: float, spacing: float) -> Array:
    """Centred lines as a block of uint8, with half a space on either side."""
    lines = [" ".join(line.split()) for line in text.splitlines()] or [""]
    if max(map(len, lines)) * len(lines) * em**2 * spacing > _MAX_PIXELS:
        raise PhotograftError("The text is too long for its size. Shorten it, or make it smaller.")
    strips = [
        _built_in(line, em, weight) if file is None else _from_file(line, em, file)
        for line in lines
    ]
    pitch, width = round(em * spacing), max(strip.shape[1] for strip in strips)
    block = np.zeros((pitch * len(lines) + 2 * em, width), np.uint8)
    for index, strip in enumerate(strips):
        left = (width - strip.shape[1]) // 2
        block[index * pitch + pitch // 2 :][: 2 * em, left : left + strip.shape[1]] |= strip
    return block[em:-em]


def _built_in(line: str, em: int, weight: float) -> Array:
    """A strip two ems high, in Rubik, which is a part of OpenCV."""
    style = cv2.FontFace("sans"), em, round(300 + 600 * weight)

    def strip(letters: str) -> Array:
        width = cv2.getTextSize((0, 0), letters, (0, 0), *style)[2] + em // 3
        blank = np.zeros((2 * em, width), np.uint8)
        cv2.putText(blank, letters, (em // 6, em * 13 // 10), 255, *style)
        return blank

    for letter in sorted(set(line) - {"?"}):
        if not letter.isprintable() or np.array_equal(strip(letter), strip("?")):
            raise PhotograftError(f"The built-in font has no {letter!r}. Set 'font' to a file.")
    return strip(line)


def _from_file(line: str, em: int, file: Path) -> Array:
    import PIL.Image
    from PIL import ImageDraw, ImageFont

    try:
        font = ImageFont.FreeTypeFont(file, em)
    except OSError as error:
        raise FileError(f"Cannot read the font {file}: {error}.") from error
    strip = PIL.Image.new("L", (math.ceil(font.getlength(line)) + em // 3, 2 * em))
    ImageDraw.Draw(strip).text((em // 6, em * 13 // 10), line, 255, font, "ls")
    return np.asarray(strip)
