"""Finding a type of node, or a graph to use as one, by the words that people type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from photograft.editor.model.display.wording import type_title
from photograft.editor.model.edits.node_types import OTHER_WORDS
from photograft.engine.declare import RESULT, NodeType
from photograft.io.graphs.library import ADVANCED, listed_graphs
from photograft.values import Image


@dataclass(frozen=True, eq=False)
class GraphOffer(NodeType):
    """Stands for a graph in the search, under the name "category.name", until it is chosen."""

    path: Path


def graph_offers() -> list[GraphOffer]:
    return [
        GraphOffer(
            f"{each.category}.{each.path.stem.replace('-', '_').replace('.', '_')}",
            each.description or "A group of nodes.",
            {},
            {RESULT: Image},
            each.path,
            advanced=each.category in ADVANCED,
        )
        for each in listed_graphs()
    ]


def matching(types: Iterable[NodeType], query: str) -> list[NodeType]:
    """Those that a query is another word for, then those whose title, name or help has it all.

    Of equal matches, everyday nodes come first, then graphs, and last what is advanced.
    """
    words = query.lower().split()
    typed = " ".join(words)
    known = sorted(OTHER_WORDS, key=len) if len(typed) > 2 else []
    meant = [name for word in known if word.startswith(typed) for name in OTHER_WORDS[word]]

    def rank(kind: NodeType) -> tuple[int, ...]:
        name, title = kind.name.lower(), type_title(kind).lower()
        short, tier = (
            name.rpartition(".")[2],
            2 if kind.is_advanced else isinstance(kind, GraphOffer),
        )
        terms = [part for word in words for part in word.split("-")]
        starts, named = (
            sum(map(short.startswith, terms)),
            sum(t in f"{name} {title}" for t in terms),
        )
        place = meant.index(kind.name) if kind.name in meant else len(meant)
        # A whole word goes by its usual meaning. A mere beginning may well be that of a name.
        order = name != typed, not title.startswith(typed), -named, tier, -starts
        return (place, *order) if typed in OTHER_WORDS else (*order, place)

    def matches(kind: NodeType) -> bool:
        text = re.sub("[-_]", " ", f"{kind.name} {type_title(kind)} {kind.summary}".lower())
        terms = (re.sub("[-_]", " ", word) for word in words)
        return kind.name in meant or all(
            w in text or w.replace("color", "colour") in text for w in terms
        )

    return sorted(filter(matches, types), key=lambda kind: (rank(kind), kind.name))
