"""What a mark made on the picture does: which step it goes to, and how it changes that step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built, with_photo
from photograft.editor.model.edits.controls import Control, answer_control, controls_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import PREVIEW_SIZE, Snapshot
from photograft.editor.model.state.paths import innermost, node_at, picture_under
from photograft.editor.model.state.ports import OUTLINE, SCRIBBLES
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Edit
from photograft.editor.model.workflows import recording
from photograft.engine.context import Context
from photograft.engine.graph import Graph, Socket
from photograft.engine.planner import Planner
from photograft.errors import GraphError
from photograft.io.photos.read import PhotoInMemory
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Colour, Image, Mask, Sketch, Stroke, Strokes

Pen = Literal["brush", "outline", "scribble"]
SELECTION_BRUSH = "select"


@dataclass(frozen=True)
class Mark:
    pen: Pen
    stroke: Stroke
    replaces: bool = False
    """Whether an outline takes the place of the selection, rather than changing it."""
    hardness: float = 0.5
    brush: str = next(iter(node_types.BRUSHES))
    """Which brush a recording gets, or SELECTION_BRUSH."""
    colour: Colour = Colour(1, 1, 1)


def target_of(
    document: Document, selected: str | None, pen: Pen, erases: bool = False
) -> Control | None:
    """The mask or strokes that a pen would change. None means that it records a new step."""
    is_recording = recording_of(document.graph) is not None
    if is_recording and pen == "brush" and not erases:
        return None
    own = controls_of(document, selected) if selected else []
    if is_recording or document.graph.output is None:
        return next((control for control in own if _takes(control, pen)), None)
    planner = DocumentPlanner(document)
    above = planner.learners_for(Socket(selected))[::-1] if selected else []
    learners = [*above, *planner.learners_for(document.output())]
    others = [answer_control(document, path) for path in learners]
    return next((control for control in (*own, *others) if _takes(control, pen)), None)


def drawn_on(document: Document, control: Control) -> Socket:
    """The node whose picture a control's marks are made on."""
    if control.learner or control.target is None:
        return Socket(control.learner or "")
    return Socket(innermost(document, control.target).node)


class Drawing:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.session = controller, controller.session
        self._scribbled: dict[str, tuple[Mask, Strokes]] = {}
        """By a scribbled mask's digest: the mask before the scribbles, and the scribbles."""

    def make(self, mark: Mark) -> None:
        session = self.session
        selected = session.selected
        touched: list[str] = []

        def work(snapshot: Snapshot, job: Job) -> Edit:
            control = target_of(snapshot.document, selected, mark.pen, mark.stroke.erases)
            prepare = _preparation(mark, touched) if control is None else lambda graph: graph
            snapshot = replace(snapshot, document=snapshot.document.edit(prepare))
            control = control or _recorded_control(snapshot.document, touched[0])
            edit = self._change(snapshot, job, control, mark)
            return lambda document: edit(document.edit(prepare))

        def done() -> None:
            if touched:
                session.select(touched[0], view=touched[0] in session.document.learners)

        label = {"brush": "Brush", "outline": "Outline", "scribble": "Scribble"}[mark.pen]
        self.controller.compute_edit("Erase" if mark.stroke.erases else label, work, done)

    def _change(self, snapshot: Snapshot, job: Job, control: Control, mark: Mark) -> Edit:
        learner = control.learner
        if learner is None:
            assert control.target
            name, port = control.target
            earlier = (
                () if mark.replaces else node_at(snapshot.document, name).setting(port).strokes
            )
            return control.edit(None, Strokes((*earlier, mark.stroke)))
        photo = snapshot.require_photo()
        under = picture_under(snapshot.document, Socket(learner))
        image = snapshot.value(under, job) if under else photo.load(PREVIEW_SIZE)
        if control.port.type is Strokes:
            value = _corrected_strokes(snapshot.answer(learner, job), mark.stroke, image)
            return control.edit(photo, value)
        mask = Mask(snapshot.value(learner, job).at(image.shape))
        if mark.pen != "scribble":
            return control.edit(photo, Packed.of(_marked(mask, mark, image)))
        given = snapshot.document.given(photo, learner)
        mask, scribbles = self._scribbled.get(given.digest if given else "", (mask, Strokes()))
        scribbles = Strokes((*scribbles.strokes, mark.stroke))
        packed = Packed.of(_scribbled(snapshot, job, mask, scribbles, image))
        self._scribbled = dict([*self._scribbled.items()][-20:]) | {
            packed.digest: (mask, scribbles)
        }
        return control.edit(photo, packed)


