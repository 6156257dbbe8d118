"""How far a photo's result can be trusted."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.verdicts import verdict_flags
from photograft.values import Assessment, Mask


@dataclass(frozen=True)
class Review:
    """How far one result can be trusted, and why a person should look at it."""

    confidence: float | None = None
    """The lowest that a node estimated, or else 1 if the user gave every answer.

    None if nothing was estimated.
    """
    flags: tuple[str, ...] = ()


def review(
    planner: DocumentPlanner,
    output: Socket,
    photo: Photo | None,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> Review:
    context, graph = Context(photo, WORKING_SIZE), planner.graph
    used = [name for name in graph.upstream(output.node) if not graph[name].bypassed]
    learners = planner.learners_for(output)
    tasks = [planner.prediction(name, context) for name in learners]
    predictions = evaluator.values(tasks, cancel=cancel)
    predicted = [
        prediction
        for name, task, prediction in zip(learners, tasks, predictions, strict=True)
        if task.stage != "given"
        and (planner.document.learners[name].learns or prediction.confidence is not None)
    ]
    is_all_given = not predicted and any(task.stage == "given" for task in tasks)
    estimates = [each.confidence for each in predicted if each.confidence is not None]
    flags = [f"{name}: {p.flag}" for name, p in zip(learners, predictions, strict=True) if p.flag]
    if planner.document.record_of(photo).verdict != "approved":
        assessing = [
            Socket(name, port)
            for name in used
            if not planner.is_bypassed(name, context)
            for port, kind in graph[name].type.outputs.items()
            if kind is Assessment
        ]
        found = evaluator.values([planner.task(each, context) for each in assessing], cancel=cancel)
        estimates += [each.confidence for each in found if each.confidence is not None]
        flags += [f"{s.node}: {a.flag}" for s, a in zip(assessing, found, strict=True) if a.flag]
    flags += verdict_flags(planner, photo) if planner.document.graph.output else []
    for name in used:
        kind = graph[name].type
        from_file = any(port.type is Path for port in kind.inputs.values())
        if from_file and kind.outputs.get(kind.main_output) is Mask:
            [mask] = evaluator.outcomes([planner.task(name, context)], cancel=cancel)
            if isinstance(mask, Mask) and mask.is_empty:
                flags.append(f"{name}: the mask is empty")
    return Review(min(estimates, default=1.0 if is_all_given else None), tuple(flags))
