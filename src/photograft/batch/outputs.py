"""What a graph's wiring says of its results: their kind of file, transparency and masks."""

from typing import Any, NamedTuple

from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import GroupType, origin
from photograft.errors import FileError
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.layers import LAYERED_SUFFIXES
from photograft.io.photos.write import LOSSLESS_SUFFIX
from photograft.values import Image, Mask, Setting, Trimap, Value


def fixed_suffix(kind: Any, delivery: Delivery) -> str | None:
    """The suffix for values of a type. None means that it depends on the photo."""
    if delivery.suffix in LAYERED_SUFFIXES and kind is not Image:
        raise FileError(f"Only a picture can be written in layers, as {delivery.format}.")
    if kind is Image or kind is Any:
        return delivery.suffix
    if kind in (Mask, Trimap):
        return delivery.suffix or LOSSLESS_SUFFIX
    has_arrays = (
        isinstance(kind, type) and issubclass(kind, Value) and not issubclass(kind, Setting)
    )
    return ".npz" if has_arrays else ".json"


def makes_transparent(flat: Graph, output: Socket) -> bool:
    """Whether a node with the role "alpha" lies behind the first pictures, in any branch."""
    pending, seen = [output], set[Socket]()
    while pending:
        node = flat[(source := origin(flat, pending.pop())).node]
        if not node.bypassed and node.type.input_for("alpha") in node.wires:
            return True
        pictures = wires_of(flat, source.node, Image)
        ports = (p for n, p in enumerate(pictures) if not n or node.type.inputs[p].when)
        pending += (unseen := {pictures[port] for port in ports} - seen)
        seen |= unseen
    return False


class UsedMask(NamedTuple):
    mask: Socket
    picture: Socket | None
    """The image that it is used on, which says where it lies in the photo."""


def masks_of(flat: Graph, output: Socket) -> dict[str, UsedMask]:
    """The masks that go into a result's pictures, by what each adds to the result's name."""
    used = {
        origin(flat, wire): next(iter(wires_of(flat, name, Image).values()), None)
        for name in flat.upstream(output.node)
        if not (flat[name].bypassed or isinstance(flat[name].type, GroupType))
        and flat.output_type(Socket(name)) is Image
        for wire in wires_of(flat, name, Mask).values()
    }
    endings = (f"-{source}".replace("/", ".") if len(used) > 1 else "" for source in used)
    return {f"-mask{end}": UsedMask(*each) for end, each in zip(endings, used.items(), strict=True)}


def wires_of(graph: Graph, name: str, kind: type) -> dict[str, Socket]:
    """A node's wires that carry one type, by port, in the order of its inputs."""
    node = graph[name]
    wires = {port: node.wires[port] for port in node.type.inputs if port in node.wires}
    return {port: wire for port, wire in wires.items() if graph.output_type(wire) is kind}
