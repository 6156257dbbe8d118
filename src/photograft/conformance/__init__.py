"""What every node must do. The built-in nodes are held to it, and a plug-in's can be too."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from photograft.conformance.bench import SIZE, TESTED, Bench, ConformanceError
from photograft.conformance.wires import ignored_inputs
from photograft.engine.declare import NodeType, declared_type
from photograft.engine.evaluator import Evaluator
from photograft.engine.registry import Registry
from photograft.imaging.resample import resize
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.teaching.document import Document
from photograft.teaching.teach import freeze
from photograft.values import Image, Mask, codec

__all__ = ["ConformanceError", "check_node"]

_TOLERANCE = 0.02


def check_node(declared: object, inputs: Mapping[str, Any] | None = None) -> None:
    """Check that a node is documented, pure, seeded and independent of size, that it heeds each
    of its wires, and that it can be saved.

    Parameters
    ----------
    declared
        The function or class that `node` or `learner` was put on.
    inputs
        Values by the input's name. Those of the common types are made up, and each ranged number
        is moved off its default, so give only the others, and any that must have a certain value
        for a wire to matter.

    Raises
    ------
    ConformanceError
        An AssertionError that says which promise is broken.

    Examples
    --------
    >>> from photograft.sdk import node
    >>> @node("adjust.careless")
    ... def careless(image: Image, mask: Mask) -> Image:
    ...     '''Invert what is masked.'''
    ...     return image.mapped(lambda pixels: 1 - pixels)
    >>> try:
    ...     check_node(careless)
    ... except ConformanceError as error:
    ...     print(error)
    adjust.careless must use or refuse what is wired to 'mask'.
    """
    kind = declared if isinstance(declared, NodeType) else declared_type(declared)
    if kind is None:
        raise ConformanceError(f"{declared!r} is not declared with @node or @learner.")

    def require(holds: object, promise: str) -> None:
        if not holds:
            raise ConformanceError(f"{kind.name} must {promise}.")

    require(re.fullmatch(r"[a-z]\w*\.\w+", kind.name), 'have a name such as "category.name"')
    require(kind.summary.endswith("."), "have a docstring that begins with a sentence")
    bench = Bench(kind, inputs or {})
    document, before = bench.document, codec.digest([*bench.wired.values()])
    first = bench.result(document)
    again = bench.result(document, evaluator=Evaluator())
    require(codec.digest(first) == codec.digest(again), "give the same result each time")
    require(codec.digest([*bench.wired.values()]) == before, "leave its inputs untouched")
    stored = codec.loads(codec.dumps(first))
    require(codec.digest(stored) == codec.digest(first), "give a value that can be cached")
    if isinstance(first, Image | Mask):
        require(np.isfinite(_thumbnail(first)).all(), "give finite numbers")
        half = bench.result(document, SIZE // 2)
        difference = np.abs(_thumbnail(first) - _thumbnail(half)).mean()
        require(
            difference < _TOLERANCE, f"look the same at half the size, not {difference:.3f} off"
        )
    if document.lessons:
        frozen = bench.result(freeze(document, bench.evaluator))
        require(codec.digest(frozen) == codec.digest(first), "give the same result once exported")
    require(_reloaded(document, kind) == document.graph[TESTED].settings, "keep its settings")
    ignored = ", ".join(map(repr, ignored_inputs(bench)))
    require(not ignored, f"use or refuse what is wired to {ignored}")


def _thumbnail(picture: Image | Mask) -> Any:
    return resize(picture.coverage if isinstance(picture, Mask) else picture.pixels, (24, 24))


def _reloaded(document: Document, kind: NodeType) -> Mapping[str, Any]:
    registry = Registry([])
    registry.types[kind.name] = kind
    with tempfile.TemporaryDirectory() as folder:
        save_document(document, Path(folder, "saved.graft"))
        return load_document(Path(folder, "saved.graft"), registry).graph[TESTED].settings
