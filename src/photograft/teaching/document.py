"""The document: a graph and what it has been taught. It is immutable, and the only truth."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, Self

from photograft.engine import groups
from photograft.engine.context import Photo
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket, unused_name
from photograft.engine.ports import GUESS
from photograft.engine.splice import remove_with_feeders
from photograft.errors import FileError, GraphError, suggestion
from photograft.teaching.lessons import (
    Answers,
    Correction,
    Lesson,
    Packed,
    PerTurn,
    PhotoRecord,
    joined,
    refiled,
    renamed,
)
from photograft.teaching.turning import may_not_follow, sidecar_turn, turned_settings
from photograft.teaching.wiring import Wiring


@dataclass(frozen=True)
class Document(Wiring):
    """A macro at one moment: a graph and all that it has been taught. An edit returns a new one.

    Nodes are addressed by path: "name", or "group/name" inside a group.

    Examples
    --------
    >>> from photograft.sdk import installed
    >>> graph = Graph().add("amount", installed()["value.amount"])
    >>> Document(graph).set("amount", 0.5).graph["amount"].settings
    {'value': 0.5}
    """

    lessons: Mapping[str, Lesson] = field(default_factory=dict)
    """By the digest that the photo's file had then, like `corrections`. Use `key_for`."""
    corrections: Mapping[str, Correction] = field(default_factory=dict)
    models: Answers = field(default_factory=dict)
    """Fitted models, which an exported macro has in place of lessons."""
    fingerprints: Answers = field(default_factory=dict)
    """For each of those models, a summary of the features that it was fitted on."""
    records: Mapping[str, PhotoRecord] = field(default_factory=dict)
    """By the photo's identity: verdicts, and steps that belong to one photo."""
    editor: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """JSON that says how the editor was left, such as with which photos."""

    @cached_property
    def shown(self) -> list[tuple[str, Lesson | Correction]]:
        """Every lesson and correction, with its key."""
        return [*self.lessons.items(), *self.corrections.items()]

    @cached_property
    def owners(self) -> dict[str, str]:
        """For each node that edits one photo only, that photo's identity."""
        return {path: key for key, record in self.records.items() for path in record.steps}

    @cached_property
    def private_nodes(self) -> frozenset[str]:
        """Those nodes, and all that serve only them, such as their selections."""
        return frozenset(self.flat.nodes.keys() - self.for_any_photo().flat.nodes.keys())

    def record_of(self, photo: Photo | None) -> PhotoRecord:
        """An empty one if there is none."""
        found = self.records.get(photo.identity) if photo and self.records else None
        return found or PhotoRecord(photo.name if photo else "")

    def with_records(self, changed: Mapping[str, PhotoRecord]) -> Self:
        records = {**self.records, **changed}
        return replace(self, records={key: r for key, r in records.items() if not r.is_empty})

    def with_verdicts(self, judged: Mapping[str, PhotoRecord]) -> Self:
        """Take the verdicts of some records, by identity. Each photo keeps its own steps."""
        none = PhotoRecord("")
        return self.with_records(
            {key: each.with_steps_of(self.records.get(key, none)) for key, each in judged.items()}
        )

    def keep_to(self, photo: Photo | None, paths: Collection[str]) -> Self:
        """Have nodes edit only one photo or, with None, every photo again."""
        records = {
            key: replace(record, steps=tuple(path for path in record.steps if path not in paths))
            for key, record in self.records.items()
        }
        if photo:
            own = records.get(photo.identity, PhotoRecord(photo.name))
            turns = {**own.turns, **dict.fromkeys(paths, sidecar_turn(photo))}
            records[photo.identity] = replace(own, steps=(*own.steps, *paths), turns=turns)
        return self.with_records(records)

    def with_steps_turned(self, photo: Photo | None) -> Self:
        """With a photo's own steps set as they lie on it now, if a sidecar has turned it since.

        No result changes, but new strokes can then join the old ones.
        """
        document, record, now = self, self.record_of(photo), sidecar_turn(photo)
        for path in record.steps:
            by, node = record.turn_of(path, now), self.flat.nodes.get(path)
            if by and node and ((new := turned_settings(node, by)) or may_not_follow(node)):
                for port, value in new.items():
                    document = document.set(Socket(path, port), value)
                document = document.keep_to(photo, [path])
        return document

    def for_any_photo(self) -> Self:
        """Without verdicts, and without the steps that belong to single photos."""
        document = replace(self, records={}) if self.records else self
        for path in self.owners:
            if path in document.flat.nodes:
                inside, name = _split(path)
                document = document.edit(partial(remove_with_feeders, names=[name]), inside)
        return document

    @cached_property
    def answered(self) -> frozenset[str]:
        """The paths that have a lesson, a correction, a locked answer or an exported model."""
        locks = (record.locked for record in self.records.values())
        return frozenset(self.models).union(*(each.answers for _, each in self.shown), *locks)

    @cached_property
    def mentioned(self) -> frozenset[str]:
        """Every path under which something is stored, whether or not a node has it."""
        assumed = (lesson.assumed for lesson in self.lessons.values())
        return self.answered.union(self.owners, *assumed)

    @cached_property
    def keys_by_identity(self) -> dict[str, str]:
        """What each picture's lesson and corrections are filed under."""
        return {each.identity: key for key, each in reversed(self.shown) if each.identity}

    def key_for(self, photo: Photo) -> str:
        """What a photo's lesson and corrections are filed under, even if its metadata is new."""
        if photo.digest in self.lessons or photo.digest in self.corrections or not self.shown:
            return photo.digest
        return self.key_of_picture(photo.identity) or photo.digest

    def key_of_picture(self, identity: str, copy: Photo | None = None) -> str | None:
        """That of the lesson or correction with this identity, or of the lesson with this copy.

        The copy finds a lesson of format 1, which recorded no identity.
        """
        if identity in self.keys_by_identity or copy is None:
            return self.keys_by_identity.get(identity)
        unidentified = ((key, each) for key, each in self.lessons.items() if not each.identity)
        return next((key for key, each in unidentified if each.photo.digest == copy.digest), None)

    def key_of_name(self, name: str) -> str:
        """That of the one photo with this file name or, of several, of the damaged one."""
        named = [(key, each) for key, each in self.shown if each.name == name]
        keys = {key for key, each in named if each.is_damaged} or {key for key, _ in named}
        if len(keys) > 1:
            raise FileError(
                f"Several photos are named {name}. Give the file itself, or its copy in the "
                "graph's folder of lessons."
            )
        if not keys:
            hint = suggestion(name, {each.name for _, each in self.shown})
            raise FileError(f"There is no lesson or correction for {name}.{hint}")
        return keys.pop()

    def given(self, photo: Photo | None, path: str) -> Packed | None:
        """The user's own answer for a photo: a correction, or else the one in its lesson."""
        return (stored := self._stored(photo, path)) and stored.on(photo)

    def locked(self, photo: Photo | None, path: str) -> Packed | None:
        """The answer that a photo's approval has locked."""
        return (stored := self.record_of(photo).locked.get(path)) and stored.on(photo)

    def is_turned(self, photo: Photo | None, path: str) -> bool:
        """Whether a sidecar has turned a photo since its answer was given or locked."""
        stored = self._stored(photo, path) or self.record_of(photo).locked.get(path)
        return stored is not None and stored.on(photo) is not stored

    def _stored(self, photo: Photo | None, path: str) -> Packed | None:
        key = self.key_for(photo) if photo else ""
        for shown in (self.corrections.get(key), self.lessons.get(key)):
            if shown and path in shown.answers and not shown.answers[path].is_lost:
                return shown.answers[path]
        return None

    def included_from(self, path: str, answer: Packed) -> str | None:
        """The file that stores an answer, if that is a graph which this one includes."""
        names = path.split("/")
        around = (self.flat.nodes.get("/".join(names[:n])) for n in range(1, len(names)))
        kinds = (node.type for node in around if node and isinstance(node.type, groups.GroupType))
        files = {str(kind.include.path) for kind in kinds if kind.include}
        return answer.included_from if answer.included_from in files else None

    def lessons_for(self, path: str) -> list[Lesson]:
        """Those that teach a learner."""
        return [
            each for each in self.lessons.values() if path in each.answers and not each.is_damaged
        ]

    def edit(self, change: Callable[[Graph], Graph], inside: str = "") -> Self:
        """Change the graph, or the one inside a group. What removed learners knew goes too."""
        edited = replace(self, graph=groups.edit_inside(self.graph, inside, change))
        gone = [path for path in self.flat.nodes if path not in edited.flat.nodes]
        return edited._with_answers_moved(dict.fromkeys(gone)) if gone else edited

    def set(self, target: str | Socket, value: Any) -> Self:
        """Set "node.input" by hand. "node" alone stands for its first setting."""
        path, port = Socket.of(target)
        if not port and path not in self.flat.nodes:
            having = (name for name, node in self.flat.nodes.items() if path in node.type.inputs)
            if meant := " or ".join(f"'{name}.{path}'" for name in islice(having, 3)):
                raise GraphError(f"There is no node '{path}'. Did you mean {meant}?")
        inside, name = _split(path)
        port = port or self._first_setting(path)
        return self.edit(lambda graph: graph.set(Socket(name, port), value), inside)

    def override(self, target: str, value: Any) -> Self:
        """Like `set`, but a learner that is named alone gives this value, whatever it was taught.

        It is bypassed, and so keeps its lessons.
        """
        changed, kind = self.set(target, value), self.learners.get(target)
        if kind is None or self._first_setting(target) != kind.input_for(GUESS.name):
            return changed
        return changed.bypass(target) if target in self.answered else changed

    def bypass(self, path: str, bypassed: bool = True) -> Self:
        inside, name = _split(path)
        if self.flat[path].bypassed == bypassed:
            return self
        return self.edit(lambda graph: graph.bypass(name, bypassed), inside)

    def swap(self, path: str, kind: NodeType) -> Self:
        """Give a node another type. A learner of the same kind keeps its lessons."""
        inside, name = _split(path)
        if path in self.models:
            raise GraphError(f"'{path}' was exported without its lessons, so it cannot be swapped.")
        swapped = self.edit(lambda graph: graph.swap(name, kind), inside)
        before, after = self.learners.get(path), swapped.learners.get(path)
        if before and not (after and after.answer_type == before.answer_type):
            return swapped._without_answers(path)
        return swapped

    def rename(self, path: str, new_name: str) -> Self:
        inside, name = _split(path)
        graph = groups.edit_inside(self.graph, inside, lambda g: g.rename(name, new_name))
        return self._moved(graph, inside, {name: new_name})

    def group(self, members: Collection[str], name: str, inside: str = "") -> Self:
        graph = groups.edit_inside(self.graph, inside, lambda g: groups.group(g, members, name))
        return self._moved(graph, inside, {member: f"{name}/{member}" for member in members})

    def ungroup(self, path: str) -> Self:
        inside, name = _split(path)
        opened, names = groups.ungroup(groups.inner_graph(self.graph, inside), name)
        graph = groups.edit_inside(self.graph, inside, lambda _: opened)
        return self._moved(graph, inside, {f"{name}/{old}": new for old, new in names.items()})

    def include(self, name: str, other: "Document", inside: str = "") -> Self:
        """Add a copy of another document as one node, with all that it has been taught."""
        kind = groups.GroupType.of(other.graph)
        return self.edit(lambda graph: graph.add(name, kind), inside).with_teaching_of(
            other, _join(inside, name)
        )

    def with_teaching_of(self, other: "Document", group: str) -> Self:
        """Take over the lessons, corrections and models of a document that is now in a group.

        Where both have an answer, ours stays.
        """
        moved = other._with_answers_moved({path: _join(group, path) for path in other.flat.nodes})
        # Its locks were made for another graph's results.
        records = {key: replace(record, locked={}) for key, record in moved.records.items()}
        return self._joined(replace(moved, records=records))

    def part(self, names: Collection[str], inside: str = "") -> "Document":
        """Some nodes of a group, the wires between them and all that they were taught."""
        graph = groups.inner_graph(self.graph, inside)
        graph = Graph(graph.nodes).remove(*(name for name in graph.nodes if name not in names))
        kept = {_join(inside, path): path for path in groups.flatten(graph).nodes}
        paths = {path: kept.get(path) for path in self.mentioned}
        part = replace(self._with_answers_moved(paths), graph=graph, editor={})
        records = {key: each for key, each in part.records.items() if each.steps or each.locked}
        return replace(part, records=records)

    def paste(self, part: "Document", inside: str = "") -> Self:
        """Add another document's nodes under free names, with all that they were taught."""
        prefix = _join(inside, "")
        paths = (path for path in (*self.flat.nodes, *self.mentioned) if path.startswith(prefix))
        taken, names = {path.removeprefix(prefix).partition("/")[0] for path in paths}, {}
        for name in part.graph.nodes:
            names[name] = unused_name(name, taken)
            taken.add(names[name])
        moved = part._moved(part.graph.renamed(names), "", names)
        pasted = self.edit(
            lambda graph: replace(graph, nodes={**graph.nodes, **moved.graph.nodes}).checked(),
            inside,
        )
        return pasted._joined(moved._with_answers_moved({p: prefix + p for p in moved.flat.nodes}))

    def filed_under(self, keys: Mapping[str, str]) -> Self:
        """With each picture's lesson and corrections under the key that its identity has in `keys`.

        A photo that is rated between two saves gets two keys, of which only one would be found.
        """
        lessons, corrections = refiled(self.lessons, keys), refiled(self.corrections, keys)
        return replace(self, lessons=lessons, corrections=corrections)

    def correct(self, photo: Photo, path: str, answer: Any) -> Self:
        """Override a learner's answer for one photo, or with None stop doing so.

        A learner that `override` has bypassed is put to work again, or the answer would be unused.
        """
        if answer is None:
            return self._without_correction(photo, path)
        self.learner(path)
        if not isinstance(answer, Packed):  # Packing a mask takes long enough to do it beforehand.
            answer = Packed.of(self._checked_answer(path, answer))
        return self.bypass(path, False).with_corrections(photo, {path: answer})

    def shown_answer(self, photo: Photo | None, path: str) -> Any:
        """What `given` holds, unpacked. In a loop, that for the face or thing that is looked at."""
        answer = (given := self.given(photo, path)) and given.unpack()
        return answer.of_turn(self.shown_turn(path) or 1) if isinstance(answer, PerTurn) else answer

    def correct_shown(self, photo: Photo, path: str, answer: Any) -> Self:
        """Like `correct`, but in a loop only for the face or thing that is looked at."""
        if answer is None or (turn := self.shown_turn(path)) is None:
            return self.correct(photo, path, answer)
        is_packed = isinstance(answer, Packed)
        answer = answer.unpack() if is_packed else self._checked_single_answer(path, answer)
        earlier = (given := self.given(photo, path)) and given.unpack()
        return self.correct(photo, path, Packed.of(PerTurn.changed(earlier, turn, answer)))

    def with_answers(self, photo: Photo, answers: Mapping[str, Any]) -> Self:
        """`correct`, for several learners."""
        document = self
        for path, answer in answers.items():
            document = document.correct(photo, path, answer)
        return document

    def with_corrections(self, photo: Photo, answers: Answers) -> Self:
        answers = {path: answer.given_for(photo) for path, answer in answers.items()}
        key, fix = self.key_for(photo), Correction(photo.name, answers, photo.identity)
        fix = fix.joined(self.corrections.get(key, fix))
        return replace(self, corrections={**self.corrections, key: fix}) if answers else self

    def with_lesson(self, digest: str, lesson: Lesson | None) -> Self:
        """Add or replace a photo's lesson, which ends the corrections that it answers for.

        None removes the lesson.
        """
        if lesson is None:
            if old := self.lessons.get(digest):
                self._require_own(old.answers, f"The lesson for {old.name}")
            return replace(self, lessons={d: old for d, old in self.lessons.items() if d != digest})
        if frozen := sorted(set(lesson.answers) & set(self.models)):
            raise GraphError(
                f"'{frozen[0]}' was exported without its lessons, so it cannot learn more. "
                "Teach the graph that it was exported from."
            )
        key = self.key_of_picture(lesson.identity, lesson.photo) or digest
        corrections, left = dict(self.corrections), Correction(lesson.name, {}, lesson.identity)
        for old_key in (key, digest):
            left = left.joined(corrections.pop(old_key, left))
        if (left := left.renamed(dict.fromkeys(lesson.answers))).answers:
            corrections[key] = left
        return replace(self, lessons={**self.lessons, key: lesson}, corrections=corrections)

    def without_photo(self, key: str) -> Self:
        """Without a photo's lesson, corrections and verdict."""
        if fix := self.corrections.get(key):
            self._require_own(fix.answers, f"The correction for {fix.name}")
        corrections = {d: fix for d, fix in self.corrections.items() if d != key}
        unjudged = {each.identity: PhotoRecord(each.name) for d, each in self.shown if d == key}
        return replace(self.with_lesson(key, None), corrections=corrections).with_verdicts(unjudged)

    def without_teaching(self, path: str) -> Self:
        """Without all that a learner was taught, whether or not it is still in the graph."""
        for answers in (self.models, *(each.answers for _, each in self.shown)):
            if path in answers:
                self._require_own({path: answers[path]}, f"What '{path}' was taught")
        return self._without_answers(path)

    def _without_answers(self, path: str) -> Self:
        """A node that edits one photo only goes on doing so."""
        bare, owner = self._with_answers_moved({path: None}), self.owners.get(path)
        if not (owner and path in self.flat.nodes):
            return bare
        record = self.records[owner]
        return bare.with_records({owner: record.renamed({path: None}).with_steps_of(record)})

    def _without_correction(self, photo: Photo, path: str) -> Self:
        fix = self.corrections.get(key := self.key_for(photo))
        if fix and path in fix.answers:
            self._require_own({path: fix.answers[path]}, f"The correction for {photo.name}")
            corrections = {**self.corrections, key: fix.renamed({path: None})}
            return replace(self, corrections={d: c for d, c in corrections.items() if c.answers})
        self.learner(path)
        if self.given(photo, path):
            raise GraphError(
                f"For {photo.name}, the answer of '{path}' is part of a lesson and no correction. "
                "Teach it another answer, or forget that photo."
            )
        if path in self.record_of(photo).locked:
            raise GraphError(
                f"For {photo.name}, the answer of '{path}' is locked by an approval and no "
                "correction. Take the approval back."
            )
        return self

    def _require_own(self, answers: Answers, what: str) -> None:
        """What an included graph stores would be back as soon as this one is opened again."""
        for path, answer in answers.items():
            if file := self.included_from(path, answer):
                raise GraphError(f"{what} is stored in the included graph {file}. Drop it there.")

    def _joined(self, other: "Document") -> Self:
        """With all that another document holds for its nodes, which now lie in this one."""
        other = other.filed_under(self.keys_by_identity)
        ours = {key: PhotoRecord(each.name) for key, each in other.records.items()}
        return replace(
            self.with_records(joined({**ours, **self.records}, other.records)),
            lessons=joined(self.lessons, other.lessons),
            corrections=joined(self.corrections, other.corrections),
            models={**other.models, **self.models},
            fingerprints={**other.fingerprints, **self.fingerprints},
        )

    def _moved(self, graph: Graph, inside: str, names: Mapping[str, str]) -> Self:
        """With a graph in which nodes, and all that is inside them, have new paths."""
        paths = {
            path: _join(inside, new) + path.removeprefix(_join(inside, old))
            for old, new in names.items()
            for path in self.flat.nodes
            if f"{path}/".startswith(f"{_join(inside, old)}/")
        }
        return replace(self._with_answers_moved(paths), graph=graph)

    def _with_answers_moved(self, paths: Mapping[str, str | None]) -> Self:
        lessons = {digest: lesson.renamed(paths) for digest, lesson in self.lessons.items()}
        corrections = {digest: fix.renamed(paths) for digest, fix in self.corrections.items()}
        return replace(
            self.with_records({key: each.renamed(paths) for key, each in self.records.items()}),
            lessons={digest: lesson for digest, lesson in lessons.items() if lesson.answers},
            corrections={digest: fix for digest, fix in corrections.items() if fix.answers},
            models=renamed(self.models, paths),
            fingerprints=renamed(self.fingerprints, paths),
        )


def _split(path: str) -> tuple[str, str]:
    inside, _, name = path.rpartition("/")
    return inside, name


def _join(inside: str, name: str) -> str:
    return f"{inside}/{name}" if inside else name
