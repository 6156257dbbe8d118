"""Saving a graph with its lessons, and exporting a macro as one file."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from photograft.engine.registry import Registry
from photograft.errors import FileError, GraphError
from photograft.io.atomic import remove_abandoned, write_atomically
from photograft.io.graphs import schema, shipped
from photograft.io.graphs.exported_paths import require_exportable
from photograft.io.graphs.merge import ConflictError, merge
from photograft.io.graphs.reader import document_from, load_document
from photograft.io.graphs.serialise import Serialiser
from photograft.io.graphs.stored import (
    EXPORTED_GRAPH,
    MAX_GRAPH_BYTES,
    STORED_NAME,
    is_export,
    lessons_folder,
    store_unless_there,
)
from photograft.io.photos.read import read_bytes
from photograft.teaching.damage import orphans
from photograft.teaching.document import Document


def save_document(
    document: Document,
    path: Path,
    base: Document | None = None,
    registry: Registry | None = None,
    exclusive: bool = False,
) -> Document:
    """Save so that a crash at any moment leaves the old state or the new. Returns what was saved.

    `base` is the document as it was last read from this file. What another process has changed
    there since then is kept, and if both changed one thing the save is refused. Without `base`,
    a graph that is there is replaced, unless `exclusive`.
    """
    path = path.resolve()
    if path.is_relative_to(shipped.FOLDER.resolve()):
        raise FileError(f"{path.stem} is a shipped graph. Copy it with `photograft new` first.")
    with _locked(path):
        if exclusive and path.exists():
            raise FileError(f"{path} exists. Load it to change it, or choose another name.")
        existing = read_bytes(path) if path.exists() else b""
        if existing and not (_holds_export(path) or _is_graph(existing)):
            raise FileError(f"{path} exists and is not a graph, so it is not replaced.")
        if base is not None and existing:
            document = _with_their_changes(base, document, path, registry)
        if is_export(existing):
            if document.shown or document.records:
                raise FileError(
                    f"{path} is an exported macro, which holds no lessons, corrections or "
                    "verdicts. Use the graph that it was exported from, or a copy made with "
                    "`photograft new`."
                )
            export_document(document, path)
            return document
        serialiser, folder = Serialiser(document, "save", path.parent), lessons_folder(path)
        text = schema.serialise(serialiser.entry())
        if base is None and not existing:
            _refuse_folder_in_use(path, text)
        for name, data in serialiser.stored.items():
            store_unless_there(folder / name, data)
        write_atomically(path, text)
        remove_abandoned(folder)
        if dropped := _files_named_in(existing) - _files_named_in(text):
            for name in dropped - _files_of_neighbours(path):
                (folder / name).unlink(missing_ok=True)
    return document


def export_document(frozen: Document, path: Path) -> None:
    """Write a graph and its models as one zip file. Only an earlier export is replaced."""
    if path.exists() and not _holds_export(path):
        raise FileError(f"{path} exists and is not an exported macro, so it is not replaced.")
    shared = Document(frozen.graph, models=frozen.models, fingerprints=frozen.fingerprints)
    require_exportable(shared, folder := path.resolve().parent)
    members = _members(Serialiser(shared, "export", folder))
    if sum(map(len, members.values())) > MAX_GRAPH_BYTES:
        raise FileError(
            f"Cannot export {path}: its models and the files that it reads come to more than "
            f"{MAX_GRAPH_BYTES >> 20} MB."
        )
    write_atomically(path, _zipped(members, zipfile.ZIP_DEFLATED))


def pack_document(document: Document) -> bytes:
    """A document as bytes, for a worker or the clipboard. What it stores is compressed already."""
    return _zipped(_members(Serialiser(document, "send")), zipfile.ZIP_STORED)


def _members(serialiser: Serialiser) -> dict[str, bytes]:
    text = schema.serialise(serialiser.entry())
    return {EXPORTED_GRAPH: text, **serialiser.stored}


def _zipped(members: dict[str, bytes], compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def _with_their_changes(
    base: Document, ours: Document, path: Path, registry: Registry | None
) -> Document:
    theirs = load_document(path, registry)
    keys = {**ours.keys_by_identity, **theirs.keys_by_identity, **base.keys_by_identity}
    sides = [Serialiser(s.filed_under(keys), "save", path.parent) for s in (base, ours, theirs)]
    old_entry, our_entry, their_entry = (side.entry() for side in sides)
    if their_entry == old_entry:
        return ours
    try:
        entry = merge(old_entry, our_entry, their_entry)
        merged = document_from(entry, sides[1].stored | sides[2].stored, path, registry)
        if stranded := set(orphans(merged)) - {*orphans(ours), *orphans(theirs)}:
            raise ConflictError(f"the node '{min(stranded)}'")
    except (ConflictError, GraphError) as error:
        raise FileError(
            f"{path} was changed elsewhere meanwhile, in a way that clashes with this change "
            f"({str(error).rstrip('.')}). Nothing was saved. Open it again and repeat the change, "
            "or save under another name."
        ) from error
    return merged


def _refuse_folder_in_use(path: Path, text: bytes) -> None:
    """Files that the new graph names itself are no obstacle: a killed save may have left them."""
    folder = lessons_folder(path)
    found = {file.name for file in folder.glob("*") if STORED_NAME.fullmatch(file.name)}
    if found - _files_named_in(text):
        raise FileError(
            f"{path} would keep its lessons in {folder}, which holds another graph's. "
            "Choose another name. If that graph was renamed, rename its folder too."
        )


def _files_of_neighbours(path: Path) -> set[str]:
    """Those of graphs that share the lessons folder, as `warm.v1` and `warm.v2` do."""
    names: set[str] = set()
    for other in path.parent.iterdir():
        shares = other != path and lessons_folder(other) == lessons_folder(path)
        if shares and other.is_file() and other.stat().st_size <= MAX_GRAPH_BYTES:
            names |= _files_named_in(other.read_bytes())
    return names


def _files_named_in(content: bytes) -> set[str]:
    """Read as plain text, so that it also works on a graph with a mistake in it."""
    return set(STORED_NAME.findall(_as_text(content))) if _is_graph(content) else set()


def _is_graph(content: bytes) -> bool:
    return '"photograft"' in _as_text(content)


def _as_text(content: bytes) -> str:
    """Enough to find ASCII words in any of the encodings that JSON allows."""
    return content.replace(b"\0", b"").decode("latin-1")


def _holds_export(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return EXPORTED_GRAPH in archive.namelist()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """One lock for all graphs that share a lessons folder."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.stem}{shipped.SUFFIX}.lock")):
            yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error
