"""Turning corrections into lessons, and lessons into fitted models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from threading import Event
from typing import Any

from photograft.engine.cache import MISSING
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.declare import FunctionType, UnknownType
from photograft.engine.evaluator import Evaluator, Listener, NodeError
from photograft.engine.graph import Socket
from photograft.errors import GraphError
from photograft.teaching.at_work import idle_nodes
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import Answers, Correction, Lesson, Packed, WorkingCopy
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.turning import sidecar_turn


@dataclass(frozen=True)
class Demonstration:
    """What one photo shows. It is made first and taught later, as the work takes a while."""

    photo: Photo
    lesson: Lesson
    withheld: Answers
    """The user's answers that stay corrections of this photo."""
    answered: Collection[str]
    """The learners that were given an answer just now."""

    def teach(self, document: Document) -> Document:
        document = document.with_lesson(self.photo.digest, self.lesson)
        for path in self.answered:  # One that was overridden would otherwise ignore its answer.
            document = document.bypass(path, False)
        return document.with_corrections(self.photo, self.withheld)


def demonstrate(
    document: Document,
    photo: Photo,
    copy: WorkingCopy,
    evaluator: Evaluator,
    answers: Mapping[str, Any],
    approved: Collection[str] = (),
    withheld: Collection[str] = (),
    cancel: Event | None = None,
) -> Demonstration:
    """The lesson that a photo makes with new `answers`, and those that it was given before.

    The user's answers teach their learners, unless those are `withheld` or edit this photo alone.
    A prediction teaches only if it is `approved`: the user has seen it and is content.
    """
    document = document.with_answers(photo, answers)
    learners, key = document.learners, document.key_of_picture("", copy) or document.key_for(photo)
    earlier = _intact(document.lessons.get(key, Lesson(copy, {})))
    # Earlier answers stay, also those for a learner whose plug-in is missing.
    given = {**earlier.answers, **{p: own for p in learners if (own := document.given(photo, p))}}
    planner, context = DocumentPlanner(document), Context(photo, WORKING_SIZE)
    require_one_for_each(planner, photo, answers, evaluator)
    idle = idle_nodes(planner, document.own_output, photo, evaluator, cancel)
    tasks = {
        path: planner.answer(path, planner.prediction(path, context), context)
        for path, kind in learners.items()
        if kind.learns and path not in {*given, *idle} and not document.flat[path].bypassed
    }
    for path in given.keys() & learners.keys() & planner.loops.keys():
        if given[path].is_partial:  # A lesson has every turn's answer, as the user saw it.
            whole = planner.answer(path, planner.prediction(path, context), context)
            given[path] = Packed.of(evaluator.values([whole], cancel=cancel)[0])
    for path in set(planner.measuring_originals()) - idle:
        if (
            isinstance(kind := document.flat[path].type, FunctionType)
            and photo.digest != copy.digest
        ):
            tasks[path] = planner.whole(path, kind.stage, context)
    found = evaluator.values([*tasks.values()], cancel=cancel)
    predicted = dict(zip(tasks, map(Packed.of, found), strict=True))

    answered = {path for path, answer in answers.items() if answer is not None}
    private = {path for path in document.private_nodes & learners.keys() if learners[path].learns}
    everything = {**earlier.assumed, **predicted, **given}
    taught = (given.keys() | (predicted.keys() & learners.keys() & set(approved))) - {
        *withheld,
        *private,
    }
    lesson = Lesson(
        copy,
        {path: answer for path, answer in everything.items() if path in taught},
        {path: answer for path, answer in everything.items() if path not in taught},
        earlier.after,
        photo.identity,
        sidecar_turn(photo),
        earlier.after_orientation,
    )
    return Demonstration(photo, lesson, {p: given[p] for p in given.keys() - taught}, answered)


def require_one_for_each(
    planner: DocumentPlanner, photo: Photo, learners: Collection[str], evaluator: Evaluator
) -> None:
    """Raise if a learner in a loop was given more or fewer answers than the photo has things."""
    document, context = planner.document, Context(photo, WORKING_SIZE)
    looping = (path for path in learners if path in planner.loops and document.given(photo, path))
    evaluator.values([planner.answer(p, planner.prediction(p, context), context) for p in looping])


def _intact(lesson: Lesson) -> Lesson:
    """Without what was lost of its files."""
    everything = {**lesson.assumed, **lesson.answers}
    lesson = lesson.renamed({path: None for path, answer in everything.items() if answer.is_lost})
    return lesson if lesson.after and lesson.after.data else replace(lesson, after=None)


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
        fix = Correction(each.name, each.answers, each.identity)
        corrections[key] = fix.joined(corrections.get(key, fix))
    return replace(
        document, lessons={}, corrections=corrections, models={**document.models, **models}
    )


def freeze(document: Document, evaluator: Evaluator, listener: Listener | None = None) -> Document:
    """The document with fitted models in place of its lessons, and nothing of any photo."""
    require_undamaged(document)
    document = document.for_any_photo()
    for path, node in document.flat.nodes.items():
        if isinstance(node.type, UnknownType) and document.lessons_for(path):
            raise GraphError(f"The lessons of '{path}' cannot be exported. {node.type.doc}")
    frozen, planner = with_models(document, evaluator, listener=listener), DocumentPlanner(document)
    # A model that came in an export keeps the record that it came with, or its lack of one.
    tasks = {p: planner.fingerprint(p) for p in frozen.models if p not in document.models}
    fingerprints = {
        path: Packed.of(found)
        for path, found in zip(tasks, evaluator.outcomes([*tasks.values()]), strict=True)
        if found and not isinstance(found, NodeError)  # Some features need a real photo.
    }
    return replace(frozen, corrections={}, fingerprints={**document.fingerprints, **fingerprints})
