"""Putting the right learner between a value and what uses it."""

from typing import Any

import networkx as nx

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import (
    built,
    frame_of,
    last_of_type,
    require_teachable,
    rewired,
    with_photo,
)
from photograft.editor.model.edits.controls import Control
from photograft.editor.model.edits.node_types import APPLY, APPLY_EDIT
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import join, nearest_upstream, split
from photograft.editor.model.state.ports import GUESS, MIN_CONFIDENCE, source_of_type
from photograft.editor.model.state.session import Edit
from photograft.engine.context import WORKING_SIZE, Photo
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import inner_graph
from photograft.teaching.document import Document
from photograft.values import Image, Labels, Mask, Strokes


def can_learn_input(control: Control) -> bool:
    is_of_learner = control.port.role in (GUESS, MIN_CONFIDENCE)
    return control.port.type in node_types.LEARNERS and not (control.learner or is_of_learner)


def can_learn_output(document: Document, path: str) -> bool:
    kind = document.flat.output_type(Socket(path))
    return kind in (Mask, Strokes) and path not in document.learners


def learn(controller: Controller, socket: Socket) -> None:
    """Insert a learner before an input, or, for a socket without a port, after a node."""
    session, before = controller.session, set(controller.session.document.learners)

    def work(snapshot: Snapshot, _job: Job) -> Edit:
        require_teachable(snapshot.document.graph)
        labeler, photo = labeler_for(snapshot), snapshot.photo
        return lambda document: with_learner(document, socket, labeler, photo)

    def done() -> None:
        added = [p for p in session.document.learners if p not in before]
        if not socket.port:
            session.select(added[-1], view=True)
        session.show_message(
            f"'{added[-1]}' now learns this. Correct photos and accept them to teach it."
        )

    controller.compute_edit("Learn this", work, done)


def labeler_for(snapshot: Snapshot) -> str:
    """The face labeler if the photo shows a face, and otherwise the scene labeler."""
    if snapshot.photo is None or last_of_type(snapshot.document.flat, Labels):
        return node_types.SCENE_LABELER
    faces = node_types.call(node_types.FACE_LABELER, image=snapshot.photo.load(WORKING_SIZE))
    return node_types.SCENE_LABELER if faces.is_empty else node_types.FACE_LABELER


def with_labels(graph: Graph, image: Socket, labeler: str) -> tuple[Graph, Socket]:
    """The graph's labels of an image. If it has none, a labeler that takes corrections is added."""
    found = last_of_type(graph, Labels)
    if found and frame_of(graph, found.node) in (image.node, found.node):
        return graph, found
    graph, found = built(graph, f"find {labeler.rpartition('.')[2]}", labeler, image=image)
    return built(graph, "labels", node_types.LABEL_CORRECTIONS, first=found)


def with_learner(document: Document, socket: Socket, labeler: str, photo: Photo | None) -> Document:
    """What was there becomes the learner's guess. Drawn strokes become its answer for the photo."""
    inside, name = split(socket.node)
    graph = inner_graph(document.graph, inside)
    graph, image = _image_for(graph, name)
    guess: Any = Socket(name)
    kind = graph.output_type(guess)
    if socket.port:
        kind = graph.port(Socket(name, socket.port)).type
        guess = graph[name].wires.get(socket.port) or graph[name].setting(socket.port)
    drawn = guess if isinstance(guess, Strokes) and photo else None
    inputs = {"image": image, "guess": None if drawn else guess}
    if kind in (Mask, Strokes):
        wanted = "selection" if kind is Mask else "strokes"
        graph, labels = with_labels(graph, image, labeler)
        inputs["labels"] = None if nx.has_path(graph.dag, name, labels.node) else labels
    else:
        wanted, inputs["mask"] = socket.port, _mask_limiting(graph, name)
    wanted = f"{name} {wanted}" if wanted in graph.nodes else wanted
    graph, learner = built(graph, wanted, node_types.LEARNERS[kind], **inputs)
    if socket.port:
        graph = graph.reset(Socket(name, socket.port)).connect(learner, Socket(name, socket.port))
    else:
        graph = rewired(graph, Socket(name), learner)
    document = document.edit(lambda _: graph, inside)
    if photo and drawn and not drawn.is_empty:
        document = document.correct(photo, join(inside, learner.node), drawn)
    return document


def _image_for(graph: Graph, name: str) -> tuple[Graph, Socket]:
    """A learner looks at the unedited photo, so that other steps never make it start again."""
    above = nearest_upstream(graph, name, Image)
    return (graph, Socket(frame_of(graph, above.node))) if above else with_photo(graph)


def _mask_limiting(graph: Graph, name: str) -> Socket | None:
    """The mask that an edit is shown through, unless that depends on the edit."""
    later = nx.descendants(graph.dag, name) | {name}
    for each in (name, *graph.dag.successors(name)):
        node, mask = graph[each], source_of_type(graph[each], Mask)
        applies_it = node.type.name == APPLY and node.wires.get(APPLY_EDIT) == Socket(name)
        if (each == name or applies_it) and mask and mask.node not in later:
            return mask
    return None
