"""DINOv2 (Oquab et al., 2023) as an ONNX graph, built from its published weights."""

from collections.abc import Mapping

import numpy as np

from photograft.values import Array
from photograft_nodes.backbones._builder import GraphBuilder

_LAYERS, _MIDWAY, _HEAD_WIDTH = 12, 9, 64


def build(weights: Mapping[str, Array]) -> bytes:
    """Takes "patches" (pictures, tokens, 3 x 14 x 14) and "positions"; gives "tokens", "midway".

    The first patch must be zeros, and its position must hold the class token.
    """
    net = GraphBuilder("dinov2", weights)
    kernels = weights["embeddings.patch_embeddings.projection.weight"]
    width = len(kernels)
    projection = np.ascontiguousarray(kernels.reshape(width, -1).T)
    x = net.op("MatMul", net.input("patches", ("b", "n", len(projection))), projection)
    x = net.op("Add", x, net.input("positions", ("n", width)))
    for index in range(_LAYERS):
        if index == _MIDWAY:
            midway = net.cast(net.norm(x, "layernorm"), np.float16)
        layer = f"encoder.layer.{index}"
        normed = net.norm(x, f"{layer}.norm1")
        query, key, value = (
            net.dense(normed, f"{layer}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        attended = net.attention(query, key, value, width // _HEAD_WIDTH)
        scale = weights[f"{layer}.layer_scale1.lambda1"]
        x = net.op("Add", x, net.dense(attended, f"{layer}.attention.output.dense", scale))
        hidden = net.op("Gelu", net.dense(net.norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        scale = weights[f"{layer}.layer_scale2.lambda1"]
        x = net.op("Add", x, net.dense(hidden, f"{layer}.mlp.fc2", scale))
    net.output("tokens", net.norm(x, "layernorm"), ("b", "n", width))
    net.output("midway", midway, ("b", "n", width), np.float16)
    return net.serialise()
