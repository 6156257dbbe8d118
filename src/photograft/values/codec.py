"""Values as bytes: JSON for the structure and NumPy's .npz for the arrays. Never pickle."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from threading import Lock
from typing import Any

import numpy as np
import xxhash

from photograft.imaging.arrays import Array, read_only
from photograft.imaging.deferred import Deferred
from photograft.values.base import Setting, Value

MAX_UNPACKED_BYTES = 4 * 2**30
_MOST_SEARCHED_BYTES = 2**24


def flatten(content: Any, arrays: list[Array]) -> Any:
    """Content as JSON, with its arrays moved to the list. Raises TypeError for foreign types."""
    match content:
        case np.generic():
            return content.item()
        case None | bool() | int() | float() | str():
            return content
        case np.ndarray() if not content.dtype.hasobject:
            arrays.append(content)
            return {"array": len(arrays) - 1}
        case bytes():
            return {"bytes": flatten(np.frombuffer(content, np.uint8), arrays)}
        case tuple() | list():
            return [flatten(item, arrays) for item in content]
        case Mapping() if all(isinstance(name, str) for name in content):
            return {"dict": {name: flatten(item, arrays) for name, item in content.items()}}
        case Setting():
            return {_versioned_tag(content): content.to_json()}
        case Value():
            parts = {f.name: flatten(getattr(content, f.name), arrays) for f in fields(content)}
            return {_versioned_tag(content): parts}
    raise TypeError(f"a {type(content).__name__} cannot be stored")


def unflatten(tree: Any, arrays: list[Array]) -> Any:
    """The inverse of `flatten`. Sequences come back as tuples."""
    if isinstance(tree, list):
        return tuple(unflatten(item, arrays) for item in tree)
    if not isinstance(tree, dict):
        return tree
    [(tag, body)] = tree.items()
    if tag == "array":
        return read_only(arrays[body])
    if tag == "bytes":
        return unflatten(body, arrays).tobytes()
    if tag == "dict":
        return {name: unflatten(item, arrays) for name, item in body.items()}
    tag, _, stored_version = tag.partition("@")
    kind, version = Value.type_tagged(tag), int(stored_version or 1)
    if version > kind.type_version:
        raise ValueError(f"its '{tag}' is of version {version}, from a newer release. Upgrade")
    if issubclass(kind, Setting):
        return kind.from_json(body)
    stored = unflatten({"dict": body}, arrays)
    for step in range(version, kind.type_version):
        stored = kind.migrate(stored, step)
    return kind(**stored)


def _versioned_tag(value: Value) -> str:
    return value.type_tag if value.type_version == 1 else f"{value.type_tag}@{value.type_version}"


def dumps(content: Any, compress: bool = False) -> bytes:
    arrays: list[Array] = []
    tree = np.frombuffer(json.dumps(flatten(content, arrays)).encode(), np.uint8)
    buffer = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(buffer, *arrays, tree=tree)
    return buffer.getvalue()


_parsing = Lock()
"""NumPy parses headers with `ast`, which in Python 3.11 can fail when two threads use it."""


def loads(data: bytes) -> Any:
    """The inverse of `dumps`. Raises ValueError for anything else."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
            with _parsing:
                arrays = [stored[f"arr_{index}"] for index in range(len(stored.files) - 1)]
                tree = stored["tree"]
            return unflatten(json.loads(tree.tobytes()), arrays)
    except (zipfile.BadZipFile, LookupError, TypeError, EOFError, AttributeError) as error:
        raise ValueError(f"the stored value is damaged ({error})") from error


def holds(data: bytes, kind: type[Value]) -> bool:
    """Whether what `dumps` made holds a value of some type. Its arrays are not unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as stored, stored.open("tree.npy") as tree:
            return f'"{kind.type_tag}'.encode() in tree.read(_MOST_SEARCHED_BYTES)
    except (zipfile.BadZipFile, KeyError):  # `loads` says what is wrong with it.
        return False


def digest(content: Any) -> str:
    """A name for the content that is the same in every process."""
    arrays: list[Array] = []
    return digest_of_flat(flatten(content, arrays), arrays)


def digest_of_flat(tree: Any, arrays: list[Array]) -> str:
    """The digest of what `flatten` made."""
    hasher = xxhash.xxh3_128(json.dumps(tree, sort_keys=True).encode())
    for array in arrays:
        hasher.update(f"{array.dtype.str}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()


def size_in_memory(content: Any) -> int:
    """Roughly how many bytes the content holds."""
    match content:
        case np.ndarray() | Deferred():
            return content.nbytes
        case bytes() | str():
            return len(content) + 64
        case tuple() | list():
            return sum(map(size_in_memory, content)) + 64
        case Mapping():
            return size_in_memory(tuple(content.values()))
        case Value():
            return size_in_memory(vars(content))
    return 64
