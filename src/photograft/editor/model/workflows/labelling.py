"""Correcting a photo's labels and landmarks (macros paper, section 5.2)."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built, last_of_type, rewired, with_photo
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import join, origin, split
from photograft.editor.model.state.ports import input_of_type
from photograft.editor.model.state.session import Edit, NotYetError
from photograft.editor.model.workflows.learning import labeler_for, with_labels
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import inner_graph
from photograft.teaching.document import Document
from photograft.teaching.lessons import Packed
from photograft.values import Labels, Mask, Point, Region

Fix = Callable[[Snapshot, Job, Labels, Labels], Iterable[Region]]
"""From the labels as they are, and the corrections so far, to the new corrections."""


def labels_node(document: Document) -> str | None:
    """The node that has the last word on the labels."""
    found = last_of_type(document.flat, Labels)
    return origin(document, found).node if found else None


def add_labeler(controller: Controller) -> None:
    def work(snapshot: Snapshot, _job: Job) -> Edit:
        labeler = labeler_for(snapshot)

        def add(graph: Graph) -> Graph:
            graph, labels = with_labels(*with_photo(graph), labeler)
            for name in snapshot.document.learners.keys() & graph.nodes.keys():
                port = input_of_type(graph[name].type, Labels)
                if port and port not in graph[name].wires:
                    graph = graph.connect(labels, Socket(name, port))
            return graph

        return lambda document: document.edit(add)

    controller.compute_edit("Add a labeler", work)


def mark(controller: Controller, name: str, selection: str) -> None:
    """Say that a selection is what a label names: on the nearest face, if several have it."""

    def fix(snapshot: Snapshot, job: Job, labels: Labels, fixes: Labels) -> list[Region]:
        mask: Mask = snapshot.value(selection, job)
        if mask.is_empty:
            raise NotYetError("Nothing is selected. Select the region first.")
        new = Region(name, mask.coverage)

        def distance(region: Region) -> float:
            return float(np.abs(np.subtract(region.box, new.box)).sum())

        if nearest := min(labels.named(name), key=distance, default=None):
            new = replace(new, subject=nearest.subject, points=nearest.points)
        return _with(fixes, new)

    _correct(controller, f"Label as {name}", fix, keep=selection)


def unmark(controller: Controller, name: str) -> None:
    """Go back to what the labeler found."""
    _correct(controller, f"Reset {name}", lambda *a: (r for r in a[3].regions if r.name != name))


def remove(controller: Controller, name: str) -> None:
    """Say that the photo has no such thing."""

    def fix(_snapshot: Snapshot, _job: Job, labels: Labels, fixes: Labels) -> list[Region]:
        nothing = np.zeros((1, 1), np.float32)
        return _with(fixes, *(Region(name, nothing, subject=r.subject) for r in labels.named(name)))

    _correct(controller, f"Remove {name}", fix)


def move_landmark(
    controller: Controller, name: str, subject: int | None, index: int, to: Point
) -> None:
    def fix(_snapshot: Snapshot, _job: Job, labels: Labels, fixes: Labels) -> list[Region]:
        region = labels.of(subject).named(name)[0]
        points = region.landmarks.copy()
        points[index] = to
        return _with(fixes, replace(region, points=points))

    _correct(controller, "Move landmark", fix)


def _with(fixes: Labels, *new: Region) -> list[Region]:
    replaced = {(region.name, region.subject) for region in new}
    return [*(r for r in fixes.regions if (r.name, r.subject) not in replaced), *new]


def _correct(controller: Controller, label: str, fix: Fix, keep: str = "") -> None:
    """`keep` is a learner that must go on giving what it does, though its labels change."""

    def work(snapshot: Snapshot, job: Job) -> Edit:
        photo = snapshot.require_photo()
        document, path = _correctable(snapshot.document)
        snapshot = replace(snapshot, document=document)
        regions = tuple(fix(snapshot, job, snapshot.value(path, job), snapshot.answer(path, job)))
        answers = {path: Packed.of(Labels(regions))}
        if keep in document.learners and not document.given(photo, keep):
            answers[keep] = Packed.of(snapshot.value(keep, job))

        return lambda later: _correctable(later)[0].with_answers(photo, answers)

    def follow() -> None:
        session = controller.session
        if session.viewed and session.document.flat.output_type(session.viewed) is Labels:
            session.view(Socket(labels_node(session.document) or ""))

    controller.compute_edit(label, work, follow)


def _correctable(document: Document) -> tuple[Document, str]:
    """The node that takes corrections of labels. It is put after the labeler if there is none."""
    path = labels_node(document)
    if path is None:
        raise NotYetError("Add a labeler first.")
    if path in document.learners:
        return document, path
    inside, name = split(path)
    graph = inner_graph(document.graph, inside)
    graph, added = built(
        graph, "corrected labels", node_types.LABEL_CORRECTIONS, first=Socket(name)
    )
    document = document.edit(lambda _: rewired(graph, Socket(name), added), inside)
    return document, join(inside, added.node)
