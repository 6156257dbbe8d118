"""The Basic panel's sliders. Each stands for a setting of an ordinary step, made when needed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from photograft.editor.model.edits import node_types, step_edits
from photograft.editor.model.edits.controls import Control, input_control
from photograft.editor.model.edits.node_types import APPLY, APPLY_EDIT, APPLY_IMAGE, APPLY_MASK
from photograft.editor.model.state.ports import picture_source
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Edit, NotYetError, Session, correctable
from photograft.editor.model.workflows import recording
from photograft.editor.model.workflows.scope import Scope, add_step
from photograft.engine.context import Photo
from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import Port
from photograft.engine.registry import installed
from photograft.teaching.document import Document
from photograft.values import Image


class BasicSlider(NamedTuple):
    """At 0 it changes nothing."""

    section: str
    title: str
    type_name: str
    port_name: str

    @property
    def port(self) -> Port:
        return node_types.kind(self.type_name).inputs[self.port_name]


def sliders() -> list[BasicSlider]:
    """Those whose nodes are installed, in the order in which their steps edit the picture."""
    return [
        BasicSlider(section, title, *setting)
        for section, settings in node_types.BASIC.items()
        for title, setting in settings.items()
        if setting[0] in installed().types
    ]


def can_adjust(document: Document) -> bool:
    graph = document.graph
    return graph.output is not None and graph.output_type(graph.output) is Image


def selection_of(document: Document, scope: Scope) -> str:
    """The node of the selection that the sliders work inside, or else the empty name."""
    ongoing = recording_of(document.graph)
    return ongoing.selection if ongoing and not scope.photo else scope.selection


def controls(document: Document, scope: Scope) -> dict[BasicSlider, Control]:
    """The setting behind each slider that has a step: the last for these photos and selection."""
    found: dict[BasicSlider, Control] = {}
    everyday, settled = sliders(), set()
    for name in filter(None, _steps_in(document, scope)):
        type_name = document.graph[name].type.name
        own = {
            slider: input_control(document, Socket(name, slider.port_name))
            for slider in everyday
            if slider.type_name == type_name and type_name not in settled
        }
        if all(control.learner or not control.source for control in own.values()):
            found |= own
            settled.add(type_name)
    return found


def change(session: Session, slider: BasicSlider, value: float, gesture: object = None) -> None:
    edit = setting({slider: value}, Scope.of(session), session.photo)
    is_done = session.apply(f"Set {slider.title.lower()}", edit, gesture)
    if is_done and session.viewed != session.pinned:
        session.select(None)  # A selection's tint would hide the change.


def setting(values: Mapping[BasicSlider, float], scope: Scope, photo: Photo | None) -> Edit:
    """The edit that moves some sliders. One that learns is corrected for the photo."""

    def edit(document: Document) -> Document:
        for slider, value in values.items():
            if value:
                document = with_step(document, scope, slider)
            if control := controls(document, scope).get(slider):
                corrected = correctable(photo, None) if control.learner else None
                document = control.edit(corrected, value)(document)
        return document

    return edit


def with_step(document: Document, scope: Scope, slider: BasicSlider) -> Document:
    """A slider's step, if it is new, takes its usual place among the Basic steps at the end.

    So the result does not depend on which slider was touched first.
    """
    if slider in controls(document, scope):
        return document
    type_name = slider.type_name
    kind, order = node_types.kind(type_name), [slider.type_name for slider in sliders()]
    follower = None
    for name in _steps_in(document, scope):
        if not name or document.graph[name].type.name not in order[order.index(type_name) :]:
            break
        follower = name
    neutral = {s.port_name: 0.0 for s in sliders() if s.type_name == type_name and s.port.default}
    added = add_step(document, lambda g: recording.step(g, kind, type_name, **neutral), scope)
    with suppress(NotYetError):
        return step_edits.move(added.document, added.node, follower) if follower else added.document
    return added.document


def _steps_in(document: Document, scope: Scope) -> Iterator[str]:
    """The edits from the result back to the photo.

    Those that are hidden, or have another scope or selection, have the empty name. Those of other
    photos are passed over.
    """
    graph, selection = document.graph, selection_of(document, scope)
    owner = scope.photo.identity if scope.photo else None
    for name, mask in _edits(graph) if can_adjust(document) else ():
        if document.owners.get(name, owner) != owner:
            continue
        is_ours = document.owners.get(name) == owner and mask == selection
        yield name if is_ours and not graph[name].bypassed else ""


def _edits(graph: Graph) -> Iterator[tuple[str, str | None]]:
    """Each node on the picture's path, last first, with the selection that limits it.

    That is None for a layer that is more than one edit inside a mask.
    """
    source: Socket | None = Document(graph).output()
    while source:
        name, node = source.node, graph[source.node]
        source = picture_source(graph, name)
        if node.type.name == node_types.CAUTION and not node.bypassed:
            source = node.wires.get(APPLY_EDIT)
        if node.type.name != APPLY or APPLY_EDIT not in node.wires:
            yield name, ""
            continue
        edit, mask = node.wires[APPLY_EDIT], node.wires.get(APPLY_MASK)
        is_plain = not node.bypassed and node.setting("blend") == "normal"
        if is_plain and mask and picture_source(graph, edit.node) == node.wires.get(APPLY_IMAGE):
            yield edit.node, mask.node
            continue
        yield name, None
        if is_plain and not mask:  # It only sets the strength of a whole look.
            source = edit
        elif mask:  # The steps of either branch edit only a part, so go on from where they fork.
            edited = set(_pictures_from(graph, edit))
            source = next((s for s in _pictures_from(graph, source) if s in edited), source)


def _pictures_from(graph: Graph, source: Socket | None) -> Iterator[Socket]:
    while source:
        yield source
        source = picture_source(graph, source.node)
