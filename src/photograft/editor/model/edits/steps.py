"""A graph read as the list of steps that a person would take (macros paper, section 5.1)."""

from dataclasses import dataclass

import networkx as nx

from photograft.editor.model.edits.controls import applied_by, step_controls
from photograft.editor.model.edits.node_types import RESHAPING
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.ports import source_of_type, sources_in_order
from photograft.editor.model.state.recording import recording_of
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Mask, Strokes


@dataclass(frozen=True)
class MacroStep:
    path: str
    learners: tuple[str, ...]
    """Itself, or those that drive its settings."""
    is_drawn: bool
    """Whether it is a selection or strokes, which are corrected on their own picture."""
    shown: str
    """The node whose picture stands for it."""


def steps_of(document: Document, identity: str = "", selection: str = "") -> list[MacroStep]:
    """What the result depends on, in order, without what only analyses the photo or guesses.

    Of the steps that belong to single photos, it has those of the photo with this `identity`.
    `selection` and that photo's own are listed too, although nothing uses them yet.
    """
    if document.graph.output is None:
        return []
    flat, steps, amounts = document.flat, [], []
    for path in _in_order(flat, document, selection):
        if document.owners.get(path, identity) != identity:
            continue
        node, kind = flat[path], flat.output_type(Socket(path))
        if path in document.learners:
            if kind in (Mask, Strokes):
                steps.append(MacroStep(path, (path,), True, path))
        elif not isinstance(node.type, GroupType) and path not in {each.shown for each in steps}:
            controls, shown = step_controls(document, path), applied_by(document, path) or path
            sliders = tuple(c.learner for c in controls if c.learner and c.port.type is not Strokes)
            if (kind is Image and node.wires) or (kind is Mask and controls):
                steps.append(MacroStep(path, sliders, kind is Mask, shown))
            elif kind is float and not node.wires and not split(path)[0]:
                amounts.append(MacroStep(path, (), False, path))
    return [*steps, *amounts]


def _in_order(flat: Graph, document: Document, selection: str) -> list[str]:
    """Each node after those that feed it, and a selection before the edit that it limits.

    What a learner only looks at is left out, unless the picture itself runs through the learner.
    """
    needs = nx.DiGraph()
    needs.add_nodes_from(flat.nodes)
    for path, node in flat.nodes.items():
        if path not in document.learners or flat.output_type(Socket(path)) is Image:
            sources = sources_in_order(node)
            later = sorted(sources[1:], key=lambda source: flat.output_type(source) is Image)
            needs.add_edges_from((path, source.node) for source in [*sources[:1], *later])
    now = recording_of(document.graph)
    waiting = (path for path in document.owners if path in flat.nodes and not flat.consumers(path))
    ends = filter(None, [document.output().node, *waiting, now.selection if now else "", selection])
    return list(dict.fromkeys(path for end in ends for path in nx.dfs_postorder_nodes(needs, end)))


def is_hidden(document: Document, step: MacroStep) -> bool:
    """Whether it has no effect, since it or every edit that it feeds is bypassed."""
    edits = edits_of(document, step.shown)
    return bool(edits) and all(document.flat[path].bypassed for path in edits)


def edits_of(document: Document, path: str) -> list[str]:
    """The nodes that put a step into the picture: its own, or those that use its selection."""
    flat, found, pending = document.flat, [], [path]
    for name in pending:
        if flat.output_type(Socket(name)) is Image:
            found.append(applied_by(document, name) or name)
        else:
            uses = (n for n in flat.dag.succ[name] if n not in document.learners)
            pending += [n for n in uses if n not in pending]
    return list(dict.fromkeys(found))


def mask_of(document: Document, path: str) -> Socket | None:
    """The mask that limits an edit."""
    flat, shown = document.flat, applied_by(document, path) or path
    return source_of_type(flat[shown], Mask) if flat.output_type(Socket(shown)) is Image else None


def unshaped(graph: Graph, mask: str) -> str:
    """The node whose mask this one only feathers or grows, or else itself."""
    while graph[mask].type.name in RESHAPING and (sources := sources_in_order(graph[mask])):
        mask = sources[0].node
    return mask


def learners_at_work(document: Document) -> list[str]:
    """Those that learn and have a part in the macro's result, each after those that feed it."""
    if document.graph.output is None:
        return []
    flat, used = document.flat, set()
    pending = [end.node for end in document.ends(document.output())]
    for name in pending:
        sources = sources_in_order(flat[name])
        for source in sources[:1] if flat[name].bypassed else sources:
            if source.node not in used:
                used.add(source.node)
                pending.append(source.node)
    learners = DocumentPlanner(document).learners_for(document.output())
    return [path for path in learners if path in pending and document.learners[path].learns]