def _takes(control: Control, pen: Pen) -> bool:
    if control.source and not control.learner:
        return False
    if control.port.type is not Strokes:
        return control.port.type is Mask
    return pen == {OUTLINE: "outline", SCRIBBLES: "scribble"}.get(control.port.role, "brush")


def _preparation(mark: Mark, touched: list[str]) -> Callable[[Graph], Graph]:
    """The edit that records the step for a mark. It leaves that step's name in `touched`."""

    def prepare(graph: Graph) -> Graph:
        now = recording_of(graph)
        if mark.stroke.erases:
            raise GraphError("There is nothing to erase here. Choose a selection or a brush step.")
        if mark.pen == "brush" and mark.brush != SELECTION_BRUSH:
            kind = node_types.kind(node_types.BRUSHES[mark.brush])
            settings = {"colour": mark.colour, "hardness": mark.hardness}
            ports = kind.inputs
            chosen = {n: v for n, v in settings.items() if n in ports and v != ports[n].default}
            graph, name = recording.step(graph, kind, mark.brush, **chosen)
        elif now and now.selection and _is_unused_selection(graph, now.selection):
            name = now.selection
        else:
            graph, name = recording.new_selection(graph)
        touched[:] = [name]
        return graph

    return prepare


def _is_unused_selection(graph: Graph, name: str) -> bool:
    return isinstance(graph[name].type, LearnerType) and not graph.consumers(name)


def _recorded_control(document: Document, name: str) -> Control:
    return next(c for c in controls_of(document, name) if c.port.type in (Mask, Strokes))


def _corrected_strokes(strokes: Strokes, stroke: Stroke, image: Image) -> Strokes:
    """A learner learns whole strokes, so the eraser takes away each one that it touches."""
    if not stroke.erases:
        return Strokes((*strokes.strokes, stroke))

    def covered(each: Stroke) -> Array:
        return Sketch.from_strokes(Strokes((replace(each, erases=False),)), image.shape).lines

    erased = covered(stroke)
    return Strokes(tuple(each for each in strokes.strokes if not covered(each)[erased].any()))


def _marked(mask: Mask, mark: Mark, image: Image) -> Mask:
    strokes = Strokes((replace(mark.stroke, erases=False),))
    if mark.pen == "outline":
        drawn = node_types.call(node_types.FILL_OUTLINE, image=image, outline=strokes)
    else:
        drawn = node_types.call(
            node_types.PAINT_MASK, image=image, strokes=strokes, hardness=mark.hardness
        )
    if mark.stroke.erases:
        return Mask(np.minimum(mask.coverage, 1 - drawn.coverage))
    return Mask(drawn.coverage if mark.replaces else np.maximum(mask.coverage, drawn.coverage))


def _scribbled(snapshot: Snapshot, job: Job, mask: Mask, scribbles: Strokes, image: Image) -> Mask:
    """The mask with what the scribbles mean added to it, and what the erasing ones mean removed."""

    def cut(strokes: Iterable[Stroke]) -> Array:
        graph, photo = with_photo(Graph())
        graph, cut_out = built(
            graph, "cut", node_types.CUT_OUT, image=photo, scribbles=Strokes(tuple(strokes))
        )
        task = Planner(graph).task(cut_out, Context(PhotoInMemory(image), PREVIEW_SIZE))
        coverage: Array = snapshot.evaluate(task, job).at(image.shape)
        return coverage

    coverage, erasing = mask.coverage, [stroke.erases for stroke in scribbles.strokes]
    if any(erasing) and not mask.is_empty:
        opposite = (replace(stroke, erases=not stroke.erases) for stroke in scribbles.strokes)
        coverage = np.minimum(coverage, 1 - cut(opposite))
    return Mask(coverage if all(erasing) else np.maximum(coverage, cut(scribbles.strokes)))
