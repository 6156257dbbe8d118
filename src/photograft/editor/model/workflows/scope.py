"""Whom a step is for: the macro, and so every photo, or one photo alone."""

from collections.abc import Callable
from typing import NamedTuple

from photograft.editor.model.edits.steps import edits_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import RECORDING, with_layout_entry
from photograft.editor.model.state.recording import Recording, recording_of
from photograft.editor.model.state.session import Edit, NotYetError, Session
from photograft.engine.context import Photo
from photograft.engine.graph import Graph, Node
from photograft.teaching.document import Document
from photograft.teaching.lessons import Packed

AddStep = Callable[[Graph], tuple[Graph, str]]
"""Records a step, and gives the name of its node."""


class Scope(NamedTuple):
    photo: Photo | None = None
    """None is the macro."""
    selection: str = ""
    """The selection that limits the next step, unless that is recorded."""

    @classmethod
    def of(cls, session: Session) -> "Scope":
        if session.this_photo_only and session.photo_path:
            return cls(session.require_photo(), session.own_selection)
        return cls(None, session.own_selection)


class Added(NamedTuple):
    document: Document
    node: str
    selection: str
    """The scope's selection from now on."""


def add_step(document: Document, add: AddStep, scope: Scope) -> Added:
    """A step is built as in a recording. It starts none, and one photo's step joins none."""
    graph = document.graph
    if (ongoing := recording_of(graph)) and scope.photo is None:
        graph, name = add(graph)
        return Added(document.edit(lambda _: graph), name, "")
    if scope.photo:
        own = set(document.record_of(scope.photo).steps)
    else:  # A step that a learner or another node drives cannot serve again.
        own = {name for name in graph.nodes if not _is_driven(graph[name])} - document.private_nodes
    others = tuple(name for name in graph.nodes if name not in own)
    graph, name = add(with_layout_entry(graph, RECORDING, Recording(others, scope.selection)))
    selection = (recording_of(graph) or Recording()).selection
    graph = with_layout_entry(graph, RECORDING, ongoing)
    new = [each for each in graph.nodes if each not in document.graph.nodes]
    document = document.edit(lambda _: graph)
    return Added(
        _given_to(document, scope.photo, new) if scope.photo else document, name, selection
    )


def _is_driven(node: Node) -> bool:
    return any(port.is_setting for name, port in node.type.inputs.items() if name in node.wires)


def toggle_owner(controller: Controller, path: str) -> None:
    """Keep a step to the present photo, or give a step of this photo to the macro."""
    is_private = path in controller.session.document.private_nodes

    def work(snapshot: Snapshot, job: Job) -> Edit:
        document, photo = snapshot.document, snapshot.require_photo()
        edits = edits_of(document, path)
        if not edits:
            raise NotYetError("This step does not edit the picture yet.")
        # What goes with the edits is what would go if they were deleted.
        nodes = [*Document(document.graph).keep_to(photo, edits).private_nodes]
        if is_private:
            return lambda later: _given_to(later, None, nodes)
        # A step of one photo predicts nothing, so its present answers become corrections.
        learners = [p for p in nodes if p in document.learners and not document.given(photo, p)]
        answers = {p: Packed.of(snapshot.anchored_answer(p, job)) for p in learners}

        return lambda later: _given_to(later.with_corrections(photo, answers), photo, nodes)

    controller.compute_edit("Apply to every photo" if is_private else "Keep to this photo", work)


def _given_to(document: Document, photo: Photo | None, nodes: list[str]) -> Document:
    if ongoing := recording_of(document.graph):  # Finishing must pass over a photo's own steps.
        before = [name for name in ongoing.before if name not in nodes] + (nodes if photo else [])
        entry = Recording(tuple(before), ongoing.selection)
        document = document.edit(lambda graph: with_layout_entry(graph, RECORDING, entry))
    return document.keep_to(photo, sorted(nodes))
