"""F1: what the workspace is for, the selected step's help, and every key."""

from collections.abc import Mapping, Sequence
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from photograft.editor.model.display.wording import help_of, title_of
from photograft.editor.model.state.paths import node_at
from photograft.editor.model.state.session import Session
from photograft.editor.widgets import button, column, row, tip

_WORKSPACES = {
    "Macro": "Record an edit on one photo, then correct it on the next few. Click a step to see "
    "and correct it. Accept makes the photo a lesson for the steps that are ticked. The least "
    "confident photos come first in the filmstrip, since they teach most.",
    "Review": "Every photo's result. Approve those that are right: later lessons then leave them "
    "as they are. Double-click one to correct it. Export can write just the approved.",
    "Graph": "The same macro as nodes and wires. The image runs along the thick line. "
    "A coloured row in a node is a slider that learns: double-click the node to open it. "
    "The viewer shows the result, unless you pin a node.",
    "Sketch": "Draw a thing where you want it, or describe it, and pick a photo. The thing is cut "
    "out and placed as you drew it. The first photo that you pick is the background.",
}


class HelpDialog(QDialog):
    def __init__(
        self, window: QWidget, session: Session, commands: Mapping[str, Sequence[QAction]]
    ) -> None:
        """`commands` are listed under their titles, if they have keys."""
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Help")
        self.resize(QSize(640, 680).boundedTo(window.size()))
        names = sorted(_WORKSPACES, key=lambda name: name != session.workspace)
        sections = [f"<h3>{name} workspace</h3>{tip(_WORKSPACES[name])}" for name in names]
        if session.selected:
            doc = help_of(node_at(session.document, session.selected).type, whole=True)
            paragraphs = "".join(tip(" ".join(each.split())) for each in doc.split("\n\n"))
            sections.insert(0, f"<h3>{escape(title_of(session.selected))}</h3>{paragraphs}")
        sections += [f"<h3>Keys: {title}</h3>{_keys(each)}" for title, each in commands.items()]
        self.page = QTextBrowser()
        self.page.document().setDocumentMargin(16)
        self.page.setHtml("".join(sections))
        self.setLayout(column(self.page, row(None, button("Close", self.accept), margin=8)))


def _keys(commands: Sequence[QAction]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    rows = (
        f"<tr><td width=150><b>{escape(each.shortcut().toString(native))}</b></td>"
        f"<td>{escape(each.iconText())}</td></tr>"
        for each in commands
        if each.shortcuts()
    )
    return f"<table cellspacing=3>{''.join(rows)}</table>"
