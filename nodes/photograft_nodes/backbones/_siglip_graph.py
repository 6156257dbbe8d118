"""SigLIP base (Zhai et al., 2023) as four ONNX graphs, built from its published weights."""

from collections.abc import Mapping

import numpy as np

from photograft.values import Array
from photograft_nodes.backbones._builder import GraphBuilder

_LAYERS, _HEADS, _WIDTH, _PATCH, _TRAINED_GRID = 12, 12, 768, 16, 14


def positions(weights: Mapping[str, Array]) -> bytes:
    """Takes "grid" (rows, columns); gives what is added to each patch, (1, 768, rows, columns)."""
    net = GraphBuilder("positions", weights)
    trained = weights["vision_model.embeddings.position_embedding.weight"].T
    trained = np.ascontiguousarray(trained).reshape(1, _WIDTH, _TRAINED_GRID, _TRAINED_GRID)
    shape = net.op(
        "Concat", np.array([1, _WIDTH], np.int64), net.input("grid", (2,), np.int64), axis=0
    )
    net.output("positions", net.op("Resize", trained, "", "", shape, mode="cubic"))
    return net.serialise()


def vision(weights: Mapping[str, Array]) -> bytes:
    """Takes "pixels" (1, 3, height, width) from -1 to 1, and "positions"; gives "tokens"."""
    net, layer = GraphBuilder("vision", weights), "vision_model.embeddings"
    x = net.op(
        "Conv",
        net.input("pixels", (1, 3, "height", "width")),
        weights[f"{layer}.patch_embedding.weight"],
        weights[f"{layer}.patch_embedding.bias"],
        strides=(_PATCH, _PATCH),
    )
    x = net.op("Add", x, net.input("positions", (1, _WIDTH, "rows", "columns")))
    x = _encoder(net, net.transpose(net.reshape(x, 1, _WIDTH, -1), 0, 2, 1), "vision_model")
    net.output("tokens", net.norm(x, "vision_model.post_layernorm"))
    return net.serialise()


def pooling(weights: Mapping[str, Array]) -> bytes:
    """Takes "tokens" (patches, 768) and "bias" (regions, 1, patches); gives "vectors".

    The bias is added to the logits of the head's attention, and so confines it to a region. There
    is one fixed query, so it is folded into the keys' weights.
    """
    net, layer = GraphBuilder("pooling", weights), "vision_model.head"
    to_query, to_key, to_value = np.split(weights[f"{layer}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(weights[f"{layer}.attention.in_proj_bias"], 3)
    query = (to_query @ weights[f"{layer}.probe"].ravel() + query_bias).reshape(_HEADS, -1)
    to_logits = np.einsum("hd,hdc->hc", query, to_key.reshape(_HEADS, -1, _WIDTH))
    tokens = net.input("tokens", ("patches", _WIDTH))
    logits = net.op("MatMul", to_logits / query.shape[1] ** 0.5, net.transpose(tokens, 1, 0))
    logits = net.op("Add", logits, net.input("bias", ("regions", 1, "patches")))
    means = net.transpose(net.op("MatMul", net.op("Softmax", logits), tokens), 1, 0, 2)
    by_head = np.ascontiguousarray(to_value.reshape(_HEADS, -1, _WIDTH).transpose(0, 2, 1))
    values = net.reshape(net.transpose(net.op("MatMul", means, by_head), 1, 0, 2), -1, _WIDTH)
    x = net.dense(net.op("Add", values, value_bias), f"{layer}.attention.out_proj")
    hidden = _gelu(net, net.dense(net.norm(x, f"{layer}.layernorm"), f"{layer}.mlp.fc1"))
    net.output("vectors", net.op("Add", x, net.dense(hidden, f"{layer}.mlp.fc2")))
    return net.serialise()


def text(weights: Mapping[str, Array]) -> bytes:
    """Takes "ids" (1, 64); gives "vector" (1, 768)."""
    net, layer = GraphBuilder("text", weights), "text_model.embeddings"
    table = weights[f"{layer}.token_embedding.weight"].astype(np.float16)
    x = net.cast(net.op("Gather", table, net.input("ids", (1, 64), np.int64)), np.float32)
    x = net.op("Add", x, weights[f"{layer}.position_embedding.weight"])
    # A few of its hidden units are so large that 8 bits would leave nothing of the others.
    x = _encoder(net, x, "text_model", exact_mlp_output=True)
    last = net.op("Gather", net.norm(x, "text_model.final_layer_norm"), np.array(-1), axis=1)
    net.output("vector", net.dense(last, "text_model.head"))
    return net.serialise()


def _encoder(net: GraphBuilder, x: str, tower: str, exact_mlp_output: bool = False) -> str:
    for layer in (f"{tower}.encoder.layers.{index}" for index in range(_LAYERS)):
        normed = net.norm(x, f"{layer}.layer_norm1")
        query, key, value = (net.dense_int8(normed, f"{layer}.self_attn.{p}_proj") for p in "qkv")
        attended = net.attention(query, key, value, _HEADS)
        x = net.op("Add", x, net.dense_int8(attended, f"{layer}.self_attn.out_proj"))
        normed = net.norm(x, f"{layer}.layer_norm2")
        hidden = _gelu(net, net.dense_int8(normed, f"{layer}.mlp.fc1"))
        dense = net.dense if exact_mlp_output else net.dense_int8
        x = net.op("Add", x, dense(hidden, f"{layer}.mlp.fc2"))
    return x


def _gelu(net: GraphBuilder, x: str) -> str:
    return net.op("Gelu", x, approximate="tanh")
