"""What a mark made on the picture does: which step it goes to, and how it changes that step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from photograft.drawing.painted import painted_answer
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built, is_composite, rewired
from photograft.editor.model.edits.controls import Control, controls_of, require_private
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import nearest_upstream, node_at
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Edit, NotYetError
from photograft.editor.model.workflows import recording
from photograft.editor.model.workflows.scope import Added, AddStep, Scope, add_step
from photograft.editor.model.workflows.targets import Aim, MarkKind, drawn_on, target_of
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.teaching.clicks import prompted, prompts_of
from photograft.teaching.document import Document
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import Packed
from photograft.values import Array, Colour, Image, Mask, MaskStroke, Sketch, Stroke, Strokes
from photograft.values.prompts import Prompt, PromptKind, Prompts

SELECTION_BRUSH = "select"

_LABELS = {"brush": "Brush", "outline": "Outline", "prompt": "Select", "refine": "Refine edge"}
_PLAIN_SELECTIONS = {
    "brush": node_types.PAINT_MASK,
    "outline": node_types.FILL_OUTLINE,
    "prompt": node_types.PROMPT,
}
"""These keep their marks in the graph, where a learner keeps them with a photo."""
_ERASED_NOTHING = "There is nothing to erase there."
_FAINT = 0.02
"""A change of coverage that nobody would see."""


@dataclass(frozen=True)
class Mark:
    kind: MarkKind
    stroke: Stroke
    replaces: bool = False
    """Whether an outline takes the place of the selection, rather than changing it."""
    hardness: float = 0.5
    brush: str = next(iter(node_types.BRUSHES))
    """Which brush a recording gets, or SELECTION_BRUSH."""
    colour: Colour = Colour(1, 1, 1)
    prompt: PromptKind = "scribble"


class Drawing:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.session = controller, controller.session

    def make(self, mark: Mark) -> None:
        aim, erases = Aim.of(self.session), mark.stroke.erases
        label = "Erase" if erases else _LABELS[mark.kind]
        find = partial(target_of, aim=aim, kind=mark.kind, erases=erases)
        make = partial(self._make, label, mark, aim, find, partial(_step_for, mark, aim.mask))
        if mark.kind == "prompt":
            self.controller.embeddings.when_ready(make)
        else:
            make()

    def retouch(
        self,
        kind: NodeType,
        label: str,
        stroke: Stroke,
        settings: Mapping[str, Any],
        at_first: Mapping[str, Any],
    ) -> None:
        """Add a stroke to the last step if that has this type and these settings, or to a new one.

        A new step also gets the settings `at_first`.
        """

        def add(graph: Graph) -> tuple[Graph, str]:
            added, name = recording.step(graph, kind, kind.name, **settings)
            for port, value in () if name in graph.nodes else at_first.items():
                added = added.set(Socket(name, port), value)
            return added, name

        self._make(label, Mark("brush", stroke), Aim.of(self.session), lambda _: None, add)

    def step_extent(self, control: Control, steps: int) -> None:
        """Have the last prompt mean a larger whole, or for negative steps a smaller part."""

        def work(snapshot: Snapshot, job: Job) -> Edit:
            return _prompted(snapshot, job, control, lambda prompts, _: _stepped(prompts, steps))

        label = "Select the whole" if steps > 0 else "Select a part"
        self.controller.embeddings.when_ready(partial(self.controller.compute_edit, label, work))

    def _make(
        self,
        label: str,
        mark: Mark,
        aim: Aim,
        find: Callable[[Document], Control | None],
        add: AddStep,
    ) -> None:
        """Give a mark to the control that `find` gives, or else to the step that `add` does."""
        session = self.session
        added: list[Added] = []

        def work(snapshot: Snapshot, job: Job) -> Edit:
            if control := find(document := snapshot.document):
                if aim.this_photo_only and not control.learner:
                    require_private(document, control)
                return self._change(snapshot, job, control, mark)
            is_private = aim.this_photo_only and snapshot.photo
            scope = Scope(snapshot.require_photo() if is_private else None, session.own_selection)

            def prepared(document: Document) -> Document:
                added[:] = [add_step(document, add, scope)]
                return added[0].document

            snapshot = replace(snapshot, document=prepared(document))
            edit = self._change(
                snapshot, job, _recorded_control(snapshot.document, added[0].node), mark
            )
            return lambda later: edit(prepared(later))

        def done() -> None:
            for _, name, selection in added:
                session.own_selection = selection
                session.select(name, view=session.document.flat.output_type(Socket(name)) is Mask)

        self.controller.compute_edit(label, work, done)

    def _change(self, snapshot: Snapshot, job: Job, control: Control, mark: Mark) -> Edit:
        learner = control.learner
        if mark.kind == "prompt" and control.port.type is not Strokes:
            return _prompted(snapshot, job, control, partial(_with_prompt, mark))
        if learner is None:
            assert control.target
            name, port = control.target
            earlier = (
                () if mark.replaces else node_at(snapshot.document, name).setting(port).strokes
            )
            return control.edit(None, Strokes((*earlier, mark.stroke)))
        photo, image = snapshot.require_photo(), snapshot.picture_of(learner, job)
        answer = snapshot.anchored_answer(learner, job)
        if control.port.type is Strokes:
            if (value := _corrected_strokes(answer, mark.stroke, image)) == answer:
                raise NotYetError(_ERASED_NOTHING)
            return control.edit(photo, value)
        marked = _marked(answer, mark, image)
        if mark.stroke.erases:
            before = answer.laid_on(image.photo_map, image.shape).at(image.shape)
            if np.abs(marked.coverage - before).max() < _FAINT:
                raise NotYetError(_ERASED_NOTHING)
        return control.edit(photo, Packed.of(marked))


def _step_for(mark: Mark, mask: str | None, graph: Graph) -> tuple[Graph, str]:
    """Add the step that a mark goes to, unless the last one serves. `mask` is in the viewer."""
    now = recording_of(graph)
    if mask and mark.kind == "brush":
        return _brush_on_mask(graph, mask, mark.hardness)
    if mark.stroke.erases or mark.kind == "refine":
        raise NotYetError("Choose a selection or a brush step first.")
    if mark.kind == "brush" and mark.brush != SELECTION_BRUSH:
        kind = node_types.kind(node_types.BRUSHES[mark.brush])
        return recording.step(graph, kind, mark.brush, **_brush_settings(kind, mark))
    if now and now.selection and _is_unused_selection(graph, now.selection):
        return graph, now.selection
    if is_composite(graph):
        return recording.new_selection(graph, _PLAIN_SELECTIONS[mark.kind])
    return recording.new_selection(graph)


def _brush_on_mask(graph: Graph, mask: str, hardness: float) -> tuple[Graph, str]:
    """For a mask that takes no strokes itself, such as a gradient."""
    if mask not in graph.nodes:
        raise NotYetError("This mask lies in a group. Open that to add a brush to it.")
    inputs = {"image": nearest_upstream(graph, mask, Image), "mask": Socket(mask)}
    graph, brush = built(graph, "brushed", node_types.PAINT_MASK, **inputs, hardness=hardness)
    if (now := recording_of(graph)) and now.selection == mask:
        graph = recording.with_selection(graph, brush.node)
    return rewired(graph, Socket(mask), brush), brush.node


def _brush_settings(kind: NodeType, mark: Mark) -> dict[str, Any]:
    """The tool's options that differ from the node's defaults."""
    settings = {"colour": mark.colour, "hardness": mark.hardness}
    ports = kind.inputs.items()
    return {n: settings[n] for n, port in ports if settings.get(n, port.default) != port.default}


def _is_unused_selection(graph: Graph, name: str) -> bool:
    return isinstance(graph[name].type, LearnerType) and not graph.consumers(name)


def _recorded_control(document: Document, name: str) -> Control:
    return next(c for c in controls_of(document, name) if c.port.type in (Mask, Strokes, Prompts))


def _corrected_strokes(strokes: Strokes, stroke: Stroke, image: Image) -> Strokes:
    """A learner learns whole strokes, so the eraser takes away each one that it touches."""
    if not stroke.erases:
        return Strokes((*strokes.strokes, stroke))

    def covered(each: Stroke) -> Array:
        laid = replace(each.laid_on(image.photo_map, image.shape), erases=False)
        return Sketch.from_strokes(Strokes((laid,)), image.shape).lines

    erased = covered(stroke)
    return Strokes(tuple(each for each in strokes.strokes if not covered(each)[erased].any()))


def _marked(answer: Mask, mark: Mark, image: Image) -> Mask:
    kinds: dict[MarkKind, Any] = {"outline": "fill", "refine": "refine"}
    drawn = MaskStroke(mark.stroke, kinds.get(mark.kind, "brush"), mark.hardness)
    if mark.replaces:
        return painted_answer(Mask.empty((1, 1)), [drawn], image)
    return painted_answer(answer.found or answer, [*answer.painted, drawn], image)


def _prompted(
    snapshot: Snapshot, job: Job, control: Control, change: Callable[[Prompts, Image], Prompts]
) -> Edit:
    """The edit that changes the prompts of a setting, or of a learner's answer for the photo."""
    document, learner = snapshot.document, control.learner
    if learner is None:
        assert control.target
        (name, port), image = (
            control.target,
            snapshot.picture_of(drawn_on(document, control).node, job),
        )
        return control.edit(None, change(node_at(document, name).setting(port), image))
    photo = snapshot.require_photo()
    answer = snapshot.anchored_answer(learner, job)
    image, embedding = (snapshot.evaluate(task, job) for task in snapshot.embedding_tasks(learner))
    earlier = prompts_of(answer, image)
    new = prompted(answer, change(earlier, image), image, embedding)
    if prompts_of(new, image) == earlier:
        raise NotYetError("There is no further part or whole to step to.")
    return control.edit(photo, Packed.of(new))


def _with_prompt(mark: Mark, prompts: Prompts, image: Image) -> Prompts:
    stroke = mark.stroke.laid_on(image.photo_map, image.shape)
    return prompts.plus(Prompt(mark.prompt, stroke.points, stroke.diameter, stroke.erases))


def _stepped(prompts: Prompts, steps: int) -> Prompts:
    if prompts.is_empty:
        raise NotYetError("Click a thing first.")
    return prompts.stepped(steps)
