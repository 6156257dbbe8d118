"""Finding a node's inputs by their type, role and order. Their names mean nothing to the editor."""

from typing import Any

from photograft.engine.declare import NodeType
from photograft.engine.graph import Node, Socket

GUESS, OUTLINE, SCRIBBLES, LABEL_NAMES = "guess", "outline", "scribbles", "label_names"
PROMPTS, MIN_CONFIDENCE = "prompts", "min_confidence"
CROP_EDGES = "crop_left", "crop_top", "crop_right", "crop_bottom"
ON_PHOTO = "on_photo"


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
