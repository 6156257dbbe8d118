"""What a choice in the Adjust menu is for: the selected part of a composite, or the picture."""

from photograft.editor.model.display.wording import type_title
from photograft.editor.model.edits import grading
from photograft.editor.model.edits.adjustments import is_grade
from photograft.editor.model.edits.parts import Part
from photograft.editor.model.state.session import Session
from photograft.editor.model.workflows import recording
from photograft.engine.declare import NodeType


def selected_part(session: Session) -> Part | None:
    is_sketching = session.workspace == "Sketch"
    return grading.part_to_grade(session.document, session.selected) if is_sketching else None


def adjust(session: Session, kind: NodeType) -> None:
    """Add a step, and inspect it."""
    part = selected_part(session)
    if not (part and is_grade(kind)):
        return recording.adjust(session, kind)
    graded, path = grading.with_grade(session.document, part, kind)
    session.apply(f"Add {type_title(kind).lower()}", lambda _: graded)
    return session.select(path)
