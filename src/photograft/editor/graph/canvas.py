"""The diagram of a graph as a place to edit it: gestures become edits of the document."""

from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsSceneMouseEvent, QToolTip

from photograft.editor.graph.diagram import Diagram
from photograft.editor.graph.items import (
    GroupPorts,
    NodeBox,
    PortDot,
)
from photograft.editor.graph.wires import Wire
from photograft.editor.keys import take_keys
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.arrange import moved
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.widgets import tip
from photograft.engine.graph import Graph
from photograft.engine.ports import fits


class Canvas(Diagram):
    menu_wanted = Signal(QPoint)
    wire_dropped: Any = Signal(object, object)
    """A wire from a PortDot ended on a NodeBox, or on None, rather than on a port."""
    wire_double_clicked: Any = Signal(object, object)
    """With the input that it leads to, and the place in the scene."""
    _start_port: Any
    _detached_port: Any

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.pipe_collision = False  # NodeGraphQt would take the first wire, fitting or not.
        self.viewport().setMouseTracking(True)
        self.setAcceptDrops(False)  # The window takes dropped files.
        self.moved_nodes.connect(self._store_places)
        self.node_backdrop_updated.connect(self._backdrop_resized)
        self.connection_sliced.connect(self._cut)
        self.insert_node.connect(self._splice)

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
        wire.setSelected(False)
        target = wire.input_port.socket
        if not self.session.edit_graph(
            f"Insert {name}", lambda graph: wiring.splice(self._with_places(graph), name, target)
        ):
            self._store_places()

    def _mark_wire_under(self, name: str) -> None:
        """Choose the wire that a dragged node would drop into: the nearest one that it fits."""
        graph, box = self.session.graph, self.boxes[name]
        is_loose = not graph.dag.degree(name)  # Any other node is just passing by.
        touched = [item for item in box.collidingItems() if is_loose and isinstance(item, Wire)]
        fitting = [wire for wire in touched if wiring.fits_on(graph, name, wire.input_port.socket)]

        def distance(wire: Wire) -> float:
            centre, path = box.sceneBoundingRect().center(), wire.path()
            return float(
                min((path.pointAtPercent(i / 20) - centre).manhattanLength() for i in range(21))
            )

        nearest = min(fitting, key=distance, default=None)
        for wire in self.selected_pipes():
            wire.setSelected(False)
        if nearest:
            nearest.setSelected(True)
        self.COLLIDING_state = nearest is not None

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
            self.session.show_hint("A wire runs from an output to an input.")
        elif end:
            source, target = (start, end) if start.port_type == "out" else (end, start)
            if not self.session.edit_graph(
                "Wire", lambda g: wiring.disconnect(g, cut).connect(source.socket, target.socket)
            ):
                QToolTip.showText(event.screenPos(), tip(self.session.message.text))
        elif lifted:
            self.session.edit_graph("Cut wire", lambda graph: wiring.disconnect(graph, cut))
        elif ports := next((item for item in under if isinstance(item, GroupPorts)), None):
            self._offer_by_group(start, ports)
        elif box is not start.node:
            self.wire_dropped.emit(start, box)
        self._redraw_wires(self.session.graph)

    def _offer_by_group(self, dot: PortDot, ports: GroupPorts) -> None:
        if ports.are_inputs != (dot.port_type == "in"):
            self.session.show_hint("Drag an input to Inputs, or an output to Outputs.")
        else:
            offer = wiring.promoted if ports.are_inputs else wiring.exposed
            self.session.edit_graph("Add a port to the group", lambda g: offer(g, dot.socket))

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
        self._keeps_all_in_view = False
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        under = self.items(at := event.position().toPoint())
        wire = next((item for item in under if isinstance(item, Wire)), None)
        if wire and not any(isinstance(item, NodeBox | PortDot) for item in under):
            self.wire_double_clicked.emit(wire.input_port.socket, self.mapToScene(at))
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        take_keys(self)
        super().mouseMoveEvent(event)
        if self.LMB_state and not (
            self.ALT_state or self._rubber_band.isActive or self._start_port
        ):
            chosen = self.chosen
            if len(chosen) == 1:
                self._mark_wire_under(chosen[0])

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
