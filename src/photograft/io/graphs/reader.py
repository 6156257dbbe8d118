"""Opening a graph file or an exported macro. Nothing in one is ever run or imported."""

import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from photograft.engine.declare import NodeType, UnknownType
from photograft.engine.graph import MAX_NODES, Graph, Node, Socket, parse_setting
from photograft.engine.groups import GroupType, Include
from photograft.engine.registry import Registry, installed
from photograft.engine.task import content_digest
from photograft.errors import FileError, GraphError
from photograft.io.graphs import schema, shipped
from photograft.io.graphs.exported_paths import confined
from photograft.io.graphs.stored import (
    EMBEDDED,
    EXPORTED_GRAPH,
    MAX_GRAPH_BYTES,
    STORED_NAME,
    LostCopy,
    is_export,
    lessons_folder,
    unpacked,
)
from photograft.io.graphs.versions import type_of, update_nodes
from photograft.io.photos.orientation import UPRIGHT
from photograft.io.photos.read import PhotoCopy, read_bytes
from photograft.teaching.document import Document
from photograft.teaching.lessons import (
    Answers,
    Correction,
    Lesson,
    Packed,
    PhotoRecord,
    WorkingCopy,
)
from photograft.values import PhotoMap, Setting

MAX_NESTING = 16

Fetch: TypeAlias = Callable[[str], bytes]
"""Gives a stored file's content by its name, or nothing if it is missing."""


def load_document(name: str | Path, registry: Registry | None = None) -> Document:
    """Open a graph file, an exported macro, or a shipped graph by its name.

    A damaged lesson does not stop it: see `teaching.damage`.

    Parameters
    ----------
    name
        A path, or a name that `photograft graphs` lists.
    registry
        The types of node to use. By default, those installed.
    """
    return _Loader(registry or installed()).document(shipped.find_graph(name), 0)


def unpack_document(content: bytes) -> Document:
    """The inverse of `pack_document`."""
    return _Loader(installed()).parsed(Path("/macro"), content, 0, is_packed=True)


def document_from(
    entry: schema.FileEntry, stored: Mapping[str, bytes], path: Path, registry: Registry | None
) -> Document:
    """What a file at `path` would hold, with these entries and stored files."""
    loader = _Loader(registry or installed())
    return _Reader(loader, path, entry, lambda name: stored.get(name, b""), 0).document()


@dataclass
class _Loader:
    """Opens a file and those that it includes, within limits that hold for all of them together."""

    registry: Registry
    node_count: int = 0

    def document(self, path: Path, depth: int) -> Document:
        path = path.resolve()
        content = read_bytes(path, MAX_GRAPH_BYTES)
        try:
            document = self.parsed(path, content, depth)
        except (GraphError, ValueError, RecursionError, zipfile.BadZipFile) as error:
            reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
            raise GraphError(reason if depth else f"Cannot open {path}: {reason}") from error
        is_taught = document.lessons or document.corrections or document.records
        if is_taught and read_bytes(path, MAX_GRAPH_BYTES) != content:
            return self.document(path, depth)  # A save replaced the lessons as we read them.
        return document

    def parsed(self, path: Path, content: bytes, depth: int, is_packed: bool = False) -> Document:
        """What `pack_document` made is an archive too, but may name any file and be of any size."""
        most_bytes = MAX_GRAPH_BYTES + (len(content) if is_packed else 0)
        is_archive = is_export(content)
        fetch = _from_archive(content, most_bytes) if is_archive else _from_folder(path)
        entry = schema.parse(fetch(EXPORTED_GRAPH) if is_archive else content)
        return _Reader(self, path, entry, fetch, depth, is_archive and not is_packed).document()


