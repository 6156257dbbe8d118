"""How nodes, ports and backdrops are drawn. NodeGraphQt's items give them their handling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from NodeGraphQt.qgraphics.node_backdrop import BackdropNodeItem
from NodeGraphQt.qgraphics.pipe import PipeItem
from NodeGraphQt.qgraphics.port import PortItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem

from photograft.editor import theme
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import title_of, words_of
from photograft.editor.model.edits.wiring import Backdrop
from photograft.editor.model.jobs.previews import Run
from photograft.editor.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_box,
    draw_text,
    draw_thumbnail,
    pen,
    square,
)
from photograft.editor.widgets import tip
from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import type_name
from photograft.io.graphs import layout
from photograft.io.graphs.layout import DOT, FOOTER, HEADER, ROW, THUMBNAIL, WIDTH
from photograft.values import Point

_DETAILED_ZOOM = 0.72
_PORTS_WIDTH, _NOTE_WIDTH = 140, 280
_NAME_PIXELS = 12, 11, 10, 9
"""From afar, a name is written on the screen in the first of these sizes that fits."""


@dataclass(frozen=True)
class NodeShape:
    """What decides a node's shape. If it changes, the item is made anew."""

    type_name: str
    inputs: tuple[tuple[str, Any], ...]
    outputs: tuple[tuple[str, Any], ...]
    has_thumbnail: bool
    height: int
    is_dot: bool

    @classmethod
    def of(cls, graph: Graph, name: str) -> "NodeShape":
        wires = graph[name].wires
        inputs = [
            (p, graph.output_type(wires[p]) if p in wires else graph.port(Socket(name, p)).type)
            for p in layout.shown_inputs(graph, name)
        ]
        outputs = [
            (port, graph.output_type(Socket(name, port)))
            for port in layout.shown_outputs(graph, name)
        ]
        size = layout.has_thumbnail(graph, name), layout.height_of(graph, name)
        return cls(
            graph[name].type.name, tuple(inputs), tuple(outputs), *size, layout.is_dot(graph, name)
        )


@dataclass(frozen=True)
class NodeStatus:
    """What a node says of itself."""

    summary: Summary | None = None
    run: Run | None = None
    has_failed: bool = False
    """Whether its summary's error is its own, and not from upstream."""
    bypassed: bool = False
    is_result: bool = False
    learner_state: str = ""
    help: str = field(default="", repr=False)
    learned: tuple[tuple[str, str, str], ...] = ()
    """For each input with a learner folded into it: its name, its value and the learner's state."""
    is_pinned: bool = False
    owner: str = ""
    """The name of the one photo that it belongs to."""

    @property
    def status(self) -> tuple[str, str]:
        """Words for the footer, and their colour."""
        if self.run and self.run.is_running:
            return "running…", theme.ACCENT
        if self.summary and (error := self.summary.error):
            return (error.reason, theme.BAD) if self.has_failed else ("blocked", theme.FAINT)
        if self.bypassed:
            return "bypassed", theme.WARM
        if self.owner:
            return f"only {self.owner}", theme.WARM
        if self.run is None:
            return "cached" if self.summary else "", theme.FAINT
        seconds = self.run.seconds
        took = f"{seconds:.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"
        return (f"ran in {took}", theme.GOOD) if self.run.is_fresh else (took, theme.FAINT)


class PortDot(PortItem):  # type: ignore[misc]
    def __init__(self, node: "NodeBox", name: str, kind: Any, side: str, index: int) -> None:
        super().__init__(node)
        self._width, self._height = 9, ROW
        self.name, self.port_type, self.multi_connection = name, side, side == "out"
        self.kind, self.tint = kind, theme.type_colour(kind)
        is_main = side == "out" and index == 0
        self.socket = Socket(node.name, "" if is_main else name)
        x = (node.width if side == "out" else 0) - self.boundingRect().width() / 2
        self.setPos(x, (DOT[1] - ROW) / 2 if node.outline.is_dot else HEADER + 3 + ROW * index)
        self.setToolTip(tip(f"{name}: {type_name(kind)}"))

    @property
    def centre(self) -> QPointF:
        centre: QPointF = self.sceneBoundingRect().center()
        return centre

    def add_pipe(self, wire: PipeItem) -> None:
        super().add_pipe(wire)
        self.update()

    def remove_pipe(self, wire: PipeItem) -> None:
        super().remove_pipe(wire)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        if any(name == self.name for name, *_ in self.node.condition.learned):
            return
        painter.setPen(pen(self.tint, 1.5))
        painter.setBrush(self.tint if self.connected_pipes or self.hovered else QColor(theme.DEEP))
        radius = 6 if self.hovered else 4
        painter.drawEllipse(self.boundingRect().center(), radius, radius)


