"""How far a photo's result can be trusted."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.teaching.learner import Prediction
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.verdicts import verdict_flags
from photograft.values import Mask, Strokes


@dataclass(frozen=True)
class Review:
    """How far one result can be trusted, and why a person should look at it."""

    confidence: float | None = None
    """That of the least sure learner, or None if the result needs no learner.

    Sliders count only where no selection or strokes are predicted.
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
    pairs = list(zip(tasks, predictions, strict=True))
    # A mere guess is equally sure of every photo, and would hide how sure the taught learners are.
    telling = [p for task, p in pairs if task.stage != "guess" or p.flag]
    # A slider's confidence is on another scale, and from few lessons it too is always the same.
    if any(t.stage not in ("guess", "given") and _is_drawn(p) for t, p in pairs):
        telling = list(filter(_is_drawn, telling))
    flags = [f"{name}: {p.flag}" for name, p in zip(learners, predictions, strict=True) if p.flag]
    flags += verdict_flags(planner, photo) if planner.document.graph.output else []
    for name in used:
        kind = graph[name].type
        from_file = any(port.type is Path for port in kind.inputs.values())
        if from_file and kind.outputs.get(kind.main_output) is Mask:
            [mask] = evaluator.outcomes([planner.task(name, context)], cancel=cancel)
            if isinstance(mask, Mask) and mask.is_empty:
                flags.append(f"{name}: the mask is empty")
    return Review(min((p.confidence for p in telling or predictions), default=None), tuple(flags))


def _is_drawn(prediction: Prediction[object]) -> bool:
    return isinstance(prediction.answer, Mask | Strokes)
