"""The versions of a graph that a comparison tries: other types of node, and other settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from photograft.engine.declare import NodeType
from photograft.engine.graph import Socket, unused_name
from photograft.engine.groups import inner_graph, origin
from photograft.engine.ports import to_json
from photograft.errors import GraphError
from photograft.teaching.document import Document

UNCHANGED = "as it is"


@dataclass(frozen=True)
class Alternative:
    name: str
    document: Document
    choices: Mapping[str, str]
    """Each swapped node's type and each swept setting's value, as text."""


def alternatives(
    document: Document,
    swaps: Mapping[str, Sequence[NodeType]],
    sweeps: Mapping[str, Sequence[Any]],
) -> list[Alternative]:
    """Every combination. A setting that only some of a node's types have is swept for those."""
    if empty := [name for name, options in (*swaps.items(), *sweeps.items()) if not options]:
        raise GraphError(f"There is nothing to try for '{empty[0]}'.")
    swaps = dict(swaps)
    for target in [*swaps]:
        document, feeder = _with_feeder(document, target, swaps[target][0])
        swaps[feeder] = swaps.pop(target)
    found: dict[str, Alternative] = {}
    for kinds, values in product(product(*swaps.values()), product(*sweeps.values())):
        changed, types, settings = document, {}, {}
        for path, kind in zip(swaps, kinds, strict=True):
            changed, types[path] = _with_picture(changed.swap(path, kind), path), kind.name
        # A swapped learner may lack the input that another swap feeds.
        for path in swaps:
            if document.flat.consumers(path) and not changed.flat.consumers(path):
                del types[path]
        for target, value in zip(sweeps, values, strict=True):
            if not _is_for_other_types(Socket.of(target), changed, swaps):
                changed, settings[target] = changed.override(target, value), _as_text(value)
        parts = [*types.values(), *(f"{target}={text}" for target, text in settings.items())]
        name = " + ".join(parts) or UNCHANGED
        found.setdefault(name, Alternative(name, changed, types | settings))
    return list(found.values())


def _with_feeder(document: Document, target: str, kind: NodeType) -> tuple[Document, str]:
    """The node to swap. For "node.input" it is what feeds that, and is added if nothing does.

    A name that no node has, such as "backbone", stands for that input of the only learner with it.
    """
    flat, (path, port) = document.flat, Socket.of(target)
    if not port:
        having = [name for name, each in document.learners.items() if target in each.inputs]
        if path in flat.nodes or not having:
            return document, path
        if len(having) > 1:
            raise GraphError(
                f"Say whose {target} to swap: {', '.join(f'{n}.{target}' for n in having)}."
            )
        path, port = having[0], target
    flat.port(Socket(path, port))
    if wire := flat[path].wires.get(port):
        return document, origin(flat, wire).node
    inside, slash, name = path.rpartition("/")
    feeder = unused_name(port, inner_graph(document.graph, inside).nodes)
    wired = document.edit(lambda g: g.add(feeder, kind).connect(feeder, Socket(name, port)), inside)
    return wired, inside + slash + feeder


def _with_picture(document: Document, path: str) -> Document:
    """A new type that needs an image, where the old one had none, gets that of its reader."""
    inside, _, name = path.rpartition("/")
    graph = inner_graph(document.graph, inside)
    if "image" in graph[name].wires or "image" not in graph[name].type.inputs:
        return document
    readers = (graph[target.node] for target in graph.consumers(name))
    images = (reader.wires["image"] for reader in readers if "image" in reader.wires)
    image = next((each for each in images if name not in graph.upstream(each.node)), None)
    if image is None:
        return document
    return document.edit(lambda g: g.connect(image, Socket(name, "image")), inside)


def _is_for_other_types(
    setting: Socket, document: Document, swaps: Mapping[str, Sequence[NodeType]]
) -> bool:
    others_have_it = any(setting.port in kind.inputs for kind in swaps.get(setting.node, ()))
    return others_have_it and setting.port not in document.flat[setting.node].type.inputs


def _as_text(value: Any) -> str:
    plain = to_json(value.item() if hasattr(value, "item") else value)  # From a NumPy range.
    return plain if isinstance(plain, str) else json.dumps(plain)
