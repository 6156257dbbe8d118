"""A small graph around one node: wired with made-up values and, if it learns, taught."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from photograft.engine.context import Context, RenderSize
from photograft.engine.declare import NodeType, declared_type, node
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph, Socket, unused_name
from photograft.engine.ports import REQUIRED, Port
from photograft.imaging.resample import centres, shape_within
from photograft.io.photos.read import PhotoCopy, PhotoInMemory, read_photo
from photograft.samples import sample_photos
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Lesson, Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Features, Image, Labels, Mask, Region, Stroke, Strokes, Trimap, codec

SIZE = 384
TESTED = "tested"


class ConformanceError(AssertionError):
    """A node breaks one of the promises that `check_node` holds it to."""


class Bench:
    def __init__(self, kind: NodeType, given: Mapping[str, Any]) -> None:
        self.kind, self.evaluator = kind, Evaluator()
        self.photo = PhotoInMemory(image := read_photo(sample_photos()["astronaut"], SIZE))
        self.samples = _samples(image)
        self.wired: dict[str, Any] = {}
        graph = Graph().add(TESTED, kind)
        for name, port in kind.inputs.items():
            value = given[name] if name in given else _made_up(port, self.samples)
            if value is REQUIRED:
                raise ConformanceError(
                    f"To check {kind.name}, give a value for its input '{name}'."
                )
            if value is not None and port.is_setting:
                graph = graph.set(Socket(TESTED, name), value)
            elif value is not None:
                self.wired[name] = value
                graph = fed(graph, name, constant(value))
        self.document = Document(graph)
        if isinstance(kind, LearnerType) and kind.learns:
            answer = self.samples.get(self.document.answer_port(TESTED).type, 0.25)
            self.document = taught(self.document, image, answer)

    def result(
        self, document: Document, size: int | None = None, evaluator: Evaluator | None = None
    ) -> Any:
        task = DocumentPlanner(document).task(TESTED, Context(self.photo, size))
        return (evaluator or self.evaluator).value(task)


def taught(document: Document, photo: Image, answer: Any) -> Document:
    copy = PhotoCopy.of(PhotoInMemory(photo))
    return document.with_lesson(copy.digest, Lesson(copy, {TESTED: Packed.of(answer)}))


def fed(graph: Graph, port: str, source: NodeType) -> Graph:
    """With a new node wired to one of the tested node's inputs."""
    name = unused_name(f"for_{port}", graph.nodes)
    return graph.add(name, source).connect(name, Socket(TESTED, port))


def constant(value: Any) -> NodeType:
    """A node that gives a value, at the size being rendered."""

    def give(size: RenderSize) -> Any:
        return at_size(value, size)

    return declared(f"sample.{codec.digest(value)}", give)


def declared(name: str, function: Callable[..., Any]) -> NodeType:
    kind = declared_type(node(name)(function))
    assert kind
    return kind


def at_size(value: Any, size: int | None) -> Any:
    if isinstance(value, Mask):
        return Mask(value.at(shape_within(value.shape, size)))
    return value.within(size) if isinstance(value, Image) else value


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
        Features: Features({"colour": photo.within(48).lab()}),
    }


def _made_up(port: Port, samples: Mapping[Any, Any]) -> Any:
    """A value for a port, or None to leave it at its default."""
    if port.derived_by or (port.type is Features and port.default is not REQUIRED):
        return None
    if port.limits and port.type is float and port.default is not REQUIRED:
        low, high = port.limits.usual
        middle, start = (low + high) / 2, low if port.default is None else port.default
        return start + (0.1 if start <= middle else -0.1) * (high - low)
    options = (
        (port.type.__constraints__ or [Image]) if isinstance(port.type, TypeVar) else [port.type]
    )
    return next(
        (samples[o] for o in options if o in samples),
        REQUIRED if port.default is REQUIRED else None,
    )
