"""A drawing of lines, areas, dots and text, which is written as SVG, PNG or PDF."""

import html
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2
import numpy as np

SUFFIXES = (".png", ".svg", ".pdf")
SOFTWARE = "photograft plot"
"""Stands near the start of each PNG, which tells it from a photo."""
FONT_SIZE = 13

Point = tuple[float, float]
_OVERSAMPLING = 3
_SHARE_BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}


class _Shape(NamedTuple):
    points: list[Point]
    colour: str
    width: float
    """Of its line. 0 fills it."""
    opacity: float


class _Text(NamedTuple):
    at: Point
    text: str
    anchor: str


@dataclass
class Drawing:
    """Lengths are in pixels from the top left, and colours are written as "#rrggbb"."""

    width: int
    height: int
    _shapes: list[_Shape] = field(default_factory=list)
    _texts: list[_Text] = field(default_factory=list)

    def line(self, points: Iterable[Point], colour: str, width: float = 1) -> None:
        self._shapes.append(_Shape([*points], colour, width, 1))

    def area(self, points: Iterable[Point], colour: str, opacity: float = 1) -> None:
        self._shapes.append(_Shape([*points], colour, 0, opacity))

    def dot(self, at: Point, radius: float, colour: str, opacity: float = 1) -> None:
        outline = complex(*at) + radius * np.exp(2j * np.pi * np.arange(16) / 16)
        self.area(zip(outline.real, outline.imag, strict=True), colour, opacity)

    def text(self, at: Point, text: str, anchor: Literal["start", "middle", "end"]) -> None:
        """One line, whose middle is at the height of `at`."""
        baseline = at[0], at[1] + 0.35 * FONT_SIZE
        printable = "".join(c if c.isprintable() else "?" for c in text)
        self._texts.append(_Text(baseline, printable, anchor))

    def encoded(self, suffix: str) -> bytes:
        """SVG holds the shapes themselves. PNG and PDF hold pixels, at twice the size."""
        import PIL.Image
        from PIL.PngImagePlugin import PngInfo

        if suffix == ".svg":
            return self._svg().encode()
        picture, file, notes = PIL.Image.fromarray(self._pixels(2)), io.BytesIO(), PngInfo()
        if suffix == ".pdf":
            picture.save(file, "PDF", resolution=220, quality=95, subsampling=0)
        else:
            notes.add_text("Software", SOFTWARE)
            picture.save(file, "PNG", pnginfo=notes)
        return file.getvalue()

    def _svg(self) -> str:
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}"'
            f' font-family="sans-serif" font-size="{FONT_SIZE}" stroke-linejoin="round">',
            '<rect width="100%" height="100%" fill="white"/>',
        ]
        for points, colour, width, opacity in self._shapes:
            stroke = f'fill="none" stroke="{colour}" stroke-width="{width}"'
            paint = stroke if width else f'fill="{colour}" fill-opacity="{opacity}"'
            listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            lines.append(f'<polyline points="{listed}" {paint}/>')
        for (x, y), text, anchor in self._texts:
            place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
            lines.append(f"<text {place}>{html.escape(text)}</text>")
        return "\n".join([*lines, "</svg>\n"])

    def _pixels(self, zoom: int) -> np.ndarray:
        import PIL.Image
        from PIL import ImageColor, ImageDraw

        scale = zoom * _OVERSAMPLING  # Pillow does not smooth edges.
        picture = PIL.Image.new("RGB", (self.width * scale, self.height * scale), "white")
        pen = ImageDraw.Draw(picture, "RGBA")
        for points, colour, width, opacity in self._shapes:
            scaled = [(x * scale, y * scale) for x, y in points]
            ink = *ImageColor.getrgb(colour), round(255 * opacity)
            if width:
                pen.line(scaled, ink, round(width * scale), joint="curve")
            else:
                pen.polygon(scaled, ink)
        pixels = np.array(picture.reduce(_OVERSAMPLING))
        style = cv2.FontFace("sans"), FONT_SIZE * zoom  # It has more scripts than Pillow's font.
        for (x, y), text, anchor in self._texts:
            length = cv2.getTextSize((0, 0), text, (0, 0), *style)[2]
            start = round(x * zoom - length * _SHARE_BEFORE_ANCHOR[anchor]), round(y * zoom)
            cv2.putText(pixels, text, start, (0, 0, 0), *style)
        return pixels
