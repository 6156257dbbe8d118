"""A node's settings as the user meets them: where each value comes from, and how to change it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits.node_types import APPLY, APPLY_EDIT, APPLY_IMAGE, AS_SHOT
from photograft.editor.model.state.paths import innermost, node_at, origin, outermost, split
from photograft.editor.model.state.ports import SOURCE_OFFSET, picture_source
from photograft.editor.model.state.session import Edit, NotYetError, Session
from photograft.engine.context import Photo
from photograft.engine.graph import Socket
from photograft.engine.groups import GroupType
from photograft.engine.ports import REQUIRED, Port
from photograft.teaching.document import Document
from photograft.values import Strokes

State = Literal["default", "set", "wired", "guess", "learned", "corrected", "taught", "locked"]


@dataclass(frozen=True)
class Control:
    """One input, or one learner's answer."""

    title: str
    port: Port
    target: Socket | None = None
    """The input, unless it is only an answer."""
    source: Socket | None = None
    """The output that is wired to it."""
    learner: str | None = None
    """The learner that gives its value. A change is then a correction for one photo."""
    own: Socket | None = None
    """The node's own input. It differs from `target` once its group has been made to offer it."""

    def state(self, document: Document, photo: Photo | None) -> State:
        if self.learner:
            return learner_state(document, photo, self.learner)
        if self.source or self.target is None:
            return "wired"
        name, port = self.target
        return "set" if port in node_at(document, name).settings else "default"

    def value(self, session: Session, summaries: Mapping[str, Summary]) -> Any:
        """None while it is unknown. A temperature that is left as shot is given in kelvins."""
        value = self._stored(session, summaries)
        if value == 0 and self.own:
            flat, (name, port) = session.document.flat, innermost(session.document, self.own)
            if (flat[name].type.name, port) == AS_SHOT and (photo := picture_source(flat, name)):
                development = summaries.get(photo.node, Summary()).development
                return development and development.temperature
        return value

    def _stored(self, session: Session, summaries: Mapping[str, Summary]) -> Any:
        document = session.document
        if self.port.is_setting and self.learner:
            given = document.shown_answer(session.photo, self.learner)
            if given is not None:
                return given
        if self.source and self.port.is_setting:
            is_main = self.source.port in ("", document.flat[self.source.node].type.main_output)
            return summaries.get(self.source.node, Summary()).setting if is_main else None
        value = self.target and node_at(document, self.target.node).setting(self.target.port)
        return None if value is REQUIRED else value

    def edit(self, photo: Photo | None, value: Any) -> Edit:
        if self.learner and photo:
            return partial(Document.correct_shown, photo=photo, path=self.learner, answer=value)
        return partial(Document.set, target=self.target or "", value=value)

    def change(self, session: Session, value: Any, gesture: object = None) -> None:
        verb = "Correct" if self.learner else "Set"
        change_all(session, f"{verb} {self.title.lower()}", [(self, value)], gesture)

    def reset(self, session: Session) -> None:
        """Drop a correction, a wire or a value set by hand."""

        def edit(document: Document) -> Document:
            if self.learner or self.target is None:
                return document.correct(session.require_photo(), self.learner or "", None)
            inside, name = split(self.target.node)
            local = Socket(name, self.target.port)
            return document.edit(
                lambda g: (g.disconnect if self.source else g.reset)(local), inside
            )

        session.apply(f"Reset {self.title}", edit)


def change_all(
    session: Session, label: str, values: Iterable[tuple[Control, Any]], gesture: object
) -> None:
    def edit(document: Document) -> Document:
        for control, value in values:
            photo = session.require_photo() if control.learner else None
            if session.this_photo_only and not control.learner:
                require_private(document, control)
            document = control.edit(photo, value)(document)
        return document

    session.apply(label, edit, gesture)


def require_private(document: Document, control: Control) -> None:
    """Refuse to change, for one photo, what all photos share."""
    if control.target and control.target.node not in document.private_nodes:
        raise NotYetError(
            f"Every photo shares '{control.title}'. Turn off 'This photo only' to change it, "
            "or press its 'Learn this' button to let it differ."
        )


def learner_state(document: Document, photo: Photo | None, path: str) -> State:
    correction = document.corrections.get(document.key_for(photo)) if photo else None
    if correction and path in correction.answers:
        return "corrected"
    if document.given(photo, path):
        return "taught"
    if document.record_of(photo).verdict == "approved":
        return "locked"
    knows = path in document.models or document.lessons_for(path)
    return "learned" if knows and document.learners[path].learns else "guess"


def controls_of(document: Document, path: str) -> list[Control]:
    """A node's own answer, its settings, and for a group the answers of the learners inside."""
    kind = node_at(document, path).type
    found = [answer_control(document, path)] if path in document.learners else []
    found += [
        input_control(document, Socket(path, name))
        for name, port in kind.inputs.items()
        if port.is_setting
    ]
    if isinstance(kind, GroupType):
        shown = {control.learner for control in found}
        inside = [p for p in document.learners if p.startswith(f"{path}/") and p not in shown]
        found += [answer_control(document, learner) for learner in inside]
    return found


def applied_by(document: Document, path: str) -> str | None:
    """The node that shows an edit inside a mask. To a user the two are one step.

    One that shows a chain of edits is a step of its own, since hiding it hides them all.
    """
    flat = document.flat
    consumers = flat.consumers(path)
    if [target.port for target in consumers] != [APPLY_EDIT]:
        return None
    if (layer := flat[consumers[0].node]).type.name != APPLY:
        return None
    edited, below = picture_source(flat, path), layer.wires.get(APPLY_IMAGE)
    is_chain = edited and below and edited != below and edited.node not in flat.upstream(below.node)
    return None if is_chain else consumers[0].node


def step_controls(document: Document, path: str) -> list[Control]:
    after = applied_by(document, path)
    more = controls_of(document, after) if after else []
    return [
        *controls_of(document, path),
        *(replace(c, title=f"Layer {c.title.lower()}") for c in more),
    ]


def acting(controls: list[Control], session: Session) -> list[Control]:
    """A step's controls, without its offset if each stroke has a source of its own."""
    if not any(control.port.role in SOURCE_OFFSET for control in controls):
        return controls
    drawn = (control.value(session, {}) for control in controls if control.port.type is Strokes)
    strokes = [stroke for each in drawn if each for stroke in each.strokes if not stroke.erases]
    is_idle = strokes and all(stroke.source for stroke in strokes)
    return [control for control in controls if not (is_idle and control.port.role in SOURCE_OFFSET)]


def answer_control(document: Document, learner: str) -> Control:
    return Control(title_of(learner), document.answer_port(learner), None, Socket(learner), learner)


def input_control(document: Document, target: Socket) -> Control:
    inner = innermost(document, target)
    node, port = document.flat[inner.node], node_at(document, target.node).type.inputs[target.port]
    source = origin(document, node.wires[inner.port]) if inner.port in node.wires else None
    if isinstance(port.type, TypeVar) and inner.node in document.learners:
        answer = document.answer_port(inner.node)  # A guess is of the kind that the answer is.
        port = replace(port, type=answer.type, limits=answer.limits)
    learner = (
        source.node if source and not source.port and source.node in document.learners else None
    )
    if learner and document.learners[learner].deliver:
        learner = None
    return Control(
        title_of(target.port), port, outermost(document, target), source, learner, target
    )
