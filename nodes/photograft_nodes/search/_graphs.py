"""Running a search graph on files of sketches."""

from collections.abc import Callable
from pathlib import Path

from photograft.errors import GraphError
from photograft.sdk import PhotoFile, Subgraph, evaluate, load_document
from photograft.values import Index, Matches
from photograft_nodes.index.reader import consult

_SETTINGS = {
    "search.index": ("path", None),
    "search.rank": (None, "count"),
    "search.deep": ("index", "count"),
    "search.shog": ("index", "count"),
}
"""By the type of a node, the settings that take the index and the number of matches."""


def graph_search(graph: str, index: Path, count: int) -> Callable[[Path], Matches]:
    """A function from a sketch's file, which is the graph's photo, to its matches."""
    document = load_document(graph)
    if document.flat.output_type(document.output()) is not Matches:
        raise GraphError(f"To search with {graph}, its output must be Matches.")
    for name, node in document.flat.nodes.items():
        for port, value in zip(_SETTINGS.get(node.type.name, ()), (index, count), strict=False):
            document = document.set(f"{name}.{port}", value) if port else document
    consult(Index(str(index)), lambda reader: reader.require_made_with(document))
    search = Subgraph.of(document, document.output())

    def find(sketch: Path) -> Matches:
        [matches] = evaluate([search.task(PhotoFile.at(sketch))])
        return Matches(matches.found[:count])

    return find
