"""ORMBG (Schirrmacher, 2024): an IS-Net (Qin et al., 2022) that gives the matte of people."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from threading import Lock
from typing import Annotated, Any, TypeAlias

import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import DerivedBy, Model, checkpoint, from_hugging_face, node
from photograft.values import Array, Value, patch_grid
from photograft_nodes.backbones._stored import stored
from photograft_nodes.backbones.runtime import once, open_session

ORMBG = Model(
    name="ormbg",
    purpose="The outlines of people, with their hair",
    licence="Apache-2.0",
    source="https://huggingface.co/onnx-community/ormbg-ONNX",
    files={"model.onnx": "2830b6f461809cdc7e2f15d19fc1a898b14ad53504640d4147b525d53ebb09c9"},
    download=from_hugging_face(
        "onnx-community/ormbg-ONNX",
        "onnx/model.onnx",
        revision="034e2d884afbab897e10e78fc5bb566b29533fd6",
    ),
    megabytes=176,
)

_STRIDE = 64
"""The network halves a picture six times, so its sides must be multiples of this."""
_SIDES = 256, 768
_running = Lock()


@dataclass(frozen=True, eq=False)
class PortraitMatter(Value, ABC, tag="photograft.portrait_matter"):
    """A network that mattes people. A plug-in subclasses it to bring its own."""

    @abstractmethod
    def matte(self, srgb: Array) -> Array:
        """The coverage (height, width) of the people in float32 sRGB pixels."""


@dataclass(frozen=True, eq=False)
class Ormbg(PortraitMatter, tag="photograft.ormbg"):
    """It knows nothing else well: it may keep an animal, and makes a blur of most things."""

    def matte(self, srgb: Array) -> Array:
        checkpoint()
        shape = srgb.shape[0], srgb.shape[1]
        side = int(np.clip(1.5 * np.sqrt(np.prod(shape)), *_SIDES))
        rows, columns = patch_grid(shape, (side // _STRIDE) ** 2)
        planes = resize(srgb, (rows * _STRIDE, columns * _STRIDE)).transpose(2, 0, 1)
        with _running:  # One at a time bounds the memory.
            [[[matte]]] = _network().run(None, {"pixel_values": np.ascontiguousarray(planes[None])})
        return resize(matte, shape)


@node("backbone.ormbg")
def ormbg() -> PortraitMatter:
    """ORMBG: the network that mattes the hair of people."""
    return Ormbg()


DefaultMatter: TypeAlias = Annotated[PortraitMatter, DerivedBy(ormbg)]
"""An input that, unwired, is ORMBG."""


@once
def _network() -> Any:
    return open_session(stored(ORMBG, "network", _for_any_size, "ormbg.py"), keeps_scratch=False)


def _for_any_size() -> bytes:
    """The published file takes only 1,024 by 1,024, because it names the size of each doubling."""
    import onnx

    model = onnx.load(ORMBG.path("model.onnx"))
    graph = model.graph
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, 1, 2, 2], "f"), "double"))
    sizes = set()
    for step in graph.node:
        if step.op_type == "Resize":
            sizes.add(step.input[3])
            step.input[2:] = ["double"]
    for unused in [each for each in graph.initializer if each.name in sizes]:
        graph.initializer.remove(unused)
    del graph.value_info[:]
    for end in (*graph.input, *graph.output):
        rows, columns = end.type.tensor_type.shape.dim[2:]
        rows.dim_param, columns.dim_param = "rows", "columns"
    serialised: bytes = model.SerializeToString()
    return serialised
