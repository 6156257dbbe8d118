"""DINOv2-small (Oquab et al., 2023) as an ONNX graph, built from its published weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from photograft.values import Array

LAYERS, HEADS, WIDTH = 12, 6, 384


def build(weights: Mapping[str, Array]) -> bytes:
    """Takes "patches" (pictures, tokens, 3 x 14 x 14) and "positions"; gives "tokens".

    The first patch must be zeros, and its position must hold the class token.
    """
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def op(kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for source in inputs:
            if not isinstance(source, str):
                constants.append(numpy_helper.from_array(source, f"constant{len(constants)}"))
            names.append(source if isinstance(source, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def dense(x: str, name: str, scale: Array | float = 1.0) -> str:
        matrix = np.ascontiguousarray(weights[f"{name}.weight"].T * scale)
        return op("Add", op("MatMul", x, matrix), weights[f"{name}.bias"] * scale)

    def norm(x: str, name: str) -> str:
        gain, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return op("LayerNormalization", x, gain, bias, epsilon=1e-6)

    projection = weights["embeddings.patch_embeddings.projection.weight"].reshape(WIDTH, -1)
    x = op("Add", op("MatMul", "patches", np.ascontiguousarray(projection.T)), "positions")
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        normed = norm(x, f"{layer}.norm1")
        parts = (
            dense(normed, f"{layer}.attention.attention.{p}") for p in ("query", "key", "value")
        )
        attended = op("MultiHeadAttention", *parts, num_heads=HEADS, domain="com.microsoft")
        scale = weights[f"{layer}.layer_scale1.lambda1"]
        x = op("Add", x, dense(attended, f"{layer}.attention.output.dense", scale))
        hidden = op("Gelu", dense(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        scale = weights[f"{layer}.layer_scale2.lambda1"]
        x = op("Add", x, dense(hidden, f"{layer}.mlp.fc2", scale))
    nodes.append(helper.make_node("Identity", [norm(x, "layernorm")], ["tokens"]))

    def tensor(name: str, *shape: str | int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    inputs = [tensor("patches", "b", "n", projection.shape[1]), tensor("positions", "n", WIDTH)]
    graph = helper.make_graph(
        nodes, "dinov2", inputs, [tensor("tokens", "b", "n", WIDTH)], constants
    )
    operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
    return bytes(model.SerializeToString())
