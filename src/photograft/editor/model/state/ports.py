"""Finding a node's inputs by their type, role and order. Their names mean nothing to the editor."""

from typing import Any

from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Node, Socket
from photograft.values import Image

GUESS, OUTLINE, SCRIBBLES, LABEL_NAMES = "guess", "outline", "scribbles", "label_names"
PROMPTS, MIN_CONFIDENCE = "prompts", "min_confidence"
CROP_EDGES = "crop_left", "crop_top", "crop_right", "crop_bottom"
ON_PHOTO = "on_photo"
SOURCE_OFFSET = "source_x", "source_y"


def input_of_type(kind: NodeType, wanted: Any) -> str | None:
    """The first input of a type that has no special role."""
    ports = kind.inputs.items()
    return next((name for name, port in ports if port.type is wanted and not port.role), None)


def source_of_type(node: Node, wanted: Any) -> Socket | None:
    """What is wired to that input."""
    return node.wires.get(input_of_type(node.type, wanted) or "")


def sources_in_order(node: Node) -> list[Socket]:
    """What is wired to a node, in the order of its inputs. The main one comes first."""
    ports = dict.fromkeys([*node.type.inputs, *node.wires])
    return [node.wires[port] for port in ports if port in node.wires]


def picture_source(graph: Graph, name: str) -> Socket | None:
    """The first image that is wired to a node, even to an input that takes a mask as well."""
    return next((s for s in sources_in_order(graph[name]) if graph.output_type(s) is Image), None)
