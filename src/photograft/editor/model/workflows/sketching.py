"""Photosketcher's loop (figure 2 of that paper): sketch, pick, outline, place, and again.

A part is four ordinary nodes: its sketch, the search, the pick, and the group that blends it in.
Which of them exist says how far the user has come, so undo and reopening need nothing more.
"""

from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

from photograft.console import count
from photograft.editor.model.display.handles import in_diagonals
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built, frame_of
from photograft.editor.model.jobs.controller import Controller, ProgressCallback
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import nearest_upstream
from photograft.editor.model.state.ports import OUTLINE, source_of_type, sources_in_order
from photograft.editor.model.state.session import Change, Edit
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType
from photograft.engine.task import key_of
from photograft.io.graphs.layout import laid_out
from photograft.io.graphs.reader import load_document
from photograft.values import Box, Image, Match, Matches, Sketch, Stroke, Strokes

PENCIL_DIAMETER, LASSO_DIAMETER = 0.004, 0.04


@dataclass(frozen=True)
class Part:
    """Names of nodes. Those of steps not yet taken are empty."""

    sketch: str = ""
    search: str = ""
    pick: str = ""
    blend: str = ""


def parts_of(graph: Graph) -> list[Part]:
    """Those that are blended in, then backgrounds, then searches that await their pick."""

    def part(search: str, pick: str = "", blend: str = "") -> Part:
        sketch = nearest_upstream(graph, search, Sketch) if search else None
        return Part(sketch.node if sketch else "", search, pick, blend)

    def picked(pick: str, blend: str = "") -> Part:
        return part((source_of_type(graph[pick], Matches) or Socket("")).node, pick, blend)

    blends, backgrounds, searches = [], [], []
    for name, node in graph.nodes.items():
        images = [s for s in sources_in_order(node) if graph.output_type(s) is Image]
        if node.type.input_for(OUTLINE) and node.type.input_for("pivot_x") and len(images) > 1:
            blends.append(picked(frame_of(graph, images[1].node), name))
        elif node.type.name == node_types.PICK:
            backgrounds.append(picked(name))
        elif graph.output_type(Socket(name)) is Matches and not graph.consumers(name):
            searches.append(part(name))
    drawn = (p for p in searches if p.sketch and graph[p.sketch].type.name == node_types.SKETCH)
    return [*blends, *backgrounds, *drawn]


