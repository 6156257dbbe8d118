"""Recording a macro by doing it (macros paper, section 3).

Each selection, brush and adjustment becomes nodes at the end of the graph. Finishing drops the
steps that did nothing, gives a learner to all that was drawn or set, and makes the first lesson.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from photograft.editor.model.display.wording import type_title
from photograft.editor.model.edits import node_types, wiring
from photograft.editor.model.edits.building import (
    built,
    require_teachable,
    rewired,
    selected_in,
    with_photo,
)
from photograft.editor.model.edits.node_types import APPLY_EDIT, APPLY_MASK
from photograft.editor.model.edits.steps import learners_at_work, mask_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import RECORDING, with_layout_entry
from photograft.editor.model.state.ports import input_of_type, source_of_type, sources_in_order
from photograft.editor.model.state.recording import Recording, recording_of
from photograft.editor.model.state.session import Edit, NotYetError, Session
from photograft.editor.model.workflows.learning import labeler_for, with_labels, with_learner
from photograft.editor.model.workflows.scope import Added, AddStep, Scope, add_step
from photograft.editor.model.workflows.teaching import with_lesson_of
from photograft.engine.context import Photo
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.engine.splice import splice_out
from photograft.errors import GraphError, PhotograftError
from photograft.io.graphs.layout import laid_out
from photograft.teaching.document import Document
from photograft.values import Image, Labels, Mask


def started(graph: Graph) -> Graph:
    require_teachable(graph)
    if recording_of(graph):
        return graph
    return with_layout_entry(_with_result(graph), RECORDING, Recording(tuple(graph.nodes)))


def _with_result(graph: Graph) -> Graph:
    if graph.output is None:
        graph = Graph.with_output(*with_photo(graph))
    if graph.output_type(_tip(graph)) is not Image:
        raise GraphError("Steps can only be added to a graph whose result is an image.")
    return graph


def with_selection(graph: Graph, name: str) -> Graph:
    """The empty name selects everything."""
    now = recording_of(graph) or Recording()
    return with_layout_entry(graph, RECORDING, Recording(now.before, name))


def require_selection(graph: Graph) -> str:
    if not ((now := recording_of(graph)) and now.selection):
        raise NotYetError("Select a part of the photo first.")
    return now.selection


def new_selection(
    graph: Graph, kind: str = node_types.LEARNERS[Mask], wanted: str = "selection", **settings: Any
) -> tuple[Graph, str]:
    graph = _with_result(graph)
    graph, selection = built(graph, wanted, kind, image=selected_in(graph), **settings)
    return with_selection(graph, selection.node), selection.node


def with_selection_changed(graph: Graph, old: str, new: str) -> Graph:
    """With a node that is made from a selection in its place, also for the steps that use it."""
    return with_selection(rewired(graph, Socket(old), Socket(new)), new)


def step(graph: Graph, kind: NodeType, wanted: str, **settings: Any) -> tuple[Graph, str]:
    """Add an edit inside the selection. If the last step is just that, it serves again."""
    graph = _with_result(graph)
    now, tip = recording_of(graph) or Recording(), _tip(graph)
    reframes = kind.name.startswith(node_types.REFRAMING)
    mask = Socket(now.selection) if now.selection and not reframes else None
    is_masked = graph[tip.node].type.name == node_types.APPLY
    last = graph[tip.node].wires.get(APPLY_EDIT, tip).node if is_masked else tip.node
    if (
        graph[last].type is kind
        and last not in now.before
        and (graph[tip.node].wires.get(APPLY_MASK) if is_masked else None) == mask
        and any(port.is_setting for port in kind.inputs.values())
        and all(graph[last].setting(port) == value for port, value in settings.items())
    ):
        return graph, last
    graph, edit = built(graph, wanted, kind, **{wiring.inputs_for(kind, Image)[0]: tip}, **settings)
    shown = edit
    if mask:
        graph, shown = built(
            graph, f"apply {edit.node}", node_types.APPLY, image=tip, edit=edit, mask=mask
        )
    graph = with_selection(graph, "") if reframes else graph
    return graph.with_output(shown), edit.node


def _removal(graph: Graph) -> tuple[Graph, str]:
    """Erase the selected thing. Nothing is selected afterwards, since it is gone."""
    wires = {"image": _tip(graph), "mask": Socket(require_selection(graph))}
    graph, removed = built(graph, "remove", node_types.REMOVE, **wires)
    return with_selection(graph, "").with_output(removed), removed.node


def _selection_change(graph: Graph, kind: NodeType, selection: str) -> tuple[Graph, str]:
    """Such as a feather. One that the selection already has serves again."""
    last = name = selection or require_selection(graph)
    while graph[name].type.name in node_types.RESHAPING and graph[name].type is not kind:
        name = sources_in_order(graph[name])[0].node
    if graph[name].type is kind and kind.name in node_types.RESHAPING:
        return with_selection(graph, last), name
    graph, changed = built(
        graph, kind.name, kind, **{wiring.inputs_for(kind, Mask)[0]: Socket(last)}
    )
    return with_selection_changed(graph, last, changed.node), changed.node


def adjust(session: Session, kind: NodeType, **settings: Any) -> None:
    """Add an adjustment of the picture, or a change to the selection, and inspect it."""
    label = f"Add {type_title(kind).lower()}"
    if kind.name == node_types.REMOVE:
        add(session, label, _removal)
    elif kind.name.startswith(node_types.SELECTION_CHANGES):
        selection = _selection_at(session.document, session.selected or "")
        add(session, label, lambda graph: _selection_change(graph, kind, selection), view=True)
    else:
        add(session, label, lambda graph: step(graph, kind, kind.name, **settings))


def add(session: Session, label: str, build: AddStep, view: bool = False) -> None:
    """Add a step in the session's scope, and inspect it. With `view`, the viewer shows it."""
    added: list[Added] = []

    def edit(document: Document) -> Document:
        added.append(add_step(document, build, Scope.of(session)))
        # A step that serves again leaves nothing to undo.
        return document if added[0].document == document else added[0].document

    if session.apply(label, edit):
        session.own_selection = added[0].selection
        session.select(added[0].node, view=view)


