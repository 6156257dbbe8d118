"""The document: a graph and what it has been taught. It is immutable, and the only truth."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

from photograft.engine import groups
from photograft.engine.context import Photo
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket, parse_setting
from photograft.engine.ports import GUESS, Port, type_name
from photograft.engine.splice import remove_with_feeders
from photograft.errors import FileError, GraphError, suggestion
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Answers, Correction, Lesson, Packed, PhotoRecord, renamed
from photograft.values import Colour, Curve


@dataclass(frozen=True)
class Document:
    """A macro at one moment: a graph and all that it has been taught. An edit returns a new one.

    Nodes are addressed by path: "name", or "group/name" inside a group.

    Examples
    --------
    >>> from photograft.sdk import installed
    >>> graph = Graph().add("amount", installed()["value.amount"])
    >>> Document(graph).set("amount", 0.5).graph["amount"].settings
    {'value': 0.5}
    """

    graph: Graph = field(default_factory=Graph)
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
    def flat(self) -> Graph:
        return groups.flatten(self.graph)

    @cached_property
    def learners(self) -> dict[str, LearnerType]:
        kinds = {path: node.type for path, node in self.flat.nodes.items()}
        return {path: kind for path, kind in kinds.items() if isinstance(kind, LearnerType)}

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

    def keep_to(self, photo: Photo | None, paths: Collection[str]) -> Self:
        """Have nodes edit only one photo or, with None, every photo again."""
        records = {
            key: replace(record, steps=tuple(path for path in record.steps if path not in paths))
            for key, record in self.records.items()
        }
        if photo:
            own = records.get(photo.identity, PhotoRecord(photo.name))
            records[photo.identity] = replace(own, steps=(*own.steps, *paths))
        return self.with_records(records)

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
        """The paths that have a lesson, a correction or an exported model."""
        return frozenset(self.models).union(*(each.answers for _, each in self.shown))

    def key_for(self, photo: Photo) -> str:
        """What a photo's lesson and corrections are filed under, even if its metadata is new."""
        if photo.digest in self.lessons or photo.digest in self.corrections or not self.shown:
            return photo.digest
        return self.key_of_picture(photo.identity) or photo.digest

    def key_of_picture(self, identity: str, copy: Photo | None = None) -> str | None:
        """That of the lesson or correction with this identity, or of the lesson with this copy.

        The copy finds a lesson of format 1, which recorded no identity.
        """
        for key, each in self.shown:
            same_copy = copy and isinstance(each, Lesson) and each.photo.digest == copy.digest
            if (identity and each.identity == identity) or (same_copy and not each.identity):
                return key
        return None

    def key_of_name(self, name: str) -> str:
        """That of the one photo with this file name or, of several, of the damaged one."""
        named = [(key, each) for key, each in self.shown if each.name == name]
        keys = {key for key, each in named if each.is_damaged} or {key for key, _ in named}
        if len(keys) > 1:
            raise FileError(f"Several photos are named {name}. Give the file itself.")
        if not keys:
            hint = suggestion(name, {each.name for _, each in self.shown})
            raise FileError(f"There is no lesson or correction for {name}.{hint}")
        return keys.pop()

    def output(self, node: str | None = None) -> Socket:
        """The output that is named, or else the graph's own."""
        socket = Socket.of(node) if node else self.graph.output
        if socket is None:
            raise GraphError("The graph has no output. Choose one, or name the node to save.")
        self.flat.output_type(socket)
        return socket

    def learner(self, path: str) -> LearnerType:
        if path not in self.learners:
            hint = suggestion(path, self.learners) if self.learners else " This graph has none."
            raise GraphError(f"There is no learner '{path}'.{hint}")
        return self.learners[path]

    def answer_port(self, path: str) -> Port:
        """What a learner's answers must be. A slider's lie within the limits of what it drives."""
        kind = self.learner(path)
        if kind.deliver:
            return Port(path, kind.answer_type)
        driven = [self.flat.port(socket) for socket in self.driven_by(path)]
        limits = next((port.limits for port in driven if port.limits), None)
        return Port(path, self.flat.output_type(Socket(path)), limits=limits)

    def is_slider(self, path: str) -> bool:
        return self.answer_port(path).type in (float, Colour, Curve)

    def driven_by(self, path: str) -> list[Socket]:
        """The inputs that a node's main output is wired to, seen through groups."""
        driven: list[Socket] = []
        sources = [Socket(path)]
        while sources:
            source = sources.pop()
            main = self.flat[source.node].type.main_output
            for target in self.flat.consumers(source.node):
                consumer = self.flat[target.node]
                if (consumer.wires[target.port].port or main) == (source.port or main):
                    leaves = isinstance(consumer.type, groups.GroupType) and not consumer.bypassed
                    (sources if leaves else driven).append(target)
        return driven

    def given(self, photo: Photo | None, path: str) -> Packed | None:
        """The user's own answer for a photo: a correction, or else the one in its lesson."""
        key = self.key_for(photo) if photo else ""
        for shown in (self.corrections.get(key), self.lessons.get(key)):
            if shown and path in shown.answers and not shown.answers[path].is_lost:
                return shown.answers[path]
        return None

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
            return swapped._with_answers_moved({path: None})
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
        other = other._with_answers_moved({path: _join(group, path) for path in other.flat.nodes})
        lessons, corrections = dict(self.lessons), dict(self.corrections)
        for digest, new in other.lessons.items():
            old = lessons.get(digest, new)
            answers, assumed = {**new.answers, **old.answers}, {**new.assumed, **old.assumed}
            lessons[digest] = replace(old, answers=answers, assumed=assumed)
        for digest, fix in other.corrections.items():
            earlier = corrections.get(digest, fix).answers
            corrections[digest] = replace(fix, answers={**fix.answers, **earlier})
        records = dict(self.records)
        for key, record in other.records.items():  # Its verdicts were on another graph's results.
            ours = records.get(key, PhotoRecord(record.name))
            records[key] = replace(ours, steps=tuple(dict.fromkeys((*ours.steps, *record.steps))))
        return replace(
            self.with_records(records),
            lessons=lessons,
            corrections=corrections,
            models={**other.models, **self.models},
            fingerprints={**other.fingerprints, **self.fingerprints},
        )

    def correct(self, photo: Photo, path: str, answer: Any) -> Self:
        """Override a learner's answer for one photo, or with None stop doing so."""
        key = self.key_for(photo)
        earlier = self.corrections.get(key, Correction(photo.name, {})).answers
        answers = renamed(earlier, {path: None})
        if isinstance(answer, Packed):  # Packing a mask takes long enough to do it beforehand.
            self.learner(path)
            answers[path] = answer
        elif answer is not None:
            answers[path] = Packed.of(self._checked_answer(path, answer))
        corrections = {**self.corrections, key: Correction(photo.name, answers, photo.identity)}
        return replace(self, corrections={d: c for d, c in corrections.items() if c.answers})

    def with_lesson(self, digest: str, lesson: Lesson | None) -> Self:
        """Add or replace a photo's lesson, which ends its corrections. None removes the lesson."""
        if lesson is None:
            return replace(self, lessons={d: old for d, old in self.lessons.items() if d != digest})
        if frozen := sorted(set(lesson.answers) & set(self.models)):
            raise GraphError(
                f"'{frozen[0]}' was exported without its lessons, so it cannot learn more. "
                "Teach the graph that it was exported from."
            )
        key = self.key_of_picture(lesson.identity, lesson.photo) or digest
        corrections = {d: fix for d, fix in self.corrections.items() if d not in (key, digest)}
        return replace(self, lessons={**self.lessons, key: lesson}, corrections=corrections)

    def without_photo(self, key: str) -> Self:
        """Without a photo's lesson and corrections."""
        corrections = {d: fix for d, fix in self.corrections.items() if d != key}
        return replace(self.with_lesson(key, None), corrections=corrections)

    def without_teaching(self, path: str) -> Self:
        """Without all that a learner was taught, whether or not it is still in the graph."""
        return self._with_answers_moved({path: None})

    def _first_setting(self, path: str) -> str:
        return next((n for n, port in self.flat[path].type.inputs.items() if port.is_setting), "")

    def _checked_answer(self, path: str, answer: Any) -> Any:
        port = self.answer_port(path)
        if port.is_setting:
            return parse_setting(Socket(path), port, answer)
        if not isinstance(answer, port.type):
            given, wanted = type(answer).__name__, type_name(port.type)
            raise GraphError(f"The answer for '{path}' must be {wanted}, not {given}.")
        return answer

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