@dataclass
class _Reader:
    """Makes a document of one file's entries."""

    loader: _Loader
    path: Path
    entry: schema.FileEntry
    fetch: Fetch
    depth: int
    is_export: bool = False
    included: dict[str, Document] = field(default_factory=dict)
    private_steps: dict[str, dict[str, PhotoMap]] = field(default_factory=dict)
    """By a photo's identity: the nodes that edit only it, with its orientation at the time."""

    def document(self) -> Document:
        entry = self.entry
        update_nodes(entry, entry.types, self.loader.registry)
        document = Document(
            self._graph(entry, self.depth, ""),
            {key: self._lesson(each) for key, each in entry.lessons.items()},
            {
                key: Correction(
                    each.name, self._answers(each.answers, each.orientations), each.identity
                )
                for key, each in entry.corrections.items()
            },
            self._all_packed(entry.models),
            self._all_packed(entry.fingerprints),
            editor=entry.editor,
        )
        photos = {**{key: schema.RecordEntry("") for key in self.private_steps}, **entry.photos}
        document = document.with_records({key: self._record(key, e) for key, e in photos.items()})
        document = document.filed_under(document.keys_by_identity)
        if lost := [learner for learner, model in document.models.items() if model.is_lost]:
            raise FileError(f"Cannot open {self.path}: the model of '{lost[0]}' is damaged.")
        for group, other in self.included.items():
            document = document.with_teaching_of(other, group)
        return document

    def _lesson(self, entry: schema.LessonEntry) -> Lesson:
        def copy(file: str) -> WorkingCopy:
            data = self._stored(file)
            return PhotoCopy(entry.name, data) if data else LostCopy(entry.name, file)

        return Lesson(
            copy(entry.photo),
            self._answers(entry.answers, entry.orientations),
            self._all_packed(entry.assumed),
            copy(entry.after) if entry.after else None,
            entry.identity,
            UPRIGHT[entry.orientation],
            UPRIGHT[entry.after_orientation],
        )

    def _record(self, identity: str, entry: schema.RecordEntry) -> PhotoRecord:
        turns = self.private_steps.get(identity, {})
        return PhotoRecord(
            entry.name,
            entry.verdict,
            self._answers(entry.locked, entry.orientations),
            None if entry.signature is None else self._packed(entry.signature),
            entry.edit,
            (*entry.steps, *turns),
            turns,
        )

    def _answers(self, trees: Mapping[str, Any], orientations: Mapping[str, int]) -> Answers:
        packed = self._all_packed(trees).items()
        return {path: each.turned_to(UPRIGHT[orientations.get(path, 1)]) for path, each in packed}

    def _all_packed(self, trees: Mapping[str, Any]) -> Answers:
        origin = str(self.path) if self.depth else ""
        return {n: replace(self._packed(tree), included_from=origin) for n, tree in trees.items()}

    def _packed(self, tree: Any) -> Packed:
        if isinstance(tree, dict) and "file" in tree:
            return Packed(Path(file := str(tree["file"])).stem, self._stored(file))
        return Packed.from_tree(tree)

    def _stored(self, name: str) -> bytes:
        """Empty if the file is damaged or missing."""
        if not STORED_NAME.fullmatch(name):
            raise ValueError(f"'{name}' is not the name of a stored file")
        data = self.fetch(name)
        return data if content_digest(data) == Path(name).stem else b""

    def _graph(self, entry: schema.GraphEntry, depth: int, prefix: str) -> Graph:
        self.loader.node_count += len(entry.nodes)
        if self.loader.node_count > MAX_NODES or depth > MAX_NESTING:
            raise GraphError(f"A graph may have {MAX_NODES:,} nodes, in groups {MAX_NESTING} deep.")
        for name, node in entry.nodes.items():
            if node.only:
                steps = self.private_steps.setdefault(node.only, {})
                steps[prefix + name] = UPRIGHT[node.orientation]
        nodes = {
            name: Node(
                self._type(node, depth + 1, prefix + name),
                node.settings,
                {port: Socket.of(source) for port, source in node.wires.items()},
                node.bypassed,
                node.position,
            )
            for name, node in entry.nodes.items()
        }
        graph = Graph(
            nodes,
            Socket.of(entry.output) if entry.output else None,
            entry.description,
            {name: tuple(map(Socket.of, fed)) for name, fed in entry.inputs.items() if fed},
            {name: Socket.of(source) for name, source in entry.outputs.items()},
            entry.layout,
            entry.category,
        )
        parsed = {n: replace(nodes[n], settings=self._settings(graph, n)) for n in nodes}
        return replace(graph, nodes=parsed).checked()

    def _type(self, node: schema.NodeEntry, depth: int, group: str) -> NodeType:
        if node.include:
            if self.is_export:
                raise GraphError(f"An export holds its groups, but '{group}' names another file.")
            file = shipped.find_graph(node.include, self.path.parent).resolve()
            self.included[group] = self.loader.document(file, depth)
            # A copy of a shipped graph gets copies of its parts, which no upgrade can change.
            is_shipped = self.path.is_relative_to(shipped.FOLDER.resolve())
            include = None if is_shipped else Include(node.include, file)
            return replace(GroupType.of(self.included[group].graph), include=include)
        if node.graph:
            return GroupType.of(self._graph(node.graph, depth, f"{group}/"))
        return type_of(node, self.entry.types, self.loader.registry)

    def _settings(self, graph: Graph, name: str) -> dict[str, Any]:
        settings = dict(graph[name].settings)
        if not isinstance(graph[name].type, UnknownType):
            for setting, raw in settings.items():
                port = graph.port(target := Socket(name, setting))
                if port.type is Path and isinstance(raw, str):
                    raw = self._located(raw)
                    raw = raw if raw.startswith("~") else self.path.parent / raw
                value = parse_setting(target, port, raw)
                is_setting = isinstance(value, Setting)
                settings[setting] = value.with_files(self._located) if is_setting else value
        return settings

    def _located(self, file: str) -> str:
        """Where a node can read a file that a setting names."""
        if not (embedded := EMBEDDED.fullmatch(file)):
            return str(confined(file, self.path.parent)) if self.is_export else file
        if not (data := self._stored(embedded[1])):
            raise FileError(f"Cannot open {self.path}: its copy of {embedded[2]} is damaged.")
        return str(unpacked(embedded[2], data))


def _from_folder(path: Path) -> Fetch:
    def fetch(name: str) -> bytes:
        if not (folder := lessons_folder(path)).is_dir():
            raise FileError(
                f"Cannot open {path}: its lessons are missing from {folder}. Move, copy and rename "
                "that folder together with the graph. If it is lost, make an empty one."
            )
        return read_bytes(folder / name) if (folder / name).is_file() else b""

    return fetch


def _from_archive(content: bytes, most_bytes: int) -> Fetch:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > most_bytes:
        raise ValueError(f"it unpacks to more than {most_bytes >> 20} MB")

    def fetch(name: str) -> bytes:
        try:
            return archive.read(name)
        except Exception as error:  # Each kind of damage has its own type of error.
            raise ValueError(f"it is not a whole exported macro ({error})") from error

    return fetch
