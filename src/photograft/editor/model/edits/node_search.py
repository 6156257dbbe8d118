"""Finding a type of node by the words that people type."""

from collections.abc import Iterable

from photograft.editor.model.edits.node_types import OTHER_WORDS
from photograft.engine.declare import NodeType


def plain_name(kind: NodeType) -> str:
    """ "Gaussian blur" for "filter.gaussian_blur"."""
    words = kind.name.partition(".")[2].replace("_", " ") or kind.name
    return words[:1].upper() + words[1:]


def matching(types: Iterable[NodeType], query: str) -> list[NodeType]:
    """Those that a query is another word for, then those whose name or help has all its words."""
    words = query.lower().split()
    typed = " ".join(words)
    known = sorted(OTHER_WORDS, key=len) if len(typed) > 2 else []
    meant = [name for word in known if word.startswith(typed) for name in OTHER_WORDS[word]]

    def rank(kind: NodeType) -> tuple[int, ...]:
        short = kind.name.rpartition(".")[2]
        starts, named = map(sum, (map(short.startswith, words), map(kind.name.__contains__, words)))
        place = meant.index(kind.name) if kind.name in meant else len(meant)
        # A whole word goes by its usual meaning. A mere beginning may well be that of a name.
        return (place, -named, -starts) if typed in OTHER_WORDS else (-named, -starts, place)

    def matches(kind: NodeType) -> bool:
        text = f"{kind.name} {kind.summary}".lower().replace("_", " ")
        terms = (word.replace("color", "colour").replace("_", " ") for word in words)
        return kind.name in meant or all(word in text for word in terms)

    return sorted(filter(matches, types), key=lambda kind: (rank(kind), kind.name))
