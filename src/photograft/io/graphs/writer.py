"""Saving a graph with its lessons, and exporting a macro as one file."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from photograft.engine.graph import Graph, Node
from photograft.engine.groups import GroupType
from photograft.engine.ports import to_json
from photograft.engine.registry import Registry
from photograft.errors import FileError
from photograft.io.atomic import remove_abandoned, write_atomically
from photograft.io.graphs import schema, shipped
from photograft.io.graphs.reader import (
    EXPORTED_GRAPH,
    STORED_NAME,
    is_export,
    lessons_folder,
    load_document,
)
from photograft.io.graphs.versions import types_in
from photograft.io.photos.read import read_bytes
from photograft.teaching.document import Document
from photograft.teaching.lessons import Answers, Lesson, WorkingCopy

T = TypeVar("T")


def save_document(
    document: Document, path: Path, base: Document | None = None, registry: Registry | None = None
) -> Document:
    """Save so that a crash at any moment leaves the old state or the new.

    `base` is the document as it was last read from this file. What another process has changed
    there since then, and we have not, is kept. Returns what was saved.
    """
    path = path.resolve()
    if path.is_relative_to(shipped.FOLDER.resolve()):
        raise FileError(f"{path.stem} is a shipped graph. Copy it with `photograft new` first.")
    with _locked(path):
        existing = read_bytes(path) if path.exists() else b""
        if existing and not (
            _holds_export(path) or b'"photograft"' in existing.replace(b"\0", b"")
        ):
            raise FileError(f"{path} exists and is not a graph, so it is not replaced.")
        if base is not None and existing:
            document = _merged(base, document, load_document(path, registry))
        if is_export(existing) and not document.lessons:
            export_document(document, path)
            return document
        text, stored = spell_document(document, path.parent)
        folder = lessons_folder(path)
        for name, data in stored.items():
            if not (folder / name).exists():
                write_atomically(folder / name, data)
        write_atomically(path, text)
        remove_abandoned(folder)
        for file in folder.glob("*"):
            if STORED_NAME.fullmatch(file.name) and file.name not in stored:
                file.unlink()
    return document


def export_document(frozen: Document, path: Path) -> None:
    """Write a document as one zip file. An earlier export is replaced, and nothing else is."""
    if path.exists() and not _holds_export(path):
        raise FileError(f"{path} exists and is not an exported macro, so it is not replaced.")
    write_atomically(path, pack_document(frozen, path.resolve().parent))


def pack_document(document: Document, folder: Path = Path("/")) -> bytes:
    """The content of an exported file that lies in `folder`."""
    text, stored = spell_document(document, folder)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {EXPORTED_GRAPH: text, **stored}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def spell_document(document: Document, folder: Path) -> tuple[bytes, dict[str, bytes]]:
    """The text of a graph file that lies in `folder`, and the files that the text names."""
    stored: dict[str, bytes] = {}

    def store(name: str, data: bytes) -> str:
        stored[name] = data
        return name

    def spelled(answers: Answers) -> dict[str, Any]:
        return {
            learner: {"file": store(f"{packed.digest}.npz", packed.content)}
            if isinstance(packed.content, bytes)
            else packed.content
            for learner, packed in sorted(answers.items())
        }

    def stored_copy(photo: WorkingCopy) -> str:
        suffix = ".png" if photo.data.startswith(b"\x89PNG") else ".tif"
        return store(photo.digest + suffix, photo.data)

    def lesson_entry(lesson: Lesson) -> schema.LessonEntry:
        return schema.LessonEntry(
            name=lesson.photo.name,
            photo=stored_copy(lesson.photo),
            answers=spelled(lesson.answers),
            assumed=spelled(lesson.assumed),
            after=stored_copy(lesson.after) if lesson.after else None,
        )

    entry = schema.FileEntry(
        photograft=schema.VERSION,
        **_graph_fields(document.graph, folder),
        lessons={digest: lesson_entry(each) for digest, each in sorted(document.lessons.items())},
        corrections={
            digest: schema.CorrectionEntry(name=fix.name, answers=spelled(fix.answers))
            for digest, fix in sorted(document.corrections.items())
        },
        models=spelled(document.models),
        types=types_in(document.flat),
    )
    return schema.spell(entry), stored


def _graph_fields(graph: Graph, folder: Path) -> dict[str, Any]:
    return {
        "description": graph.description,
        "output": graph.output and str(graph.output),
        "inputs": {name: list(map(str, fed)) for name, fed in graph.inputs.items()},
        "outputs": {name: str(source) for name, source in graph.outputs.items()},
        "nodes": {name: _node_entry(node, folder) for name, node in graph.nodes.items()},
        "layout": dict(graph.layout),
    }


def _node_entry(node: Node, folder: Path) -> schema.NodeEntry:
    def spelled(value: Any) -> Any:
        nearby = isinstance(value, Path) and value.is_relative_to(folder)
        return value.relative_to(folder).as_posix() if nearby else to_json(value)

    inner = node.type.graph if isinstance(node.type, GroupType) else None
    return schema.NodeEntry(
        type=node.type.name,
        position=node.position and (round(node.position[0]), round(node.position[1])),
        bypassed=node.bypassed,
        wires={port: str(source) for port, source in node.wires.items()},
        settings={name: spelled(value) for name, value in node.settings.items()},
        graph=schema.GraphEntry(**_graph_fields(inner, folder)) if inner else None,
    )


def _merged(base: Document, ours: Document, theirs: Document) -> Document:
    def entries(
        old: Mapping[str, T], mine: Mapping[str, T], other: Mapping[str, T]
    ) -> dict[str, T]:
        chosen = {k: (other if mine.get(k) == old.get(k) else mine).get(k) for k in {*mine, *other}}
        return {key: value for key, value in chosen.items() if value is not None}

    return replace(
        ours,
        graph=theirs.graph if ours.graph == base.graph else ours.graph,
        lessons=entries(base.lessons, ours.lessons, theirs.lessons),
        corrections=entries(base.corrections, ours.corrections, theirs.corrections),
    )


def _holds_export(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return EXPORTED_GRAPH in archive.namelist()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error
