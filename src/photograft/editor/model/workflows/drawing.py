"""What a mark made on the picture does: which step it goes to, and how it changes that step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.controls import (
    Control,
    answer_control,
    controls_of,
    require_private,
)
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import PREVIEW_SIZE, Snapshot
from photograft.editor.model.state.paths import innermost, node_at, picture_under
from photograft.editor.model.state.ports import OUTLINE, SCRIBBLES
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Edit, NotYetError
from photograft.editor.model.workflows import recording
from photograft.editor.model.workflows.scope import Added, Scope, add_step
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Colour, Image, Mask, Sketch, Stroke, Strokes
from photograft.values.prompts import Prompt, PromptKind, Prompts

Pen = Literal["brush", "outline", "prompt"]
SELECTION_BRUSH = "select"

_ERASED_NOTHING = "There is nothing to erase there."
_FAINT = 0.02
"""A change of coverage that nobody would see."""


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
    prompt: PromptKind = "scribble"
    source: complex | None = None
    """For a brush that copies: the offset of its source, in diagonals."""


def target_of(
    document: Document, selected: str | None, pen: Pen, erases: bool, this_photo_only: bool
) -> Control | None:
    """The mask or strokes that a pen would change. None means that it records a new step."""
    is_recording = this_photo_only or recording_of(document.graph) is not None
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

    def make(self, mark: Mark) -> None:
        session = self.session
        make = partial(self._make, mark, session.selected, session.this_photo_only)
        if mark.pen == "prompt":
            self.controller.embeddings.when_ready(make)
        else:
            make()

    def step_extent(self, control: Control, steps: int) -> None:
        """Have the last prompt mean a larger whole, or for negative steps a smaller part."""

        def work(snapshot: Snapshot, job: Job) -> Edit:
            return _prompted(snapshot, job, control, lambda prompts: _stepped(prompts, steps))

        label = "Select the whole" if steps > 0 else "Select a part"
        self.controller.embeddings.when_ready(partial(self.controller.compute_edit, label, work))

    def _make(self, mark: Mark, selected: str | None, is_private: bool) -> None:
        session = self.session
        added: list[Added] = []

        def work(snapshot: Snapshot, job: Job) -> Edit:
            document, control = snapshot.document, None
            if mark.source is None:
                control = target_of(document, selected, mark.pen, mark.stroke.erases, is_private)
            if control:
                if is_private and not control.learner:
                    require_private(document, control)
                return self._change(snapshot, job, control, mark)
            scope = (
                Scope(snapshot.require_photo(), session.own_selection)
                if is_private and snapshot.photo
                else Scope()
            )

            def prepared(document: Document) -> Document:
                added[:] = [add_step(document, partial(_step_for, mark), scope)]
                return added[0].document

            snapshot = replace(snapshot, document=prepared(document))
            edit = self._change(
                snapshot, job, _recorded_control(snapshot.document, added[0].node), mark
            )
            return lambda later: edit(prepared(later))

        def done() -> None:
            for _, name, selection in added:
                session.own_selection = selection
                session.select(name, view=name in session.document.learners)

        label = {"brush": "Brush", "outline": "Outline", "prompt": "Select"}[mark.pen]
        self.controller.compute_edit("Erase" if mark.stroke.erases else label, work, done)

    def _change(self, snapshot: Snapshot, job: Job, control: Control, mark: Mark) -> Edit:
        learner = control.learner
        if mark.pen == "prompt" and control.port.type is not Strokes:
            stroke = mark.stroke
            prompt = Prompt(mark.prompt, stroke.points, stroke.diameter, stroke.erases)
            return _prompted(snapshot, job, control, lambda prompts: prompts.plus(prompt))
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
            strokes = snapshot.answer(learner, job)
            if (value := _corrected_strokes(strokes, mark.stroke, image)) == strokes:
                raise NotYetError(_ERASED_NOTHING)
            return control.edit(photo, value)
        mask = Mask(snapshot.value(learner, job).at(image.shape))
        marked = _marked(mask, mark, image)
        if mark.stroke.erases and np.abs(marked.coverage - mask.coverage).max() < _FAINT:
            raise NotYetError(_ERASED_NOTHING)
        return control.edit(photo, Packed.of(marked))


def _takes(control: Control, pen: Pen) -> bool:
    if control.source and not control.learner:
        return False
    if control.port.type is Prompts:
        return pen == "prompt"
    if control.port.type is not Strokes:
        return control.port.type is Mask
    return pen == {OUTLINE: "outline", SCRIBBLES: "prompt"}.get(control.port.role, "brush")


def _step_for(mark: Mark, graph: Graph) -> tuple[Graph, str]:
    """Record the step that a mark goes to, unless the last one serves."""
    now = recording_of(graph)
    if mark.stroke.erases:
        raise NotYetError("Choose a selection or a brush step to erase from.")
    if mark.pen == "brush" and mark.brush != SELECTION_BRUSH:
        kind = node_types.kind((node_types.BRUSHES | node_types.COPYING_BRUSHES)[mark.brush])
        return recording.step(graph, kind, mark.brush, **_brush_settings(kind, mark))
    if now and now.selection and _is_unused_selection(graph, now.selection):
        return graph, now.selection
    return recording.new_selection(graph)


def _brush_settings(kind: NodeType, mark: Mark) -> dict[str, Any]:
    """The tool's options that differ from the node's defaults."""
    settings: dict[str | None, Any] = {"colour": mark.colour, "hardness": mark.hardness}
    if mark.source is not None:
        settings[kind.input_for("source_x")] = round(mark.source.real, 5)
        settings[kind.input_for("source_y")] = round(mark.source.imag, 5)
    ports = kind.inputs.items()
    return {n: settings[n] for n, port in ports if settings.get(n, port.default) != port.default}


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


def _prompted(
    snapshot: Snapshot, job: Job, control: Control, change: Callable[[Prompts], Prompts]
) -> Edit:
    """The edit that changes the prompts of a setting, or of a learner's answer for the photo."""
    document, learner = snapshot.document, control.learner
    if learner is None:
        assert control.target
        name, port = control.target
        return control.edit(None, change(node_at(document, name).setting(port)))
    photo = snapshot.require_photo()
    given = document.given(photo, learner)
    mask = given.unpack() if given else snapshot.value(learner, job)
    image, embedding = (snapshot.evaluate(task, job) for task in snapshot.embedding_tasks(learner))
    prompts = change(mask.prompts)
    new = node_types.call(
        node_types.PROMPT, image=image, mask=mask, prompts=prompts, embedding=embedding
    )
    if new.prompts == mask.prompts:
        raise NotYetError("There is no further part or whole to step to.")
    return control.edit(photo, Packed.of(new))


def _stepped(prompts: Prompts, steps: int) -> Prompts:
    if prompts.is_empty:
        raise NotYetError("Click a thing first.")
    return prompts.stepped(steps)
