"""The loose arguments that the Python API takes, made into the core's own types."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from photograft.batch.compare import Known, read_test_set
from photograft.batch.pairing import pair_photos
from photograft.engine.context import Photo
from photograft.engine.declare import NodeType, declared_type
from photograft.engine.patterns import STEM
from photograft.engine.registry import installed
from photograft.errors import FileError, GraphError
from photograft.io.photos.read import PhotoFile, PhotoInMemory, read_array
from photograft.values import Array, Image

PhotoLike: TypeAlias = str | Path | Array | Image

_GLANCE = 64


def as_photo(photo: PhotoLike) -> Photo:
    if isinstance(photo, np.ndarray):
        photo = read_array(photo)
    if not isinstance(photo, str | PathLike | Image):
        kind = f"{type(photo).__module__}.{type(photo).__name__}"
        raise FileError(f"A photo is a path, a NumPy array or a photograft Image, not a {kind}.")
    return PhotoInMemory(photo) if isinstance(photo, Image) else PhotoFile.at(Path(photo))


def each_photo(
    given: PhotoLike, answers: Mapping[str, Any]
) -> Iterator[tuple[Photo, Mapping[str, Any]]]:
    """A photo, or those in a folder, each with its own answers."""
    if not (isinstance(given, str | Path) and Path(given).is_dir()):
        (photo := as_photo(given)).load(_GLANCE)  # So that what is no photo is refused.
        yield photo, answers
        return
    files = {path: str(each) for path, each in answers.items() if isinstance(each, str | Path)}
    patterns = {path: text for path, text in files.items() if STEM in text}
    for pair in pair_photos([Path(given)], patterns):
        yield from each_photo(pair.checked().photo, {**answers, **pair.answers})


def several(given: str | Path | Iterable[Any]) -> list[Any]:
    return [given] if isinstance(given, str | Path) else list(given)


def known_results(test: str | Path | Iterable[Any], truth: str | Path | None) -> list[Known]:
    entries = several(test)
    files = [Path(entry) for entry in entries if not isinstance(entry, tuple)]
    if bool(files) != bool(truth):
        raise GraphError("Test photos and their truth go together: give --test and --truth.")
    pairs = [entry for entry in entries if isinstance(entry, tuple)]
    known = [
        Known(str(photo) if isinstance(photo, str | Path) else f"#{n}", as_photo(photo), right)
        for n, (photo, right) in enumerate(pairs, 1)
    ]
    return known + (read_test_set(files, str(truth)) if files else [])


def node_type(kind: str | Callable[..., Any]) -> NodeType:
    declared = installed()[kind] if isinstance(kind, str) else declared_type(kind)
    if declared is None:
        raise GraphError(f"{kind!r} is not declared with @node or @learner.")
    return declared
