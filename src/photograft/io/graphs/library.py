"""The graphs that can be used as nodes: the shipped ones, and the user's own library."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType, inner_graph
from photograft.errors import FileError, PhotograftError
from photograft.io.folders import settings_folder
from photograft.io.graphs import schema, shipped
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.stored import MAX_GRAPH_BYTES, is_export, portable
from photograft.io.graphs.writer import save_document
from photograft.io.photos.read import read_bytes
from photograft.teaching.document import Document

CATEGORIES = "everyday", "portrait", "landscape", "look", "tool", "research", "part"
"""Those of the shipped graphs, in the order in which they are listed."""
ADVANCED = "research", "part"
OWN = "library"


@dataclass(frozen=True)
class Listed:
    path: Path
    category: str
    description: str


def library_folder() -> Path:
    return settings_folder() / "library"


def listed_graphs() -> list[Listed]:
    """The user's own, and then the shipped ones and their parts. None is loaded."""
    own = [replace(each, category=OWN) for each in _listed(library_folder())]
    return [*own, *_listed(shipped.FOLDER), *_listed(shipped.FOLDER / "parts")]


def as_group(graph: Graph) -> GroupType:
    """A graph as one node. Unless it names its ports, values like its strength are settings."""
    inputs = dict(GroupType.of(graph).graph.inputs)
    for name, node in () if graph.outputs else graph.nodes.items():
        ports = [*node.type.inputs.values()]
        is_value = len(ports) == 1 and ports[0].is_setting and not node.wires
        if is_value and [*node.type.outputs.values()] == [ports[0].type]:
            inputs.setdefault(name, (Socket(name, ports[0].name),))
    return GroupType.of(replace(graph, inputs=inputs))


def add_to_library(document: Document, group: str, name: str) -> Path:
    """Save a group with all that it was taught. It replaces nothing."""
    if not (stem := portable(name).strip(". ")):
        raise FileError("Give it a name for the library.")
    if (path := library_folder() / (stem + shipped.SUFFIX)).exists():
        raise FileError(
            f"The library has a '{stem}' already. Choose another name, or delete {path}."
        )
    inside, _, member = group.rpartition("/")
    part = document.part([member], inside)
    # The values set on the group go into its nodes, which get their own names back.
    opened, inner = part.ungroup(member), inner_graph(part.graph, member)
    graph = replace(inner, nodes=opened.graph.nodes)
    save_document(replace(opened, graph=graph).for_any_photo(), path, exclusive=True)
    return path


def _listed(folder: Path) -> Iterator[Listed]:
    for path in shipped.shipped_graphs(folder).values():
        try:
            content = read_bytes(path, MAX_GRAPH_BYTES)
            graph = load_document(path).graph if is_export(content) else schema.parse(content)
            yield Listed(path, graph.category, graph.description)
        except (PhotograftError, ValueError, RecursionError) as error:
            logging.getLogger(__name__).warning("Passed over %s: %s", path, error)