def open_step(session: Session, path: str, view: bool) -> None:
    """Inspect a step. A selection of this photo's own then limits the next steps again."""
    document = session.document
    is_own_mask = path in document.owners and document.flat.output_type(Socket(path)) is Mask
    if is_own_mask and session.this_photo_only:
        session.own_selection = _selection_at(document, path)
    session.select(path, view)


def _selection_at(document: Document, name: str) -> str:
    """A step if it is a mask, with its feather and the like. Or else the mask that limits it."""
    graph = document.graph
    if name not in graph.nodes:
        return ""
    if graph.output_type(Socket(name)) is not Mask:
        mask = mask_of(document, name)
        return mask.node if mask and mask.node in graph.nodes and not mask.port else ""
    while len(users := [*graph.dag.succ[name]]) == 1:
        if graph[users[0]].type.name not in node_types.RESHAPING:
            break
        [name] = users
    return name


def finish(controller: Controller) -> None:
    graph = controller.session.document.graph
    photos = (name for name, node in graph.nodes.items() if node.type.name == node_types.PHOTO)
    earlier = {*(recording_of(graph) or Recording()).before, *photos}

    def work(snapshot: Snapshot, job: Job) -> Edit:
        result = _finished(snapshot, job)

        def edit(document: Document) -> Document:
            if document is not snapshot.document:
                raise PhotograftError("The graph changed while it was being finished. Try again.")
            return result

        return edit

    def done() -> None:
        session = controller.session
        session.select(None)
        if session.document.graph.nodes.keys() <= earlier:
            session.show_hint(
                "No step changed the picture, so none was kept. Undo brings them back."
            )
        elif session.document.lessons:
            session.show_hint(
                "Recorded, and this photo is a lesson. "
                "Go to the next photo, correct what is wrong, and accept it."
            )

    proceed = partial(controller.compute_edit, "Finish recording", work, done)
    if controller.embeddings.is_awaited:  # The selection that was clicked belongs to it.
        controller.embeddings.when_ready(proceed)
    else:
        proceed()


def _finished(snapshot: Snapshot, job: Job) -> Document:
    document = snapshot.document
    before = (recording_of(document.graph) or Recording(tuple(document.graph.nodes))).before
    graph = with_layout_entry(document.graph, RECORDING, None)
    recorded = [name for name in graph.nodes if name not in before]
    graph = splice_out(graph, [name for name in recorded if _is_idle(snapshot, name, job)])
    used = {_tip(graph).node, *nx.ancestors(graph.dag, _tip(graph).node)}
    graph = graph.remove(*(n for n in recorded if n in graph.nodes and n not in used))
    recorded = [name for name in recorded if name in graph.nodes]
    document, labeler = document.edit(lambda _: graph), labeler_for(snapshot)
    for name in recorded:
        if name in document.learners:
            document = document.edit(partial(_with_labels_for, name, labeler))
            continue
        for port, value in graph[name].settings.items():
            if type(value) in node_types.LEARNERS and port not in graph[name].wires:
                document = with_learner(document, Socket(name, port), labeler, snapshot.photo)
    if not recorded:
        return document
    document = document.edit(laid_out)
    # Only what the user drew or set is taught. Nobody has approved the earlier steps' predictions.
    taught = [
        path
        for path in learners_at_work(document)
        if path.partition("/")[0] not in before or _is_corrected(document, snapshot.photo, path)
    ]
    if not taught:
        return document
    return with_lesson_of(replace(snapshot, document=document), job, taught)(document)


def _is_corrected(document: Document, photo: Photo | None, path: str) -> bool:
    """Whether the user's answer is one that they have not already chosen to keep to this photo."""
    given = document.given(photo, path)
    lesson = document.lessons.get(document.key_for(photo)) if photo else None
    withheld = lesson.assumed.get(path) if lesson else None
    return given is not None and not (withheld and withheld.on(photo) == given)


def _with_labels_for(learner: str, labeler: str, graph: Graph) -> Graph:
    node = graph[learner]
    port, image = input_of_type(node.type, Labels), source_of_type(node, Image)
    if port is None or port in node.wires or image is None:
        return graph
    graph, labels = with_labels(graph, image, labeler)
    return graph.connect(labels, Socket(learner, port))


def _is_idle(snapshot: Snapshot, name: str, job: Job) -> bool:
    """Whether a node gives just the image that it is given."""
    source = source_of_type(snapshot.document.graph[name], Image)
    if source is None or snapshot.document.graph.output_type(Socket(name)) is not Image:
        return False
    given, made = snapshot.value(source, job), snapshot.value(name, job)
    return all(np.array_equal(getattr(given, f), getattr(made, f)) for f in ("pixels", "alpha"))


def _tip(graph: Graph) -> Socket:
    return Document(graph).output()
