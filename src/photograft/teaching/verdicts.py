"""Approving and rejecting results. Later lessons do not change one that was approved."""

from collections.abc import Iterable
from dataclasses import replace
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.groups import GroupType
from photograft.engine.ports import to_json
from photograft.engine.splice import passed_on
from photograft.engine.task import Keep, Task, key_of
from photograft.teaching.at_work import idle_nodes
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import Packed, PhotoRecord, Verdict
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.signature import looks_same, signature_of, together

CHANGED_SINCE = "the result has changed after it was approved"
REJECTED = "rejected in review"


def judge_all(
    document: Document,
    photos: Iterable[Photo],
    verdict: Verdict,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> dict[str, PhotoRecord]:
    """The records that give photos a verdict, for `Document.with_verdicts`. "" takes it back."""
    if verdict == "approved":  # With a lesson lost, another result would be locked than was seen.
        require_undamaged(replace(document, records={}))
    planner, records = DocumentPlanner(document), {}
    for photo in photos:
        records[photo.identity] = judged(planner, photo, verdict, evaluator, cancel)
        planner.forget()
    return records


def judged(
    planner: DocumentPlanner,
    photo: Photo,
    verdict: Verdict,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> PhotoRecord:
    """A photo's record with a verdict, or with "" none. Approval locks every learner's answer."""
    document, context = planner.document, Context(photo, WORKING_SIZE)
    before = document.record_of(photo)
    record = PhotoRecord(before.name).with_steps_of(before)
    if verdict != "approved":
        return replace(record, verdict=verdict)
    if before.is_damaged:
        before, planner = record, DocumentPlanner(document.with_records({photo.identity: record}))
    output = document.output()
    idle = idle_nodes(planner, output, photo, evaluator, cancel)
    said = {
        p: planner.prediction(p, context) for p in planner.learners_for(output) if p not in idle
    }
    tasks = {
        p: planner.answer(p, task, context) for p, task in said.items() if task.stage != "guess"
    }
    signature, *answers = evaluator.values(
        [_signature(planner, photo), *tasks.values()], cancel=cancel
    )
    locked = {p: Packed.of(each).given_for(photo) for p, each in zip(tasks, answers, strict=True)}
    # The lock of a learner that is bypassed waits for its return.
    locked = {**before.locked, **locked}
    return replace(record, verdict=verdict, locked=locked, signature=Packed.of(signature))


def verdict_flags(
    planner: DocumentPlanner, photo: Photo | None, evaluator: Evaluator, cancel: Event | None = None
) -> list[str]:
    """Why a photo's verdict calls for a look at its result."""
    record = planner.document.record_of(photo)
    if not (photo and record.verdict == "approved"):
        return [REJECTED] if record.verdict else []
    if record.signature is None:
        is_overridden = any(
            node.bypassed for path, node in planner.graph.nodes.items() if path in record.locked
        )
        is_same = record.edit == _edit_digest(planner, photo) and not is_overridden
    else:
        [now] = evaluator.outcomes([_signature(planner, photo)], cancel=cancel)
        is_same = not isinstance(now, NodeError) and looks_same(now, record.signature.unpack())
    return [] if is_same else [CHANGED_SINCE]


def _signature(planner: DocumentPlanner, photo: Photo) -> Task:
    """That of the one result, or a list for a graph that saves several."""
    tasks = []
    for end in planner.document.ends(planner.document.output()):
        result = planner.task(end, Context(photo, WORKING_SIZE))
        key = key_of("signature", result.key)
        tasks.append(Task(key, end.node, signature_of, {"result": result}, Keep.ALWAYS))
    return tasks[0] if len(tasks) == 1 else Task.gathering(tasks[0].node, tasks).then(together)


def _edit_digest(planner: DocumentPlanner, photo: Photo) -> str:
    """Names the steps and settings that a photo gets, as an approval of format 2 recorded them."""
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
