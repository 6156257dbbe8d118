"""The inspector, built from the selected node's signature."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QScrollArea, QWidget

from photograft.editor.inspector.curve import GradientBar
from photograft.editor.inspector.fields import ColourField, DrawnField
from photograft.editor.inspector.row import ControlRow
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import (
    help_of,
    prediction_in_words,
    step_title,
    title_of,
    type_title,
)
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.controls import Control, acting, learner_state, step_controls
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.paths import node_at, split
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import adjusting, learning
from photograft.editor.widgets import action, button, column, holding, label, row, tip
from photograft.engine.graph import Socket, unused_name
from photograft.engine.groups import inner_graph
from photograft.engine.registry import installed

_ROOM_LIMITS = 80, 310
"""The height that it claims from the Basic panel lies between these."""


class Inspector(QScrollArea):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller, self.session = controller, controller.session
        self.rows: dict[str, ControlRow] = {}
        self._shown: tuple[str | None, list[Control]] = (None, [])
        self._place = "", ""
        self.gradient: GradientBar | None = None
        self.name = QLineEdit()
        self.name.setProperty("role", "title")
        self.name.setToolTip(tip("Click to rename."))
        self.name.editingFinished.connect(self._rename)
        self.swap, self._swaps = QPushButton("Swap for…"), QMenu(self)
        self.swap.setMenu(self._swaps)
        self._swaps.setToolTipsVisible(True)
        self._swaps.aboutToShow.connect(self._offer_swaps)
        self.bypass = button("Bypass", self._bypass, "Pass the input on unchanged.")
        self.bypass.setCheckable(True)
        self.learn = button("Learn this", self._learn, "Let a learner take this as its guess.")
        self._type, self._help = label(role="heading"), label(role="muted", wrap=True)
        self.problem, self.verdict = label(role="error", wrap=True), label(wrap=True)
        changes = row(self.swap, self.learn, None)
        self._header = holding(column(row(self.name, self.bypass), changes))
        self._about = holding(column(self._type, self._help))
        self._hint = label(role="muted", wrap=True)
        self._list = column(spacing=10)
        parts = self._hint, self._header, self.problem, self.verdict, self._list, self._about
        self.setWidget(holding(column(*parts, None, margin=12, spacing=10)))
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(280)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document, path = self.session.document, self.session.selected
        wanted = path, acting(step_controls(document, path), self.session) if path else []
        place = self.session.inside, self.session.workspace
        if is_new := wanted != self._shown or place != self._place:
            self._place = place
            self._shown = wanted
            self._rebuild(wanted[1])
            self.name.setText(self._title(path or ""))
        self._header.setVisible(bool(path))
        self._about.setVisible(bool(path))
        self._hint.setVisible(not path)
        self._hint.setText(
            f"{document.graph.description}\n\nSelect a step to see its settings.".strip()
        )
        if path:
            node = node_at(document, path)
            is_technical = self.session.shows_details or self.session.workspace == "Graph"
            kind = node.type
            self._type.setText(kind.name if self.session.shows_details else type_title(kind))
            self._type.setVisible(is_technical)
            self.swap.setVisible(is_technical)
            self.bypass.setText("Bypass" if is_technical else "Turn off")
            self._help.setText(help_of(kind))
            self.learn.setVisible(learning.can_learn_output(document, path))
            self.bypass.setChecked(node.bypassed)
        summary = self.controller.previews.summaries.get(path or "", Summary())
        verdict = ""
        if summary.prediction and path in document.learners:
            state = learner_state(document, self.session.photo, path)
            verdict = prediction_in_words(summary.prediction, state)
        for line, text in ((self.problem, str(summary.error or "")), (self.verdict, verdict)):
            line.setText(text)
            line.setVisible(bool(text))
        for each in self.rows.values():
            each.refresh()
        if self.gradient:
            self.gradient.show_colours(*(field.colour for field in self._gradient_ends))
        if is_new:
            self._claim_room()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def _claim_room(self) -> None:
        is_shared = self.rows and self.session.workspace == "Macro"
        parts = self._header, *self.rows.values()
        needed = 40 + sum(part.sizeHint().height() + 10 for part in parts) if is_shared else 0
        self.setMinimumHeight(min(max(needed, _ROOM_LIMITS[0]), _ROOM_LIMITS[1]))

    def _rebuild(self, controls: list[Control]) -> None:
        while item := self._list.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.rows = {}
        for control in controls:
            self.rows[unused_name(control.port.name, self.rows)] = ControlRow(
                self.controller, control
            )
        ends = self._gradient_ends
        self.gradient = GradientBar() if len(ends) == 2 else None
        if self.gradient:
            self.gradient.stop_clicked.connect(lambda index: ends[index].swatch.click())
        parts: list[QWidget] = [*filter(None, [self.gradient]), *self.rows.values()]
        for part in sorted(parts, key=_is_caption):
            self._list.addWidget(part)

    @property
    def _gradient_ends(self) -> list[ColourField]:
        by_role = {each.control.port.role: each.field for each in self.rows.values()}
        fields = by_role.get("start_colour"), by_role.get("end_colour")
        return [field for field in fields if isinstance(field, ColourField)]

    def _title(self, path: str) -> str:
        """The graph has the steps of all photos, so there each goes by its own name."""
        is_graph = self.session.workspace == "Graph"
        return title_of(path) if is_graph else step_title(self.session.document, path)

    def _rename(self) -> None:
        path, name = self.session.selected, self.name.text().strip()
        self.name.setModified(False)
        if path and name != self._title(path) and not self.session.rename(path, name):
            self.name.setText(self._title(path))

    def _learn(self) -> None:
        learning.learn(self.controller, Socket(self.session.selected or ""))

    def _bypass(self) -> None:
        (inside, name), bypassed = split(self.session.selected or ""), self.bypass.isChecked()
        self.session.apply("Bypass", lambda d: d.edit(lambda g: g.bypass(name, bypassed), inside))

    def _offer_swaps(self) -> None:
        path = self.session.selected or ""
        inside, name = split(path)
        graph = inner_graph(self.session.document.graph, inside)
        self._swaps.clear()
        for kind in wiring.alternatives(graph, name, installed().types.values()):
            swap = partial(adjusting.swap, self.session, path, kind)
            title = kind.name if self.session.shows_details else type_title(kind)
            self._swaps.addAction(action(self._swaps, title, swap, hint=help_of(kind)))
        if self._swaps.isEmpty():
            self._swaps.addAction("Nothing else fits here").setEnabled(False)


def _is_caption(part: QWidget) -> bool:
    """Whether a row only tells of what was drawn on the picture. Those go below the sliders."""
    return isinstance(part, ControlRow) and isinstance(part.field, DrawnField)
