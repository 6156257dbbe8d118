"""The viewer and the docks around it. Each workspace remembers its own arrangement of them."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from photograft.editor.graph.panel import GraphPanel
from photograft.editor.inspector.panel import Inspector
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.filmstrip import Filmstrip
from photograft.editor.panels.labels import LabelsPanel
from photograft.editor.panels.macro import LessonsPanel, StepsPanel
from photograft.editor.panels.sketch import SketchPanel
from photograft.editor.viewer.histogram import Histogram
from photograft.editor.viewer.panel import ViewerPanel
from photograft.editor.widgets import column, holding, label, row

WORKSPACES = {
    "Graph": {"Macro", "Inspector", "Graph", "Photos"},
    "Macro": {"Macro", "Inspector", "Photos"},
    "Sketch": {"Sketch", "Inspector", "Graph"},
}

_Area = Qt.DockWidgetArea


class Workspace(QMainWindow):
    switched = Signal(str)

    def __init__(self, controller: Controller, settings: QSettings) -> None:
        super().__init__()
        self._settings, self.name = settings, ""
        self.teaching = Teaching(controller)
        self.sketching = Sketching(controller, Path(settings.fileName()).with_name("indexes"))
        self.viewer, self.graph = ViewerPanel(controller, self.sketching), GraphPanel(controller)
        self.toolbox = self.viewer.toolbox
        self.labels = LabelsPanel(controller, lambda: self.toolbox.use("move"))
        self.sketch = SketchPanel(self.sketching, self.toolbox, settings)
        self.inspector, self.filmstrip = Inspector(controller), Filmstrip(self.teaching)
        self.steps, self.lessons = StepsPanel(self.teaching), LessonsPanel(self.teaching)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.steps, "Steps")
        self.tabs.addTab(self.lessons, "Lessons")
        self.tabs.addTab(self.labels, "Labels")
        self.docks: dict[str, QDockWidget] = {}
        self.setCentralWidget(self.viewer)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setDockNestingEnabled(True)
        self._dock("Macro", self.tabs)
        self._dock("Sketch", self.sketch)
        self._dock("Inspector", holding(column(Histogram(controller), self.inspector, spacing=0)))
        self._dock("Graph", self.graph, self.graph.bar)
        self._dock("Photos", self.filmstrip, holding(row(None, self.filmstrip.sorting)))

    def switch_to(self, name: str) -> None:
        if name != self.name:
            self.remember()
            self.name = name
            self.reset()
            if isinstance(state := self._settings.value(f"workspaces/{name}"), QByteArray):
                self.restoreState(state)
            self.toolbox.use("pencil" if name == "Sketch" else "move")
            self.switched.emit(name)

    def remember(self) -> None:
        if self.name:
            self._settings.setValue(f"workspaces/{self.name}", self.saveState())

    def reset(self) -> None:
        docks, across, down = self.docks, Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        areas = dict.fromkeys(("Macro", "Sketch"), _Area.LeftDockWidgetArea)
        areas["Inspector"] = _Area.RightDockWidgetArea
        for title, dock in docks.items():
            dock.setFloating(False)
            self.addDockWidget(areas.get(title, _Area.BottomDockWidgetArea), dock, down)
            dock.setVisible(title in WORKSPACES[self.name])
        left, width, share = (
            ("Sketch", 390, 0.22) if self.name == "Sketch" else ("Macro", 284, 0.31)
        )
        self.resizeDocks([docks[left], docks["Inspector"]], [width, 300], across)
        self.resizeDocks([docks["Graph"]], [round(self.window().height() * share)], down)

    def _dock(self, title: str, content: QWidget, extra: QWidget | None = None) -> None:
        dock = self.docks[title] = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(content)
        bar = row(label(title.upper(), "heading"), extra, spacing=12)
        bar.setContentsMargins(12, 2 if extra else 9, 8, 2 if extra else 7)
        bar.setStretch(1, 1)
        dock.setTitleBarWidget(holding(bar))
