"""The structure of a .graft file, and the text that it is written as."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from photograft.errors import suggestion

VERSION = 3

Orientation: TypeAlias = Annotated[int, Meta(ge=1, le=8)]
"""How a sidecar had turned a photo from its file's upright picture, by EXIF's numbers.

None is written for 1. That also holds for formats 1 and 2, whose releases applied no such turn.
"""


def _with_first_versions(raw: dict[str, Any]) -> dict[str, Any]:
    """Format 1 recorded no versions of types, so each counts as its first."""

    def types_in(graph: "GraphEntry") -> Iterator[str]:
        for node in graph.nodes.values():
            yield from types_in(node.graph) if node.graph else [node.type]

    return {**raw, "types": {name: {} for name in types_in(_converted(raw))}}


MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _with_first_versions}
"""By version: what turns a file of that version into one of the next, unless that only adds."""


class Entry(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class NodeEntry(Entry):
    type: str
    position: tuple[float, float] | None = None
    bypassed: bool = False
    only: str = ""
    """The identity of the one photo that it edits. It stands here to follow a rename by hand."""
    orientation: Orientation = 1
    """That of the one photo when the node was set."""
    wires: dict[str, str] = {}
    settings: dict[str, Any] = {}
    include: str | None = None
    """For a group: the shipped graph or the file to take it from, in place of `graph`."""
    graph: "GraphEntry | None" = None


class GraphEntry(Entry, kw_only=True):
    description: str = ""
    output: str | None = None
    inputs: dict[str, list[str]] = {}
    outputs: dict[str, str] = {}
    category: str = ""
    nodes: dict[str, NodeEntry]
    layout: dict[str, Any] = {}


class CorrectionEntry(Entry, kw_only=True):
    name: str
    identity: str = ""
    answers: dict[str, Any]
    orientations: dict[str, Orientation] = {}
    """For each answer on its own, since a merge may join some from before and after a turn."""


class LessonEntry(CorrectionEntry, kw_only=True):
    photo: str
    orientation: Orientation = 1
    assumed: dict[str, Any] = {}
    after: str | None = None
    after_orientation: Orientation = 1


class RecordEntry(Entry):
    name: str
    verdict: Literal["", "approved", "rejected"] = ""
    locked: dict[str, Any] = {}
    orientations: dict[str, Orientation] = {}
    signature: Any = None
    edit: str = ""
    steps: list[str] = []
    """Those of its steps that have no entry in this file to say `only`, and all in format 2."""


class TypeEntry(Entry):
    """A type of node as it was when the file was saved."""

    version: int = 1
    defaults: dict[str, Any] = {}


class FileEntry(GraphEntry, kw_only=True):
    photograft: int
    lessons: dict[str, LessonEntry] = {}
    corrections: dict[str, CorrectionEntry] = {}
    models: dict[str, Any] = {}
    fingerprints: dict[str, Any] = {}
    photos: dict[str, RecordEntry] = {}
    editor: dict[str, Any] = {}
    types: dict[str, TypeEntry] = {}
    """A type that is not listed, as in a file written by hand, is taken as it is now."""


def parse(text: bytes) -> FileEntry:
    """Raises ValueError, saying what is wrong and where."""
    raw = json.loads(text, object_pairs_hook=_without_repeats)
    version = raw.get("photograft") if isinstance(raw, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError(f'it is not a graph: it lacks "photograft": {VERSION}')
    if version > VERSION:
        raise ValueError(f"it has format {version}, from a newer photograft. Upgrade to open it")
    for step in range(version, VERSION):
        raw = MIGRATIONS.get(step, dict)(raw)
    return _converted(raw)


def _converted(raw: dict[str, Any]) -> FileEntry:
    try:
        return msgspec.convert(raw, FileEntry)
    except msgspec.ValidationError as error:
        if unknown := re.search("unknown field `(.*?)`", str(error)):
            fields = {
                f for kind in (FileEntry, NodeEntry, LessonEntry) for f in kind.__struct_fields__
            }
            raise ValueError(f"{error}.{suggestion(unknown[1], fields)}") from error
        raise


def serialise(entry: FileEntry) -> bytes:
    content = {"photograft": VERSION, **msgspec.to_builtins(entry)}
    return (_indented(content, "") + "\n").encode(errors="backslashreplace")


def _indented(content: Any, indent: str) -> str:
    """JSON for diffs: what is short, or is a list of numbers, stays on one line."""
    line, deeper = json.dumps(content, ensure_ascii=False), indent + "  "
    if isinstance(content, dict) and (len(indent + line) > 84 or "nodes" in content):
        items = [
            f"{_indented(key, '')}: {_indented(item, deeper)}" for key, item in content.items()
        ]
    elif isinstance(content, list | tuple) and len(indent + line) > 84 and "{" in line:
        items = [_indented(item, deeper) for item in content]
    else:
        return line
    return f"{line[0]}\n{deeper}" + f",\n{deeper}".join(items) + f"\n{indent}{line[-1]}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for name, value in pairs:
        if name in content:
            raise ValueError(f"'{name}' is given twice")
        content[name] = value
    return content
