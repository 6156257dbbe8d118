"""The derived files of an index. Each is written once, and named by its content."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from photograft.sdk import replacing
from photograft.values import Array
from photograft_nodes.index._damage import DerivedFileError

NAMES = re.compile(r"(vocabulary|postings|neighbours)-[0-9a-f]{32}\.(npy|faiss)")


def store(folder: Path, kind: str, suffix: str, write: Callable[[BinaryIO], object]) -> str:
    """Write a file, and give its name."""
    draft = folder / f".draft{suffix}"
    with replacing(draft) as partial, partial.open("wb") as file:
        write(file)
    name = f"{kind}-{_digest(draft)}{suffix}"
    if not is_intact(folder, name):  # Windows cannot replace a file that a reader has mapped.
        draft.replace(folder / name)
    return name


def is_intact(folder: Path, name: str) -> bool:
    path = folder / name
    if not (NAMES.fullmatch(name) and path.is_file()):
        return False
    return _digest_of_format_1(path) in name or _digest(path) in name


def verified(folder: Path, name: str) -> Path:
    """Raises DerivedFileError unless it is the file that was written."""
    if not is_intact(folder, name):
        raise DerivedFileError(f"its file {name} is missing or has changed")
    return folder / name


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
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _digest_of_format_1(path: Path) -> str:
    """It covers only the two ends of a large file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(16 * 2**20 if path.suffix == ".faiss" else 2**20)
        file.seek(max(0, size - 2**20))
        return xxhash.xxh3_128_hexdigest(head + file.read(), seed=size)
