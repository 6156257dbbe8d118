"""The global part of a graph as a colour look-up table.

No node declares that it works on each pixel alone. Each is tried, a plug-in's too: it
gets a lattice of colours, and then the darker ones again in another order and shape. One that gives
each colour the same result both times depends on nothing but that colour.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.declare import RESULT, FunctionType, NodeType, Stage
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket, postorder
from photograft.engine.groups import GroupType
from photograft.engine.ports import Port
from photograft.engine.task import Keep, Task
from photograft.errors import GraphError
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Image, Mask, Strokes, codec

SIZES = range(2, 66)
"""The points along each side of a table. Other programs read no more than 65."""

_WIDTH, _SHUFFLED = 512, (400, 700)
_TOLERANCE = 1e-3

_Picture: TypeAlias = Image | Mask
_Inputs: TypeAlias = dict[str, tuple[_Picture, ...]]


@dataclass(frozen=True)
class Lut:
    """What a graph does to each colour, wherever it lies.

    Attributes
    ----------
    table
        The results of sRGB colours, as (blue, green, red, 3).
    left_out
        Why each of the other steps is not in it, by its node's name.
    fixed
        The learned or measured sliders, which have the values that one photo gave them.
    """

    table: Array
    left_out: dict[str, str]
    fixed: list[str]

    def as_cube(self, title: str) -> bytes:
        """The content of a .cube file."""
        title = "".join(c for c in title if " " <= c <= "~" and c not in '"#')
        rows = (f"{r:.6f} {g:.6f} {b:.6f}" for r, g, b in self.table.reshape(-1, 3).tolist())
        return "\n".join([f'TITLE "{title}"', f"LUT_3D_SIZE {len(self.table)}", *rows, ""]).encode()


class _Trial(NamedTuple):
    """One output of a node, on both test pictures."""

    pictures: tuple[_Picture, ...]
    nodes: tuple[str, ...] = ()
    """Those on the way to it from the photo, whether they were kept or left out."""


def bake(document: Document, photo: Photo, size: int, evaluator: Evaluator) -> Lut:
    if size not in SIZES:
        raise GraphError(f"A LUT has {SIZES[0]} to {SIZES[-1]} points a side, not {size}.")
    baker, output = _Baker(document, photo, size, evaluator), document.output()
    if baker.graph.output_type(output) is not Image:
        raise GraphError("Only a graph whose result is an image can be written as a LUT.")
    baker.visit_up_to(output)
    if (found := baker.trial(output)) is None:
        raise GraphError("This graph's result is no edit of the photo's colours, as a LUT's is.")
    table = _rows(found.pictures[0])[: size**3, :3]
    left_out = {name: baker.left_out[name] for name in found.nodes if name in baker.left_out}
    kept = [name for name in found.nodes if name not in left_out]
    fixed = [*dict.fromkeys(slider for name in kept for slider in baker.varying(name))]
    if (left_out or fixed) and np.abs(table - baker.colours).max() < _TOLERANCE:
        reasons = [f"  {name}: {reason}" for name, reason in left_out.items()]
        reasons += [f"  {name}: it has its value for {photo.name}; try another" for name in fixed]
        raise GraphError("\n".join(["A LUT would hold none of this graph's edit:", *reasons]))
    return Lut(table.clip(0, 1).reshape(size, size, size, 3), left_out, fixed)


class _Baker:
    def __init__(self, document: Document, photo: Photo, size: int, evaluator: Evaluator) -> None:
        self.planner, self.evaluator = DocumentPlanner(document), evaluator
        self.graph, self.context = self.planner.graph, Context(photo, WORKING_SIZE)
        self.left_out: dict[str, str] = {}
        self._trials: dict[str, _Trial | None] = {}
        self.colours = np.indices((size,) * 3).reshape(3, -1).T[:, ::-1] / (size - 1)
        darker = np.flatnonzero(self.colours.mean(axis=1) < 0.7)
        self._order = np.random.default_rng(0).choice(darker, _SHUFFLED)
        lattice = np.resize(self.colours, (max(-(-(size**3) // _WIDTH), 64), _WIDTH, 3))
        self._start = Image(lattice, depth=16), Image(self.colours[self._order], depth=16)

    def trial(self, source: Socket) -> _Trial | None:
        """None for what does not follow from a pixel's colour, such as a selection or a pattern."""
        source = self._origin(source)
        is_main = source.port in ("", self.graph[source.node].type.main_output)
        return self._trials.get(source.node) if is_main else None

    def visit_up_to(self, output: Socket) -> None:
        """Try each node after those that feed it. A trial is dropped once all have read it."""
        graph, sources, depths = self.graph, dict[str, list[str]](), dict[str, int]()
        for name in graph.upstream(output.node):
            if not isinstance(graph[name].type, GroupType):
                feeding = [self._origin(wire).node for wire in graph[name].wires.values()]
                depths[name] = 1 + max(map(depths.__getitem__, feeding), default=0)
                # The longest branch goes first, so that the short ones do not pile up meanwhile.
                sources[name] = sorted(feeding, key=depths.__getitem__, reverse=True)
        order = postorder(self._origin(output).node, sources.__getitem__)
        last_reader = {source: name for name in order for source in sources[name]}
        for name in order:
            self._visit(name)
            for source in sources[name]:
                if last_reader[source] == name:
                    self._trials.pop(source, None)

    def _origin(self, source: Socket) -> Socket:
        while isinstance((node := self.graph[source.node]).type, GroupType):
            source = node.wires[source.port or node.type.main_output]
        return source

    def _visit(self, name: str) -> None:
        node, kind = self.graph[name], self.graph[name].type
        gives = self.graph.output_type(Socket(name))
        if gives not in (Image, Mask):
            return
        wired = [p for p in kind.inputs if p in node.wires and not _is_slider(kind.inputs[p])]
        inputs = {port: self.trial(node.wires[port]) for port in wired}
        alike = (inputs[p] for p in wired if self.graph.output_type(node.wires[p]) is gives)
        below = next(alike, None)
        if self.planner.is_bypassed(name, self.context):
            self._trials[name] = below
        elif _drawing_stage(kind) and inputs:
            self._trials[name] = self._tried(name, kind, inputs, below if gives is Image else None)
        elif isinstance(kind, FunctionType):
            fields = [p.from_context.field for p in kind.stage.ports.values() if p.from_context]
            self._trials[name] = _Trial(self._start) if "photo" in fields else None

    def varying(self, name: str) -> list[str]:
        """The nodes that set a node's sliders by looking at the photo."""
        node, learners = self.graph[name], self.planner.document.learners
        sliders = [s.node for p, s in node.wires.items() if _is_slider(node.type.inputs[p])]
        return [
            s for s in sliders if (self.planner.model(s) if s in learners else self.graph[s].wires)
        ] + [name] * (name in learners)

    def _tried(
        self, name: str, kind: NodeType, inputs: dict[str, _Trial | None], below: _Trial | None
    ) -> _Trial | None:
        """What a node gives if it is global. If not, it passes on the image before it."""
        given = {port: trial.pictures for port, trial in inputs.items() if trial}
        reason = "it works on a part of the photo, or with another picture"
        if len(given) == len(inputs) and not any(p.derived_by for p in kind.inputs.values()):
            pictures = self._run(name, kind, given)
            if self._agree(pictures):
                behind = [each for trial in inputs.values() if trial for each in trial.nodes]
                return _Trial(pictures, (*dict.fromkeys(behind), name))
            if below and self._is_pattern(name, kind, given, pictures[0]):
                return None  # The step that lays it over the photo is what is left out.
            reason = "it depends on where a pixel is, or on other pixels"
        self.left_out[name] = reason
        images = [t for t in inputs.values() if t and isinstance(t.pictures[0], Image)]
        below = below and self._before_they_part(below, images)
        return below and _Trial(below.pictures, (*below.nodes, name))

    def _before_they_part(self, below: _Trial, branches: list[_Trial]) -> _Trial:
        """What a local step's images have in common. An edit on only one of them is local too."""
        shared = set(below.nodes).intersection(*(branch.nodes for branch in branches))
        if shared == set(below.nodes):
            return below
        forks = [
            n for n in below.nodes if n in shared and self.graph.output_type(Socket(n)) is Image
        ]
        if not forks:
            return _Trial(self._start)
        again = copy(self)  # That trial has been dropped, to save memory.
        again._trials = {}
        again.visit_up_to(fork := Socket(forks[-1]))
        return again.trial(fork) or below

    def _run(self, name: str, kind: NodeType, inputs: _Inputs) -> tuple[_Picture, ...]:
        stage, tasks = _drawing_stage(kind), []
        assert stage
        for each in zip(*inputs.values(), strict=True):
            given = dict(zip(inputs, map(_constant, each), strict=True))
            if isinstance(kind, LearnerType):
                given["answer"] = self.planner.prediction(name, self.context).pick("answer")
            tasks.append(self.planner.call(name, stage, self.context, given))
        values = self.evaluator.values([replace(task, keep=Keep.NEVER) for task in tasks])
        return tuple(v if RESULT in kind.outputs else getattr(v, kind.main_output) for v in values)

    def _agree(self, pictures: tuple[_Picture, ...]) -> bool:
        if [each.shape for each in pictures] != [each.shape for each in self._start]:
            return False
        lattice, shuffled = map(_rows, pictures)
        return bool(np.abs(lattice[self._order.ravel()] - shuffled).max() < _TOLERANCE)

    def _is_pattern(self, name: str, kind: NodeType, inputs: _Inputs, made: _Picture) -> bool:
        """Whether a node takes only the size of its images."""
        black = (self._start[0].mapped(np.zeros_like),)
        blank = {p: black if isinstance(v[0], Image) else v[:1] for p, v in inputs.items()}
        return np.array_equal(_rows(*self._run(name, kind, blank)), _rows(made))


def _drawing_stage(kind: NodeType) -> Stage | None:
    """Also that of a learner which draws with a number of its own choice, as with a slider."""
    if isinstance(kind, LearnerType) and kind.answer_type is float:
        return kind.deliver
    return kind.stage if isinstance(kind, FunctionType) else None


def _is_slider(port: Port) -> bool:
    return port.is_setting and port.type is not Strokes


def _constant(value: _Picture) -> Task:
    return Task(codec.digest(value), "lattice", lambda: value)


def _rows(picture: _Picture) -> Array:
    """A row for each pixel: a mask's coverage, or an image's sRGB colour and alpha."""
    if isinstance(picture, Mask):
        return picture.coverage.reshape(-1, 1)
    alpha = np.ones(picture.shape, np.float32) if picture.alpha is None else picture.alpha
    return np.dstack([picture.in_profile(None).pixels, alpha]).reshape(-1, 4)
