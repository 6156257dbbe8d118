"""Building an ONNX graph from a network's published weights, so that users need no PyTorch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from photograft.values import Array

Dimensions = Sequence[str | int]
"""A tensor's shape, in which a name stands for a size that varies."""


class GraphBuilder:
    """Collects operators. Tensors are passed by name, and weights by their PyTorch layer's name."""

    def __init__(self, name: str, weights: Mapping[str, Array]) -> None:
        self.name, self.weights = name, weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, shape: Dimensions, dtype: Any = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, x: str, shape: Dimensions | None = None) -> None:
        self._nodes.append(helper.make_node("Identity", [x], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add an operator of opset 20 with one output. Arrays among its inputs become constants."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self._nodes.append(
            helper.make_node(kind, names, [f"value{len(self._nodes)}"], **attributes)
        )
        return str(self._nodes[-1].output[0])

    def constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)

    def reshape(self, x: str, *shape: int) -> str:
        """A size of 0 keeps the input's, and -1 takes what is left."""
        return self.op("Reshape", x, np.array(shape, np.int64))

    def transpose(self, x: str, *axes: int) -> str:
        return self.op("Transpose", x, perm=axes)

    def dense(self, x: str, layer: str, scale: Array | float = 1.0) -> str:
        """A linear layer. A `scale` of its outputs is folded into the weights."""
        matrix = np.ascontiguousarray(self.weights[f"{layer}.weight"].T * scale)
        return self.op("Add", self.op("MatMul", x, matrix), self.weights[f"{layer}.bias"] * scale)

    def norm(self, x: str, layer: str, epsilon: float = 1e-6) -> str:
        """Layer normalisation over the last axis."""
        gain, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=epsilon)

    def attention(self, query: str, key: str, value: str, heads: int) -> str:
        """Scaled dot-product attention on (batch, tokens, width), in onnxruntime's fused kernel."""
        return self.op(
            "MultiHeadAttention", query, key, value, num_heads=heads, domain="com.microsoft"
        )

    def serialise(self) -> bytes:
        """The model, as `runtime.open_session` takes it."""
        graph = helper.make_graph(
            self._nodes, self.name, self._inputs, self._outputs, self._constants
        )
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
        return bytes(model.SerializeToString())
