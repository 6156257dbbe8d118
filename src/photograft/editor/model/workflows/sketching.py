"""Photosketcher's loop (figure 2 of that paper): sketch, pick, mend, and again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from photograft.editor.model.display.handles import in_diagonals
from photograft.editor.model.edits import node_types, parts, step_edits
from photograft.editor.model.edits.parts import Part, parts_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.ports import OUTLINE, PROMPTS
from photograft.editor.model.state.session import Change, Edit
from photograft.editor.model.workflows import downloads
from photograft.editor.model.workflows.library import Library
from photograft.engine.graph import Graph, Socket
from photograft.errors import PhotograftError
from photograft.imaging.resample import shape_within
from photograft.teaching.document import Document
from photograft.values import Array, Box, Mask, Match, Point, Shape, Stroke, Strokes
from photograft.values.placement import Placement

PENCIL_DIAMETER, LASSO_DIAMETER = 0.004, 0.04
_FOOTPRINT_SIZE = 256
_SHADOW = 0.6


@dataclass(frozen=True, eq=False)
class Footprint:
    """What a part covers, for handles and clicks."""

    inside: Array
    """In its own photo, small."""
    placement: Placement


class Sketching:
    def __init__(self, controller: Controller, indexes: Path) -> None:
        self.controller, self.session = controller, controller.session
        self.library = Library(controller, indexes)
        self._footprints: dict[str, Footprint] = {}
        controller.previews.when_idle.append(self._submit)
        self.session.subscribe(Change.SKETCH, self._library_changed)

    @property
    def part(self) -> Part:
        """The one that the selected node is of, or else one that awaits its pick."""
        found, selected = parts_of(self.session.document.graph), self.session.selected or ""
        chosen = (p for p in found if selected and selected.split("/")[0] in vars(p).values())
        return next(chosen, None) or next((p for p in found if not p.pick), Part())

    def draw(self, stroke: Stroke) -> None:
        """Add to the sketch that awaits its pick, or begin the next."""

        def edit(graph: Graph, part: Part) -> Graph:
            earlier = graph[part.sketch].setting("strokes").strokes
            graph = graph.reset(Socket(part.search, "like"))
            return graph.set(Socket(part.sketch, "strokes"), Strokes((*earlier, stroke)))

        self._change_search("Sketch", edit)

    def set_words(self, words: str) -> None:
        """Narrow the sketch that awaits its pick, or search by words alone."""
        part, graph = self.part, self.session.document.graph
        is_waiting = part.search and not part.pick
        if words.strip() or (is_waiting and not graph[part.sketch].setting("strokes").is_empty):
            self._change_search(
                "Search", lambda g, p: g.set(Socket(p.search, "text"), words.strip())
            )
        else:
            self.clear()

    def find_like(self, match: Match) -> None:
        """Search for more like a match. The sketch still says where the part goes."""
        target = Socket(self.part.search, "like")
        self.session.apply("More like this", lambda document: document.set(target, match))

    def clear(self) -> None:
        """Give up the sketch that awaits its pick."""
        part = self.part
        if part.sketch and not part.pick:
            names = [*filter(None, [part.sketch, part.search])]
            self.session.apply("Clear sketch", lambda d: d.edit(lambda g: g.remove(*names)))

    def is_chosen(self, match: Match) -> bool:
        """Whether the selected part is taken from a match's photo."""
        pick = self.part.pick
        chosen = self.session.document.graph[pick].settings.get("chosen") if pick else None
        return bool(chosen and chosen.digest == match.digest)

    def pick(self, match: Match) -> None:
        if self.is_chosen(match):  # Picking it anew would drop the corrections of its outline.
            return
        search, is_new, gesture = self.part.search, not self.part.pick, object()
        pick = partial(parts.with_pick, part=self.part, match=match)
        if self.session.apply("Pick", lambda document: document.edit(pick), gesture):
            part = next(p for p in parts_of(self.session.document.graph) if p.search == search)
            self.session.select(part.blend or part.pick)
            self._settle("Pick", part, gesture, is_new)
            if part.blend:
                self.session.show_hint("If it takes the wrong thing, circle yours with Outline.")

    def outline(self, stroke: Stroke) -> None:
        """Cut out what a line traces, in place of what was found."""
        blend, gesture = self.part.blend, object()

        def edit(graph: Graph) -> Graph:
            port = graph[blend].type.input_for(OUTLINE) or ""
            is_fitted = graph[blend].type.input_for(PROMPTS)  # Older parts are placed by hand.
            graph = parts.unfitted(graph, blend) if is_fitted else graph
            return graph.set(Socket(blend, port), Strokes((stroke,)))

        if self.session.apply("Outline", lambda document: document.edit(edit), gesture):
            self.session.view(None)
            self._settle("Outline", self.part, gesture)

    def move(self, blend: str, to: str) -> None:
        self.session.apply("Reorder parts", lambda document: step_edits.move(document, blend, to))

    def hide(self, blend: str, hidden: bool) -> None:
        self.session.apply(
            "Hide part" if hidden else "Show part", lambda d: d.bypass(blend, hidden)
        )

    def delete(self, blend: str) -> None:
        self.session.apply("Delete part", lambda document: step_edits.delete(document, blend))

    def part_at(self, position: Point, canvas: Shape) -> str:
        """The topmost part that covers a position on the canvas, or else the empty name."""
        graph = self.session.document.graph
        for part in reversed(parts_of(graph)):
            if (known := self._footprints.get(part.blend)) and not graph[part.blend].bypassed:
                rows, columns = known.inside.shape
                placement = parts.placement_of(graph[part.blend], known.placement)
                back = cv2.invertAffineTransform(placement.matrix((rows, columns), canvas))
                x, y = np.rint(back @ [*np.multiply(position, canvas[::-1]), 1]).astype(int)
                if 0 <= x < columns and 0 <= y < rows and known.inside[y, x]:
                    return part.blend
        return ""

    def extent(self) -> list[complex] | None:
        """The corners of the selected part's bounds, from its pivot, for the handles."""
        blend = self.part.blend
        if not ((known := self._footprints.get(blend)) and known.inside.any()):
            return None
        placement = parts.placement_of(self.session.document.graph[blend], known.placement)
        corners = Box.around(known.inside).corners - (placement.pivot_x, placement.pivot_y)
        mirror, shape = -1 if placement.flip else 1, (len(known.inside), known.inside.shape[1])
        return [in_diagonals((x * mirror, y), shape) for x, y in corners.tolist()]

    def _change_search(self, label: str, change: Callable[[Graph, Part], Graph]) -> None:
        if absent := downloads.missing(node_types.SKETCH_MODELS):
            size = downloads.size_of(absent)
            return self.session.show_hint(f"Press Download in the Sketch workspace first ({size}).")

        def edit(graph: Graph) -> Graph:
            return change(*parts.with_search(graph, self.library.index))

        if self.session.apply(label, lambda document: document.edit(edit)):
            graph = self.session.document.graph
            sketch = next(part.sketch for part in parts_of(graph) if not part.pick)
            self.session.select(sketch, view=graph.output is None)
        return None

    def _settle(self, label: str, part: Part, gesture: object, is_new: bool = False) -> None:
        """Once a part is cut out, keep where it was put, in the same step of the history."""
        graph, blend = self.session.document.graph, part.blend
        if not (blend and (source := parts.output_of_type(graph, blend, Placement))):
            return

        def work(snapshot: Snapshot, job: Job) -> Edit:
            node = snapshot.document.graph.nodes.get(blend)
            if node is None:
                return lambda later: later
            job.report(self._show_footprints, _footprints(snapshot, job))
            settle = partial(
                parts.with_placement, blend=blend, placement=snapshot.value(source, job)
            )

            is_standing = is_new and _stands_on_ground(snapshot, part, job)

            def edit(later: Document) -> Document:
                now = later.graph.nodes.get(blend)
                if not (now and now.settings == node.settings):
                    return later
                return (later.set(Socket(blend, "shadow"), _SHADOW) if is_standing else later).edit(
                    settle
                )

            return edit

        self.controller.compute_edit(label, work, gesture=gesture)

    def _submit(self, snapshot: Snapshot, queue: JobQueue) -> None:
        if any(part.blend for part in parts_of(snapshot.document.graph)):
            queue.submit(partial(_footprints, snapshot), self._show_footprints)

    def _show_footprints(self, footprints: dict[str, Footprint]) -> None:
        self._footprints = footprints
        self.session.notify(Change.SUMMARIES)

    def _library_changed(self) -> None:
        part, index = self.part, self.library.index
        if part.search and not part.pick and index:
            self.session.apply("Change library", lambda d: d.set(f"{part.search}.index", index))


