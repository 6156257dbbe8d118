"""Cropping by a frame on the picture and straightening, for any nodes that have those roles."""

from collections.abc import Iterator, Sequence
from typing import Any

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import built
from photograft.editor.model.edits.controls import Control, change_all, controls_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.ports import CROP_EDGES, sources_in_order
from photograft.editor.model.state.session import NotYetError, Session
from photograft.editor.model.workflows import recording
from photograft.engine.graph import Graph, Socket
from photograft.engine.splice import passed_on
from photograft.values import Box

_ANGLE = ("straighten",)


def crop_step(session: Session) -> str | None:
    """The crop that the frame changes: the selected step, or else the last one in the scope."""
    candidates = [*filter(None, [session.selected]), *_steps_in_scope(session)]
    return next((path for path in candidates if _has_roles(session, path, CROP_EDGES)), None)


def uncropped(session: Session) -> Socket | None:
    """The picture that the frame lies on. None is the result."""
    path = crop_step(session)
    return next(iter(sources_in_order(session.document.flat[path])), None) if path else None


def frame(controller: Controller) -> Box:
    edges = _values(controller, crop_step(controller.session), CROP_EDGES)
    return Box() if None in edges else Box(*edges)


def angle(controller: Controller) -> float:
    return _values(controller, _straightening_step(controller.session), _ANGLE)[0] or 0.0


def crop(session: Session, box: Box) -> None:
    """Change the crop, or add one."""
    edges = [round(min(max(edge, 0), 1), 5) for edge in box]
    if path := crop_step(session):
        change_all(
            session, "Crop", zip(_controls(session, path, CROP_EDGES), edges, strict=True), None
        )
    else:
        kind = node_types.kind(node_types.CROP)
        settings = {str(kind.input_for(r)): edge for r, edge in zip(CROP_EDGES, edges, strict=True)}
        recording.adjust(session, kind, **settings)
    session.view(uncropped(session))


def straighten(session: Session, degrees: float, gesture: object = None) -> None:
    """Turn the picture under the frame. That is a step of its own, just before the crop."""
    if path := _straightening_step(session):
        [control] = _controls(session, path, _ANGLE)
        change_all(session, "Straighten", [(control, control.port.clamp(degrees))], gesture)
        return None
    existing = crop_step(session)
    if existing and existing not in session.document.graph.nodes:
        return session.show_hint("This crop lies in a group. Open that to straighten before it.")

    def add(graph: Graph) -> tuple[Graph, str]:
        kind, name = node_types.kind(node_types.CROP), existing
        if name is None:
            graph, name = recording.step(graph, kind, kind.name)
        port, source = next((p, graph[name].wires[p]) for p in graph[name].type.inputs)
        graph, turned = built(
            graph, "straighten", node_types.STRAIGHTEN, image=source, angle=degrees
        )
        return graph.connect(turned, Socket(name, port)), name

    recording.add(session, "Straighten", add)
    return session.view(uncropped(session))


def level(controller: Controller) -> None:
    """Straighten by the photo's own level and upright lines."""
    session = controller.session
    path = _straightening_step(session)
    source = sources_in_order(session.document.flat[path])[0] if path else uncropped(session)

    def measure(snapshot: Snapshot, job: Job) -> float:
        image = snapshot.value(source or snapshot.document.output(), job)
        if not (degrees := node_types.call(node_types.TILT, image=image)):
            raise NotYetError("No tilt was found. Lay a line along the horizon instead.")
        return float(degrees)

    controller.enqueue(measure, lambda degrees: straighten(session, degrees))


def _straightening_step(session: Session) -> str | None:
    source = uncropped(session)
    return source.node if source and _has_roles(session, source.node, _ANGLE) else None


def _steps_in_scope(session: Session) -> Iterator[str]:
    """From the result back to the photo."""
    document, last = session.document, session.document.graph.output
    owner = session.identity if session.this_photo_only else None
    while last:
        if document.owners.get(last.node) == owner and not document.graph[last.node].bypassed:
            yield last.node
        last = passed_on(document.graph, last.node)


def _has_roles(session: Session, path: str, roles: Sequence[str]) -> bool:
    return all(map(session.document.flat[path].type.input_for, roles))


def _controls(session: Session, path: str, roles: Sequence[str]) -> list[Control]:
    by_role = {control.port.role: control for control in controls_of(session.document, path)}
    return [by_role[role] for role in roles]


def _values(controller: Controller, path: str | None, roles: Sequence[str]) -> list[Any]:
    session, summaries = controller.session, controller.previews.summaries
    return (
        [c.value(session, summaries) for c in _controls(session, path, roles)] if path else [None]
    )
