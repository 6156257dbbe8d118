"""Selecting by words, typed where one would click."""

from functools import partial

from photograft.editor.model.edits.controls import Control, learner_state
from photograft.editor.model.state.session import NotYetError, Session
from photograft.editor.model.workflows import recording
from photograft.engine.graph import Socket
from photograft.engine.ports import WORDS
from photograft.teaching.document import Document

_LABEL = "Select by words"
_KEPT = "The words apply to other photos. A lesson or an approved photo keeps its selection."


def words_input(document: Document, target: Control | None) -> Socket | None:
    """Where a selection keeps its words, if it takes any."""
    if not (target and target.learner):
        return None
    port = document.learner(target.learner).input_for(WORDS.name)
    is_free = port and port not in document.flat[target.learner].wires
    return Socket(target.learner, port) if port and is_free else None


def select_by_words(session: Session, target: Control | None, text: str) -> None:
    """Give the words to the selection that a click would correct, or else to a new one."""
    if words := words_input(session.document, target):
        if session.apply(_LABEL, lambda document: _told(document, session, words, text)):
            session.select(words.node, view=True)
            if learner_state(session.document, session.photo, words.node) in ("taught", "locked"):
                session.show_hint(_KEPT)
    elif text:
        recording.add(session, _LABEL, partial(recording.new_selection, text=text), view=True)


def _told(document: Document, session: Session, words: Socket, text: str) -> Document:
    if session.this_photo_only and words.node not in document.private_nodes:
        raise NotYetError("Every photo shares this selection's words. Choose 'All photos' first.")
    is_corrected = learner_state(document, session.photo, words.node) == "corrected"
    if session.photo and text and is_corrected:  # That would hide what the words find.
        document = document.correct(session.photo, words.node, None)
    return document.set(words, text)
