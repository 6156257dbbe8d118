"""Selections that are not drawn: gradients, and ranges of colour or tone."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built, selected_in
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.session import NotYetError, Session
from photograft.editor.model.workflows import recording
from photograft.engine.graph import Graph, Socket
from photograft.imaging.colour_space import LUMA
from photograft.values import Colour, Point, Window

_PICKED_RADIUS = 2
"""In pixels of the preview. A single pixel would be mostly noise."""
_TONES_AROUND = 0.1


def select_by(session: Session, kind: str, wanted: str, settings: Mapping[str, Any]) -> None:
    """Make a node's mask the selection that limits the next steps."""
    add = partial(recording.new_selection, kind=kind, wanted=wanted, **settings)
    recording.add(session, f"Add {wanted} mask", add, view=True)


def select_range(controller: Controller, position: Point, by_colour: bool, narrows: bool) -> None:
    """Select what is like the unedited photo at a position on it."""
    session = controller.session

    def pick(snapshot: Snapshot, job: Job) -> Colour:
        image = snapshot.value(selected_in(snapshot.document.graph), job)
        at = image.photo_map.points([position]) * image.shape[::-1]
        window = Window.around(at, _PICKED_RADIUS, image.shape)
        if window.is_empty:
            raise NotYetError("Click inside the picture.")
        return Colour(*image.cropped(window).srgb().mean(axis=(0, 1)).round(4).tolist())

    def select(colour: Colour) -> None:
        tone = float(LUMA @ colour.rgb)
        low, high = np.clip([tone - _TONES_AROUND, tone + _TONES_AROUND], 0, 1).round(2).tolist()
        kind, wanted, settings = (
            (node_types.COLOUR_RANGE, "colour range", {"colour": colour})
            if by_colour
            else (node_types.LUMINANCE_RANGE, "luminance range", {"low": low, "high": high})
        )
        if narrows:
            add = partial(_narrowed, kind, wanted, settings)
            recording.add(session, f"Narrow to a {wanted}", add)
            session.view(Socket(session.selection) if session.selection else None)
        else:
            select_by(session, kind, wanted, settings)

    controller.enqueue(pick, select)


def _narrowed(
    kind: str, wanted: str, settings: Mapping[str, Any], graph: Graph
) -> tuple[Graph, str]:
    selection = recording.require_selection(graph)
    graph, name = recording.new_selection(graph, kind, wanted, **settings)
    inputs = {"mask": Socket(selection), "other": Socket(name), "operation": "intersect"}
    graph, both = built(graph, "narrowed", node_types.COMBINE_MASKS, **inputs)
    return recording.with_selection_changed(graph, selection, both.node), name
