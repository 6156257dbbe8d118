"""What every node must do. The built-in nodes are held to it, and a plug-in's can be too:

from photograft.conformance import check_node

def test_my_node():
    check_node(my_node)
"""

import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from photograft.engine.context import Context, RenderSize
from photograft.engine.declare import NodeType, declared_type, node
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import REQUIRED, Port
from photograft.engine.registry import Registry
from photograft.imaging.resample import centres, resize, shape_within
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.io.photos.read import PhotoCopy, PhotoInMemory, read_photo
from photograft.samples import sample_photos
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Lesson, Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.teach import freeze
from photograft.values import Image, Labels, Mask, Region, Stroke, Strokes, Trimap, codec

_SIZE = 384
_TOLERANCE = 0.02


class ConformanceError(AssertionError):
    pass


def check_node(declared: object, inputs: Mapping[str, Any] | None = None) -> None:
    """Raise unless a node is documented, pure, seeded, independent of size, and can be saved.

    `declared` is the function or class. Inputs of the common types are made up, and each ranged
    number is moved off its default. `inputs` gives others by name.
    """
    kind = declared if isinstance(declared, NodeType) else declared_type(declared)
    if kind is None:
        raise ConformanceError(f"{declared!r} is not declared with @node or @learner.")

    def require(holds: object, promise: str) -> None:
        if not holds:
            raise ConformanceError(f"{kind.name} must {promise}.")

    require(re.fullmatch(r"[a-z]\w*\.\w+", kind.name), 'have a name such as "category.name"')
    require(kind.summary.endswith("."), "have a docstring that begins with a sentence")
    photo = read_photo(sample_photos()["astronaut"], _SIZE)
    document, fed = _bench(kind, photo, inputs or {})

    def result(document: Document, size: int | None = None) -> Any:
        context = Context(PhotoInMemory(photo), size)
        return Evaluator().value(DocumentPlanner(document).task("tested", context))

    before, first = codec.digest(fed), result(document)
    require(codec.digest(first) == codec.digest(result(document)), "give the same result each time")
    require(codec.digest(fed) == before, "leave its inputs untouched")
    stored = codec.loads(codec.dumps(first))
    require(codec.digest(stored) == codec.digest(first), "give a value that can be cached")
    if isinstance(first, Image | Mask):
        require(np.isfinite(_thumbnail(first)).all(), "give finite numbers")
        difference = np.abs(_thumbnail(first) - _thumbnail(result(document, _SIZE // 2))).mean()
        require(
            difference < _TOLERANCE, f"look the same at half the size, not {difference:.3f} off"
        )
    if document.lessons:
        frozen = result(freeze(document, Evaluator()))
        require(codec.digest(frozen) == codec.digest(first), "give the same result once exported")
    require(_reloaded(document, kind) == document.graph["tested"].settings, "keep its settings")


def _bench(kind: NodeType, photo: Image, given: Mapping[str, Any]) -> tuple[Document, list[Any]]:
    """A document in which the node is wired and, if it learns, taught. Also what it is fed."""
    graph, fed, samples = Graph().add("tested", kind), [], _samples(photo)
    for name, port in kind.inputs.items():
        value = given[name] if name in given else _made_up(port, samples)
        if value is REQUIRED:
            raise ConformanceError(f"To check {kind.name}, give a value for its input '{name}'.")
        if value is not None and port.is_setting:
            graph = graph.set(Socket("tested", name), value)
        elif value is not None:
            fed.append(value)
            graph = graph.add(f"for_{name}", _source(value)).connect(
                f"for_{name}", f"tested.{name}"
            )
    document = Document(graph)
    if isinstance(kind, LearnerType) and kind.learns:
        answer = samples.get(document.answer_port("tested").type, 0.25)
        lesson = Lesson(PhotoCopy.of(PhotoInMemory(photo)), {"tested": Packed.of(answer)})
        document = document.with_lesson("another photo", lesson)
    return document, fed


def _samples(photo: Image) -> dict[Any, Any]:
    distance = np.linalg.norm((centres(photo.shape) - (0.44, 0.24)) / (0.13, 0.17), axis=2)
    head = Mask(np.clip(10 * (1 - distance), 0, 1))
    marks = np.select([distance < 0.7, distance > 1.4], [255, 0], 128).astype(np.uint8)
    return {
        Image: photo,
        Mask: head,
        Trimap: Trimap(marks),
        Labels: Labels((Region("sky", head.coverage),)),
        Strokes: Strokes((Stroke(((0.38, 0.2), (0.44, 0.18), (0.5, 0.2)), 0.03),)),
    }


def _made_up(port: Port, samples: Mapping[Any, Any]) -> Any:
    """A value for a port, or None to leave it at its default."""
    if port.derived_by:
        return None
    if port.limits and port.type is float and port.default is not REQUIRED:
        low, high = port.limits.usual
        middle, start = (low + high) / 2, low if port.default is None else port.default
        return start + (0.1 if start <= middle else -0.1) * (high - low)
    options = port.type.__constraints__ if isinstance(port.type, TypeVar) else [port.type]
    return next(
        (samples[o] for o in options if o in samples),
        REQUIRED if port.default is REQUIRED else None,
    )


def _source(value: Any) -> NodeType:
    def give(size: RenderSize) -> Any:
        if isinstance(value, Mask):
            return Mask(value.at(shape_within(value.shape, size)))
        return value.within(size) if isinstance(value, Image) else value

    declare: Callable[[Any], Any] = node(f"sample.{codec.digest(value)}")
    kind = declared_type(declare(give))
    assert kind
    return kind


def _thumbnail(picture: Image | Mask) -> Any:
    return resize(picture.coverage if isinstance(picture, Mask) else picture.pixels, (24, 24))


def _reloaded(document: Document, kind: NodeType) -> Mapping[str, Any]:
    registry = Registry([])
    registry.types[kind.name] = kind
    with tempfile.TemporaryDirectory() as folder:
        save_document(document, Path(folder, "saved.graft"))
        return load_document(Path(folder, "saved.graft"), registry).graph["tested"].settings
