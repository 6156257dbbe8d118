"""The tool that drags landmarks, predicted strokes, and the handles of the selected node."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from photograft.editor import theme
from photograft.editor.model.display.handles import (
    Handle,
    Handles,
    dragged_stroke,
    handles_for,
    moved_ends,
)
from photograft.editor.model.display.pictures import LabelMarker
from photograft.editor.model.edits.building import same_frame
from photograft.editor.model.edits.controls import Control, answer_control, change_all, controls_of
from photograft.editor.model.state.ports import ON_PHOTO
from photograft.editor.model.workflows import labelling
from photograft.editor.painting import draw_box, draw_strokes, pen, place, square
from photograft.editor.viewer.pen import draw_guide
from photograft.editor.viewer.tool import Tool, Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.engine.graph import Socket
from photograft.values import Array, PhotoMap, Point, Stroke, Strokes

_REACH = 14
"""In pixels of the screen."""


class Move(Tool):
    name, title, key, icon, place = "move", "Move", "V", "move", 0
    help = "Drag handles, strokes and landmarks, or pan. The wheel zooms."
    cursor = Qt.CursorShape.ArrowCursor
    moves_landmarks = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._map = PhotoMap()
        """From the positions that the selected node is given to those in the viewer."""
        self._controls: dict[str, Control] = {}
        self.handles = Handles()
        self._follow: Callable[[Point], None] | None = None
        self._drop: Callable[[Point], None] | None = None
        self._start: Point = (0, 0)
        self._dragged_to: Point | None = None
        self._preview: Callable[[Point], Stroke] | None = None

    def refresh(self) -> None:
        session, shape = self.session, self.view.frame.picture.shape
        document, selected = session.document, session.selected
        viewed = session.viewed or document.graph.output
        self.handles = Handles()
        if not (selected and shape and viewed and same_frame(document, viewed, Socket(selected))):
            return
        self._controls = {
            control.port.role: control
            for control in controls_of(document, selected)
            if control.port.role
            and control.port.type is float
            and (control.learner or not control.source)
        }
        summaries, controls = self.controller.previews.summaries, self._controls.items()
        values = {name: control.value(session, summaries) for name, control in controls}
        numbers = {name: value for name, value in values.items() if value is not None}
        node = document.flat[selected]
        is_anchored = (port := node.type.input_for(ON_PHOTO)) and node.setting(port)
        self._map = self.view.frame.photo_map if is_anchored else PhotoMap()
        self.handles = handles_for(
            moved_ends(numbers, self._map), shape, self.bench.sketching.extent()
        )

    def press(self, event: PointerEvent) -> bool:
        self._start, rect = event.position, self.view.picture_rect
        at = place(event.position, rect)
        if landmark := self._landmark_near(at):
            self._hold_landmark(*landmark)
        elif grip := self._stroke_near(at):
            self._hold_stroke(*grip)
        elif near := [h for h in self.handles.all if self._gaps([h.position], at)[0] < _REACH]:
            self._hold(near[-1])
        elif self._select_part(event.position):
            if self.handles.body:
                self._hold(self.handles.body)
        elif self.handles.body and self._outline(rect).containsPoint(at, Qt.FillRule.OddEvenFill):
            self._hold(self.handles.body)
        return bool(self._follow or self._drop)

    def drag(self, event: PointerEvent) -> None:
        if self._follow:
            self._follow(event.position)
        elif self._drop:
            self._dragged_to = event.position

    def release(self) -> None:
        if self._drop and self._dragged_to:
            self._drop(self._dragged_to)
        self.cancel()

    def cancel(self) -> None:
        self._follow = self._drop = self._preview = self._dragged_to = None

    def nudge(self, by: Point) -> None:
        if self.handles.body:
            self._start = 0, 0
            self._hold(self.handles.body)(by)
            self.cancel()

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        draw_guide(painter, lambda: painter.drawPolygon(self._outline(rect)))
        edge = pen(theme.faded("black", 0.7))
        for handle in self.handles.all:
            box, fill = (
                square(place(handle.position, rect), 5),
                theme.ACCENT if handle.is_round else "white",
            )
            draw_box(painter, box, fill, edge, 1 + 4 * handle.is_round)
        for marker in self.view.frame.picture.markers:
            for point in [] if marker.points is None else marker.points.tolist():
                draw_box(painter, square(place(point, rect), 1.8), QColor(*marker.colour), None, 2)
        if self._dragged_to and self._preview:
            draw_strokes(
                painter, [self._preview(self._dragged_to)], rect, theme.faded("white", 0.7)
            )
        elif self._dragged_to:
            draw_guide(
                painter, lambda: painter.drawEllipse(place(self._dragged_to or (0, 0), rect), 6, 6)
            )
        elif pointer and (landmark := self._landmark_near(pointer)):
            at = place(_point_of(*landmark), rect)
            draw_guide(painter, lambda: painter.drawEllipse(at, 6, 6))
        elif pointer and (grip := self._stroke_near(pointer)):
            stroke = self.view.frame.picture.strokes.strokes[grip[0]]
            draw_strokes(painter, [stroke], rect, theme.faded("white", 0.35))
            for end in (0, -1):
                draw_box(painter, square(place(stroke.points[end], rect), 4), "white", edge, 4)

    def _select_part(self, position: Point) -> bool:
        """Select the part of a composite that was pressed, if there is one."""
        shape = self.view.frame.picture.shape
        part = (
            self.bench.sketching.part_at(position, shape)
            if shape and not self.session.viewed
            else ""
        )
        if part:
            self.session.select(part)
            self.refresh()
        return bool(part)

    def _gaps(self, positions: Sequence[Point] | Array, at: QPointF) -> Array:
        """How far positions lie from a point of the screen, in pixels."""
        rect = self.view.picture_rect
        pixels = np.multiply(positions, (rect.width(), rect.height()))
        gaps: Array = np.hypot(*(pixels - (at.x() - rect.x(), at.y() - rect.y())).T)
        return gaps

    def _landmark_near(self, at: QPointF) -> tuple[LabelMarker, int] | None:
        nearest, found = float(_REACH), None
        for marker in self.view.frame.picture.markers:
            if (
                marker.points is not None
                and (gaps := self._gaps(marker.points, at)).min() < nearest
            ):
                nearest, found = gaps.min(), (marker, int(gaps.argmin()))
        return found

    def _stroke_near(self, at: QPointF) -> tuple[int, int | None] | None:
        """The index of a learner's stroke under the pointer, and which end of it, if any."""
        frame, rect = self.view.frame, self.view.picture_rect
        if not (frame.source and frame.source.node in self.session.document.learners):
            return None
        nearest, found = 0.0, None
        for index, stroke in enumerate(frame.picture.strokes.strokes):
            radius = stroke.diameter * math.hypot(rect.width(), rect.height()) / 2
            points = np.array(stroke.points)
            dense = np.linspace(points, np.roll(points, -1, axis=0), 24)[
                :, : max(len(points) - 1, 1)
            ]
            gap = self._gaps(dense.reshape(-1, 2), at).min() - max(radius, _REACH / 2)
            if gap < nearest:
                ends = self._gaps(points[[0, -1]], at)
                is_end = ends.min() < _REACH / 2 and ends.max() > 2 * _REACH
                nearest, found = gap, (index, (0, -1)[int(ends.argmin())] if is_end else None)
        return found

    def _hold(self, handle: Handle) -> Callable[[Point], None]:
        gesture, controls = object(), self._controls
        dx, dy = handle.position[0] - self._start[0], handle.position[1] - self._start[1]

        def follow(to: Point) -> None:
            changes = moved_ends(handle.moved((to[0] + dx, to[1] + dy)), self._map.inverse).items()
            values = [(controls[n], controls[n].port.clamp(round(v, 5))) for n, v in changes]
            change_all(self.session, "Transform", values, gesture)

        self._follow = follow
        return follow

    def _hold_landmark(self, marker: LabelMarker, index: int) -> None:
        self._drop = partial(
            labelling.move_landmark, self.controller, marker.name, marker.subject, index
        )

    def _hold_stroke(self, index: int, end: int | None) -> None:
        frame, start = self.view.frame, self._start
        strokes, learner = frame.picture.strokes.strokes, (frame.source or Socket("")).node

        def moved(to: Point) -> Stroke:
            return dragged_stroke(strokes[index], (to[0] - start[0], to[1] - start[1]), end)

        def drop(to: Point) -> None:
            answer = Strokes((*strokes[:index], moved(to), *strokes[index + 1 :]))
            answer = answer.anchored(frame.photo_map, frame.picture.shape or (1, 1))
            control = answer_control(self.session.document, learner)
            change_all(self.session, "Move stroke", [(control, answer)], None)

        self._preview, self._drop = moved, drop

    def _outline(self, rect: QRectF) -> QPolygonF:
        return QPolygonF([place(point, rect) for point in self.handles.outline])


def _point_of(marker: LabelMarker, index: int) -> Point:
    assert marker.points is not None
    x, y = marker.points[index].tolist()
    return x, y
