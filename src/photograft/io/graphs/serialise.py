"""A document as the entries of a graph file, and the stored files that those name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from photograft.engine.graph import Graph, Node
from photograft.engine.groups import GroupType, Include
from photograft.engine.ports import to_json
from photograft.engine.task import content_digest
from photograft.io.graphs import schema
from photograft.io.graphs.exported_paths import is_held, name_beside
from photograft.io.graphs.shipped import shipped_or_file
from photograft.io.graphs.stored import MAX_GRAPH_BYTES, LostCopy, portable, unpacked_folder
from photograft.io.graphs.versions import types_in
from photograft.io.photos.orientation import orientation_with
from photograft.io.photos.read import PhotoFile, read_bytes
from photograft.io.photos.sharing import shareable
from photograft.teaching.document import Document
from photograft.teaching.lessons import Answers, Packed, PhotoRecord, WorkingCopy
from photograft.values import Match, Setting

Purpose = Literal["save", "export", "send", "copy"]
"""
- save: includes stay includes, and files near the graph are named relative to it.
- export: for a stranger. It holds the graph, its models and the files that it reads. It has nothing
  of any one photo, and no path of this machine.
- send: for a worker or another window, which has the same files at the same absolute paths.
- copy: for text on the clipboard.
"""


@dataclass
class Serialiser:
    """Writes one document for a file in `folder`. `stored` fills up on the way."""

    document: Document
    purpose: Purpose
    folder: Path | None = None
    stored: dict[str, bytes] = field(default_factory=dict)
    _copies: dict[Path, tuple[bytes, str]] = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)
    """The paths of the nodes that have an entry."""

    def entry(self) -> schema.FileEntry:
        document = self.document
        graph = self._graph(document.graph, "")
        lessons = {
            key: schema.LessonEntry(
                name=lesson.name,
                identity=lesson.identity,
                answers=answers,
                orientations=self._orientations(lesson.answers),
                photo=self._copy(lesson.photo),
                orientation=orientation_with(lesson.orientation),
                assumed=self._answers(lesson.assumed),
                after=self._copy(lesson.after) if lesson.after else None,
                after_orientation=orientation_with(lesson.after_orientation),
            )
            for key, lesson in sorted(document.lessons.items())
            if (answers := self._answers(lesson.answers)) or not lesson.answers
        }
        corrections = {
            key: schema.CorrectionEntry(
                name=fix.name,
                identity=fix.identity,
                answers=answers,
                orientations=self._orientations(fix.answers),
            )
            for key, fix in sorted(document.corrections.items())
            if (answers := self._answers(fix.answers))
        }
        records = {key: self._record(each) for key, each in sorted(document.records.items())}
        return schema.FileEntry(
            photograft=schema.VERSION,
            **graph,
            lessons=lessons,
            corrections=corrections,
            models=self._answers(document.models),
            fingerprints=self._answers(document.fingerprints),
            photos=records,
            editor=dict(document.editor) if self.purpose == "save" else {},
            types=types_in(document.flat),
        )

    def _record(self, record: PhotoRecord) -> schema.RecordEntry:
        return schema.RecordEntry(
            name=record.name,
            verdict=record.verdict,
            locked=self._answers(record.locked),
            orientations=self._orientations(record.locked),
            signature=record.signature and self._packed(record.signature),
            edit=record.edit,
            steps=[path for path in record.steps if path not in self._written],
        )

    def _graph(self, graph: Graph, prefix: str) -> dict[str, Any]:
        return {
            "description": graph.description,
            "category": graph.category,
            "output": graph.output and str(graph.output),
            "inputs": {name: list(map(str, fed)) for name, fed in graph.inputs.items()},
            "outputs": {name: str(source) for name, source in graph.outputs.items()},
            "nodes": {name: self._node(node, prefix + name) for name, node in graph.nodes.items()},
            "layout": dict(graph.layout),
        }

    def _node(self, node: Node, path: str) -> schema.NodeEntry:
        self._written.add(path)
        owner = self.document.owners.get(path, "")
        turn = self.document.records[owner].turns.get(path) if owner else None
        entry = schema.NodeEntry(
            type=node.type.name,
            position=node.position and (round(node.position[0]), round(node.position[1])),
            bypassed=node.bypassed,
            only=owner,
            orientation=orientation_with(turn) if turn else 1,
            wires={port: str(source) for port, source in node.wires.items()},
            settings={name: self._setting(value) for name, value in node.settings.items()},
        )
        if include := self._include(node):
            found = shipped_or_file(include.name, self.folder or Path())
            same = found and found.resolve() == include.path
            entry.include = include.name if same else self._path(include.path)
        elif isinstance(node.type, GroupType):
            entry.graph = schema.GraphEntry(**self._graph(node.type.graph, f"{path}/"))
        return entry

    def _include(self, node: Node) -> Include | None:
        if self.purpose == "save" and isinstance(node.type, GroupType):
            return node.type.include
        return None

    def _setting(self, value: Any) -> Any:
        if isinstance(value, Path):
            return self._file(value, self._path)
        if isinstance(value, Match) and self.purpose == "export":
            value = self._following_its_copy(value)
        if isinstance(value, Setting):
            value = value.with_files(lambda name: self._file(Path(name), str))
        return to_json(value)

    def _file(self, path: Path, otherwise: Callable[[Path], str]) -> str:
        came_embedded = self.purpose != "copy" and path.is_relative_to(unpacked_folder())
        if self.purpose != "export" and not came_embedded:
            return otherwise(path)
        if not is_held(path):
            return name_beside(path, self.folder or Path())
        data, name = self._held(path)
        return f"stored:{self._store(f'{content_digest(data)}.bin', data)}/{portable(name)}"

    def _held(self, path: Path) -> tuple[bytes, str]:
        """The content and the name of the copy that is stored."""
        if path not in self._copies:
            copy = read_bytes(path, MAX_GRAPH_BYTES), path.name
            self._copies[path] = shareable(*copy) if self.purpose == "export" else copy
        return self._copies[path]

    def _following_its_copy(self, chosen: Match) -> Match:
        """A choice names its photo by a digest, which a copy that was written anew lacks."""
        if (path := Path(chosen.path)).is_file():
            original, copy = PhotoFile.at(path), content_digest(self._held(path)[0])
            if copy != original.digest and chosen.digest in (original.digest, original.identity):
                return replace(chosen, digest=copy)
        return chosen

    def _path(self, path: Path) -> str:
        if self.folder and path.is_relative_to(self.folder):
            return path.relative_to(self.folder).as_posix()
        return str(path)

    def _answers(self, answers: Answers) -> dict[str, Any]:
        return {learner: self._packed(packed) for learner, packed in self._own(answers).items()}

    def _orientations(self, answers: Answers) -> dict[str, int]:
        own = self._own(answers).items()
        known = {path: orientation_with(each.orientation) for path, each in own if each.orientation}
        return {path: orientation for path, orientation in known.items() if orientation != 1}

    def _own(self, answers: Answers) -> Answers:
        """Without those that an included graph stores."""
        is_saved, included_from = self.purpose == "save", self.document.included_from
        return {
            learner: packed
            for learner, packed in sorted(answers.items())
            if not (is_saved and included_from(learner, packed))
        }

    def _packed(self, packed: Packed) -> Any:
        if isinstance(packed.content, bytes):
            return {"file": self._store(f"{packed.digest}.npz", packed.content)}
        return packed.content

    def _copy(self, photo: WorkingCopy) -> str:
        if isinstance(photo, LostCopy):
            return photo.file
        suffix = ".png" if photo.data.startswith(b"\x89PNG") else ".tif"
        return self._store(photo.digest + suffix, photo.data)

    def _store(self, name: str, data: bytes) -> str:
        if data:  # What was lost keeps its name, in case the user restores the file.
            self.stored[name] = data
        return name


def graph_as_text(graph: Graph) -> str:
    """The text of a graph file that can lie anywhere."""
    return schema.serialise(Serialiser(Document(graph), "copy").entry()).decode()
