"""The derived files of an index. Each is written once, and named by its content."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from photograft.sdk import replacing
from photograft.values import Array
from photograft_nodes.search.describe import DamagedError

NAMES = re.compile(r"(vocabulary|postings|neighbours)-[0-9a-f]{32}\.(npy|faiss)")

_HEAD_BYTES = 16 * 2**20
"""More than any header takes. Damage beyond it can spoil a score, but crashes no reader."""


def store(folder: Path, kind: str, suffix: str, write: Callable[[BinaryIO], object]) -> str:
    """Write a file, and give its name."""
    draft = folder / f".draft{suffix}"
    with replacing(draft) as partial, partial.open("wb") as file:
        write(file)
    return draft.replace(folder / f"{kind}-{_digest(draft)}{suffix}").name


def verified(folder: Path, name: str) -> Path:
    """Raises DamagedError unless it is the file that was written."""
    path = folder / name
    if not (NAMES.fullmatch(name) and path.is_file() and _digest(path) in name):
        raise DamagedError(f"its file {name} is missing or has changed")
    return path


def store_array(folder: Path, kind: str, array: Array) -> str:
    return store(folder, kind, ".npy", lambda file: np.save(file, array))


def mapped_array(folder: Path, name: str) -> Array:
    return np.asarray(np.load(verified(folder, name), mmap_mode="r"))


def remove_all_but(folder: Path, kept: set[str]) -> None:
    """Readers that have a file open keep it. Where the system forbids that, it goes next time."""
    for path in folder.iterdir():
        ours = NAMES.fullmatch(path.name) or path.name.startswith((".draft", ".partial-"))
        if ours and path.name not in kept:
            with suppress(PermissionError):
                path.unlink()


def _digest(path: Path) -> str:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES if path.suffix == ".faiss" else 2**20)
        file.seek(max(0, size - 2**20))
        return xxhash.xxh3_128_hexdigest(head + file.read(), seed=size)
