"""What a user has shown a graph: demonstrations, and the answers in them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol, Self, TypeVar

from photograft.engine.context import Photo
from photograft.engine.task import content_digest
from photograft.errors import FileError
from photograft.teaching.turning import sidecar_turn, turned
from photograft.values import Array, Colour, Curve, Image, Mask, MaskStroke, PhotoMap, Value, codec


@dataclass(frozen=True)
class Packed:
    """An answer or a fitted model, kept compressed until a task needs it."""

    digest: str
    content: Any = field(compare=False, repr=False)
    """JSON for a value without arrays, and otherwise the bytes of an .npz file."""
    included_from: str = field(default="", compare=False)
    """The included graph that stores it, so that the graph around it need not."""
    orientation: PhotoMap | None = None
    """That of the photo which an answer is for. None for a slider's, and until it is filed."""

    @classmethod
    def of(cls, value: Any) -> Self:
        arrays: list[Array] = []
        tree = codec.flatten(value, arrays)
        return cls.from_bytes(codec.dumps(value, compress=True)) if arrays else cls.from_tree(tree)

    @classmethod
    def from_tree(cls, tree: Any) -> Self:
        text = json.dumps(tree, sort_keys=True)
        return cls(content_digest(text.encode()), json.loads(json.dumps(tree)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(content_digest(data), data)

    @property
    def is_lost(self) -> bool:
        """Whether its file was damaged or missing when the graph was opened."""
        return bool(self.content == b"")

    @cached_property
    def found_digest(self) -> str:
        """For a selection that was painted on, names what lies under the paint. Otherwise empty."""
        if not (isinstance(self.content, bytes) and codec.holds(self.content, MaskStroke)):
            return ""
        answer = self.unpack()
        return codec.digest(answer.found) if isinstance(answer, Mask) else ""

    @cached_property
    def is_partial(self) -> bool:
        """For the answer of a learner in a loop, whether it leaves some turns open."""
        return isinstance(answer := self.unpack(), PerTurn) and answer.is_partial

    def on(self, photo: Photo | None) -> Self:
        """An answer as it lies on its photo now."""
        return self.turned_to(sidecar_turn(photo)) if self.orientation else self

    def given_for(self, photo: Photo) -> Self:
        """Like `on`, but an answer that has no orientation yet takes the photo's."""
        return self if self.is_slider else self.turned_to(sidecar_turn(photo))

    def turned_to(self, orientation: PhotoMap) -> Self:
        if self.orientation == orientation or self.is_slider:
            return self
        if self.orientation is None:
            return replace(self, orientation=orientation)
        if orientation not in self._turned:
            try:
                new = self.of(
                    _all_turned(self.unpack(), self.orientation.inverse.then(orientation))
                )
            except FileError:  # It is lost or damaged. Whoever needs the answer reports that.
                return self
            new = replace(new, included_from=self.included_from, orientation=orientation)
            self._turned.setdefault(orientation, new)
        return self._turned[orientation]

    @cached_property
    def _turned(self) -> dict[PhotoMap, Self]:
        return {}

    @cached_property
    def is_slider(self) -> bool:
        """Whether it is a number, a colour or a curve, which has no place in the photo."""
        if isinstance(self.content, dict):
            return self.content.keys() <= {Colour.type_tag, Curve.type_tag}
        return not isinstance(self.content, bytes)

    def unpack(self) -> Any:
        if self.is_lost:
            raise FileError("The stored answer for this photo is damaged or missing.")
        try:
            if isinstance(self.content, bytes):
                return codec.loads(self.content)
            return codec.unflatten(self.content, [])
        except (ValueError, LookupError, TypeError) as error:
            raise FileError(f"A stored answer or model cannot be read: {error}.") from error


@dataclass(frozen=True)
class PerTurn(Value, tag="photograft.per_turn"):
    """The answers of a learner in a loop, one for each face or thing. Any other holds for all."""

    answers: tuple[Any, ...]
    is_partial: bool = False
    """Whether it is a correction of only some. The others are None, or lie beyond its end."""
    rest: Any = None
    """The answer for those others. With None, the learner goes on predicting them."""

    def of_turn(self, number: int) -> Any:
        own = self.answers[number - 1] if number <= len(self.answers) else None
        return self.rest if own is None else own

    @classmethod
    def changed(cls, earlier: Any, number: int, answer: Any) -> "PerTurn":
        """What was given before, if anything, with one turn's answer replaced."""
        old = earlier if isinstance(earlier, cls) else cls((), is_partial=True, rest=earlier)
        answers = [*old.answers, *[None] * (number - len(old.answers)) * old.is_partial]
        return replace(
            old, answers=tuple(answer if n == number else a for n, a in enumerate(answers, 1))
        )

    @classmethod
    def listed(cls, given: Any) -> list[Any]:
        """The answers in a list, or in its JSON. Empty for anything else."""
        with suppress(ValueError):
            given = json.loads(given) if isinstance(given, str) else given
        given = given.answers if isinstance(given, cls) else given
        return [*given] if isinstance(given, list | tuple) else []

    @classmethod
    def all_in(cls, answer: Any) -> tuple[Any, ...]:
        return answer.answers if isinstance(answer, cls) else (answer,)


def _all_turned(answer: Any, by: PhotoMap) -> Any:
    if not isinstance(answer, PerTurn):
        return turned(answer, by)
    answers = tuple(turned(each, by) for each in answer.answers)
    return replace(answer, answers=answers, rest=turned(answer.rest, by))


Answers = Mapping[str, Packed]
"""By the path of the learner that each is for."""


class WorkingCopy(Photo, Protocol):
    """A photo at working size, held in memory as a file's content."""

    @property
    def data(self) -> bytes:
        """Empty if its file was damaged or missing when the graph was opened."""


@dataclass(frozen=True)
class Correction:
    """Answers that override the predictions for one photo, and teach nothing yet."""

    name: str
    answers: Answers
    identity: str = ""
    """The photo's, by which it is found again once its metadata has changed."""

    @property
    def is_damaged(self) -> bool:
        return any(answer.is_lost for answer in self.answers.values())

    def renamed(self, paths: Mapping[str, str | None]) -> Self:
        return replace(self, answers=renamed(self.answers, paths))

    def joined(self, other: Self) -> Self:
        """With the answers that only another correction of the same photo has."""
        answers, identity = {**other.answers, **self.answers}, self.identity or other.identity
        return replace(self, answers=answers, identity=identity)


@dataclass(frozen=True)
class Lesson:
    """One demonstration: a photo, and every learner's whole answer for it."""

    photo: WorkingCopy
    answers: Answers
    """Those that the user gave or approved. They teach their learners."""
    assumed: Answers = field(default_factory=dict)
    """What the other learners said then, and what was measured on the photo at its full size.

    It is input for those downstream, and teaches nothing.
    """
    after: WorkingCopy | None = None
    """The photo as the user edited it elsewhere, if the answers were fitted to that."""
    identity: str = ""
    """The original photo's, by which it is found again once its metadata has changed."""
    orientation: PhotoMap = field(default_factory=PhotoMap)
    """The original's when it was copied. All answers are turned to it, to fit the copy."""
    after_orientation: PhotoMap = field(default_factory=PhotoMap)
    """The original's when `after` was given, which is stored as it was then."""

    def __post_init__(self) -> None:
        for name in ("answers", "assumed"):
            given = getattr(self, name).items()
            fitted = {path: answer.turned_to(self.orientation) for path, answer in given}
            object.__setattr__(self, name, fitted)

    @property
    def after_turn(self) -> PhotoMap:
        """From `after` as it is stored to the copy."""
        return self.after_orientation.inverse.then(self.orientation)

    def edited(self, long_side: int | None = None) -> Image:
        """The picture of `after`, turned like the copy."""
        assert self.after
        image: Image = turned(self.after.load(long_side), self.after_turn)
        return image

    def with_after(self, after: WorkingCopy) -> Self:
        """With an edited photo that is turned like the copy."""
        return replace(self, after=after, after_orientation=self.orientation)

    @property
    def name(self) -> str:
        return self.photo.name

    @property
    def is_damaged(self) -> bool:
        """Whether one of its files was lost. It then teaches nothing until it is taught again."""
        return any(not copy.data for copy in (self.photo, self.after) if copy) or any(
            answer.is_lost for answer in (*self.answers.values(), *self.assumed.values())
        )

    def renamed(self, paths: Mapping[str, str | None]) -> Self:
        return replace(
            self, answers=renamed(self.answers, paths), assumed=renamed(self.assumed, paths)
        )

    def joined(self, other: Self) -> Self:
        """With the answers and the edited photo that only another lesson of the same photo has."""
        answers, assumed = {**other.answers, **self.answers}, {**other.assumed, **self.assumed}
        edited = other if other.after and not self.after else self
        return replace(
            self,
            answers=answers,
            assumed=renamed(assumed, dict.fromkeys(answers)),
            after=edited.after,
            after_orientation=edited.after_orientation,
        )


Verdict = Literal["", "approved", "rejected"]


@dataclass(frozen=True)
class PhotoRecord:
    """What holds for one photo alone, apart from its corrections. No export has any of it."""

    name: str
    verdict: Verdict = ""
    locked: Answers = field(default_factory=dict)
    """What the learners said when the result was approved. The others then gave their guess."""
    signature: Packed | None = None
    """The approved result in small, to tell whether it has changed since."""
    edit: str = ""
    """An approval of format 2 has no signature, but this digest of the steps and settings."""
    steps: tuple[str, ...] = ()
    """The paths of nodes that edit this photo, and are bypassed for every other."""
    turns: Mapping[str, PhotoMap] = field(default_factory=dict)
    """For each of them that was set while a sidecar turned the photo, that orientation."""

    @property
    def is_empty(self) -> bool:
        return not (self.verdict or self.steps)

    @property
    def is_damaged(self) -> bool:
        return any(each and each.is_lost for each in (*self.locked.values(), self.signature))

    def joined(self, other: Self) -> Self:
        """With the steps of another record of the same photo. Its locks need our approval."""
        locked = {**other.locked, **self.locked} if self.verdict == "approved" else {}
        steps, turns = (*self.steps, *other.steps), {**other.turns, **self.turns}
        return replace(self, locked=locked, steps=steps, turns=turns)

    def with_steps_of(self, other: Self) -> Self:
        return replace(self, steps=other.steps, turns=other.turns)

    def turn_of(self, step: str, orientation: PhotoMap) -> PhotoMap | None:
        """How the photo has turned since a step was set, if it has."""
        then = self.turns.get(step, PhotoMap())
        return None if then == orientation else then.inverse.then(orientation)

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(sorted(set(self.steps))))
        turns = {p: by for p, by in self.turns.items() if p in self.steps and by != PhotoMap()}
        object.__setattr__(self, "turns", turns)

    def renamed(self, paths: Mapping[str, str | None]) -> Self:
        steps = filter(None, (paths.get(path, path) for path in self.steps))
        locked, turns = renamed(self.locked, paths), renamed(self.turns, paths)
        return replace(self, locked=locked, steps=tuple(steps), turns=turns)


Held = TypeVar("Held")


def renamed(by_path: Mapping[str, Held], paths: Mapping[str, str | None]) -> dict[str, Held]:
    """Under the nodes' new paths, without what is mapped to None."""
    return {new: each for path, each in by_path.items() if (new := paths.get(path, path))}


Shown = TypeVar("Shown", Lesson, Correction)
Stored = TypeVar("Stored", Lesson, Correction, PhotoRecord)


def joined(ours: Mapping[str, Stored], theirs: Mapping[str, Stored]) -> dict[str, Stored]:
    """Both sides' entries. Where both have an answer for one photo and learner, ours stays."""
    return {**ours, **{k: ours[k].joined(e) if k in ours else e for k, e in theirs.items()}}


def refiled(shown: Mapping[str, Shown], keys: Mapping[str, str]) -> dict[str, Shown]:
    """Each entry under the key of its identity. One that contradicts its twin stays where it is."""
    entries = dict(shown)
    for old, entry in shown.items():
        if (new := keys.get(entry.identity, old)) != old:
            twin = entries.get(new, entry)
            if all(twin.answers.get(path, given) == given for path, given in entry.answers.items()):
                entries[new] = twin.joined(entries.pop(old))
    return entries
