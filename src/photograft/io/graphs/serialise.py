"""A document as the entries of a graph file, and the stored files that those name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from photograft.engine.graph import Graph, Node
from photograft.engine.groups import GroupType, Include
from photograft.engine.patterns import STEM
from photograft.engine.ports import to_json
from photograft.engine.task import content_digest
from photograft.io.graphs import schema
from photograft.io.graphs.shipped import shipped_or_file
from photograft.io.graphs.stored import MAX_GRAPH_BYTES, LostCopy, unpacked_folder
from photograft.io.graphs.versions import types_in
from photograft.io.photos.read import PhotoFile, read_bytes
from photograft.io.photos.sharing import shareable
from photograft.teaching.document import Document
from photograft.teaching.lessons import Answers, WorkingCopy
from photograft.values import Match, Setting

Purpose = Literal["save", "export", "send", "copy"]
"""
- save: includes stay includes, and files near the graph are named relative to it.
- export: for a stranger. It holds the files that the graph reads, but no path of this machine and
  no photo's location.
- send: for a worker, which has the same files at the same absolute paths.
- copy: for the clipboard, which holds only text.
"""


@dataclass
class Serialiser:
    """Writes one document for a file in `folder`. `stored` fills up on the way."""

    document: Document
    purpose: Purpose
    folder: Path | None = None
    stored: dict[str, bytes] = field(default_factory=dict)
    _copies: dict[Path, tuple[bytes, str]] = field(default_factory=dict)

    def entry(self) -> schema.FileEntry:
        document = self.document
        lessons = {
            key: schema.LessonEntry(
                name=lesson.name,
                identity=lesson.identity,
                answers=answers,
                photo=self._copy(lesson.photo),
                assumed=self._answers(lesson.assumed),
                after=self._copy(lesson.after) if lesson.after else None,
            )
            for key, lesson in sorted(document.lessons.items())
            if (answers := self._answers(lesson.answers)) or not lesson.answers
        }
        corrections = {
            key: schema.CorrectionEntry(name=fix.name, identity=fix.identity, answers=answers)
            for key, fix in sorted(document.corrections.items())
            if (answers := self._answers(fix.answers))
        }
        records = {
            key: schema.RecordEntry(
                each.name, each.verdict, self._answers(each.locked), each.edit, list(each.steps)
            )
            for key, each in sorted(document.records.items())
        }
        return schema.FileEntry(
            photograft=schema.VERSION,
            **self._graph(document.graph),
            lessons=lessons,
            corrections=corrections,
            models=self._answers(document.models),
            fingerprints=self._answers(document.fingerprints),
            photos=records,
            editor=dict(document.editor) if self.purpose == "save" else {},
            types=types_in(document.flat),
        )

    def _graph(self, graph: Graph) -> dict[str, Any]:
        return {
            "description": graph.description,
            "output": graph.output and str(graph.output),
            "inputs": {name: list(map(str, fed)) for name, fed in graph.inputs.items()},
            "outputs": {name: str(source) for name, source in graph.outputs.items()},
            "nodes": {name: self._node(node) for name, node in graph.nodes.items()},
            "layout": dict(graph.layout),
        }

    def _node(self, node: Node) -> schema.NodeEntry:
        entry = schema.NodeEntry(
            type=node.type.name,
            position=node.position and (round(node.position[0]), round(node.position[1])),
            bypassed=node.bypassed,
            wires={port: str(source) for port, source in node.wires.items()},
            settings={name: self._setting(value) for name, value in node.settings.items()},
        )
        if include := self._include(node):
            found = shipped_or_file(include.name, self.folder or Path())
            same = found and found.resolve() == include.path
            entry.include = include.name if same else self._path(include.path)
        elif isinstance(node.type, GroupType):
            entry.graph = schema.GraphEntry(**self._graph(node.type.graph))
        return entry

    def _include(self, node: Node | None) -> Include | None:
        if self.purpose == "save" and node and isinstance(node.type, GroupType):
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
        if STEM not in str(path) and path.is_file():
            data, name = self._held(path)
            return f"stored:{self._store(f'{content_digest(data)}.bin', data)}/{name}"
        # A folder, or a file for each photo, cannot be held. It is looked for beside the export.
        if self.folder and path.is_relative_to(self.folder):
            return self._path(path)
        varying = [index for index, part in enumerate(path.parts) if STEM in part]
        return Path(*path.parts[max(varying[0] - 1, 1) :]).as_posix() if varying else path.name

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
        return {
            learner: {"file": self._store(f"{packed.digest}.npz", packed.content)}
            if isinstance(packed.content, bytes)
            else packed.content
            for learner, packed in sorted(answers.items())
            if packed.included_from not in self._includes_around(learner)
        }

    def _includes_around(self, path: str) -> set[str]:
        names = path.split("/")
        groups = (self.document.flat.nodes.get("/".join(names[:n])) for n in range(1, len(names)))
        return {str(include.path) for include in filter(None, map(self._include, groups))}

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
