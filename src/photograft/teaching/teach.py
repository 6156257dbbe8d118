"""Turning corrections into lessons, and lessons into fitted models."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from threading import Event

from photograft.engine.cache import MISSING
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator, Listener, NodeError
from photograft.engine.graph import Socket
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import Correction, Lesson, Packed, WorkingCopy
from photograft.teaching.planner import DocumentPlanner


def demonstrate(
    document: Document,
    photo: Photo,
    copy: WorkingCopy,
    evaluator: Evaluator,
    approve_all: bool,
    cancel: Event | None = None,
) -> Lesson:
    """The lesson that a photo makes as it now stands, with its corrections.

    The user's own answers teach their learners. The predictions of the other learners do so only
    with `approve_all`, which says that the user has seen the result and is content.
    """
    planner, context = DocumentPlanner(document), Context(photo, WORKING_SIZE)
    given = {path: a for path in document.learners if (a := document.given(photo, path))}
    rest = [
        path
        for path in document.learners
        if path not in given and not document.flat[path].bypassed and document.learners[path].learns
    ]
    predictions = evaluator.values([planner.prediction(p, context) for p in rest], cancel=cancel)
    predicted = {path: Packed.of(each.answer) for path, each in zip(rest, predictions, strict=True)}
    earlier = document.lessons.get(document.key_of_picture("", copy) or document.key_for(photo))
    intact = {path: a for path, a in earlier.answers.items() if not a.is_lost} if earlier else {}
    kept = {**intact, **given}
    after = earlier.after if earlier and earlier.after and earlier.after.data else None
    if approve_all:
        return Lesson(copy, {**predicted, **kept}, {}, after, photo.identity)
    return Lesson(copy, kept, predicted, after, photo.identity)


def fit_all(
    document: Document,
    evaluator: Evaluator,
    listener: Listener | None = None,
    cancel: Event | None = None,
    output: Socket | None = None,
) -> Mapping[str, object]:
    """The model of every taught learner, or of those that an output needs."""
    planner = DocumentPlanner(document)
    paths = planner.learners_for(output) if output else document.learners
    tasks = {path: task for path in paths if (task := planner.model(path))}
    unfitted = [path for path, task in tasks.items() if evaluator.cache.get(task.key) is MISSING]
    # Photo by photo. Learner by learner, every photo would wait in memory for the last of them.
    examples = sorted(chain(*map(planner.examples, unfitted)), key=lambda pair: pair[0])
    values = evaluator.values([*(task for _, task in examples), *tasks.values()], listener, cancel)
    return dict(zip(tasks, values[len(examples) :], strict=True))


def with_models(
    document: Document,
    evaluator: Evaluator,
    output: Socket | None = None,
    listener: Listener | None = None,
) -> Document:
    """A document that gives the same results with fitted models in place of its lessons."""
    fitted = fit_all(document, evaluator, listener, output=output)
    models = {path: Packed.of(model) for path, model in fitted.items()}
    corrections: dict[str, Correction] = {}
    for key, each in document.shown:  # Corrections come last, so they override lessons.
        earlier = corrections.get(key, each)
        answers, identity = {**earlier.answers, **each.answers}, each.identity or earlier.identity
        corrections[key] = Correction(each.name, answers, identity)
    return replace(
        document, lessons={}, corrections=corrections, models={**document.models, **models}
    )


def freeze(document: Document, evaluator: Evaluator, listener: Listener | None = None) -> Document:
    """The document with fitted models in place of its lessons, and nothing of any photo."""
    require_undamaged(document)
    document = document.for_any_photo()
    frozen, planner = with_models(document, evaluator, listener=listener), DocumentPlanner(document)
    # A model that came in an export keeps the record that it came with, or its lack of one.
    tasks = {p: planner.fingerprint(p) for p in frozen.models if p not in document.models}
    fingerprints = {
        path: Packed.of(found)
        for path, found in zip(tasks, evaluator.outcomes([*tasks.values()]), strict=True)
        if found and not isinstance(found, NodeError)  # Some features need a real photo.
    }
    return replace(frozen, corrections={}, fingerprints={**document.fingerprints, **fingerprints})
