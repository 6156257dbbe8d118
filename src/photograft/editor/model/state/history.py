"""Undo: a list of whole documents, which share nearly all their content."""

from typing import NamedTuple

from photograft.teaching.document import Document

MAX_STEPS = 500


class _Step(NamedTuple):
    document: Document
    label: str
    gesture: object


class History:
    def __init__(self, document: Document) -> None:
        self._done = [_Step(document, "", None)]
        self._undone: list[_Step] = []

    @property
    def document(self) -> Document:
        return self._done[-1].document

    @property
    def undo_label(self) -> str:
        """Empty if there is nothing to undo."""
        return self._done[-1].label if len(self._done) > 1 else ""

    @property
    def redo_label(self) -> str:
        return self._undone[-1].label if self._undone else ""

    def push(self, document: Document, label: str, gesture: object = None) -> None:
        """Successive changes with the same `gesture`, such as those of one drag, make one step."""
        if gesture is not None and self._done[-1].gesture is gesture:
            self._done.pop()
        self._done = [*self._done[-MAX_STEPS:], _Step(document, label, gesture)]
        self._undone.clear()

    def amend(self, document: Document) -> None:
        """Replace the present document, with no step to undo."""
        self._done[-1] = self._done[-1]._replace(document=document)

    def undo(self) -> None:
        if self.undo_label:
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
