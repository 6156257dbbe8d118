"""Drawing pictures and badges: the same in the viewer, on nodes and in lists."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QImage, QPainter, QPen, QPolygonF

from photograft.editor import theme
from photograft.editor.model.display.pictures import Layer, Picture
from photograft.values import Box, Point, Shape, Stroke

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


def fitted(shape: Shape, within: QRectF) -> QRectF:
    """The largest rectangle of a shape inside another."""
    scale = min(within.width() / shape[1], within.height() / shape[0])
    rect = QRectF(QPointF(), QSizeF(shape[1] * scale, shape[0] * scale))
    rect.moveCenter(within.center())
    return rect


def place(position: Point, rect: QRectF) -> QPointF:
    return rect.topLeft() + QPointF(position[0] * rect.width(), position[1] * rect.height())


def square(centre: QPointF, radius: float) -> QRectF:
    return QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)


def pen(colour: QColor | str, width: float = 1) -> QPen:
    style = Qt.PenStyle.SolidLine
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_layer(painter: QPainter, layer: Layer, rect: QRectF) -> None:
    """From the smallest level that is sharp enough. Much enlarged, pixels show as squares."""
    if not layer:
        return
    needed = painter.deviceTransform().mapRect(rect).width()
    level = next((each for each in reversed(layer) if each.shape[1] >= needed), layer[0])
    height, width = level.shape[:2]
    image = QImage(level.data, width, height, 4 * width, QImage.Format.Format_ARGB32_Premultiplied)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, needed < 4 * width)
    painter.drawImage(rect, image)


def draw_picture(painter: QPainter, picture: Picture, rect: QRectF) -> None:
    painter.fillRect(rect, _chequers())
    draw_layer(painter, picture.base, rect)
    draw_layer(painter, picture.overlay, rect)
    draw_strokes(painter, picture.strokes.strokes, rect, theme.faded(theme.GOOD, 0.7))


def draw_thumbnail(painter: QPainter, picture: Picture | None, within: QRectF) -> None:
    painter.fillRect(within, QColor(theme.DEEP))
    if picture and picture.shape:
        painter.save()
        painter.setClipRect(within, Qt.ClipOperation.IntersectClip)
        draw_picture(painter, picture, fitted(picture.shape, within))
        painter.restore()


def draw_strokes(
    painter: QPainter, strokes: Iterable[Stroke], rect: QRectF, colour: QColor
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for stroke in strokes:
        ink = theme.faded(theme.BAD, colour.alphaF()) if stroke.erases else colour
        width = max(stroke.diameter * math.hypot(rect.width(), rect.height()), 1.2)
        points = [place(point, rect) for point in stroke.points]
        points.append(points[-1] + QPointF(0.01, 0))  # So that one point shows as a dot.
        if not stroke.pressures:
            painter.setPen(pen(ink, width))
            painter.drawPolyline(QPolygonF(points))
        for segment, pressure in zip(pairwise(points), stroke.pressures, strict=False):
            painter.setPen(pen(ink, width * pressure))
            painter.drawLine(*segment)


def draw_text(
    painter: QPainter,
    rect: QRectF,
    text: str,
    colour: QColor | str = theme.TEXT,
    size: int = 12,
    bold: bool = False,
    align: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """One line, cut short if it is too long."""
    painter.setFont(theme.font(size, bold))
    painter.setPen(QColor(colour))
    short = painter.fontMetrics().elidedText(text, elide, int(rect.width()))
    painter.drawText(rect, align, short)


def text_width(text: str, size: int, bold: bool = True) -> int:
    return QFontMetrics(theme.font(size, bold)).horizontalAdvance(text)


def draw_box(
    painter: QPainter,
    rect: QRectF,
    fill: QColor | str | None,
    outline: QPen | None = None,
    radius: float = 6,
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(outline or QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, radius, radius)


def draw_frame(painter: QPainter, part: Box, rect: QRectF) -> None:
    """A bright line with a dark rim, which shows on any picture."""
    frame = QRectF(place((part.left, part.top), rect), place((part.right, part.bottom), rect))
    for outline in (pen(theme.DEEP, 3), pen("white")):
        draw_box(painter, frame, None, outline, 0)


def draw_badge(
    painter: QPainter, at: QPointF, text: str, colour: QColor | str, anchor: float = 0
) -> QRectF:
    """A word on a dark pill. `anchor` is 0 if `at` is its left end, and 1 if it is its right."""
    painter.setFont(theme.font(10, bold=True))
    width = painter.fontMetrics().horizontalAdvance(text) + 14
    rect = QRectF(at.x() - anchor * width, at.y() - 9, width, 18)
    draw_box(painter, rect, theme.faded(theme.DEEP, 0.85), radius=9)
    draw_text(painter, rect, text, colour, 10, True, CENTRE)
    return rect


@cache
def _chequers() -> QBrush:
    tile = QImage(16, 16, QImage.Format.Format_RGB32)
    tile.fill(QColor("#3a3a3a"))
    with QPainter(tile) as painter:
        for corner in (0, 8):
            painter.fillRect(corner, corner, 8, 8, QColor("#4a4a4a"))
    return QBrush(tile)
