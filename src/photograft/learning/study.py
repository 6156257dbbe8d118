"""What an explainer is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from photograft.engine.cancel import cancellation
from photograft.engine.context import WORKING_SIZE, Context
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph, Socket
from photograft.learning.pairs import Pair, Progress
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image


@dataclass(frozen=True)
class Study:
    """What an explainer is given."""

    pairs: Sequence[Pair]
    evaluator: Evaluator
    progress: Progress
    """Takes what is being done, and the share of the explainer's work that is behind it."""

    def evaluate(self, graph: Graph, nodes: Sequence[str], pair: Pair) -> list[Any]:
        """Some nodes' values for an original. The learned graph finds them in the cache."""
        planner, context = DocumentPlanner(Document(graph)), Context(pair.original, WORKING_SIZE)
        tasks = [planner.task(node, context) for node in nodes]
        return self.evaluator.values(tasks, cancel=cancellation.get())


@dataclass(frozen=True)
class Explanation:
    """What an explainer gives. Pairs go by their places in the study."""

    graph: Graph
    judged_at: Socket | None
    """Where the edit can be compared with the pairs pixel by pixel, which is before grain and
    cropping. None if there is nothing before those."""
    steps: Sequence[str]
    erratic: Sequence[str]
    """What differs from pair to pair in a way that nothing in the photos predicts."""
    notes: Sequence[str]
    """Sentences on what else the pairs show, and how far that was learned."""
    answers: Callable[[int], Mapping[str, Any]]
    """A pair's answer for each learner that it can teach."""
    sliders_without: Callable[[int], Mapping[int, Mapping[str, Any]]]
    """The other pairs' sliders, fitted again without one, so that holding it out leaks nothing."""
    knowing: Callable[[float, float], Graph]
    """The graph, told the median colour differences with it and without, on pairs held out."""
    reframed: Callable[[int, Image], Image] | None = None
    """Straightens and crops a picture as the graph does a pair's, if it does."""
