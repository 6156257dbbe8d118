"""NodeGraphQt's viewer as a view of the document: its nodes, wires and statuses, and the zoom."""

from collections.abc import Iterable
from itertools import pairwise

from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QGraphicsItem

from photograft.editor import theme
from photograft.editor.graph.items import (
    BackdropBox,
    GroupPorts,
    NodeBox,
    NodeShape,
    NodeStatus,
    PortDot,
)
from photograft.editor.graph.wires import Trace, Wire, wire_path
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.routes import Rectangle
from photograft.editor.model.display.wording import help_of
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.arrange import placed
from photograft.editor.model.edits.controls import learner_state
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.previews import Run
from photograft.editor.model.state.paths import join, member_of
from photograft.editor.model.state.session import Change
from photograft.engine.graph import Graph, Socket
from photograft.io.graphs.layout import folded, main_path

_ZOOM_LIMITS = 0.04, 2.5


class Diagram(NodeViewer):  # type: ignore[misc]
    """Every edit redraws it. It makes none itself."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.session, self.previews = controller.session, controller.previews
        self.boxes: dict[str, NodeBox] = {}
        self.wires: dict[tuple[Socket, Socket], Wire] = {}
        self.backdrops: list[BackdropBox] = []
        self._drawn: Graph | None = None
        self._inside = ""
        self._member: str | None = None
        self._keeps_all_in_view = True
        """Until the user first touches the canvas, it follows the window's size."""
        self._views: dict[str, tuple[QPointF, float]] = {}
        """How each enclosing group was looked at."""
        self._obstacles: list[Rectangle] = []
        self._folded: set[str] = set()
        self.group_ports: list[GroupPorts] = []
        self._traces: list[Trace] = []
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.scene().selectionChanged.connect(self.viewport().update)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._redraw)
        self.session.subscribe(Change.RUNS | Change.SUMMARIES, self._show_statuses)
        self.session.subscribe(Change.OPENED, self._opened)

    @property
    def chosen(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isSelected()]

    def choose(self, names: Iterable[str]) -> None:
        names = set(names)
        self.scene().clearSelection()
        for name in names & set(self.boxes):
            self.boxes[name].setSelected(True)

    def frame_all(self) -> None:
        self.frame_items([*self.boxes.values(), *self.backdrops, *self.group_ports])
        self._keeps_all_in_view = True

    def frame_items(self, items: Iterable[QGraphicsItem]) -> None:
        bounds = QRectF()
        for item in items:
            bounds |= item.sceneBoundingRect()
        room = QSizeF(self.viewport().size())
        zoom = min(room.width() / (bounds.width() + 40), room.height() / (bounds.height() + 60), 1)
        self._look_at(bounds.center(), zoom)
        self._keeps_all_in_view = False

    def _look_at(self, centre: QPointF, zoom: float) -> None:
        self._scene_range = QRectF(QPointF(), QSizeF(self.viewport().size()) / max(zoom, 0.01))
        self._scene_range.moveCenter(centre)
        self._update_scene()

    # From the document to the items.

    def _opened(self) -> None:
        self._views.clear()
        self.frame_all()

    def _redraw(self) -> None:
        session, known = self.session, set(self.boxes)
        is_new = session.graph is not self._drawn
        if is_new:
            self._drawn, self._folded = session.graph, folded(session.graph)
            self._redraw_nodes(placed(session.graph))
        if is_new or session.inside != self._inside:
            self._redraw_wires(session.graph)
        self._show_statuses()
        member = session.selected and member_of(session.inside, session.selected)
        if member in self.boxes and member not in self.chosen:
            self.choose([member])
        elif not member and self.chosen == [self._member]:
            self.choose([])
        self._member = member
        if session.inside != self._inside:
            self._change_group()
        elif self._keeps_all_in_view and known != self.boxes.keys():
            self.frame_all()
        elif len(added := self.boxes.keys() - known) == 1:
            self._reveal(self.boxes[added.pop()])

    def _change_group(self) -> None:
        self._views[self._inside] = self._scene_range.center(), self._zoom
        self._inside = self.session.inside
        if self._inside in self._views:
            self._look_at(*self._views[self._inside])
            self._keeps_all_in_view = False
        else:
            self.frame_all()

    def _reveal(self, box: NodeBox) -> None:
        """Scroll to a new node if it is out of sight, and no further than that takes."""
        seen, wanted = self._scene_range, box.sceneBoundingRect()
        if not seen.contains(wanted.center()):
            both = seen | wanted.adjusted(-20, -20, 20, 20)
            self._look_at(2 * both.center() - seen.center(), self._zoom)

    def _redraw_nodes(self, graph: Graph) -> None:
        chosen = self.chosen
        outlines = {n: NodeShape.of(graph, n) for n in graph.nodes if n not in self._folded}
        for name, box in list(self.boxes.items()):
            if box.outline != outlines.get(name):
                self.boxes.pop(name).delete()
        for name, outline in outlines.items():
            if name not in self.boxes:
                self.boxes[name] = NodeBox(name, outline)
                self.scene().addItem(self.boxes[name])
                self.boxes[name].setSelected(name in chosen)
            self.boxes[name].xy_pos = graph[name].position
        if (wanted := wiring.backdrops(graph)) != [box.backdrop for box in self.backdrops]:
            for old in self.backdrops:
                old.delete()
            self.backdrops = [BackdropBox(*each) for each in enumerate(wanted)]
            for new in self.backdrops:
                self.scene().addItem(new)

    def _redraw_wires(self, graph: Graph) -> None:
        boxes = self.boxes.values()
        obstacles = [Rectangle(b.x(), b.y(), b.x() + b.width, b.y() + b.height) for b in boxes]
        have_moved, self._obstacles[:] = obstacles != self._obstacles, obstacles
        wanted = {
            (source, Socket(name, port))
            for name in self.boxes
            for port, source in graph[name].wires.items()
            if source.node in self.boxes
        }
        for ends, wire in list(self.wires.items()):
            if wire.scene() is None or ends not in wanted:
                if wire.scene():
                    wire.delete()
                del self.wires[ends]
            elif have_moved:
                wire.draw_path()
        for source, target in wanted - set(self.wires):
            start, end = self._dot(source, "out"), self._dot(target, "in")
            wire = self.wires[source, target] = Wire(start, end, self._obstacles)
            self.scene().addItem(wire)
            wire.draw_path()
        links = set(pairwise(main_path(graph)))
        for (source, target), wire in self.wires.items():
            wire.set_main((source.node, target.node) in links)
        self._redraw_traces(graph)

    def _redraw_traces(self, graph: Graph) -> None:
        for item in (*self._traces, *self.group_ports):
            self.scene().removeItem(item)
        self._traces, self.group_ports = [], []
        wired = {source.node for source, _ in self.wires}
        for name in self._folded:  # A node that feeds only a folded learner would seem unused.
            for source in graph[name].wires.values():
                if source.node in self.boxes.keys() - wired:
                    start = self._dot(source, "out")
                    self._trace(start.centre, self._entry(graph, Socket(name)), start.tint)
        if self.session.inside:
            self._draw_group_ports(graph)

    def _draw_group_ports(self, graph: Graph) -> None:
        kinds = [(name, graph.port(fed[0]).type) for name, fed in graph.inputs.items()]
        inputs = GroupPorts(kinds, are_inputs=True)
        kinds = [(name, graph.output_type(source)) for name, source in graph.outputs.items()]
        outputs = GroupPorts(kinds, are_inputs=False)
        left = min((box.left for box in self._obstacles), default=0)
        right = max((box.right for box in self._obstacles), default=0)
        top = min((box.top for box in self._obstacles), default=0)
        inputs.setPos(left - 70 - inputs.rect().width(), top)
        outputs.setPos(right + 70, top)
        self.group_ports = [inputs, outputs]
        for item in self.group_ports:
            self.scene().addItem(item)
        for index, fed in enumerate(graph.inputs.values()):
            start, tint = inputs.pos() + inputs.anchor(index), inputs.ports[index][1]
            for target in fed:
                self._trace(start, self._entry(graph, target), theme.type_colour(tint))
        for index, source in enumerate(graph.outputs.values()):
            dot = self._dot(source, "out")
            self._trace(dot.centre, outputs.pos() + outputs.anchor(index), dot.tint)

    def _trace(self, start: QPointF, end: QPointF, tint: QColor) -> None:
        self._traces.append(Trace(wire_path(start, end, self._obstacles, len(self._traces)), tint))
        self.scene().addItem(self._traces[-1])

    def _dot(self, socket: Socket, side: str) -> PortDot:
        return self.boxes[socket.node].plug(socket.port, side)

    def _entry(self, graph: Graph, target: Socket) -> QPointF:
        """Where a wire to an input ends. For a folded learner that is the input that it drives."""
        shown = graph.consumers(target.node)[0] if target.node in self._folded else target
        return self._dot(shown, "in").centre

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
            owner = session.document.owners.get(path)
            learns = path in session.document.learners
            self.boxes[name].show_status(
                NodeStatus(
                    summary,
                    runs.get(name),
                    bool(error and member_of(session.inside, error.node) == name),
                    graph[name].bypassed,
                    bool(graph.output and graph.output.node == name),
                    learner_state(session.document, session.photo, path) if learns else "",
                    help_of(graph[name].type),
                    tuple(
                        (port, *self._learned(source.node))
                        for port, source in graph[name].wires.items()
                        if source.node in self._folded
                    ),
                    bool(session.pinned and session.pinned.node == path),
                    session.document.records[owner].name if owner else "",
                )
            )

    def _learned(self, name: str) -> tuple[str, str]:
        """A folded learner's value, and where that comes from."""
        session, path = self.session, join(self.session.inside, name)
        summary = self.previews.summaries.get(path, Summary())
        state = learner_state(session.document, session.photo, path)
        return "failed" if summary.error else summary.caption, state

    # Qt's events.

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
