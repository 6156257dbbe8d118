"""Building an ONNX graph from a network's published weights, so that users need no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper

from photograft.values import Array

Dimensions = Sequence[str | int] | None
"""A tensor's shape, in which a name stands for a size that varies. None leaves it open."""


class GraphBuilder:
    """Collects operators. Tensors are passed by name, and weights by their PyTorch layer's name."""

    def __init__(self, name: str, weights: Mapping[str, Array]) -> None:
        self.name, self.weights = name, weights
        self._nodes: list[NodeProto] = []
        self._constants: list[bytes] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, shape: Dimensions, dtype: Any = np.float32) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def output(self, name: str, x: str, shape: Dimensions = None, dtype: Any = np.float32) -> None:
        self._nodes.append(helper.make_node("Identity", [x], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add an operator of opset 20 with one output. Arrays among its inputs become constants."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self._nodes.append(
            helper.make_node(kind, names, [f"{self.name}.value{len(self._nodes)}"], **attributes)
        )
        return str(self._nodes[-1].output[0])

    def constant(self, values: Array) -> str:
        name = f"{self.name}.constant{len(self._constants)}"
        holder = GraphProto(initializer=[numpy_helper.from_array(values, name)])
        self._constants.append(holder.SerializeToString())
        return name

    def reshape(self, x: str, *shape: int) -> str:
        """A size of 0 keeps the input's, and -1 takes what is left."""
        return self.op("Reshape", x, np.array(shape, np.int64))

    def transpose(self, x: str, *axes: int) -> str:
        return self.op("Transpose", x, perm=axes)

    def cast(self, x: str, dtype: Any) -> str:
        return self.op("Cast", x, to=_element_type(dtype))

    def scan(self, x: str, body: Callable[["GraphBuilder", str], list[str]]) -> list[str]:
        """Run the operators that `body` adds on each slice of `x`, and stack each result."""
        inner = GraphBuilder(f"{self.name}.scan{len(self._nodes)}", self.weights)
        results = body(inner, inner.input(f"{inner.name}.slice", None))
        for index, result in enumerate(results):
            inner.output(f"{inner.name}.result{index}", result)
        stacks = [f"{inner.name}.stack{index}" for index in range(len(results))]
        self._nodes.append(
            helper.make_node(
                "Scan",
                [x],
                stacks,
                body=GraphProto.FromString(b"".join(inner._pieces())),
                num_scan_inputs=1,
            )
        )
        return stacks

    def dense(self, x: str, layer: str, scale: Array | float = 1.0) -> str:
        """A linear layer. A `scale` of its outputs is folded into the weights."""
        matrix = np.ascontiguousarray(self.weights[f"{layer}.weight"].T * scale)
        return self.op("Add", self.op("MatMul", x, matrix), self.weights[f"{layer}.bias"] * scale)

    def product_int8(self, x: str, matrix: Array, bias: Array | None = None) -> str:
        """`x @ matrix + bias` in integers, which is nearly twice as fast.

        The weights use seven bits, since processors without VNNI would overflow with eight.
        """
        steps = np.abs(matrix).max(axis=0) / 63
        levels = np.ascontiguousarray(np.rint(matrix / steps).astype(np.int8))
        inputs = [levels, steps, np.zeros(len(steps), np.int8), *([] if bias is None else [bias])]
        return self.op("DynamicQuantizeMatMul", x, *inputs, domain="com.microsoft")

    def dense_int8(self, x: str, layer: str) -> str:
        """A linear layer in integers."""
        return self.product_int8(
            x, self.weights[f"{layer}.weight"].T, self.weights[f"{layer}.bias"]
        )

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
        """The model, as `runtime.open_session` takes it.

        Protobuf merges messages that are joined. Joining them copies the weights once, where
        onnx.helper copies them four times.
        """
        pieces = self._pieces()
        operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        before, after = ModelProto(ir_version=9), ModelProto(opset_import=operator_sets)
        header = _field_header(ModelProto.GRAPH_FIELD_NUMBER, sum(map(len, pieces)))
        return b"".join([before.SerializeToString(), header, *pieces, after.SerializeToString()])

    def _pieces(self) -> list[bytes]:
        """Of the serialised graph."""
        operators = GraphProto(node=self._nodes, name=self.name)
        ports = GraphProto(input=self._inputs, output=self._outputs)
        return [operators.SerializeToString(), *self._constants, ports.SerializeToString()]


def _field_header(number: int, length: int) -> bytes:
    """What protobuf puts before a nested message: its field and type, then a varint length."""
    digits = [length >> shift & 0x7F for shift in range(0, length.bit_length(), 7)]
    return bytes([number << 3 | 2, *(digit | 0x80 for digit in digits[:-1]), digits[-1]])


def _element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
