"""What all tools share that draw a path."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from photograft.editor import theme
from photograft.editor.model.edits.building import same_frame, same_photo
from photograft.editor.painting import draw_strokes, pen, place
from photograft.editor.viewer.tool import Tool, Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.engine.graph import Socket
from photograft.values import Point, Stroke

SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier

_DECIMALS = 6
_LIGHTEST_PRESSURE = 0.02


class Pen(Tool):
    """It follows a drag, shows it as a stroke, and hands that to `take`."""

    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.events: list[PointerEvent] = []

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        """A stroke is finished. Its positions are those of the picture in the viewer."""

    def picture(self) -> Socket | None:
        """The output whose picture the strokes are for. None is the result."""
        return None

    def diameter(self) -> float:
        return self.bench.tip.diameter

    def ink(self) -> QColor:
        return theme.faded(theme.GOOD, 0.6)

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        return bool(keys & ALT)

    def path(self) -> list[Point]:
        return [event.position for event in self.events]

    @property
    def is_drawing(self) -> bool:
        return bool(self.events)

    def begin(self) -> None:
        self.show_picture()

    def resize(self, by: int) -> None:
        self.bench.tip.resize(by)

    def show_picture(self) -> bool:
        """Show the picture that a stroke would go to. False if another was in the viewer."""
        session, document = self.session, self.session.document
        viewed, wanted = (
            each or document.graph.output for each in (session.viewed, self.picture())
        )
        if wanted is None or (viewed and same_frame(document, viewed, wanted)):
            return True
        session.view(self.picture())
        return False

    def press(self, event: PointerEvent) -> bool:
        self.show_picture()
        self.events = [event] if self._may_draw() else []
        if not self.events:
            self.session.show_hint("This tool draws on another picture. Draw again on that one.")
        return True

    def drag(self, event: PointerEvent) -> None:
        if self.events and self.pixels_between(event.position, self.events[-1].position) > 2:
            self.events.append(event)

    def release(self) -> None:
        if self.events:
            stroke, keys = self.stroke(), self.events[0].keys
            self.cancel()
            self.take(stroke, keys)

    def cancel(self) -> None:
        self.events = []

    def stroke(self) -> Stroke:
        first, path = self.events[0], self.path()
        pressures = [
            round(max(event.pressure, _LIGHTEST_PRESSURE), 3)
            for event in self.events
            if event.pressure is not None
        ]
        return Stroke(
            tuple((round(x, _DECIMALS), round(y, _DECIMALS)) for x, y in path),
            self.diameter(),
            tuple(pressures) if len(pressures) == len(path) else (),
            first.erases or self.subtracts(first.keys),
        )

    def on_photo(self, stroke: Stroke) -> Stroke:
        """A stroke of the picture in the viewer, anchored so that it stays on the same thing."""
        frame = self.view.frame
        return stroke.anchored(frame.photo_map, frame.picture.shape or (1, 1))

    def in_view(self, stroke: Stroke) -> Stroke:
        """The inverse of `on_photo`, for the picture that the viewer has by now."""
        frame = self.view.frame
        return stroke.laid_on(frame.photo_map, frame.picture.shape or (1, 1))

    def show_until_done(self, stroke: Stroke) -> None:
        ink = ink if (ink := self.ink()).alpha() else QColor("white")
        anchored = self.on_photo(stroke)
        self.bench.pending.append(
            lambda painter, rect: draw_strokes(painter, [self.in_view(anchored)], rect, ink)
        )

    def pixels_between(self, a: Point, b: Point) -> float:
        rect = self.view.picture_rect
        return (place(a, rect) - place(b, rect)).manhattanLength()

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if not (ink := self.ink()).alpha():
            return
        if self.events:
            draw_strokes(painter, [self.stroke()], rect, ink)
        if pointer:
            radius = self.diameter() * math.hypot(rect.width(), rect.height()) / 2
            draw_guide(painter, lambda: painter.drawEllipse(pointer, radius, radius))

    def _may_draw(self) -> bool:
        """On the photo that the stroke will go to, even if the screen has it framed otherwise."""
        frame, document = self.view.frame, self.session.document
        viewed = self.session.viewed or document.graph.output
        if not (viewed and frame.source and frame.source.node in document.flat.nodes):
            return True
        return same_photo(document, frame.source, viewed)


def draw_guide(painter: QPainter, draw: Callable[[], object]) -> None:
    """A thin line that shows on any picture."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in (pen(theme.faded("black", 0.55), 3), pen("white", 1.2)):
        painter.setPen(line)
        draw()
