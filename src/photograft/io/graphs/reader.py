"""Opening a graph file or an exported macro. Nothing in one is ever run or imported."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from photograft.engine.declare import NodeType, UnknownType
from photograft.engine.graph import MAX_NODES, Graph, Node, Socket, parse_setting
from photograft.engine.groups import GroupType
from photograft.engine.registry import Registry, installed
from photograft.engine.task import content_digest
from photograft.errors import FileError, GraphError
from photograft.io.graphs import schema
from photograft.io.graphs.shipped import find_graph
from photograft.io.graphs.versions import type_of, update_nodes
from photograft.io.photos.read import PhotoCopy, read_bytes
from photograft.teaching.document import Document
from photograft.teaching.lessons import Answers, Correction, Lesson, Packed

MAX_NESTING = 16
MAX_GRAPH_BYTES = 256 * 2**20
EXPORTED_GRAPH = "graph.json"
STORED_NAME = re.compile(r"[0-9a-f]{32}\.(npz|png|tif)")


def load_document(name: str | Path, registry: Registry | None = None) -> Document:
    """Open a graph file, an exported macro, or a shipped graph by its name."""
    return _Reader(registry or installed()).document(find_graph(name), 0)


def unpack_document(content: bytes) -> Document:
    """The inverse of `pack_document`."""
    return _Reader(installed()).parsed(Path("/macro"), content, 0)


def lessons_folder(path: Path) -> Path:
    return path.with_suffix(".lessons")


def is_export(content: bytes) -> bool:
    return content.startswith(b"PK")


@dataclass
class _Reader:
    registry: Registry
    node_count: int = 0

    def document(self, path: Path, depth: int) -> Document:
        path = path.resolve()
        content = read_bytes(path, MAX_GRAPH_BYTES)
        try:
            return self.parsed(path, content, depth)
        except FileError:
            if read_bytes(path, MAX_GRAPH_BYTES) == content:
                raise
            return self.document(path, depth)  # A save replaced the lessons as we read them.
        except (GraphError, ValueError, RecursionError, zipfile.BadZipFile) as error:
            reason = str(error) if str(error).endswith((".", "?")) else f"{error}."
            raise GraphError(reason if depth else f"Cannot open {path}: {reason}") from error

    def parsed(self, path: Path, content: bytes, depth: int) -> Document:
        fetch = _archive(content) if is_export(content) else _folder(path)
        entry = schema.parse(fetch(EXPORTED_GRAPH) if is_export(content) else content)

        def stored(name: str) -> bytes:
            if not STORED_NAME.fullmatch(name):
                raise ValueError(f"'{name}' is not the name of a stored file")
            data = fetch(name)
            if content_digest(data) != Path(name).stem:
                raise FileError(f"Cannot open {path}: its stored file {name} is damaged.")
            return data

        def packed(spelled: dict[str, Any]) -> Answers:
            return {
                learner: Packed.from_bytes(stored(str(tree["file"])))
                if isinstance(tree, dict) and "file" in tree
                else Packed.from_tree(tree)
                for learner, tree in spelled.items()
            }

        update_nodes(entry, entry.types, self.registry)
        included: dict[str, Document] = {}
        document = Document(
            self._graph(entry, entry.types, path.parent, depth, "", included),
            {
                digest: Lesson(
                    PhotoCopy(e.name, stored(e.photo)),
                    packed(e.answers),
                    packed(e.assumed),
                    PhotoCopy(e.name, stored(e.after)) if e.after else None,
                )
                for digest, e in entry.lessons.items()
            },
            {
                digest: Correction(e.name, packed(e.answers))
                for digest, e in entry.corrections.items()
            },
            packed(entry.models),
        )
        for group, other in included.items():
            document = document.with_teaching_of(other, group)
        return document

    def _graph(
        self,
        entry: schema.GraphEntry,
        types: Mapping[str, schema.TypeEntry],
        folder: Path,
        depth: int,
        prefix: str,
        included: dict[str, Document],
    ) -> Graph:
        self.node_count += len(entry.nodes)
        if self.node_count > MAX_NODES or depth > MAX_NESTING:
            raise GraphError(f"A graph may have {MAX_NODES:,} nodes, in groups {MAX_NESTING} deep.")
        nodes = {}
        for name, node in entry.nodes.items():
            kind: NodeType = type_of(node, types, self.registry)
            if node.include:
                other = self.document(find_graph(node.include, folder), depth + 1)
                included[prefix + name], kind = other, GroupType.of(other.graph)
            elif node.graph:
                inner = self._graph(
                    node.graph, types, folder, depth + 1, f"{prefix}{name}/", included
                )
                kind = GroupType.of(inner)
            wires = {port: Socket.of(source) for port, source in node.wires.items()}
            nodes[name] = Node(kind, node.settings, wires, node.bypassed, node.position)
        graph = Graph(
            nodes,
            Socket.of(entry.output) if entry.output else None,
            entry.description,
            {name: tuple(map(Socket.of, fed)) for name, fed in entry.inputs.items() if fed},
            {name: Socket.of(source) for name, source in entry.outputs.items()},
            entry.layout,
        )
        parsed = {n: replace(nodes[n], settings=_settings(graph, n, folder)) for n in nodes}
        return replace(graph, nodes=parsed).checked()


def _settings(graph: Graph, name: str, folder: Path) -> dict[str, Any]:
    settings = dict(graph[name].settings)
    if not isinstance(graph[name].type, UnknownType):
        for setting, raw in settings.items():
            port = graph.port(target := Socket(name, setting))
            is_path = port.type is Path and isinstance(raw, str) and not raw.startswith("~")
            settings[setting] = parse_setting(target, port, folder / raw if is_path else raw)
    return settings


def _folder(path: Path) -> Callable[[str], bytes]:
    def fetch(name: str) -> bytes:
        if not (lessons_folder(path) / name).exists():
            raise FileError(
                f"Cannot open {path}: its lessons are missing from {lessons_folder(path)}. "
                "Move, copy and rename that folder together with the graph."
            )
        return read_bytes(lessons_folder(path) / name)

    return fetch


def _archive(content: bytes) -> Callable[[str], bytes]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_GRAPH_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_GRAPH_BYTES >> 20} MB")

    def fetch(name: str) -> bytes:
        try:
            return archive.read(name)
        except Exception as error:  # Each kind of damage has its own type of error.
            raise ValueError(f"it is not a whole exported macro ({error})") from error

    return fetch
