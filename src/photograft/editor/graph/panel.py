"""The canvas with its commands."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QCursor
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from photograft.editor.graph.canvas import Canvas
from photograft.editor.graph.items import NodeBox, PortDot, note_size
from photograft.editor.graph.search import NodeSearch
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits import clipboard, node_types, wiring
from photograft.editor.model.edits.arrange import learners_in, placed, unfolded, with_folded
from photograft.editor.model.edits.node_search import GraphOffer, graph_offers
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.paths import join, split
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import adjusting
from photograft.editor.widgets import (
    action,
    ask_text,
    column,
    holding,
    menu_text,
    row,
    shrinking,
    tool_button,
)
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType
from photograft.engine.registry import installed
from photograft.engine.splice import splice_out
from photograft.errors import PhotograftError
from photograft.io.graphs.layout import WIDTH, folded, is_foldable, laid_out
from photograft.io.graphs.library import add_to_library, as_group
from photograft.io.graphs.reader import load_document
from photograft.teaching.document import Document
from photograft.values import Point


class GraphPanel(QWidget):
    maximised = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.session, self.canvas = controller.session, Canvas(controller)
        does = partial(action, self)
        self.add = does("Add node…", self._search, "Tab", "add")
        self.swap = does("Swap for…", self._swap, "S")
        self.result = does("Make the result", self._make_result, "Ctrl+R")
        self.enter = does("Enter group", self._enter, "Return")
        self.leave = does("Leave group", self._leave, "Esc", "undo")
        self.ungroup = does("Ungroup", self._ungroup, "Ctrl+Shift+G")
        self.arrange = does("Tidy up", self._arrange, "Shift+L", "arrange")
        self.frame = does("Frame", self._frame, "F", "fit", "Frame the selection, or everything")
        self.pin = does("Pin in the viewer", self._pin, "1", hint="Keep this node in the viewer")
        self.unfold = does("Open or fold its learners", self._unfold, "U")
        self.maximise = does("Maximise", self._maximise, "Ctrl+Space", "maximise")
        self.maximise.setCheckable(True)
        self._need_nodes = [
            does("Cut", self._cut, "Ctrl+X"),
            does("Copy", self._copy, "Ctrl+C"),
            does("Duplicate", self._duplicate, "Ctrl+D"),
            does("Bypass", self._bypass, "D"),
            does("Group", self._group, "Ctrl+G"),
            does("Add to library…", self._to_library, hint="Keep it, with its lessons, for Tab"),
        ]
        cut, copy, duplicate, bypass, group, keep = self._need_nodes
        self.menu = QMenu("&Graph", self)
        for section in (
            [self.add, self.swap, bypass, self.result, self.pin, self.unfold],
            [cut, copy, does("Paste", self._paste, "Ctrl+V"), duplicate],
            [does("Delete", self._delete, "Del; Backspace")],
            [
                group,
                self.ungroup,
                self.enter,
                self.leave,
                keep,
            ],
            [does("Backdrop", self._backdrop, "Ctrl+B"), does("Note…", self._note, "N")],
            [does("Select all", self._choose_all, "Ctrl+A"), self.arrange, self.frame],
        ):
            self.menu.addSeparator()
            self.menu.addActions(section)
            self.addActions(section)
        for each in self.actions():
            each.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.menu.addAction(self.maximise)
        self._place, self._back = shrinking(role="muted"), tool_button(self.leave, True)
        shown = self.add, self.arrange, self.frame, self.maximise
        buttons = [tool_button(each, True) for each in shown]
        bar = row(self._back, self._place, *buttons)
        bar.setStretch(1, 1)
        self.bar = holding(bar)
        self.setLayout(column(self.canvas))
        queued = Qt.ConnectionType.QueuedConnection  # Until the canvas is done with the mouse.
        self.canvas.menu_wanted.connect(self.menu.popup)
        self.canvas.wire_dropped.connect(self._wire_dropped, queued)
        self.canvas.node_double_clicked.connect(self._double_clicked, queued)
        self.canvas.wire_double_clicked.connect(self._reroute, queued)
        self.canvas.node_selection_changed.connect(self._enable)
        self.menu.aboutToShow.connect(self._enable)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.FILE, self._enable)

    @property
    def _one(self) -> str:
        """The selected node, if there is just one."""
        chosen = self.canvas.chosen
        return chosen[0] if len(chosen) == 1 and chosen[0] in self.session.graph.nodes else ""

    @property
    def _members(self) -> list[str]:
        """The selected nodes, with the learners that are folded into them."""
        return with_folded(self.session.graph, self.canvas.chosen)

    @property
    def _learners(self) -> list[str]:
        """The slider learners among the selected nodes, and those that drive them."""
        graph = self.session.graph
        chosen = [name for name in self.canvas.chosen if name in graph.nodes]
        return [*learners_in(graph, chosen), *(name for name in chosen if is_foldable(graph, name))]

    @property
    def _pointer(self) -> QPoint:
        """Where the mouse is, if that is on the canvas, and else the canvas's middle."""
        at, bounds = self.canvas.mapFromGlobal(QCursor.pos()), self.canvas.rect()
        inside: QPoint = at if bounds.contains(at) else bounds.center()
        return inside

    def _scene_point(self, at: QPoint) -> Point:
        point = self.canvas.mapToScene(at)
        return point.x(), point.y()

    def _enable(self, *_: object) -> None:
        session, one = self.session, self._one
        is_group = bool(one) and isinstance(session.graph[one].type, GroupType)
        enabled: dict[QAction, object] = dict.fromkeys(self._need_nodes, self.canvas.chosen)
        enabled |= {self.enter: is_group, self.ungroup: is_group, self.leave: session.inside}
        enabled |= {self.swap: one and not is_group, self.result: one and not session.inside}
        enabled |= {self.pin: one or session.pinned, self.unfold: self._learners}
        for each, condition in enabled.items():
            each.setEnabled(bool(condition))
        self._back.setVisible(bool(session.inside))
        self._place.setText(join(session.name, session.inside).strip("/").replace("/", "  /  "))

    def _offer(self, types: Iterable[NodeType], chosen: "partial[None]") -> None:
        NodeSearch(self, types, chosen).pop_up(self.canvas.mapToGlobal(self._pointer))

    def _search(self) -> None:
        after = Socket(self._one) if self._one else None
        at = self._scene_point(self._pointer)
        offers = [*installed().types.values(), *graph_offers()]
        self._offer(offers, partial(self._add, at=at, after=after))

    def _add(
        self, offer: NodeType, at: Point, after: Socket | None = None, **ends: Socket | None
    ) -> None:
        name, inside = wiring.new_name(self.session.graph, offer.name), self.session.inside

        def wired(kind: NodeType, graph: Graph) -> Graph:
            if after and wiring.inputs_for(kind, graph.output_type(after)):
                return wiring.insert_after(graph, name, kind, after)
            return wiring.add(graph, name, kind, at, **ends)

        def add(document: Document) -> Document:
            if not isinstance(offer, GraphOffer):
                return document.edit(partial(wired, offer), inside)
            other = load_document(offer.path).for_any_photo()
            document = document.edit(partial(wired, as_group(other.graph)), inside)
            return document.with_teaching_of(other, join(inside, name))

        if self.session.apply(f"Add {title_of(name)}", add):
            self.session.select_member(name)

    def _reroute(self, target: Socket, at: QPointF) -> None:
        kind, name = node_types.kind(node_types.REROUTE), wiring.new_name(self.session.graph, "dot")
        self.session.edit_graph(
            "Add reroute",
            lambda graph: wiring.with_dot(graph, name, kind, target, (at.x(), at.y())),
        )

    def _wire_dropped(self, start: PortDot, box: NodeBox | None) -> None:
        """Offer what fits: a node's ports if the wire was dropped on one, or else new nodes."""
        graph, outward = self.session.graph, start.port_type == "out"
        kind = start.kind if outward else graph.port(start.socket).type
        ports_of = wiring.inputs_for if outward else wiring.outputs_for
        if box is None:
            x, y = self._scene_point(self.canvas._previous_pos)
            end: dict[str, Any] = {"source" if outward else "target": start.socket}
            add = partial(self._add, at=(x - WIDTH * (not outward), y - 50), after=None, **end)
            return self._offer((k for k in installed().types.values() if ports_of(k, kind)), add)

        def connect(port: str) -> None:
            ends = start.socket, Socket(box.name, port)
            self.session.edit_graph("Wire", lambda g: g.connect(*ends[:: 1 if outward else -1]))

        ports = ports_of(graph[box.name].type, kind)
        if not ports:
            return self.session.show_hint(f"'{box.name}' has no port that fits this wire.")
        if len(ports) == 1:
            return connect(ports[0])
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([action(menu, menu_text(port), partial(connect, port)) for port in ports])
        return menu.popup(self.canvas.mapToGlobal(self._pointer))

    def _swap(self) -> None:
        others = wiring.alternatives(self.session.graph, self._one, installed().types.values())
        self._offer(
            others, partial(adjusting.swap, self.session, join(self.session.inside, self._one))
        )

    def _make_result(self) -> None:
        self.session.edit_graph("Make the result", lambda graph: graph.with_output(self._one))

    def _pin(self) -> None:
        source = Socket(join(self.session.inside, self._one)) if self._one else None
        self.session.pin(None if source == self.session.pinned else source)

    def _unfold(self) -> None:
        learners = self._learners
        opens = not folded(self.session.graph).isdisjoint(learners)
        label = "Open learners" if opens else "Fold learners"
        self.session.edit_graph(label, lambda graph: unfolded(graph, learners, opens))

    def _maximise(self) -> None:
        self.maximised.emit(self.maximise.isChecked())

    def _bypass(self) -> None:
        def toggle(graph: Graph) -> Graph:
            bypassed = not all(graph[name].bypassed for name in self.canvas.chosen)
            for name in self.canvas.chosen:
                graph = graph.bypass(name, bypassed)
            return graph

        self.session.edit_graph("Bypass", toggle)

    def _delete(self) -> None:
        canvas = self.canvas
        names, wires = self._members, [wire.input_port.socket for wire in canvas.selected_pipes()]
        kept = [box.backdrop for box in canvas.backdrops if not box.isSelected()]

        def delete(graph: Graph) -> Graph:
            graph = splice_out(placed(graph), names) if names else wiring.disconnect(graph, wires)
            return wiring.with_backdrops(graph, kept)

        if names or wires or len(kept) < len(canvas.backdrops):
            self.session.edit_graph("Delete", delete)

    def _copy(self) -> bool:
        try:
            text, packed = clipboard.encoded(self._chosen_part())
        except PhotograftError as error:
            self.session.show_error(error)
            return False
        content = QMimeData()
        content.setText(text)
        content.setData(clipboard.MEDIA_TYPE, packed)
        QApplication.clipboard().setMimeData(content)
        return True

    def _cut(self) -> None:
        if self._copy():
            self._delete()

    def _paste(self) -> None:
        content = QApplication.clipboard().mimeData() or QMimeData()
        try:
            part = clipboard.decoded(
                content.text(), bytes(content.data(clipboard.MEDIA_TYPE).data())
            )
        except PhotograftError as error:
            return self.session.show_error(error)
        return self._add_part(part)

    def _duplicate(self) -> None:
        self._add_part(self._chosen_part())

    def _chosen_part(self) -> Document:
        return clipboard.copied(self.session.document, self._members, self.session.inside)

    def _add_part(self, part: Document) -> None:
        before, at = set(self.session.graph.nodes), self._scene_point(self._pointer)
        self.session.select(None)
        self.session.apply("Paste", lambda d: clipboard.pasted(d, part, at, self.session.inside))
        self.canvas.choose(set(self.session.graph.nodes) - before)
        return self._enable()

    def _group(self) -> None:
        session, members = self.session, self._members
        name = wiring.new_name(session.graph, "group")
        if session.apply("Group", lambda document: document.group(members, name, session.inside)):
            session.select_member(name)

    def _to_library(self) -> None:
        session, members, one = self.session, self._members, self._one
        is_group = bool(one) and isinstance(session.graph[one].type, GroupType)
        group = one if is_group else wiring.new_name(session.graph, "group")

        def keep(name: str) -> None:
            try:
                document = session.document
                document = document if is_group else document.group(members, group, session.inside)
                path = add_to_library(document, join(session.inside, group), name)
            except PhotograftError as error:
                return session.show_error(error)
            return session.show_hint(f"Tab now finds '{path.stem}'. It is kept in {path.parent}.")

        ask_text(self, "Its name in the library", one, keep)

    def _ungroup(self) -> None:
        path = join(self.session.inside, self._one)
        self.session.apply("Ungroup", lambda document: document.ungroup(path))

    def _enter(self) -> None:
        self.session.enter(join(self.session.inside, self._one))

    def _leave(self) -> None:
        self.session.enter(split(self.session.inside)[0])

    def _backdrop(self) -> None:
        bounds = QRectF()
        for name in self.canvas.chosen:
            bounds |= self.canvas.boxes[name].sceneBoundingRect().adjusted(-28, -52, 28, 28)
        bounds = QRectF(*self._scene_point(self._pointer), 420, 300) if bounds.isNull() else bounds
        new = wiring.Backdrop(
            "Backdrop", (bounds.x(), bounds.y()), (bounds.width(), bounds.height())
        )
        self.session.edit_graph(
            "Add backdrop",
            lambda graph: wiring.with_backdrops(graph, [*wiring.backdrops(graph), new]),
        )

    def _note(self, index: int | None = None) -> None:
        """Write a new note, or change one of the backdrops that is one. No text removes it."""
        kept = wiring.backdrops(self.session.graph)
        new = wiring.Backdrop("", self._scene_point(self._pointer), (0, 0))
        old = new if index is None else kept.pop(index)

        def write(text: str) -> None:
            notes = (
                [wiring.Backdrop("", old.position, note_size(text), text)] if text.strip() else []
            )
            self.session.edit_graph("Write note", lambda g: wiring.with_backdrops(g, kept + notes))

        ask_text(self, "Note", old.text, write, lines=True)

    def _double_clicked(self, identity: str) -> None:
        self._enable()
        if identity in self.canvas.boxes:
            return next(
                each
                for each in (self.enter, self.unfold, self.pin)
                if each.isEnabled() or each is self.pin
            ).trigger()
        index, kept = int(identity[1:]), wiring.backdrops(self.session.graph)
        if kept[index].text:
            return self._note(index)

        def retitle(title: str) -> None:
            kept[index] = wiring.Backdrop(title, kept[index].position, kept[index].size)
            self.session.edit_graph("Rename backdrop", lambda g: wiring.with_backdrops(g, kept))

        return ask_text(self, "Title", kept[index].title, retitle)

    def _choose_all(self) -> None:
        self.canvas.choose(self.canvas.boxes)
        self._enable()

    def _arrange(self) -> None:
        self.session.edit_graph("Tidy up", laid_out)
        self.canvas.frame_all()

    def _frame(self) -> None:
        if chosen := self.canvas.selected_nodes():
            self.canvas.frame_items(chosen)
        else:
            self.canvas.frame_all()
