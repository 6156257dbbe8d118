"""Choosing a type of node by typing."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from photograft.editor import theme
from photograft.editor.icons import dot
from photograft.editor.model.display.wording import help_of, type_title
from photograft.editor.model.edits.node_search import GraphOffer, matching
from photograft.editor.widgets import column, label
from photograft.engine.declare import NodeType


class NodeSearch(QFrame):
    def __init__(
        self, parent: QWidget, types: Iterable[NodeType], chosen: Callable[[NodeType], object]
    ) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("popup")
        self._types, self._chosen = list(types), chosen
        self.found: list[NodeType] = []
        self.query, self._list = (
            QLineEdit(placeholderText="Search for a node or a graph"),
            QListWidget(),
        )
        self._help = label(role="muted", wrap=True)
        self._help.setFixedHeight(48)
        self._help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.query, self._list, self._help, margin=8))
        self.query.textChanged.connect(self._filter)
        self.query.returnPressed.connect(self._accept)
        self._list.itemClicked.connect(self._accept)
        self._list.currentRowChanged.connect(self._explain)
        self.resize(340, 380)
        self._filter("")

    def pop_up(self, at: QPoint) -> None:
        screen = self.screen().availableGeometry()
        x, y = (
            min(at.x(), screen.right() - self.width()),
            min(at.y(), screen.bottom() - self.height()),
        )
        self.move(x, y)
        self.show()
        self.query.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:  # Or Return would enter a selected group.
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _filter(self, query: str) -> None:
        self._list.clear()
        self.found = matching(self._types, query)
        for kind in self.found:
            is_graph, family = isinstance(kind, GraphOffer), kind.name.partition(".")[0]
            colour = theme.type_colour(kind.outputs.get(kind.main_output))
            notes = f"{family} graph" if is_graph else family, "advanced" * kind.is_advanced
            item = QListWidgetItem(
                dot(colour.name()), "  ·  ".join(filter(None, (type_title(kind), *notes)))
            )
            item.setForeground(QColor(theme.MUTED if kind.is_advanced else theme.TEXT))
            self._list.addItem(item)
        self._list.setCurrentRow(0)

    def _explain(self, index: int) -> None:
        self._help.setText(
            f"{self.found[index].name}: {help_of(self.found[index])}"
            if index >= 0
            else "No node matches."
        )

    def _accept(self, *_: object) -> None:
        if (index := self._list.currentRow()) >= 0:
            self.close()
            self._chosen(self.found[index])
