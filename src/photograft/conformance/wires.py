"""Finding the inputs that a node ignores, by changing what arrives on one wire at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from photograft.conformance.bench import TESTED, Bench, at_size, constant, declared, fed, taught
from photograft.engine.context import Context, CurrentPhoto, RenderSize
from photograft.engine.declare import NodeType
from photograft.engine.evaluator import NodeError
from photograft.engine.graph import Socket
from photograft.engine.ports import WORDS, Port
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import (
    Array,
    Backbone,
    Embedding,
    Image,
    Labels,
    Mask,
    Region,
    Shape,
    Strokes,
    Value,
    codec,
)


def ignored_inputs(bench: Bench) -> list[str]:
    """Those for which no other value changes any output, and none is refused."""
    kind = bench.kind
    ports = [p for p in kind.inputs.values() if not p.is_setting or p.type is Strokes]
    return [port.name for port in ports if port.is_read and not _is_heeded(bench, port)]


def _is_heeded(bench: Bench, port: Port) -> bool:
    usual = _usual_value(bench, port)
    if usual is None:
        return True  # An optional input of a type that cannot be made up, and was not given.
    for document in _situations(bench):
        before = _outcome(bench, _wired(document, port, usual))
        if before and any(
            _outcome(bench, _wired(document, port, other)) != before for other in _others(usual)
        ):
            return True
    return bool(bench.document.lessons) and any(
        _is_learned_from(bench, port, usual, other) for other in _others(usual)
    )


def _situations(bench: Bench) -> Iterator[Document]:
    """The bench, and then others: a wire may matter only untaught, or with a certain choice."""
    yield bench.document
    if bench.document.lessons:
        yield replace(bench.document, lessons={})
    if words := bench.kind.input_for(WORDS.name):  # They take the place of a guess.
        yield bench.document.set(Socket(TESTED, words), "")
    conditions = {port.when.condition for port in bench.kind.inputs.values() if port.when}
    for name, port in bench.kind.inputs.items():
        choices = (0.0, 1.0) if name in conditions else port.choices
        for choice in (False, True) if port.type is bool else choices:
            if choice != bench.document.graph[TESTED].setting(name):
                yield bench.document.set(Socket(TESTED, name), choice)


def _is_learned_from(bench: Bench, port: Port, usual: Any, other: Any) -> bool:
    """Whether it matters to a learner whose lessons differ in this input and in their answers."""
    [lesson] = bench.document.lessons.values()
    answer = lesson.answers[TESTED].unpack()
    second_answer = answer + 0.5 if isinstance(answer, float) else next(_others(answer))
    document = taught(bench.document, _shifted(bench.photo.image), second_answer)
    in_lessons = dict(zip(document.lessons, (usual, other), strict=True))
    sources = (_by_photo(in_lessons, value) for value in (usual, _shifted(other)))
    graphs = (fed(document.graph, port.name, source) for source in sources)
    return len({_outcome(bench, replace(document, graph=graph)) for graph in graphs}) > 1


def _by_photo(values: Mapping[str, Any], otherwise: Any) -> NodeType:
    """A node that gives each of some photos, by their digests, a value of its own."""

    def give(photo: CurrentPhoto, size: RenderSize) -> Any:
        return at_size(values.get(photo.digest, otherwise), size)

    return declared(f"sample.{codec.digest((values, otherwise))}", give)


def _usual_value(bench: Bench, port: Port) -> Any:
    source = DocumentPlanner(bench.document).source_of(TESTED, port, Context(bench.photo))
    if source:
        return bench.evaluator.value(source)
    return bench.document.graph[TESTED].settings.get(port.name, bench.samples.get(port.type))


def _wired(document: Document, port: Port, value: Any) -> Document:
    return replace(document, graph=fed(document.graph, port.name, constant(value)))


def _outcome(bench: Bench, document: Document) -> str | None:
    """A digest of all the node's outputs and its flag, or None if it refuses its inputs."""
    planner, context = DocumentPlanner(document), Context(bench.photo)
    tasks = [planner.task(Socket(TESTED, output), context) for output in bench.kind.outputs]
    if TESTED in document.learners:
        tasks.append(planner.prediction(TESTED, context).pick("flag"))
    outputs = bench.evaluator.outcomes(tasks)
    return None if any(isinstance(each, NodeError) for each in outputs) else codec.digest(outputs)


def _others(value: Any) -> Iterator[Any]:
    """Values of the same type. Some nodes use only a picture's size, or only a region's name."""
    if isinstance(value, Backbone):
        yield _Mirrored(f"{value.identity}, mirrored", value.width, value.patch_size, value)
    elif isinstance(value, Strokes):
        moved = [[(1 - x, 1 - y) for x, y in stroke.points] for stroke in value.strokes]
        yield Strokes(
            tuple(replace(s, points=(*p,)) for s, p in zip(value.strokes, moved, strict=True))
        )
    else:
        shifted = _shifted(value)
        yield _Useless() if codec.digest(shifted) == codec.digest(value) else shifted
    if isinstance(value, Image):
        yield Image(value.pixels[: value.shape[0] // 2])
    elif isinstance(value, Mask):
        yield Mask(1 - value.coverage)
        yield Mask.empty(value.shape)
    elif isinstance(value, Labels):
        yield Labels()
        yield Labels(tuple(replace(each, name=f"no {each.name}") for each in value.regions))


def _shifted(content: Any) -> Any:
    """With each of its arrays rolled along every axis, and floats a little nearer to 0."""
    if isinstance(content, np.ndarray) and content.ndim:
        rolled = np.roll(content, [max(n // 3, 1) for n in content.shape], range(content.ndim))
        return rolled * 0.8 if content.dtype.kind == "f" else rolled
    if isinstance(content, Region):  # Narrower, since some nodes go only by a region's size.
        left, top, right, bottom = content.frame
        frame = left, top, left + 0.9 * (right - left), bottom
        return replace(content, frame=frame, points=_shifted(content.points))
    if isinstance(content, dict):
        return {name: _shifted(item) for name, item in content.items()}
    if isinstance(content, tuple) and not hasattr(content, "_fields"):
        return tuple(map(_shifted, content))
    if is_dataclass(content) and not isinstance(content, type):
        parts = {each.name: _shifted(getattr(content, each.name)) for each in fields(content)}
        return replace(content, **parts)
    return content


@dataclass(frozen=True, eq=False)
class _Useless(Value, tag="photograft.conformance.useless"):
    """Stands in for a value that has no numbers to change. A node that uses it fails."""


@dataclass(frozen=True, eq=False)
class _Mirrored(Backbone, tag="photograft.conformance.mirrored"):
    inner: Backbone

    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        whole, patches = self.inner.embed(srgb, grid)
        return Embedding(whole[::-1].copy(), patches[::-1, ::-1, ::-1].copy())
