"""The files that a graph stores, in its lessons folder or inside an export.

Each is named by the digest of its content, so damage shows and no save ever changes one.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from photograft.engine.task import content_digest
from photograft.errors import FileError
from photograft.io.atomic import write_atomically
from photograft.io.folders import cache_folder
from photograft.values import Image

EXPORTED_GRAPH = "graph.json"
MAX_GRAPH_BYTES = 256 * 2**20
STORED_NAME = re.compile(r"[0-9a-f]{32}\.(?:npz|png|tif|bin)")
EMBEDDED = re.compile(r"stored:([0-9a-f]{32}\.bin)/(?!\.\.?$)([^/]+)")
"""How a setting names a file that travels with the graph: its stored name, and its own."""


@dataclass(frozen=True)
class LostCopy:
    """Stands in for a lesson's photo whose file is damaged or missing, so the rest is kept."""

    name: str
    file: str
    data: bytes = b""

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def digest(self) -> str:
        return Path(self.file).stem

    @property
    def identity(self) -> str:
        return self.digest

    def load(self, long_side: int | None = None) -> Image:
        raise FileError(f"The copy of {self.name} in the lessons is damaged or missing.")


def lessons_folder(graph: Path) -> Path:
    return graph.with_suffix(".lessons")


def is_export(content: bytes) -> bool:
    return content.startswith(b"PK")


def store_unless_there(path: Path, data: bytes) -> None:
    """Write a stored file, or mend it."""
    if not path.is_file() or path.read_bytes() != data:
        write_atomically(path, data)


def portable(name: str) -> str:
    """A file's name without what any system forbids in one, or takes for a folder or a drive."""
    return re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", name)


def unpacked(name: str, data: bytes) -> Path:
    """An embedded file as a real one, in the cache, for a node to read."""
    path = unpacked_folder() / content_digest(data) / portable(name)
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        store_unless_there(path, data)
    except OSError as error:
        raise FileError(f"Cannot unpack {name} to {path.parent}: {error.strerror}.") from error
    return path


def unpacked_folder() -> Path:
    return cache_folder().absolute() / "embedded"
