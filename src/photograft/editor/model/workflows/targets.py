"""Where a mark on the picture goes: to which selection or strokes."""

from typing import Literal, NamedTuple, Self

from photograft.editor.model.edits.controls import Control, answer_control, controls_of
from photograft.editor.model.edits.steps import learners_at_work, unshaped
from photograft.editor.model.state.paths import innermost, origin
from photograft.editor.model.state.ports import GUESS, OUTLINE, SCRIBBLES
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Session
from photograft.engine.graph import Socket
from photograft.engine.ports import WORDS
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Mask, Strokes
from photograft.values.prompts import Prompts

MarkKind = Literal["brush", "outline", "prompt", "refine"]


class Aim(NamedTuple):
    """What the user is attending to."""

    selected: str | None = None
    mask: str | None = None
    """The node whose mask the viewer shows."""
    this_photo_only: bool = False

    @classmethod
    def of(cls, session: Session) -> Self:
        viewed = session.viewed
        is_mask = viewed and session.document.flat.output_type(viewed) is Mask
        mask = viewed.node if viewed and is_mask else None
        return cls(session.selected, mask, session.this_photo_only)


def target_of(document: Document, aim: Aim, kind: MarkKind, erases: bool) -> Control | None:
    """The mask or strokes that a mark would change. None means that it adds a step."""
    adds_steps = aim.this_photo_only or recording_of(document.graph) is not None
    if adds_steps and kind == "brush" and not (erases or aim.mask):
        return None
    controls = controls_of(document, aim.selected) if aim.selected else []
    if aim.mask:
        behind = selection_behind(document, aim.mask)
        controls = [*controls_of(document, aim.mask), *([behind] if behind else [])]
    if not (adds_steps or document.graph.output is None or (aim.mask and kind == "brush")):
        planner = DocumentPlanner(document)
        above = planner.learners_for(Socket(aim.selected))[::-1] if aim.selected else []
        learners = [*above, *planner.learners_for(document.output())]
        controls += [answer_control(document, path) for path in learners]
    return next((control for control in controls if _takes(control, kind)), None)


def awaits_selection(document: Document) -> bool:
    """Whether the result needs a selection that has nothing to go by: no answer, guess or words."""

    def is_blank(path: str) -> bool:
        node = document.flat[path]
        ports = filter(None, map(node.type.input_for, (GUESS, WORDS.name)))
        is_told = any(port in node.wires or node.setting(port) for port in ports)
        return not (is_told or path in document.answered)

    learners = learners_at_work(document)
    return any(is_blank(path) for path in learners if document.learners[path].answer_type is Mask)


def selection_behind(document: Document, mask: str) -> Control | None:
    """The selection that a mask is a feathered or grown version of."""
    name = origin(
        document, Socket(unshaped(document.flat, origin(document, Socket(mask)).node))
    ).node
    return answer_control(document, name) if name in document.learners else None


def drawn_on(document: Document, control: Control) -> Socket:
    """The node whose picture a control's marks are made on."""
    if control.learner or control.target is None:
        return Socket(control.learner or "")
    return Socket(innermost(document, control.target).node)


def _takes(control: Control, kind: MarkKind) -> bool:
    if control.source and not control.learner:
        return False
    if control.port.type is Prompts:
        return kind == "prompt"
    if control.port.type is not Strokes:
        return control.port.type is Mask
    return kind == {OUTLINE: "outline", SCRIBBLES: "prompt"}.get(control.port.role, "brush")
