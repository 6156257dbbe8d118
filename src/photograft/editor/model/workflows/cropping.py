"""Cropping by a frame on the picture, for any node that has the roles of one."""

from typing import Any

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.controls import Control, change_all, controls_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.ports import sources_in_order
from photograft.editor.model.state.session import Session
from photograft.editor.model.workflows import recording
from photograft.engine.graph import Socket
from photograft.engine.splice import passed_on
from photograft.values import Box

_ROLES = "crop_left", "crop_top", "crop_right", "crop_bottom"


def crop_step(session: Session) -> str | None:
    """The crop that the frame changes: the selected step, or else the last one."""
    document, identity = session.document, session.identity
    flat, last = document.flat, document.graph.output
    while last and document.owners.get(last.node, identity) != identity:
        last = passed_on(flat, last.node)
    in_scope = last and (last.node in document.owners) == session.this_photo_only
    for path in filter(None, [session.selected, last.node if last and in_scope else None]):
        if all(map(flat[path].type.input_for, _ROLES)):
            return path
    return None


def uncropped(session: Session) -> Socket | None:
    """The picture that the frame lies on. None is the result."""
    path = crop_step(session)
    return next(iter(sources_in_order(session.document.flat[path])), None) if path else None


def frame(controller: Controller) -> Box:
    session, summaries = controller.session, controller.previews.summaries
    path = crop_step(session)
    edges: list[Any] = (
        [c.value(session, summaries) for c in _controls(session, path)] if path else [None]
    )
    return Box() if None in edges else Box(*edges)


def crop(session: Session, box: Box) -> None:
    """Change the crop, or add one."""
    edges = [round(min(max(edge, 0), 1), 5) for edge in box]
    if path := crop_step(session):
        change_all(session, "Crop", zip(_controls(session, path), edges, strict=True), None)
    else:
        kind = node_types.kind(node_types.CROP)
        settings = {str(kind.input_for(r)): edge for r, edge in zip(_ROLES, edges, strict=True)}
        recording.adjust(session, kind, **settings)
    session.view(uncropped(session))


def _controls(session: Session, path: str) -> list[Control]:
    by_role = {control.port.role: control for control in controls_of(session.document, path)}
    return [by_role[role] for role in _ROLES]
