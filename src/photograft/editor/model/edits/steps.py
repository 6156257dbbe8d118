"""A graph read as the list of steps that a person would take (macros paper, section 5.1)."""

from dataclasses import dataclass

import networkx as nx

from photograft.editor.model.edits.controls import applied_by, step_controls
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.ports import sources_in_order
from photograft.editor.model.state.recording import recording_of
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType
from photograft.teaching.document import Document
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


def steps_of(document: Document) -> list[MacroStep]:
    """What the result depends on, in order, without what only analyses the photo or guesses."""
    if document.graph.output is None:
        return []
    flat, steps, amounts = document.flat, [], []
    for path in _in_order(flat, document):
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


def _in_order(flat: Graph, document: Document) -> list[str]:
    """Each node after those that feed it, and a selection before the edit that it limits."""
    needs = nx.DiGraph()
    needs.add_nodes_from(flat.nodes)
    for path, node in flat.nodes.items():
        if path not in document.learners:
            sources = sources_in_order(node)
            later = sorted(sources[1:], key=lambda source: flat.output_type(source) is Image)
            needs.add_edges_from((path, source.node) for source in [*sources[:1], *later])
    now = recording_of(document.graph)
    ends = filter(None, [document.output().node, now.selection if now else ""])
    return list(dict.fromkeys(path for end in ends for path in nx.dfs_postorder_nodes(needs, end)))
