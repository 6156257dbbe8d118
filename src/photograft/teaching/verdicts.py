"""Approving and rejecting results. Later lessons do not change one that was approved."""

from dataclasses import replace
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.groups import GroupType
from photograft.engine.ports import to_json
from photograft.engine.splice import passed_on
from photograft.engine.task import key_of
from photograft.teaching.lessons import Packed, PhotoRecord, Verdict
from photograft.teaching.planner import DocumentPlanner

EDITED_SINCE = "steps or settings were changed after it was approved"


def judged(
    planner: DocumentPlanner,
    photo: Photo,
    verdict: Verdict,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> PhotoRecord:
    """A photo's record with a verdict, or with "" none. Approval locks every learner's answer."""
    document, context = planner.document, Context(photo, WORKING_SIZE)
    record = replace(document.record_of(photo), verdict=verdict, locked={}, edit="")
    if verdict != "approved":
        return record
    tasks = {
        path: planner.prediction(path, context) for path in planner.learners_for(document.output())
    }
    tasks = {path: task for path, task in tasks.items() if task.stage != "guess"}
    predictions = evaluator.values(list(tasks.values()), cancel=cancel)
    locked = {path: Packed.of(each.answer) for path, each in zip(tasks, predictions, strict=True)}
    return replace(record, locked=locked, edit=_edit_digest(planner, photo))


def verdict_flags(planner: DocumentPlanner, photo: Photo | None) -> list[str]:
    """Why a photo's verdict calls for a look at its result."""
    record = planner.document.record_of(photo)
    if photo and record.verdict == "approved" and record.edit != _edit_digest(planner, photo):
        return [EDITED_SINCE]
    return ["rejected in review"] if record.verdict == "rejected" else []


def _edit_digest(planner: DocumentPlanner, photo: Photo) -> str:
    """Names the steps and settings that a photo gets. Unlike a key, it outlasts an upgrade."""
    document, graph, context = planner.document, planner.graph, Context(photo)
    digests: dict[str, str] = {}
    for path in graph.upstream(document.output().node):
        node = graph[path]
        if path in document.learners:
            digests[path] = "learner"
        elif planner.is_bypassed(path, context) or isinstance(node.type, GroupType):
            through = passed_on(graph, path) or node.wires.get(node.type.main_output)
            digests[path] = digests[through.node] if through else ""
        else:
            settings = [f"{port}={to_json(value)}" for port, value in node.settings.items()]
            wires = [f"{port}<{digests[source.node]}" for port, source in node.wires.items()]
            digests[path] = key_of(node.type.name, *sorted(settings), *sorted(wires))
    return digests[document.output().node]
