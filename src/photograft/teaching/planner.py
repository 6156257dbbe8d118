"""Expanding a learner into tasks: examples from each lesson, a fit, and a prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from photograft.drawing.painted import with_strokes
from photograft.engine import flow
from photograft.engine.context import WORKING_SIZE, Context
from photograft.engine.declare import RESULT, FunctionType, Stage
from photograft.engine.graph import Socket
from photograft.engine.planner import Outputs, Planner
from photograft.engine.ports import GUESS, WORDS, Port
from photograft.engine.task import Keep, Task, key_of
from photograft.errors import GraphError, PhotograftError
from photograft.teaching.document import Document
from photograft.teaching.fingerprint import (
    STAND_INS,
    Fingerprint,
    Probe,
    fingerprint_of,
    require_same_features,
)
from photograft.teaching.learner import CONFIDENCE, Prediction
from photograft.teaching.lessons import Lesson, Packed, PerTurn
from photograft.teaching.turning import sidecar_turn, turned_settings
from photograft.values import Features, Image, Mask, PhotoMap


@dataclass(frozen=True)
class Recall(Context):
    """A lesson as it was accepted. Here no learner predicts, so nothing depends on a model."""

    lesson: Lesson | None = field(default=None, hash=False)


@dataclass(frozen=True)
class Probing(Recall):
    """Features of the made-up photo, with stand-ins for what the graph does before them."""


class DocumentPlanner(Planner):
    def __init__(self, document: Document) -> None:
        super().__init__(document.graph)
        self.document = document
        self._models: dict[str, Task | None] = {}

    def task(self, source: str | Socket, context: Context) -> Task:
        if isinstance(context, Probing):
            kind = self.graph.output_type(Socket.of(source))
            if kind in STAND_INS:
                return Task(key_of("probe", kind.__name__), "probe", STAND_INS[kind])
        return super().task(source, context)

    def is_bypassed(self, name: str, context: Context) -> bool:
        """A step that belongs to one photo is bypassed for all others."""
        if owner := self.document.owners.get(name):
            shown = context.lesson if isinstance(context, Recall) else context.photo
            if shown is None or shown.identity != owner:
                return True
        return super().is_bypassed(name, context)

    def constant(self, name: str, port: Port, context: Context) -> Any:
        value = super().constant(name, port, context)
        by = self.turn_of(name, context)
        return turned_settings(self.graph[name], by).get(port.name, value) if by else value

    def turn_of(self, name: str, context: Context) -> PhotoMap | None:
        """For a step that belongs to one photo, how a sidecar has turned that since, if it has."""
        if not (owner := self.document.owners.get(name)):
            return None
        lesson = context.lesson if isinstance(context, Recall) else None
        now = lesson.orientation if lesson else sidecar_turn(context.photo)
        return self.document.records[owner].turn_of(name, now)

    def plan(self, name: str, context: Context) -> Outputs:
        if name not in self.document.learners:
            return super().plan(name, context)
        kind, node = self.document.learners[name], self.graph[name]
        prediction = self.prediction(name, context)
        result = prediction.pick("answer")
        guess = node.wires.get(kind.input_for(GUESS.name) or "")
        if prediction.stage == "guess" and guess:
            result = self.task(guess, context)
        else:
            given = self._given(name, context) if prediction.stage == "given" else None
            result = self._delivered(name, result, given, context)
        return {RESULT: result, CONFIDENCE: prediction.pick(CONFIDENCE)}

    def picture_of(self, name: str, context: Context) -> Task | None:
        """The first image that a node is given."""
        ports = (port for port in self.graph[name].type.inputs.values() if port.type is Image)
        return self.source_of(name, port, context) if (port := next(ports, None)) else None

    def _delivered(self, name: str, answer: Task, given: Packed | None, context: Context) -> Task:
        """A learner delivers what was found. What the user painted is then laid on it as drawn."""
        kind = self.document.learner(name)
        found, image = answer, None
        if given and given.found_digest and (image := self.picture_of(name, context)):
            # Under a key of its own, so that one more stroke does not have it matted again.
            found = Task(key_of("found", given.found_digest), name, _found, {"answer": answer})
        if kind.deliver:
            found = self.call(name, kind.deliver, context, {"answer": found})
        if image is None:
            return found
        return self.call(
            name, _PAINTED, context, {"image": image, "found": found, "answer": answer}
        )

    def whole(self, name: str, stage: Stage, context: Context) -> Task:
        lesson = context.lesson if isinstance(context, Recall) else None
        if lesson and name in lesson.assumed and name in self.measuring_originals():
            kept = lesson.assumed[name]
            return Task(key_of("kept", stage.identity, kept.digest), name, kept.unpack)
        return super().whole(name, stage, context)

    def measuring_originals(self) -> list[str]:
        """The nodes that need a photo's full size or metadata, which a lesson's copy lacks."""
        return [
            name
            for name, node in self.graph.nodes.items()
            if isinstance(node.type, FunctionType) and name not in self.loops and not node.bypassed
            if any(p.at_size and p.at_size.long_side is None for p in node.type.inputs.values())
        ]

    def answer(self, name: str, prediction: Task, context: Context) -> Task:
        """A prediction's answer as it is stored. In a loop, that is the answer of every turn."""
        answer, loop = prediction.pick("answer"), self._loop_of(name)
        return self.for_each(loop, answer, context).then(_per_turn) if loop else answer

    def prediction(self, name: str, context: Context) -> Task:
        """A learner's Prediction: the user's own answer, or its model's, or else its guess."""
        kind, working = self.document.learner(name), replace(context, size=WORKING_SIZE)
        try:
            answer = None if self.graph[name].bypassed else self._given(name, context)
            if len(self.loops.get(name, ())) > 1 and (kind.learns or answer):
                raise GraphError("A learner can lie in one loop, but not in a loop within a loop.")
            return (
                self._answered(name, answer, working) if answer else self._unanswered(name, working)
            )
        except PhotograftError as error:
            return Task.failing(name, error)

    def prediction_in(self, name: str, lesson: Lesson) -> Task:
        """What a taught learner predicts from the answers that a lesson has upstream of it."""
        model = self.model(name)
        assert model
        return self._predicted(name, model, recall(lesson))

    def learners_for(self, source: Socket) -> list[str]:
        """The learners at work in an output, each after those that feed it.

        Those of a single photo's steps are left out, since they never predict.
        """
        used = (name for name in self.document.upstream(source) if name in self.document.learners)
        private = self.document.private_nodes
        return [name for name in used if not (self.graph[name].bypassed or name in private)]

    def model(self, name: str) -> Task | None:
        """A learner's fitted model, or None if it is untaught or bypassed."""
        if name not in self._models:
            self._models[name] = None if self.graph[name].bypassed else self._plan_model(name)
        return self._models[name]

    def examples(self, name: str) -> Iterator[tuple[str, Task]]:
        """What each lesson teaches a learner, with the digest of its photo.

        They come in the order of their content, so that the order of teaching cannot matter.
        """
        stage, lessons = self.document.learner(name).examples, self.document.lessons_for(name)
        if stage is None or name in self.document.models:
            return
        for lesson in sorted(lessons, key=lambda e: (e.photo.digest, e.answers[name].digest)):
            context = recall(lesson)
            answer = {"answer": self.prediction(name, context).pick("answer")}
            task = self.call(name, stage, context, answer, Keep.ALWAYS, "examples")
            loop = self._loop_of(name)
            yield lesson.photo.digest, self.for_each(loop, task, context) if loop else task

    def fingerprint(self, name: str) -> Task:
        """A summary of the features that a learner predicts from."""
        predict, context = self.document.learner(name).predict, Probing(Probe(), WORKING_SIZE)
        inputs = {
            port.name: source
            for port in (predict.ports.values() if predict else ())
            if port.type is Features and (source := self.source_of(name, port, context))
        }
        key = key_of("fingerprint", *(f"{port} {task.key}" for port, task in inputs.items()))
        return Task(key, name, fingerprint_of, inputs, Keep.ALWAYS)

    def bypass(self, name: str, context: Context) -> Outputs:
        """A bypassed learner gives its guess, as if it had never been taught."""
        if name in self.document.learners:
            return self.plan(name, context)
        return super().bypass(name, context)

    def _predicted(self, name: str, model: Task, context: Context) -> Task:
        kind = self.document.learner(name)
        assert kind.predict
        task = self.call(name, kind.predict, context, {"model": model}, label="predict")
        if kind.judge:
            return self.call(name, kind.judge, context, {"prediction": task}, Keep.NEVER, "")
        return task

    def _loop_of(self, name: str) -> str | None:
        return self.loops[name][-1] if name in self.loops else None

    def _unanswered(self, name: str, context: Context) -> Task:
        kind, node = self.document.learner(name), self.graph[name]
        record = self.document.record_of(None if isinstance(context, Recall) else context.photo)
        is_settled = isinstance(context, Recall) or record.verdict == "approved"
        model = None if is_settled else self.model(name)
        if model and kind.predict:
            return self._predicted(name, model, context)
        # What words find is a prediction, lesson or none, and takes the place of the guess.
        words = None if node.bypassed else kind.input_for(WORDS.name)
        is_told = words and (words in node.wires or node.setting(words).strip())
        return self.call(name, kind.untaught, context, label="predict" if is_told else "guess")

    def _answered(self, name: str, given: Packed, context: Context) -> Task:
        locked = self.document.locked(context.photo, name)
        reason = "approved by you" if given is locked else "given by you"
        inputs, otherwise = {}, {}
        if loop := self._loop_of(name):
            inputs = {"turn": flow.turn(self.graph, loop), "count": self.count_of(loop, context)}
        if loop and given.is_partial:
            if locked and not locked.is_partial:
                otherwise["rest"] = self._answered(name, locked, context)
            else:
                otherwise["rest"] = self._unanswered(name, context)

        def predict(turn: int = 1, count: int = 1, rest: Task | None = None) -> Any:
            answer = given.unpack()
            if isinstance(answer, PerTurn):
                if not answer.is_partial and (len(answer.answers) != count or turn > count):
                    raise GraphError(
                        f"It was given {len(answer.answers)} answers for this photo, which has "
                        f"{count} faces or things. Give one for each, or one for all."
                    )
                answer = answer.of_turn(turn)
            return rest if rest and answer is None else Prediction(answer, 1.0, reason=reason)

        key = key_of(reason, given.digest, *(task.key for task in (inputs | otherwise).values()))
        if otherwise:
            return Task(key, name, predict, inputs, branches=otherwise)
        return Task(key, name, predict, inputs, Keep.IF_SLOW, "given")

    def _given(self, name: str, context: Context) -> Packed | None:
        if isinstance(context, Recall) and context.lesson:
            return context.lesson.answers.get(name) or context.lesson.assumed.get(name)
        given = self.document.given(context.photo, name)
        return given or self.document.locked(context.photo, name)

    def _plan_model(self, name: str) -> Task | None:
        if name in self.document.models:
            return self._exported_model(name)
        fit, examples = self.document.learner(name).fit, [task for _, task in self.examples(name)]
        if not (examples and fit):
            return None
        gathered = Task.gathering(name, examples)
        gathered = gathered.then(_of_all_turns) if name in self.loops else gathered
        return self.call(name, fit, Context(), {"examples": gathered}, Keep.ALWAYS, "fit")

    def _exported_model(self, name: str) -> Task:
        frozen, recorded = self.document.models[name], self.document.fingerprints.get(name)
        if recorded is None:
            return Task(frozen.digest, name, frozen.unpack, keep=Keep.IF_SLOW)

        def unpack(found: Fingerprint) -> object:
            require_same_features(recorded.unpack(), found)
            return frozen.unpack()

        found = self.fingerprint(name)
        key = key_of(frozen.digest, recorded.digest, found.key)
        return Task(key, name, unpack, {"found": found}, Keep.IF_SLOW)


def _found(answer: Mask) -> Mask:
    return answer.found or answer


def _painted(image: Image, found: Mask, answer: Mask) -> Mask:
    return with_strokes(found, answer.painted, image)


_PAINTED = Stage.of("painted", _painted)


def recall(lesson: Lesson) -> Recall:
    return Recall(lesson.photo, WORKING_SIZE, lesson)


def _per_turn(answers: list[Any]) -> PerTurn:
    return PerTurn(tuple(answers))


def _of_all_turns(by_lesson: list[list[Any]]) -> list[Any]:
    if not any(by_lesson):
        raise GraphError("None of its lessons shows a face or thing for its loop to run on.")
    return [example for examples in by_lesson for example in examples]
