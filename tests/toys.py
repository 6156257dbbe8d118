"""Tiny nodes whose results can be worked out by hand, for testing the engine itself."""

import sys
import threading
import time
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph
from photograft.engine.registry import Registry
from photograft.io.photos.read import PhotoCopy, PhotoInMemory
from photograft.sdk import Prediction, Range, checkpoint, learner, node
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.teach import demonstrate
from photograft.values import Image
from photograft_nodes import sources

meeting = threading.Barrier(2)


@node("toy.add")
def add(a: float = 0.0, b: float = 0.0) -> float:
    return a + b


@node("toy.multiply")
def multiply(a: float = 1.0, b: float = 1.0) -> float:
    return a * b


@node("toy.divide")
def divide(a: float = 1.0, b: float = 1.0) -> float:
    return a / b


@node("toy.bounded")
def bounded(a: Annotated[float, Range(0, 1)] = 0.0) -> float:
    return a


class Halves(NamedTuple):
    whole: float
    rest: float


@node("toy.split")
def split(a: float = 0.0) -> Halves:
    return Halves(a // 1, a % 1)


@node("toy.meet")
def meet(a: float = 0.0) -> float:
    meeting.wait(timeout=20)
    return a


@node("toy.endless")
def endless(a: float = 0.0) -> float:
    while True:
        checkpoint()
        time.sleep(0.001)


@node("toy.brightness")
def brightness(image: Image) -> float:
    return float(image.pixels.mean())


@learner("toy.offset")
class Offset:
    """Learns answer = seen + offset."""

    @staticmethod
    def untaught(guess: float = 0.0) -> Prediction[float]:
        return Prediction(guess, 0.5)

    @staticmethod
    def examples(answer: float, seen: float) -> float:
        return answer - seen

    @staticmethod
    def fit(examples: Sequence[float]) -> float:
        return sum(examples) / len(examples)

    @staticmethod
    def predict(model: float, seen: float) -> Prediction[float]:
        return Prediction(seen + model, 0.9)


TOYS = Registry([sys.modules[__name__], sources])


def build(output=None, **nodes):
    """Each node is (type, inputs). An input that is text is a wire."""
    graph = Graph()
    for name, (kind, inputs) in nodes.items():
        graph = graph.add(name, TOYS[kind if "." in kind else f"toy.{kind}"])
        for port, value in inputs.items():
            target = f"{name}.{port}"
            wired = isinstance(value, str)
            graph = graph.connect(value, target) if wired else graph.set(target, value)
    return graph.with_output(output or name)


def evaluate(document, node=None, photo=None, evaluator=None):
    """The value, and the (node, stage) of each task that had to run."""
    document = Document(document) if isinstance(document, Graph) else document
    task, seen = DocumentPlanner(document).task(document.output(node), Context(photo)), []
    [value] = (evaluator or Evaluator()).values([task], seen.append)
    return value, [(each.task.node, each.task.stage) for each in seen if each.state == "done"]


def grey_photo(level):
    return PhotoInMemory(Image.from_array(np.full((6, 8, 3), level, np.uint8)), f"{level}.png")


def taught(document, photo, **answers):
    copy, approved = PhotoCopy.of(photo), () if answers else document.learners
    return demonstrate(document, photo, copy, Evaluator(), answers, approved).teach(document)


def chained_learners():
    """The second learner sees the first one's answer."""
    return Document(
        build(
            photo=("load.photo", {}),
            level=("brightness", {"image": "photo"}),
            first=("offset", {"seen": "level", "guess": 7}),
            second=("offset", {"seen": "first", "guess": 9}),
        )
    )
