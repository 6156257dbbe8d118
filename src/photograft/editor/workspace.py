"""The viewer and the docks around it. Each workspace remembers its own arrangement of them."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QEvent, QObject, QSettings, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QTabWidget, QWidget

from photograft.editor.graph.panel import GraphPanel
from photograft.editor.inspector.panel import Inspector
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.reviewing import CHANGED, Reviewing
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.basic import BasicPanel
from photograft.editor.panels.filmstrip import Filmstrip
from photograft.editor.panels.labels import LabelsPanel
from photograft.editor.panels.lessons import LessonsPanel
from photograft.editor.panels.parts import PartsPanel
from photograft.editor.panels.review import ReviewPanel
from photograft.editor.panels.sketch import SketchPanel
from photograft.editor.panels.steps import StepsPanel
from photograft.editor.viewer.histogram import Histogram
from photograft.editor.viewer.panel import ViewerPanel
from photograft.editor.widgets import column, holding, label, row
from photograft.values import Box

WORKSPACES = {
    "Graph": {"Macro", "Inspector", "Graph"},
    "Macro": {"Macro", "Inspector", "Photos"},
    "Sketch": {"Sketch", "Parts", "Inspector"},
    "Review": set(),
}

_Area = Qt.DockWidgetArea
_GRAPH_SHARE = 0.43
"""Of the workspace's height. Graphs run from left to right, so a low strip suits them."""
_ARRANGEMENT = 3
"""Arrangements that were saved under another number are ignored."""
_SHARE_SETTING = f"graph share {_ARRANGEMENT}"