class Sketching:
    def __init__(self, controller: Controller, indexes: Path) -> None:
        self.controller, self.session, self._indexes = controller, controller.session, indexes
        self.library: Path | None = None
        """The folder that is searched. None is the sample photos."""

    @property
    def part(self) -> Part:
        """The one that the selected node is of, or else one that awaits its pick."""
        parts, selected = parts_of(self.session.document.graph), self.session.selected or ""
        chosen = (p for p in parts if selected and selected.split("/")[0] in vars(p).values())
        return next(chosen, None) or next((p for p in parts if not p.pick), Part())

    @property
    def index(self) -> Path | None:
        return self._index_of(self.library) if self.library else None

    def draw(self, stroke: Stroke) -> None:
        """Add to the sketch that awaits its pick, or begin the next."""
        graph = self.session.document.graph
        name = next((part.sketch for part in parts_of(graph) if not part.pick), "")

        def edit(graph: Graph) -> Graph:
            nonlocal name
            if not name:
                canvas = Socket(frame_of(graph, graph.output.node)) if graph.output else None
                graph, sketch = built(graph, "sketch", node_types.SKETCH, image=canvas)
                graph, _ = built(
                    graph, "search", node_types.SEARCH, sketch=sketch, index=self.index
                )
                name = sketch.node
            earlier = graph[name].setting("strokes").strokes
            return graph.set(Socket(name, "strokes"), Strokes((*earlier, stroke)))

        if self.session.apply("Sketch", lambda document: document.edit(edit)):
            self.session.select(name, view=graph.output is None)

    def clear(self) -> None:
        """Give up the sketch that awaits its pick."""
        part = self.part
        if part.sketch and not part.pick:
            names = [*filter(None, [part.sketch, part.search])]
            self.session.apply("Clear sketch", lambda d: d.edit(lambda g: g.remove(*names)))

    def pick(self, match: Match) -> None:
        """On an empty canvas the photo becomes the background. Otherwise it awaits its outline."""
        part = self.part

        def edit(graph: Graph) -> Graph:
            if part.pick:
                for port in ("lasso", "scribbles") if part.blend else ():
                    graph = graph.reset(Socket(part.blend, port))
                return graph.set(Socket(part.pick, "chosen"), match)
            inputs = {"matches": Socket(part.search), "chosen": match}
            graph, top = built(
                graph, "pick" if graph.output else "background", node_types.PICK, **inputs
            )
            if graph.output:
                group = GroupType.of(load_document(node_types.PART).graph)
                graph, top = built(graph, "part", group, image=graph.output, part=top)
            return laid_out(graph.with_output(top))

        if self.session.apply("Pick", lambda document: document.edit(edit)):
            parts = parts_of(self.session.document.graph)
            part = next(each for each in parts if each.search == part.search)
            self.session.select(part.blend or part.pick)
            self.session.view(Socket(part.pick) if part.blend else None)

    def outline(self, stroke: Stroke) -> None:
        """The first outline also puts the part where it was sketched, at the sketch's size."""
        part = self.part

        def work(snapshot: Snapshot, job: Job) -> Edit:
            node, settings = snapshot.document.graph[part.blend], {"lasso": Strokes((stroke,))}
            if "lasso" not in node.settings and part.sketch:
                sketch, photo = snapshot.value(part.sketch, job), snapshot.value(part.pick, job)
                there, here = sketch.box, _bounds(stroke)
                wanted = abs(in_diagonals(tuple(there.size), sketch.shape))
                scale = wanted / max(abs(in_diagonals(tuple(here.size), photo.shape)), 0.01)
                numbers = *there.corners.mean(axis=0), *here.corners.mean(axis=0), max(scale, 0.02)
                names = "x", "y", "pivot_x", "pivot_y", "scale"
                ports = node.type.inputs
                settings |= {
                    n: ports[n].clamp(float(v)) for n, v in zip(names, numbers, strict=True)
                }
            settings = {**node.settings, **settings}
            return lambda d: d.edit(lambda g: g.changed(part.blend, settings=settings))

        self.controller.compute_edit("Outline", work, lambda: self.session.view(None))

    def extent(self) -> list[complex] | None:
        """The corners of the selected part's outline, from its pivot, for the handles."""
        part, graph = self.part, self.session.document.graph
        photo = self.controller.previews.summaries.get(part.pick)
        if not (part.blend and photo and (shape := photo.picture.shape)):
            return None
        node = graph[part.blend]
        box = next(map(_bounds, node.setting("lasso").strokes), Box())
        corners = box.corners - (node.setting("pivot_x"), node.setting("pivot_y"))
        mirror = -1 if node.setting("flip") else 1
        return [in_diagonals((x * mirror, y), shape) for x, y in corners.tolist()]

    def use_library(self, folder: Path) -> None:
        """Index a folder, or bring its index up to date, and search it from then on."""
        index = self._index_of(folder)

        def work(job: Job, advance: ProgressCallback) -> str:
            update = entry_points(group=node_types.INDEXERS)["builtin"].load()
            self._indexes.mkdir(mode=0o700, parents=True, exist_ok=True)
            report = update([folder], index, progress=advance)
            skipped = (
                f" {count(len(report.failures), 'file')} skipped: {report.failures[0]}"
                if report.failures
                else ""
            )
            return f"Indexed {count(report.photos, 'photo')}.{skipped}"

        def done(message: str) -> None:
            self.library, part = folder, self.part
            self.session.show_message(message)
            self.session.notify(Change.SKETCH)
            if part.search and "index" in self.session.document.graph[part.search].type.inputs:
                self.session.apply("Change library", lambda d: d.set(f"{part.search}.index", index))

        self.controller.start_operation("Indexing", work, done)

    def _index_of(self, folder: Path) -> Path:
        return self._indexes / key_of(str(folder.absolute()))


def _bounds(stroke: Stroke) -> Box:
    points = np.clip(stroke.points, 0, 1)
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
