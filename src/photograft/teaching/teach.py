"""Turning corrections into lessons, and lessons into fitted models."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from threading import Event

from photograft.engine.cache import MISSING
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.graph import Socket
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
    earlier = document.lessons.get(photo.digest)
    kept = {**(earlier.answers if earlier else {}), **given}
    if approve_all:
        return Lesson(copy, {**predicted, **kept})
    return Lesson(copy, kept, predicted)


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
    corrections = {
        d: Correction(each.photo.name, each.answers) for d, each in document.lessons.items()
    }
    for digest, fix in document.corrections.items():
        corrections[digest] = Correction(
            fix.name, {**corrections.get(digest, fix).answers, **fix.answers}
        )
    return replace(
        document, lessons={}, corrections=corrections, models={**document.models, **models}
    )


def freeze(document: Document, evaluator: Evaluator, listener: Listener | None = None) -> Document:
    """The document with fitted models in place of its lessons, and nothing of any photo."""
    return replace(with_models(document, evaluator, listener=listener), corrections={})
