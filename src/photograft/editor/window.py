"""The main window: the start page or the workspace, under the menus and the toolbar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, QPoint, QRect, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSizePolicy, QStackedWidget, QToolBar, QToolButton

from photograft.editor import theme
from photograft.editor.files import Files
from photograft.editor.icons import icon
from photograft.editor.keys import KeyRouter
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import guide, recording
from photograft.editor.model.workflows.reviewing import FLAGGED
from photograft.editor.model.workflows.targets import awaits_selection
from photograft.editor.panels.export import ExportDialog
from photograft.editor.panels.guide import GuideBanner
from photograft.editor.panels.help import HelpDialog
from photograft.editor.panels.learn_edits import LearnDialog
from photograft.editor.panels.recorder import Recorder
from photograft.editor.panels.start import StartPage
from photograft.editor.status import StatusBar
from photograft.editor.widgets import action, column, holding, menu_text, row, tool_button
from photograft.editor.workspace import WORKSPACES, Workspace
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph
from photograft.samples import sample_photos
from photograft.teaching.document import Document

_USUAL_SIZE = QSize(1600, 1000)
_DECORATIONS = QSize(16, 56)
"""Room for the title bar and borders, whose size is unknown until the window is shown."""


class Window(QMainWindow):
    _posted: Any = Signal(object)

    def __init__(self, evaluator: Evaluator, state_folder: Path) -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._may_close = False
        self.controller = controller = Controller(evaluator, self._posted.emit, state_folder)
        self.session = session = controller.session
        self.settings = QSettings(str(state_folder / "editor.ini"), QSettings.Format.IniFormat)
        self.files, self.status = Files(self, controller, self.settings), StatusBar(controller)
        self.workspace = Workspace(controller, self.settings)
        self.recorder = Recorder(controller)
        self.learn_dialog = LearnDialog(self, controller)
        self.learn_dialog.learned.connect(partial(self.show_workspace, "Review"))
        self.commands = self._commands()
        beginnings = "photos", "folder", "learn", "new macro", "new sketch", "open", "guide"
        self.start = StartPage(controller, [self.commands[name] for name in beginnings])
        self.start.graph_wanted.connect(self.files.open)
        self.start.photo_wanted.connect(lambda path: self.files.open_paths([path]))
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start)
        self.pages.addWidget(self.workspace)
        self.guide = GuideBanner(session)
        self.setCentralWidget(holding(column(self.guide, self.pages, spacing=0)))
        self.setStatusBar(self.status)
        self._build_menus()
        self.toolbar = self._build_toolbar()
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setWindowIcon(icon("logo", theme.GOOD))
        self._fit_screen()
        self._keys = KeyRouter(self)
        session.subscribe(Change.OPENED | Change.PHOTO, self.show_workspace)
        session.subscribe(Change.OPENED, self._offer_to_select)
        session.subscribe(Change.DOCUMENT | Change.FILE, self._refresh)
        self.files.workspace_wanted = self.show_workspace
        self._show_start()

    def show_workspace(self, name: str = "") -> None:
        self.pages.setCurrentWidget(self.workspace)
        self.toolbar.show()
        self.workspace.switch_to(name if name in WORKSPACES else self.workspace.name or "Macro")
        self._refresh()

    def _offer_to_select(self) -> None:
        """A graph that does nothing until a thing is selected opens ready for the click."""
        if awaits_selection(self.session.document):
            if "Macro" not in WORKSPACES[self.workspace.name]:  # The panel that has the steps.
                self.show_workspace("Macro")
            self.workspace.toolbox.use("click")

    def _fit_screen(self) -> None:
        geometry = self.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            screen = self.screen().availableGeometry()
            self.resize((screen.size() - _DECORATIONS).boundedTo(_USUAL_SIZE))
            self.move(screen.center() - QRect(QPoint(), self.size() + _DECORATIONS).center())
            if self.size() != _USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_start(self) -> None:
        self.guide.hide()
        self.start.show_recent(self.files.recent)
        self.pages.setCurrentWidget(self.start)
        self.toolbar.setVisible(bool(self.workspace.name))
        self._refresh()

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _commands(self) -> dict[str, QAction]:
        does, files, session = partial(action, self), self.files, self.session
        commands = {
            "start": does("Start page", self._show_start, "Ctrl+Shift+H", "home"),
            "new": does("New graph", files.new, "Ctrl+N"),
            "new macro": does("Record a macro", self._new_macro, picture="record"),
            "learn": does("Learn from my edits…", self._learn_from_edits, picture="learn"),
            "new sketch": does("Sketch a picture", self._new_sketch, picture="pencil"),
            "open": does("Open a graph…", files.choose_graph, "Ctrl+O", "arrange"),
            "photos": does("Add photos…", files.choose_photos, "Ctrl+I", "photo"),
            "folder": does("Add a folder…", files.choose_folder, "Ctrl+Shift+I", "folder"),
            "save": does("Save", files.save, "Ctrl+S", "save"),
            "save as": does("Save as…", files.save_as, "Ctrl+Shift+S"),
            "export": does("Export…", self._export, "Ctrl+E", "export", "Write the results"),
            "share": does("Export the macro to share…", files.export_macro),
            "quit": does("Quit", self.close, "Ctrl+Q"),
            "undo": does("Undo", session.undo, "Ctrl+Z", "undo"),
            "redo": does("Redo", session.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo"),
            "accept": does(
                "Accept as a lesson", self.workspace.steps.accept_or_finish, "Ctrl+Return"
            ),
            "reset": does("Reset this workspace", self.workspace.reset),
            "details": does("Show node types and scores", self._toggle_details),
            "next panel": does(
                "Next panel", lambda: self.workspace.focus_next_panel(1), "Ctrl+Tab"
            ),
            "previous panel": does(
                "Previous panel", lambda: self.workspace.focus_next_panel(-1), "Ctrl+Shift+Tab"
            ),
            "help": does("Help and keys", self._help, "F1"),
            "guide": does("Guided first macro", self._begin_guide, picture="next"),
        }
        for verb in ("undo", "redo"):  # The menu adds what they would do now, but F1 must not.
            commands[verb].setIconText(verb.title())
        commands["details"].setCheckable(True)
        if self.settings.value("details", False, bool):
            commands["details"].trigger()
        choice = QActionGroup(self)
        for number, name in enumerate(WORKSPACES, 1):
            switch = does(name, partial(self.show_workspace, name), f"F{number + 4}")
            switch.setCheckable(True)
            commands[name] = choice.addAction(switch)
        self.workspace.switched.connect(lambda name: commands[name].setChecked(True))
        return commands

    def _build_menus(self) -> None:
        def named(*names: str) -> list[QAction]:
            return [self.commands[name] for name in names]

        space = self.workspace
        menus = {
            "&File": [
                named("start", "new", "new macro", "learn", "new sketch", "open"),
                named("photos", "folder"),
                named("save", "save as"),
                named("export", "share"),
                named("quit"),
            ],
            "&Edit": [named("undo", "redo"), space.toolbox.actions()],
            "&Macro": [
                [self.recorder.record, self.recorder.private, self.recorder.deselect],
                named("accept"),
                space.review.verdicts,
                space.viewer.photo_steps,
            ],
            "&View": [
                space.viewer.actions(),
                named(*WORKSPACES),
                [dock.toggleViewAction() for dock in space.docks.values()],
                named("reset", "details"),
                named("next panel", "previous panel"),
            ],
            "&Help": [named("help", "guide")],
        }
        for title, sections in menus.items():
            menu = self.menuBar().addMenu(title)
            for section in sections:
                menu.addSeparator()
                menu.addActions(section)
        for menu in (self.recorder.menu, space.graph.menu):
            self.menuBar().insertMenu(self.menuBar().actions()[-3], menu)

    def _build_toolbar(self) -> QToolBar:
        def buttons(*names: str, with_text: bool = False) -> list[QToolButton]:
            return [tool_button(self.commands[name], with_text) for name in names]

        bar = self.addToolBar("Main")
        bar.setObjectName("main")
        bar.setMovable(False)
        switches = buttons(*WORKSPACES)
        for switch in switches:
            switch.setStyleSheet("padding: 5px 2px")
            switch.setMaximumWidth(80)  # They have their margins only where there is room.
            switch.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        left = buttons("start", "photos", "folder", "save", "undo", "redo")
        right = buttons("export", with_text=True)
        parts = row(*left, self.recorder, None, row(*switches, spacing=2), *right)
        parts.insertSpacing(parts.count() - 1, 24)
        bar.addWidget(holding(parts))
        return bar

    def _toggle_details(self) -> None:
        self.session.show_details(not self.session.shows_details)
        self.settings.setValue("details", self.session.shows_details)

    def _help(self) -> None:
        space = self.workspace
        commands = {
            "everywhere": [
                *self.commands.values(),
                self.recorder.record,
                self.recorder.private,
                self.recorder.deselect,
            ],
            "on the picture": [
                *space.toolbox.actions(),
                *space.viewer.actions(),
                *space.viewer.photo_steps,
            ],
            "in the list of steps": space.steps.cards.actions(),
            "in Sketch": [space.sketch.like, *space.parts.cards.actions()],
            "in Review": space.review.grid.actions(),
            "in the graph": space.graph.menu.actions(),
        }
        HelpDialog(self, self.session, commands).open()

    def _begin_guide(self) -> None:
        def begin() -> None:
            self.session.set_photos([])
            self.session.sources = []
            self.session.add_photos(sample_photos()[name] for name in guide.PHOTOS)
            self._record_afresh()
            self.guide.show()

        self.files.after_saving(begin)

    def _record_afresh(self) -> None:
        self.session.open(Document(recording.started(Graph())), "Untitled", None)
        self.show_workspace("Macro")
        self.workspace.toolbox.use("click")

    def _new_macro(self) -> None:
        def begin() -> None:
            self._record_afresh()
            if not self.session.photos:
                self.controller.add_photos(list(sample_photos().values()))

        self.files.after_saving(begin)

    def _learn_from_edits(self) -> None:
        self.files.after_saving(self.learn_dialog.open)

    def _new_sketch(self) -> None:
        def begin() -> None:
            self.session.set_photos([])
            self.session.open(Document(), "Untitled", None)
            self.show_workspace("Sketch")

        self.files.after_saving(begin)

    def _export(self) -> None:
        space = self.workspace
        selected = space.review.grid.selected_keys if space.name == "Review" else []
        dialog = ExportDialog(self, self.controller, selected, self.settings)
        dialog.review_wanted.connect(partial(space.review_photos, FLAGGED))
        dialog.open()

    def _refresh(self) -> None:
        session, is_open = self.session, bool(self.workspace.name)
        mark = " •" if session.is_modified else ""
        self.setWindowTitle(f"{session.name}{mark} - photograft" if is_open else "photograft")
        for verb, what in (
            ("undo", session.history.undo_label),
            ("redo", session.history.redo_label),
        ):
            self.commands[verb].setText(menu_text(f"{verb.title()} {what[:1].lower()}{what[1:]}"))
            self.commands[verb].setEnabled(bool(what))
        for name in ("save", "save as", "export", "share", "accept", "reset"):
            self.commands[name].setEnabled(is_open)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.files.open_paths([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.controller.reload()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.is_modified and not self._may_close:
            event.ignore()
            self.files.after_saving(self.close_now)
            return
        self.workspace.remember()
        self.files.remember_place()
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.sync()
        self.hide()
        self.controller.close()

    def close_now(self) -> None:
        """Close without asking about unsaved changes."""
        self._may_close = True
        self.close()
