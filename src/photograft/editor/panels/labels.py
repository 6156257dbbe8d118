"""The label panel (macros paper, section 5.2): tick the labels that the selection is."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QScrollArea

from photograft.editor.icons import dot
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits.steps import steps_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import labelling
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.widgets import action, button, column, holding, label
from photograft.engine.graph import Socket
from photograft.values import Box, Mask


class LabelsPanel(QScrollArea):
    def __init__(self, controller: Controller, show_landmarks: Callable[[Box], object]) -> None:
        super().__init__()
        self.controller, self.session, self._show_landmarks = (
            controller,
            controller.session,
            show_landmarks,
        )
        self._labels: str | None = None
        self._selection: str | None = None
        self.pictures = CardList(self._card, "strip", QSize(134, 112), 14)
        self.pictures.picked.connect(self._show)
        self.hint, self.list = label(role="muted", wrap=True), QListWidget()
        self.list.itemChanged.connect(self._ticked)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, does in ("Not in this photo", labelling.remove), ("Reset", labelling.unmark):
            self.list.addAction(action(self, text, partial(self._for_current, does)))
        self.new = QLineEdit(placeholderText="Or type another name for the selection")
        self.new.returnPressed.connect(self._add)
        self.landmarks = button("Move landmarks", self._move_landmarks)
        self.add = button("Add a labeler", lambda: labelling.add_labeler(controller))
        self._body = holding(column(self.list, self.new, self.landmarks))
        below = column(self.hint, self.add, self._body, None, margin=8, spacing=8)
        below.setStretch(2, 1)
        self.setWidget(holding(column(self.pictures, below, margin=2, spacing=0)))
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _summary(self, path: str | None) -> Summary:
        return self.controller.previews.summaries.get(path or "", Summary())

    def _card(self, title: str) -> Card:
        path = self._labels if title == "Labels" else self._selection
        return Card(self._summary(path).picture, title, stand_in="none")

    def _refresh(self) -> None:
        flat, document = self.session.document.flat, self.session.document
        steps = (
            [step.path for step in steps_of(document, self.session.identity)]
            if self.isVisible()
            else []
        )
        known = [p for p in (self.session.selected, self._selection, *steps) if p in flat.nodes]
        self._selection = next(
            (p for p in known if p and flat.output_type(Socket(p)) is Mask), None
        )
        if not self.isVisible():
            return
        self._labels = labelling.labels_node(document)
        self.pictures.show_keys(["Selection", "Labels"])
        self.add.setVisible(not self._labels)
        self._body.setVisible(bool(self._labels))
        self.new.setEnabled(bool(self._selection))
        self.hint.setText(
            "This graph has no labeler. One tells learners where faces, sky and the like are."
            if not self._labels
            else f"Tick the labels that '{title_of(self._selection)}' is. It takes their place."
            if self._selection
            else "Select a region on the picture, then tick the labels that it is."
        )
        self._list_labels()

    def _list_labels(self) -> None:
        markers, selected = (
            self._summary(self._labels).picture.markers,
            self._summary(self._selection),
        )
        colours = {
            tag.name: QColor(*tag.colour).name() for tag in sorted(markers, key=lambda t: t.name)
        }
        ticked = {tag.name for tag in markers if tag.fingerprint == selected.fingerprint}
        self.landmarks.setEnabled(any(tag.points is not None for tag in markers))
        with QSignalBlocker(self.list):
            if list(colours) != [self.list.item(i).text() for i in range(self.list.count())]:
                self.list.clear()
                for name, colour in colours.items():
                    QListWidgetItem(dot(colour), name, self.list)
            for index, name in enumerate(colours):
                state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
                self.list.item(index).setCheckState(state)

    def _show(self, title: str) -> None:
        if title == "Labels" and self._labels:
            self.session.view(Socket(self._labels))
        elif title == "Selection" and self._selection:
            self.session.select(self._selection, view=True)

    def _move_landmarks(self) -> None:
        markers = self._summary(self._labels).picture.markers
        points = np.vstack([marker.points for marker in markers if marker.points is not None])
        self._show("Labels")
        self._show_landmarks(Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist()))

    def _ticked(self, item: QListWidgetItem) -> None:
        if item.checkState() == Qt.CheckState.Unchecked:
            labelling.unmark(self.controller, item.text())
        elif self._selection:
            labelling.mark(self.controller, item.text(), self._selection)
        else:
            self.session.show_hint("Select a region on the picture first.")
            self._list_labels()

    def _add(self) -> None:
        if self._selection and (name := self.new.text().strip()):
            labelling.mark(self.controller, name, self._selection)
            self.new.clear()

    def _for_current(self, does: Callable[[Controller, str], None]) -> None:
        if item := self.list.currentItem():
            does(self.controller, item.text())
