"""The files that a run writes for each photo: the graph's output, and those that it saves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from photograft.batch.outputs import UsedMask, fixed_suffix, makes_transparent, masks_of
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Socket
from photograft.engine.groups import origin
from photograft.engine.patterns import STEM
from photograft.errors import GraphError, PhotograftError
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.naming import filled
from photograft.teaching.planner import DocumentPlanner

_LEFT_TO_THE_RUN = None, "auto"


@dataclass(frozen=True)
class Target:
    """One result of each photo."""

    source: Socket
    delivery: Delivery
    masks: Mapping[str, UsedMask]
    """Those that are written beside it, by what each adds to its name."""
    suffix: str | None
    """None if it depends on the photo."""
    is_transparent: bool

    def name_for(self, photo: Path, graph: str, number: int) -> str:
        suffix = self.suffix or self.delivery.suffix_for(photo.suffix, self.is_transparent)
        return filled(self.delivery.name, photo, graph, number) + suffix


def targets_of(planner: DocumentPlanner, node: str | None, delivery: Delivery) -> list[Target]:
    """A node that is named is written alone. `delivery` holds the options of the run."""
    document, targets = planner.document, []
    output = document.output(node)
    own = origin(planner.graph, output).node
    saves = [own] if own in document.saves else []
    saves += [] if node else [path for path in document.saves if path != own]
    for path in saves:
        try:
            if path in planner.loops:
                raise GraphError("It lies in a loop, but has one file name. Save after the loop.")
            wanted = with_options(delivery, options_of(planner, path))
            wanted = replace(wanted, masks=wanted.masks and path == saves[0])
            targets.append(_target(planner, Socket(path), wanted))
        except PhotograftError as error:
            raise GraphError(f"Node '{path}': {error}") from error
    if own not in saves:
        plain = _target(planner, output, delivery)
        if _name_of(plain) not in map(_name_of, targets):  # A node that takes its name replaces it.
            bare = (replace(t, masks={}) for t in targets)
            targets = [plain, *bare]
    _require_distinct(targets)
    return targets


def _target(planner: DocumentPlanner, source: Socket, delivery: Delivery) -> Target:
    flat = planner.graph
    masks = masks_of(flat, source) if delivery.masks else {}
    suffix = fixed_suffix(flat.output_type(source), delivery)
    return Target(source, delivery, masks, suffix, makes_transparent(flat, source))


def options_of(planner: DocumentPlanner, path: str) -> dict[str, Any]:
    """Those that a node which saves does not leave to the run."""
    options = {n: value for n, value in _inputs(planner, path) if value not in _LEFT_TO_THE_RUN}
    if file := options.pop("profile_file", None):
        options["profile"] = str(file)
    return options


def with_options(of_run: Delivery, of_node: Mapping[str, Any]) -> Delivery:
    """The node's options, and the run's for the rest. Either one can leave the location out."""
    return of_run.yielding_to(
        {
            **of_node,
            "name": of_node.get("name", STEM).replace(STEM, of_run.name),
            "location": of_run.location and of_node.get("location", True),
            "keep_date": of_run.keep_date or of_node.get("keep_date", False),
        }
    )


def _inputs(planner: DocumentPlanner, path: str) -> Iterator[tuple[str, Any]]:
    """Files are named and guarded before any photo is run, so no option can depend on one."""
    node = planner.graph[path]
    for name in {"profile_file", *(each.name for each in fields(Delivery))} & {*node.type.inputs}:
        port = node.type.inputs[name]
        if not (source := planner.source_of(path, port, Context())):
            yield name, node.setting(name)
            continue
        try:
            value = Evaluator().value(source)
        except NodeError as error:
            raise GraphError(
                f"Its input '{name}' must be known before any photo is run, and is not. {error}"
            ) from error
        yield name, port.clamp(value) if port.type is int and value is not None else value


def _name_of(target: Target) -> tuple[str, str | None, bool]:
    needs_alpha = target.is_transparent and not target.suffix
    return target.delivery.name.casefold(), target.suffix, needs_alpha


def _require_distinct(targets: list[Target]) -> None:
    seen: dict[object, Target] = {}
    for target in targets:
        if (other := seen.setdefault(_name_of(target), target)) is not target:
            raise GraphError(
                f"'{other.source}' and '{target.source}' both write '{target.delivery.name}'. "
                "Give one of them another name."
            )
