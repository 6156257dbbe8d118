"""Recording in a file what its types of node were like, and updating nodes by that record."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from itertools import chain
from pathlib import Path

import msgspec

from photograft.engine.declare import NodeType, UnknownType
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType
from photograft.engine.migration import SavedNode, migrate
from photograft.engine.registry import Registry
from photograft.errors import GraphError
from photograft.io.graphs.schema import GraphEntry, NodeEntry, TypeEntry


def types_in(graph: Graph) -> dict[str, TypeEntry]:
    """The version and the defaults of each type in a flat graph."""
    kinds = {node.type.name: node.type for node in graph.nodes.values()}
    return {
        name: TypeEntry(version=kind.lineage.version, defaults=_defaults(kind))
        for name, kind in sorted(kinds.items())
        if not isinstance(kind, GroupType)
    }


def type_of(node: NodeEntry, types: Mapping[str, TypeEntry], registry: Registry) -> NodeType:
    """The installed type, or else a stand-in that keeps the file's record of it."""
    recorded = types.get(node.type, TypeEntry())
    return registry.get(node.type) or UnknownType.named(
        node.type, recorded.version, recorded.defaults
    )


def update_nodes(graph: GraphEntry, types: Mapping[str, TypeEntry], registry: Registry) -> None:
    """Migrate, in place, the nodes of a graph and of the groups in it."""
    for name, node in graph.nodes.items():
        if node.type in registry.retired and not registry.get(node.type):
            node.type, node.graph = (
                "group",
                msgspec.convert(registry.retired[node.type], GraphEntry),
            )
        elif node.graph:
            update_nodes(node.graph, types, registry)
        elif (kind := registry.get(node.type)) and (
            recorded := types.get(node.type) or _version_written_for(graph, name, kind)
        ):
            _update_node(graph, name, recorded, kind)


def _version_written_for(graph: GraphEntry, name: str, kind: NodeType) -> TypeEntry | None:
    """For a file that records no versions, as one written by hand: the latest that suits a node.

    None if that is today's. None also if none suits, so that the mistake is reported as it stands.
    """
    if not kind.lineage.migrations or _suits(graph, name, kind):
        return None
    for version in range(kind.lineage.version - 1, 0, -1):
        nodes, inputs = {name: deepcopy(graph.nodes[name])}, deepcopy(graph.inputs)
        trial = GraphEntry(nodes=nodes, inputs=inputs)
        with suppress(GraphError):
            _update_node(trial, name, recorded := TypeEntry(version), kind)
            if _suits(trial, name, kind):
                return recorded
    return None


def _suits(graph: GraphEntry, name: str, kind: NodeType) -> bool:
    node, fed = graph.nodes[name], map(Socket.of, chain(*graph.inputs.values()))
    if not {*node.settings, *node.wires, *(s.port for s in fed if s.node == name)} <= {
        *kind.inputs
    }:
        return False
    try:
        for port, raw in node.settings.items():
            kind.inputs[port].parse(raw)
    except ValueError:
        return False
    return True


def _update_node(graph: GraphEntry, name: str, recorded: TypeEntry, kind: NodeType) -> None:
    if recorded.version > kind.lineage.version:
        raise GraphError(
            f"Node '{name}' was saved by version {recorded.version} of '{kind.name}', and version "
            f"{kind.lineage.version} is installed. Upgrade to open it."
        )
    node = graph.nodes[name]
    saved = SavedNode(dict(node.settings), dict(node.wires))
    for outer, fed in graph.inputs.items():
        for socket in map(Socket.of, fed):
            if socket.node == name:
                saved.promoted.setdefault(socket.port, []).append(outer)
    try:
        migrate(name, saved, recorded.version, recorded.defaults, kind.lineage, kind.inputs)
    except Exception as error:  # A plug-in's migration may raise anything.
        raise GraphError(
            f"Node '{name}' cannot be updated from version {recorded.version} of "
            f"'{kind.name}': {error!r}."
        ) from error
    node.settings, node.wires = saved.settings, saved.wires
    for outer, fed in graph.inputs.items():
        # What stays keeps its place, since the first socket gives the group's input its type.
        own = [str(Socket(name, port)) for port, by in saved.promoted.items() if outer in by]
        kept = [target for target in fed if Socket.of(target).node != name or target in own]
        fed[:] = dict.fromkeys([*kept, *own])


def _defaults(kind: NodeType) -> dict[str, object]:
    if isinstance(kind, UnknownType):
        return dict(kind.defaults)
    return {
        name: None if port.type is Path else port.default_as_json  # A default file is the type's.
        for name, port in kind.inputs.items()
        if port.is_setting
    }
