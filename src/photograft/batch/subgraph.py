"""The part of a graph that one output needs, for work that keeps values rather than files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

from photograft.engine.cache import Cache
from photograft.engine.cancel import cancellation
from photograft.engine.context import Context, Photo
from photograft.engine.declare import RESULT
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Socket
from photograft.engine.planner import Outputs
from photograft.engine.task import Task
from photograft.errors import FileError
from photograft.io.folders import BATCH_MEMORY, default_evaluator
from photograft.io.graphs.reader import unpack_document
from photograft.io.graphs.writer import pack_document
from photograft.io.weights import ModelError
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.teach import freeze
from photograft.values import Value, codec


class Subgraph:
    """One output of a graph, with the nodes and fitted models behind it.

    It can be stored as bytes, and sent to workers. Saved nodes are migrated when it is opened.

    Parameters
    ----------
    packed
        What `Subgraph.of` made, or the content of a graph file that has an output.

    Examples
    --------
    >>> from photograft.engine.graph import Graph
    >>> from photograft.engine.registry import installed
    >>> graph = Graph().add("half", installed()["value.number"], value=0.5)
    >>> stored = Subgraph.of(Document(graph), Socket("half")).packed
    >>> evaluate([Subgraph(stored).task()])
    [0.5]
    """

    def __init__(self, packed: bytes) -> None:
        self.packed, self._document = packed, _unpacked(packed)
        self.graph, self.output = self._document.flat, self._document.output()

    @classmethod
    def of(cls, document: Document, output: Socket) -> Self:
        """Cut from a document. Its learners are fitted now."""
        unused = set(document.graph.nodes) - set(document.graph.upstream(output.node))
        part = document.edit(lambda graph: graph.with_output(output).remove(*unused))
        part = freeze(part, default_evaluator()) if part.learners else part
        return cls(pack_document(replace(part, lessons={}, corrections={})))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.packed,)

    def task(
        self,
        photo: Photo | None = None,
        output: Socket | None = None,
        given: Mapping[Socket, Value] | None = None,
    ) -> Task:
        """What `evaluate` takes. Tasks with the same `key` give the same value.

        Parameters
        ----------
        photo
            What the graph is run on.
        output
            One further upstream than the subgraph's own.
        given
            Values that stand in for outputs of nodes. What feeds only those does not run.
        """
        planner = _PlannerWithGiven(self._document, given or {})
        return planner.task(output or self.output, Context(photo))


def evaluate(tasks: Sequence[Task], cached: bool = False) -> list[Any]:
    """The values of tasks. Work that they share is done once.

    Parameters
    ----------
    tasks
        From `Subgraph.task`.
    cached
        Use the cache of results. Leave it off for photos that pass through only once.
    """
    evaluator = default_evaluator(BATCH_MEMORY) if cached else Evaluator(Cache(0), threads=1)
    try:
        return evaluator.values(tasks, cancel=cancellation.get())
    except NodeError as error:
        if isinstance(error.__cause__, FileError | ModelError):  # These name their own file.
            raise error.__cause__ from None
        raise


_unpacked = lru_cache(32)(unpack_document)


class _PlannerWithGiven(DocumentPlanner):
    def __init__(self, document: Document, given: Mapping[Socket, Value]) -> None:
        super().__init__(document)
        self._given_values = given

    def plan(self, name: str, context: Context) -> Outputs:
        main = self.graph[name].type.main_output or RESULT
        return {
            socket.port or main: _constant(name, value)
            for socket, value in self._given_values.items()
            if socket.node == name
        } or super().plan(name, context)


def _constant(name: str, value: Value) -> Task:
    return Task(codec.digest(value), name, lambda: value)