class Workspace(QMainWindow):
    switched = Signal(str)

    def __init__(self, controller: Controller, settings: QSettings) -> None:
        super().__init__()
        self._settings, self._session = settings, controller.session
        self._graph_share = cast(float, settings.value(_SHARE_SETTING, _GRAPH_SHARE, float))
        self._unmaximised: QByteArray | None = None
        self.teaching, self.reviewing = Teaching(controller), Reviewing(controller)
        self.sketching = Sketching(controller, Path(settings.fileName()).with_name("indexes"))
        self.viewer, self.graph = ViewerPanel(controller, self.sketching), GraphPanel(controller)
        self.toolbox, self.review = self.viewer.toolbox, ReviewPanel(self.reviewing)
        self.labels = LabelsPanel(controller, self._show_landmarks)
        self.sketch = SketchPanel(self.sketching, self.toolbox, settings)
        self.parts = PartsPanel(self.sketching, self.toolbox)
        self.inspector, self.histogram = Inspector(controller), Histogram(controller)
        aids = self.toolbox.choices["white balance"], self.viewer.clipping
        self.basic = BasicPanel(controller, aids)
        self.filmstrip = Filmstrip(self.teaching, partial(self.review_photos, CHANGED))
        self.steps, self.lessons = StepsPanel(self.teaching), LessonsPanel(self.teaching)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.steps, "Steps")
        self.tabs.addTab(self.lessons, "Lessons")
        self.tabs.addTab(self.labels, "Labels")
        self.tabs.setMinimumHeight(100)  # Or its tallest page would take the graph's room.
        self.docks: dict[str, QDockWidget] = {}
        self.setCentralWidget(holding(column(self.viewer, self.review)))
        self.review.hide()
        self.setDockNestingEnabled(True)
        self._dock("Macro", self.tabs)
        self._dock("Sketch", self.sketch)
        self._dock("Parts", self.parts)
        settings_column = column(self.histogram, self.basic, self.inspector, spacing=0)
        settings_column.setStretchFactor(self.inspector, 1)
        self._dock("Inspector", holding(settings_column))
        self._dock("Graph", self.graph, self.graph.bar)
        self._dock("Photos", self.filmstrip, self.filmstrip.bar)
        self.docks["Graph"].installEventFilter(self)
        self.review.opened.connect(self._open_photo)
        self.graph.maximised.connect(self._maximise_graph)

    @property
    def name(self) -> str:
        return self._session.workspace

    def switch_to(self, name: str) -> None:
        if name == self.name:
            return
        self.remember()
        chosen = self.review.grid.current_key if self.name == "Review" else None
        self._session.workspace = name
        self._arrange()
        if isinstance(state := self._settings.value(f"workspaces/{name}"), QByteArray):
            self.restoreState(state, _ARRANGEMENT)
            self._size_graph()
        self.toolbox.use("pencil" if name == "Sketch" else "move")
        for each in (*self.toolbox.actions(), *self.viewer.actions(), *self.viewer.photo_steps):
            each.setEnabled(name != "Review")  # The grid has its own use for their keys.
        for each in self.review.verdicts:
            each.setEnabled(name in ("Macro", "Review"))
        (self.review if name == "Review" else self.viewer.view).setFocus()
        self._session.notify(Change.FOCUS)
        if chosen:
            self._session.show_photo(chosen)
        self.switched.emit(name)

    def remember(self) -> None:
        if self.name:
            state = self._unmaximised or self.saveState(_ARRANGEMENT)
            self._settings.setValue(f"workspaces/{self.name}", state)

    def reset(self) -> None:
        self._graph_share = _GRAPH_SHARE
        self._settings.remove(_SHARE_SETTING)
        self._arrange()

    def _arrange(self) -> None:
        docks, across, down = self.docks, Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        is_graph, self._unmaximised = self.name == "Graph", None
        self.graph.maximise.setChecked(False)
        self.centralWidget().show()
        self.review.hide()  # Until the docks have gone, or it would widen the window.
        self.viewer.setVisible(self.name != "Review")
        self.histogram.setVisible(self.name == "Macro")
        self.basic.setVisible(self.name == "Macro")
        self.steps.footer.setVisible(not is_graph)
        left, right, bottom = (
            _Area.LeftDockWidgetArea,
            _Area.RightDockWidgetArea,
            _Area.BottomDockWidgetArea,
        )
        self.setCorner(Qt.Corner.BottomLeftCorner, bottom if is_graph else left)
        self.setCorner(Qt.Corner.BottomRightCorner, right)
        areas = {"Macro": left, "Sketch": left, "Parts": right, "Inspector": right}
        for title, dock in docks.items():
            dock.setFloating(False)
            self.addDockWidget(areas.get(title, bottom), dock, down)
            dock.setVisible(title in WORKSPACES[self.name])
        self.review.setVisible(self.name == "Review")
        if layout := self.layout():
            layout.activate()  # Or Qt would size the docks that have just been shown afterwards.
        sizes = {"Macro": 284, "Sketch": 390, "Inspector": 300}
        for title in sorted(sizes.keys() & WORKSPACES[self.name]):
            self.resizeDocks([docks[title]], [sizes[title]], across)
        if self.name == "Sketch":
            self.resizeDocks([docks["Parts"], docks["Inspector"]], [380, 280], down)
        self._size_graph()

    def review_photos(self, filter_name: str) -> None:
        self.switch_to("Review")
        self.review.filter.setCurrentText(filter_name)

    def focus_next_panel(self, by: int) -> None:
        """Give the keyboard to the next panel that can be seen, or with -1 to the previous one."""
        panels = (
            self.steps.cards,
            self.lessons.cards,
            self.labels.list,
            self.sketch.words,
            self.parts.cards,
        )
        others = (
            self.viewer.view,
            self.review.grid,
            self.basic.sliders,
            self.inspector,
            self.graph.canvas,
            self.filmstrip,
        )
        shown = [panel for panel in (*panels, *others) if panel.isVisible()]
        focus = QApplication.focusWidget()
        index = next((i for i, p in enumerate(shown) if focus and p.isAncestorOf(focus)), -1)
        if shown:
            shown[(index + by) % len(shown)].setFocus(Qt.FocusReason.TabFocusReason)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The graph keeps its share. Qt would give all new room to the viewer."""
        super().resizeEvent(event)
        self._size_graph()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Remember the share that the user gives the graph by dragging its edge."""
        is_dragged = (
            QApplication.mouseButtons() and self.cursor().shape() != Qt.CursorShape.ArrowCursor
        )
        if event.type() == QEvent.Type.Resize and is_dragged and not self._unmaximised:
            self._graph_share = self.docks["Graph"].height() / self.height()
            self._settings.setValue(_SHARE_SETTING, self._graph_share)
        return False

    def _size_graph(self) -> None:
        if self.name and not (self.docks["Graph"].isHidden() or self._unmaximised):
            height = round(self._graph_share * self.height())
            self.resizeDocks([self.docks["Graph"]], [height], Qt.Orientation.Vertical)

    def _maximise_graph(self, maximised: bool) -> None:
        if maximised:
            self.switch_to("Graph")
            self._unmaximised = self.saveState(_ARRANGEMENT)
            for title, dock in self.docks.items():
                dock.setVisible(title == "Graph")
        elif self._unmaximised:
            self.centralWidget().show()
            self.restoreState(self._unmaximised, _ARRANGEMENT)
            self._unmaximised = None
        self.centralWidget().setVisible(not maximised)
        self.graph.maximise.setChecked(maximised)
        self.graph.canvas.setFocus()

    def _open_photo(self, path: Path) -> None:
        self.switch_to("Macro")
        self._session.show_photo(path)

    def _show_landmarks(self, box: Box) -> None:
        self.toolbox.use("move")
        self.viewer.view.zoom_to(box)

    def _dock(self, title: str, content: QWidget, extra: QWidget | None = None) -> None:
        dock = self.docks[title] = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(content)
        bar = row(label(title.upper(), "heading"), extra, spacing=12)
        bar.setContentsMargins(12, 2 if extra else 7, 8, 2 if extra else 3)
        bar.setStretch(1, 1)
        dock.setTitleBarWidget(holding(bar))
