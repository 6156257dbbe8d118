"""The tool that drags landmarks, and the handles of the selected node."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from photograft.editor import theme
from photograft.editor.model.display.handles import Handle, Handles, handles_for
from photograft.editor.model.display.pictures import LabelMarker
from photograft.editor.model.edits.building import same_frame
from photograft.editor.model.edits.controls import Control, change_all, controls_of
from photograft.editor.model.workflows import labelling
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.painting import draw_box, pen, place, square
from photograft.editor.viewer.pens import draw_guide
from photograft.editor.viewer.view import PictureView, PointerEvent, Tool
from photograft.engine.graph import Socket
from photograft.values import Point

_REACH = 9


class MoveTool(Tool):
    cursor = Qt.CursorShape.ArrowCursor

    def __init__(self, view: PictureView, sketching: Sketching) -> None:
        self._view, self._sketching, self._controller = view, sketching, sketching.controller
        self._session = sketching.session
        self._controls: dict[str, Control] = {}
        self.handles = Handles()
        self._follow: Callable[[Point], None] | None = None
        self._landmark: tuple[LabelMarker, int] | None = None
        self._dragged_to: Point | None = None

    def refresh(self) -> None:
        session, shape = self._session, self._view.frame.picture.shape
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
        summaries, controls = self._controller.previews.summaries, self._controls.items()
        values = {name: control.value(session, summaries) for name, control in controls}
        numbers = {name: value for name, value in values.items() if value is not None}
        self.handles = handles_for(numbers, shape, self._sketching.extent())

    def press(self, event: PointerEvent) -> bool:
        rect = self._view.picture_rect
        at = place(event.position, rect)

        def gap(position: Point) -> float:
            return (place(position, rect) - at).manhattanLength()

        landmarks = [
            (gap(point), marker, index)
            for marker in self._view.frame.picture.markers
            for index, point in enumerate([] if marker.points is None else marker.points.tolist())
        ]
        if landmarks and (nearest := min(landmarks, key=lambda each: each[0]))[0] < _REACH:
            self._landmark = nearest[1:]
            return True
        near = [handle for handle in self.handles.all if gap(handle.position) < 1.5 * _REACH]
        inside = self._outline(rect).containsPoint(at, Qt.FillRule.OddEvenFill)
        handle = near[-1] if near else self.handles.body if inside else None
        if handle:
            self._hold(handle, event.position)
        return handle is not None

    def _hold(self, handle: Handle, start: Point) -> None:
        gesture, controls = object(), self._controls
        dx, dy = handle.position[0] - start[0], handle.position[1] - start[1]

        def follow(to: Point) -> None:
            changes = handle.moved((to[0] + dx, to[1] + dy)).items()
            values = [(controls[n], controls[n].port.clamp(round(v, 5))) for n, v in changes]
            change_all(self._session, "Transform", values, gesture)

        self._follow = follow

    def drag(self, event: PointerEvent) -> None:
        if self._follow:
            self._follow(event.position)
        elif self._landmark:
            self._dragged_to = event.position

    def release(self) -> None:
        if self._landmark and self._dragged_to:
            marker, index = self._landmark
            labelling.move_landmark(
                self._controller, marker.name, marker.subject, index, self._dragged_to
            )
        self.cancel()

    def cancel(self) -> None:
        self._follow = self._landmark = self._dragged_to = None

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        draw_guide(painter, lambda: painter.drawPolygon(self._outline(rect)))
        edge = pen(theme.faded("black", 0.7))
        for handle in self.handles.all:
            box = square(place(handle.position, rect), 5)
            draw_box(
                painter,
                box,
                theme.ACCENT if handle.is_round else "white",
                edge,
                1 + 4 * handle.is_round,
            )
        if self._dragged_to:
            draw_box(painter, square(place(self._dragged_to, rect), 4), "white", edge, 4)

    def _outline(self, rect: QRectF) -> QPolygonF:
        return QPolygonF([place(point, rect) for point in self.handles.outline])
