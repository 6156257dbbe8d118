"""NodeGraphQt's viewer as a view of the document: gestures become edits, and edits redraw it."""

from collections.abc import Iterable
from typing import Any

from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QGraphicsItem, QGraphicsSceneMouseEvent, QToolTip

from photograft.editor import theme
from photograft.editor.graph.items import BackdropBox, NodeBox, NodeShape, NodeStatus, PortDot, Wire
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.arrange import moved, placed
from photograft.editor.model.edits.controls import learner_state
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.previews import Run
from photograft.editor.model.state.paths import join, member_of
from photograft.editor.model.state.session import Change
from photograft.editor.widgets import tip
from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import fits

_ZOOM_LIMITS = 0.04, 2.5


class Canvas(NodeViewer):  # type: ignore[misc]
    menu_wanted = Signal(QPoint)
    wire_dropped: Any = Signal(object, object)
    """A wire from a PortDot ended on a NodeBox, or on None, rather than on a port."""
    _start_port: Any
    _detached_port: Any

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.session, self.previews = controller.session, controller.previews
        self.boxes: dict[str, NodeBox] = {}
        self.wires: dict[tuple[Socket, Socket], Wire] = {}
        self.backdrops: list[BackdropBox] = []
        self._drawn: Graph | None = None
        self._inside = ""
        self._keeps_all_in_view = True
        self.pipe_collision = True
        self.setAcceptDrops(False)  # The window takes dropped files.
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.scene().selectionChanged.connect(self.viewport().update)
        self.moved_nodes.connect(self._store_places)
        self.node_backdrop_updated.connect(self._backdrop_resized)
        self.connection_sliced.connect(self._cut)
        self.insert_node.connect(self._splice)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._redraw)
        self.session.subscribe(Change.RUNS | Change.SUMMARIES, self._show_statuses)
        self.session.subscribe(Change.OPENED, self.frame_all)

    @property
    def chosen(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isSelected()]

    def choose(self, names: Iterable[str]) -> None:
        names = set(names)
        self.scene().clearSelection()
        for name in names & set(self.boxes):
            self.boxes[name].setSelected(True)

    def frame_all(self) -> None:
        self.frame_items([*self.boxes.values(), *self.backdrops])
        self._keeps_all_in_view = True

    def frame_items(self, items: Iterable[QGraphicsItem]) -> None:
        bounds = QRectF()
        for item in items:
            bounds |= item.sceneBoundingRect()
        room = QSizeF(self.viewport().size())
        zoom = min(room.width() / (bounds.width() + 60), room.height() / (bounds.height() + 40), 1)
        self._look_at(bounds.center(), zoom)
        self._keeps_all_in_view = False

    def _look_at(self, centre: QPointF, zoom: float) -> None:
        self._scene_range = QRectF(QPointF(), QSizeF(self.viewport().size()) / max(zoom, 0.01))
        self._scene_range.moveCenter(centre)
        self._update_scene()

    # From the document to the items.

    def _redraw(self) -> None:
        session = self.session
        if session.graph is not self._drawn:
            self._drawn = session.graph
            self._redraw_nodes(placed(session.graph))
        self._redraw_wires(session.graph)
        self._show_statuses()
        member = session.selected and member_of(session.inside, session.selected)
        if member and member not in self.chosen:
            self.choose([member])
        if session.inside != self._inside:
            self._inside = session.inside
            self.frame_all()

    def _redraw_nodes(self, graph: Graph) -> None:
        chosen, count = self.chosen, len(self.boxes)
        outlines = {name: NodeShape.of(graph, name) for name in graph.nodes}
        for name, box in list(self.boxes.items()):
            if box.outline != outlines.get(name):
                self.boxes.pop(name).delete()
        for name, node in graph.nodes.items():
            if name not in self.boxes:
                self.boxes[name] = NodeBox(name, outlines[name])
                self.scene().addItem(self.boxes[name])
                self.boxes[name].setSelected(name in chosen)
            self.boxes[name].xy_pos = node.position
        if (wanted := wiring.backdrops(graph)) != [box.backdrop for box in self.backdrops]:
            for old in self.backdrops:
                old.delete()
            self.backdrops = [BackdropBox(*each) for each in enumerate(wanted)]
            for new in self.backdrops:
                self.scene().addItem(new)
        if self._keeps_all_in_view and len(self.boxes) != count:
            self.frame_all()

    def _redraw_wires(self, graph: Graph) -> None:
        wanted = {
            (source, Socket(name, port))
            for name, node in graph.nodes.items()
            for port, source in node.wires.items()
        }
        for ends, wire in list(self.wires.items()):
            if wire.scene() is None or ends not in wanted:
                if wire.scene():
                    wire.delete()
                del self.wires[ends]
        for source, target in wanted - set(self.wires):
            start = self.boxes[source.node].plug(source.port, "out")
            end = self.boxes[target.node].plug(target.port, "in")
            wire = self.wires[source, target] = Wire(start, end)
            self.scene().addItem(wire)
            wire.draw_path(end, start)

    def _show_statuses(self) -> None:
        session, graph = self.session, self.session.graph
        runs: dict[str | None, Run] = {}
        for path, run in self.previews.runs.items():
            member = member_of(session.inside, path)
            runs[member] = runs[member] + run if member in runs else run
        for name in self.boxes.keys() & graph.nodes.keys():
            path = join(session.inside, name)
            summary = self.previews.summaries.get(path)
            error = summary and summary.error
            learns = path in session.document.learners
            self.boxes[name].show_status(
                NodeStatus(
                    summary,
                    runs.get(name),
                    bool(error and member_of(session.inside, error.node) == name),
                    graph[name].bypassed,
                    bool(graph.output and graph.output.node == name),
                    learner_state(session.document, session.photo, path) if learns else "",
                    graph[name].type.summary,
                )
            )

    # From gestures to edits.

    def _with_places(self, graph: Graph) -> Graph:
        graph = moved(graph, {name: (box.x(), box.y()) for name, box in self.boxes.items()})
        return wiring.with_backdrops(graph, (box.backdrop for box in self.backdrops))

    def _store_places(self, *_: object) -> None:
        self.session.edit_graph("Move", self._with_places)

    def _backdrop_resized(self, identity: str, _how: str, size: dict[str, float]) -> None:
        box = self.backdrops[int(identity[1:])]
        box.xy_pos, box.width, box.height = size["pos"], size["width"], size["height"]
        self._store_places()

    def _cut(self, wires: list[list[PortDot]]) -> None:
        targets = [target.socket for target, _ in wires]
        if targets:
            self.session.edit_graph("Cut wires", lambda graph: wiring.disconnect(graph, targets))

    def _splice(self, wire: Wire, name: str, *_: object) -> None:
        """Only a node without wires of its own drops into one: any other is just passing by."""
        wire.setSelected(False)
        target, loose = wire.input_port.socket, not self.session.graph.dag.degree(name)
        if not loose or not self.session.edit_graph(
            f"Insert {name}", lambda graph: wiring.splice(self._with_places(graph), name, target)
        ):
            self._store_places()

    def sceneMousePressEvent(self, event: QGraphicsSceneMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        super().sceneMousePressEvent(event)
        start, lifted = self._start_port, self._detached_port
        if start and lifted and start.sceneBoundingRect().contains(event.scenePos()):
            self._start_port, self._detached_port = lifted, start  # The user holds this end.
        if self._start_port:
            self._dim_what_does_not_fit(self._start_port)

    def apply_live_connection(self, event: QGraphicsSceneMouseEvent) -> None:
        start, lifted, self._detached_port = self._start_port, self._detached_port, None
        if start is None:
            return
        self.end_live_connection()
        self._dim_what_does_not_fit(None)
        start.hovered = False
        under = self.scene().items(event.scenePos())
        end = next((item for item in under if isinstance(item, PortDot)), None)
        box = next((item for item in under if isinstance(item, NodeBox)), None)
        dragged = (self.mapFromScene(event.scenePos()) - self._origin_pos).manhattanLength() > 6
        cut = [plug.socket for plug in (start, lifted) if lifted and plug.port_type == "in"]
        if not dragged or end is start or (end and end is lifted):
            pass
        elif end and end.port_type == start.port_type:
            self.session.show_message("A wire runs from an output to an input.", is_error=True)
        elif end:
            source, target = (start, end) if start.port_type == "out" else (end, start)
            if not self.session.edit_graph(
                "Wire", lambda g: wiring.disconnect(g, cut).connect(source.socket, target.socket)
            ):
                QToolTip.showText(event.screenPos(), tip(self.session.message.text))
        elif lifted:
            self.session.edit_graph("Cut wire", lambda graph: wiring.disconnect(graph, cut))
        elif box is not start.node:
            self.wire_dropped.emit(start, box)
        self._redraw_wires(self.session.graph)

    def _validate_accept_connection(self, start: PortDot, end: PortDot) -> bool:
        source, target = (start, end) if start.port_type == "out" else (end, start)
        return start.port_type != end.port_type and fits(
            source.kind, self.session.graph.port(target.socket).type
        )

    def _validate_reject_connection(self, *_: PortDot) -> bool:
        return False

    def _dim_what_does_not_fit(self, start: PortDot | None) -> None:
        for box in self.boxes.values():
            for plug in (*box.inputs, *box.outputs):
                bright = start in (None, plug) or self._validate_accept_connection(start, plug)
                plug.setOpacity(1 if bright else 0.15)

    # Qt's events.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        held, key = event.modifiers(), Qt.KeyboardModifier  # NodeGraphQt misses keys held before.
        self.ALT_state, self.SHIFT_state = (
            bool(held & key.AltModifier),
            bool(held & key.ShiftModifier),
        )
        self.CTRL_state, self.COLLIDING_state = bool(held & key.ControlModifier), False
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        panned, wired = self.ALT_state, self._start_port is not None
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not (panned or wired):
            chosen = self.chosen
            self.session.select_member(chosen[0] if len(chosen) == 1 else None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.RMB_state = False
        box = next((item for item in self.items(event.pos()) if isinstance(item, NodeBox)), None)
        if box and not box.isSelected():
            self.session.select_member(box.name)
        self.menu_wanted.emit(event.globalPos())

    def focusNextPrevChild(self, _forward: bool) -> bool:
        return False  # Tab opens the search.

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._keeps_all_in_view:
            self.frame_all()
        else:
            self._look_at(self._scene_range.center(), self._zoom)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, QColor(theme.DEEP))

    def scale(self, factor: float, _: float, pos: QPointF | None = None) -> None:
        zoom = min(max(self._zoom * factor, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1])
        self._keeps_all_in_view = False
        super().scale(zoom / self._zoom, 1, pos)

    def _set_viewer_pan(self, x: float, y: float) -> None:
        self._keeps_all_in_view = False
        super()._set_viewer_pan(x, y)

    @property
    def _zoom(self) -> float:
        return float(self.transform().m11())
