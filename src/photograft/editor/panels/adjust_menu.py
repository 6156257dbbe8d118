"""The Adjust menu: every step that can be added, by what it is for."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from photograft.editor.model.display.wording import help_of, title_of, type_title
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.adjustments import GEOMETRY, by_purpose
from photograft.editor.model.state.session import Session
from photograft.editor.model.workflows import adjusting, recording
from photograft.editor.widgets import action, menu_text
from photograft.engine.registry import installed


class AdjustMenu(QMenu):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__("&Adjust", parent)
        self.setToolTipsVisible(True)
        self._session, self._target = session, self.addAction("")
        self._target.setEnabled(False)
        self.aboutToShow.connect(self._name_target)
        for purpose, kinds in by_purpose(installed().types.values()).items():
            if purpose == GEOMETRY:
                self.addSeparator()
            menu = self.addMenu(f"&{menu_text(purpose)}")
            menu.setToolTipsVisible(True)
            for kind in kinds:
                add = partial(adjusting.adjust, session, kind)
                title = f"&{menu_text(type_title(kind))}"
                menu.addAction(action(self, title, add, hint=help_of(kind)))
        removal = node_types.kind(node_types.REMOVE)
        remove = partial(recording.adjust, session, removal)
        self.addSeparator()
        self.addAction(
            action(
                self, "Remove what is selected", remove, "Shift+Backspace", hint=help_of(removal)
            )
        )

    def _name_target(self) -> None:
        part = adjusting.selected_part(self._session)
        self._target.setVisible(bool(part))
        if part:
            self._target.setText(menu_text(f"For {title_of(part.blend or part.pick)} alone"))
