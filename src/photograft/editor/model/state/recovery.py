"""Autosave. Each window keeps its unsaved work in a folder that it locks while it lives."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from photograft.io.atomic import write_atomically
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.teaching.document import Document

_UNSAVED, _SAVED, _MANIFEST = "unsaved.graft", "saved.graft", "note"


class Manifest(msgspec.Struct, frozen=True):
    """Paths are bytes, since a file's name need not be text."""

    name: bytes
    path: bytes | None
    photos: list[bytes]
    sources: list[bytes] = []
    """The folders that they were found in, whose sub-folders an export keeps."""


@dataclass(frozen=True)
class Recoverable:
    """The work of a window that was killed."""

    folder: Path
    manifest: Manifest

    def read(self) -> tuple[Document, Document]:
        """The document as it was, and as it had last been saved."""
        return load_document(self.folder / _UNSAVED), load_document(self.folder / _SAVED)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Autosave:
    def __init__(self, parent: Path) -> None:
        self._parent, self._folder = parent, parent / secrets.token_hex(8)
        self._lock = _lock_of(self._folder)

    def write(self, document: Document, saved: Document, manifest: Manifest) -> None:
        if not self._lock.is_locked:
            self._parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Lessons hold photos.
            self._lock.acquire()
        save_document(saved, self._folder / _SAVED)
        save_document(document, self._folder / _UNSAVED)
        write_atomically(self._folder / _MANIFEST, msgspec.msgpack.encode(manifest))

    def clear(self) -> None:
        if self._lock.is_locked:
            (self._folder / _MANIFEST).unlink(missing_ok=True)
            self._lock.release()
            shutil.rmtree(self._folder, ignore_errors=True)

    def recoverable(self) -> list[Recoverable]:
        found = []
        for file in sorted(self._parent.glob(f"*/{_MANIFEST}")):
            with suppress(Timeout, OSError, msgspec.DecodeError), _lock_of(file.parent):
                manifest = msgspec.msgpack.decode(file.read_bytes(), type=Manifest)
                found.append(Recoverable(file.parent, manifest))
        return found


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / "lock", timeout=0, thread_local=False)