class NodeBox(AbstractNodeItem):  # type: ignore[misc]
    def __init__(self, name: str, outline: NodeShape) -> None:
        super().__init__(name)
        self.id, self.outline, self.condition = name, outline, NodeStatus()
        self.width, self.height = DOT if outline.is_dot else (WIDTH, outline.height)
        self.inputs = [PortDot(self, *port, "in", i) for i, port in enumerate(outline.inputs)]
        self.outputs = [PortDot(self, *port, "out", i) for i, port in enumerate(outline.outputs)]

    def plug(self, port: str, side: str) -> PortDot:
        plugs = self.inputs if side == "in" else self.outputs
        return next((plug for plug in plugs if plug.name == port), plugs[0])

    def delete(self) -> None:
        plugs = (*self.inputs, *self.outputs)
        for wire in [wire for plug in plugs for wire in plug.connected_pipes]:
            wire.delete()
        super().delete()

    def show_status(self, condition: NodeStatus) -> None:
        if condition != self.condition:
            self.condition = condition
            error = condition.summary and condition.summary.error
            self.setToolTip(tip(str(error or condition.help)))
            self.update()

    def mouseDoubleClickEvent(self, _event: object) -> None:
        self.viewer().node_double_clicked.emit(self.id)

    def paint(self, painter: QPainter, *_: object) -> None:
        now, body = self.condition, self.boundingRect().adjusted(1, 1, -1, -1)
        tint = self.outputs[0].tint
        if self.outline.is_dot:
            rim = pen(theme.ACCENT, 2) if self.isSelected() else pen(tint)
            draw_box(painter, body, theme.faded(tint, 0.45), rim, DOT[1] // 2 - 1)
            return
        draw_box(painter, body, theme.RAISED, radius=8)
        painter.setOpacity(0.4 if now.bypassed else 1)
        painter.save()
        if painter.worldTransform().m11() >= _DETAILED_ZOOM:
            painter.setClipRect(QRectF(0, 0, WIDTH, HEADER))
        draw_box(painter, body, theme.faded(tint, 0.17), radius=8)
        painter.restore()
        zoom = painter.worldTransform().m11()
        bottom = self.height - (FOOTER if zoom >= _DETAILED_ZOOM else 8)
        if self.outline.has_thumbnail:
            frame = QRectF(8, bottom - THUMBNAIL, WIDTH - 16, THUMBNAIL)
            draw_thumbnail(painter, now.summary.picture if now.summary else None, frame)
        if zoom >= _DETAILED_ZOOM:
            self._write(painter)
        else:
            self._write_large(painter, zoom)
        edge = theme.ACCENT if self.isSelected() else theme.BAD if now.has_failed else None
        draw_box(painter, body, None, pen(edge, 2) if edge else pen(theme.LINE), 8)

    def _write_large(self, painter: QPainter, zoom: float) -> None:
        """From afar: the whole name at a size that can be read, a value, and dots for states."""
        now, has_thumbnail = self.condition, self.outline.has_thumbnail
        room = QRectF(6, 3, WIDTH - 12, self.height - 6 - (THUMBNAIL + 6) * has_thumbnail)
        value = now.summary.caption if now.summary and not has_thumbnail else ""
        text = "\n".join(filter(None, [title_of(self.name), value]))
        flags = int(CENTRE) | int(Qt.TextFlag.TextWordWrap)
        for pixels in _NAME_PIXELS:
            painter.setFont(theme.font(round(min(pixels / zoom, 40))))
            if room.contains(painter.boundingRect(room, flags, text)):
                break
        else:
            flags = int(CENTRE) | int(Qt.TextFlag.TextWrapAnywhere)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(room, flags, text)
        states = [now.learner_state, *(state for *_, state in now.learned)]
        colours = [theme.STATE_COLOURS[state] for state in states if state]
        if now.run and now.run.is_running:
            colours.append(theme.ACCENT)
        for index, colour in enumerate(colours):
            dot = QRectF(WIDTH - 26 - 20 * index, self.height - 26, 14, 14)
            draw_box(painter, dot, colour, pen(theme.DEEP, 2), 7)

    def _write(self, painter: QPainter) -> None:
        now = self.condition
        draw_text(painter, QRectF(10, 5, WIDTH - 20, 19), title_of(self.name), size=14, bold=True)
        line = QRectF(10, 23, WIDTH - 20, 15)
        mark = "pinned" if now.is_pinned else "result" if now.is_result else now.learner_state
        room = line.adjusted(0, 0, -6.5 * len(mark), 0)
        draw_text(painter, room, self.outline.type_name, theme.MUTED, 10)
        draw_text(painter, line, mark, theme.STATE_COLOURS.get(mark, theme.TEXT), 10, True, RIGHT)
        learned = {name: rest for name, *rest in now.learned}
        for index, plug in enumerate(self.inputs):
            line = QRectF(11, plug.y(), WIDTH - (22 if index >= len(self.outputs) else 70), ROW)
            if plug.name in learned:
                shown, state = learned[plug.name]
                colour = theme.STATE_COLOURS[state]
                draw_box(painter, line.adjusted(-5, 1, 5, -1), theme.faded(colour, 0.16), radius=7)
                draw_text(painter, line, shown, colour, 11, align=RIGHT)
                line.setWidth(line.width() - 7 * len(shown))
            draw_text(painter, line, words_of(plug.name), theme.MUTED, 11)
        for plug in self.outputs:
            line = QRectF(WIDTH / 2, plug.y(), WIDTH / 2 - 11, ROW)
            draw_text(painter, line, words_of(plug.name), theme.MUTED, 11, align=RIGHT)
        painter.setOpacity(1)
        line = QRectF(10, self.height - FOOTER, WIDTH - 20, FOOTER - 2)
        draw_text(painter, line, *now.status, size=10)
        if now.summary and not self.outline.has_thumbnail:
            value = line.adjusted(WIDTH / 2 - 10, 0, 0, 0)
            draw_text(painter, value, now.summary.caption, size=12, bold=True, align=RIGHT)


class BackdropBox(BackdropNodeItem):  # type: ignore[misc]
    ItemIsMovable = QGraphicsItem.GraphicsItemFlag.ItemIsMovable
    """NodeGraphQt reads this from the instance, where Qt 6 no longer has it."""

    def __init__(self, index: int, backdrop: Backdrop) -> None:
        super().__init__(backdrop.title)
        self.note = backdrop.text
        self.id, self.index, self.color = f"/{index}", index, (90, 110, 140, 255)
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self._sizer.set_pos(*backdrop.size)
        self.setPos(QPointF(*backdrop.position))

    @property
    def backdrop(self) -> Backdrop:
        return Backdrop(self.name, (self.x(), self.y()), (self._width, self._height), self.note)

    def on_sizer_pos_changed(self, corner: QPointF) -> None:
        self.prepareGeometryChange()
        super().on_sizer_pos_changed(corner)

    def paint(self, painter: QPainter, *_: object) -> None:
        body = self.boundingRect().adjusted(1, 1, -1, -1)
        edge = pen(theme.ACCENT if self.isSelected() else theme.LINE)
        if self.note:
            draw_box(painter, body, theme.faded(theme.WARM, 0.14), edge, 8)
            painter.setFont(theme.font(15))
            painter.setPen(QColor(theme.TEXT))
            painter.drawText(
                body.adjusted(12, 9, -12, -9), int(Qt.TextFlag.TextWordWrap), self.note
            )
            return
        draw_box(painter, body, theme.faded(theme.ACCENT, 0.06), edge, 8)
        title = QRectF(14, 6, body.width() - 28, 28)
        draw_text(painter, title, self.name, theme.MUTED, 18, bold=True)


def note_size(text: str) -> Point:
    """Enough for a note's text."""
    room = QRectF(0, 0, _NOTE_WIDTH - 24, 0)
    taken = QFontMetricsF(theme.font(15)).boundingRect(room, int(Qt.TextFlag.TextWordWrap), text)
    return _NOTE_WIDTH, max(taken.height() + 24, 80)


class GroupPorts(QGraphicsRectItem):
    """Inside a group, its own inputs or outputs. A wire that is dropped here adds one."""

    def __init__(self, ports: Sequence[tuple[str, Any]], are_inputs: bool) -> None:
        super().__init__(0, 0, _PORTS_WIDTH, HEADER + ROW * len(ports) + 10)
        self.ports, self.are_inputs = ports, are_inputs
        side = "an input" if are_inputs else "an output"
        self.setToolTip(tip(f"Drag a wire from {side} to here, and the group offers it too."))

    def anchor(self, index: int) -> QPointF:
        """Where a port's wires end, in the item's own coordinates."""
        return QPointF(_PORTS_WIDTH * self.are_inputs, HEADER + ROW * (index + 0.5))

    def paint(self, painter: QPainter, *_: object) -> None:
        draw_box(painter, self.rect().adjusted(1, 1, -1, -1), theme.PANEL, pen(theme.LINE), 8)
        title = "Inputs" if self.are_inputs else "Outputs"
        draw_text(painter, QRectF(0, 0, _PORTS_WIDTH, HEADER), title, theme.MUTED, 16, True, CENTRE)
        for index, (name, kind) in enumerate(self.ports):
            at = self.anchor(index)
            line = QRectF(12, at.y() - ROW / 2, _PORTS_WIDTH - 24, ROW)
            draw_text(painter, line, name, size=13, align=RIGHT if self.are_inputs else LEFT)
            inward = QPointF(-4 if self.are_inputs else 4, 0)
            draw_box(painter, square(at + inward, 4), theme.type_colour(kind), radius=4)