def _footprints(snapshot: Snapshot, job: Job) -> dict[str, Footprint]:
    graph, found = snapshot.document.graph, {}
    for blend in filter(None, (part.blend for part in parts_of(graph))):
        mask, placed = (parts.output_of_type(graph, blend, kind) for kind in (Mask, Placement))
        if mask and not graph[blend].bypassed:
            with suppress(PhotograftError):  # The viewer tells of it.
                cut = snapshot.value(mask, job)
                inside = cut.at(shape_within(cut.shape, _FOOTPRINT_SIZE)) > 0.5
                found[blend] = Footprint(
                    inside, snapshot.value(placed, job) if placed else Placement()
                )
    return found


def _stands_on_ground(snapshot: Snapshot, part: Part, job: Job) -> bool:
    """Whether a part's foot is on the ground, where it should cast a shadow."""
    sketch, labeler = snapshot.value(part.sketch, job), node_types.stage(node_types.SCENE_LABELER)
    if sketch.is_empty:
        return False
    # The sketch is wired to the canvas, so the labeler is called on its inputs.
    labels = snapshot.evaluate(snapshot.planner.call(part.sketch, labeler, snapshot.context()), job)
    foot = np.clip([(sketch.box.left + sketch.box.right) / 2, sketch.box.bottom], 0, 0.999)
    return bool(
        labels.mask((64, 64), "ground").coverage[tuple((foot[::-1] * 64).astype(int))] > 0.5
    )
