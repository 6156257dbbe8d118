"""SAM 2.1 tiny's prompt encoder and mask decoder as an ONNX graph, on features in Z-order.

A prompt has about eight tokens and the photo 4,096. So wherever the two attend to each other, the
photo's projections are folded into the prompt's side, which halves the work of a click.
"""

import numpy as np

from photograft.imaging.resample import centres
from photograft.values import Array, Arrays
from photograft_nodes.backbones._builder import GraphBuilder
from photograft_nodes.backbones._sam_encoder import pointwise, z_order

_WIDTH, _HEADS, _HEAD_WIDTH, _MASKS = 256, 8, 16, 4
_EPSILON = 1e-5


def build(weights: Arrays) -> bytes:
    """Takes the encoder's outputs and a prompt; gives "logits" (4, 256, 256) and "scores"."""
    graph = GraphBuilder("sam_decoder", weights)
    coarse, middle, fine = (
        graph.cast(graph.input(name, (side**2, width), np.float16), np.float32)
        for name, side, width in (("coarse", 64, 256), ("middle", 128, 64), ("fine", 256, 32))
    )
    tokens, photo = _transformer(graph, _tokens(graph), graph.op("Add", coarse, _earlier(graph)))

    photo = _upscaled(graph, photo, middle, "mask_decoder.upscale_conv1")
    photo = graph.op("Gelu", graph.norm(photo, "mask_decoder.upscale_layer_norm"))
    photo = graph.op("Gelu", _upscaled(graph, photo, fine, "mask_decoder.upscale_conv2"))
    filters = [
        _head(graph, tokens, 2 + mask, f"mask_decoder.output_hypernetworks_mlps.{mask}")
        for mask in range(_MASKS)
    ]
    logits = graph.op("Gemm", graph.op("Concat", *filters, axis=0), photo, transB=1)
    row_by_row = z_order(256).argsort().reshape(256, 256)
    graph.output("logits", graph.op("Gather", logits, row_by_row, axis=1))
    scores = graph.op("Sigmoid", _head(graph, tokens, 1, "mask_decoder.iou_prediction_head"))
    graph.output("scores", graph.reshape(scores, _MASKS))
    return graph.serialise()


def _tokens(graph: GraphBuilder) -> str:
    """The tokens that become the outputs, one for each point, and the one that ends a prompt."""
    weights = graph.weights
    points = _encoded(graph, graph.input("points", ("points", 2)))
    kinds = graph.input("kinds", ("points",), np.int64)
    meanings = graph.op("Gather", weights["prompt_encoder.point_embed.weight"], kinds)
    names = "obj_score_token", "iou_token", "mask_tokens"
    outputs = np.vstack([weights[f"mask_decoder.{name}.weight"] for name in names])
    end = weights["prompt_encoder.not_a_point_embed.weight"]
    return graph.op("Concat", outputs, graph.op("Add", points, meanings), end, axis=0)


def _encoded(graph: GraphBuilder, positions: str | Array) -> str:
    """Random Fourier features of positions (n, 2)."""
    frequencies = graph.weights["shared_image_embedding.positional_embedding"] * 4 * np.pi
    phases = graph.op("MatMul", graph.op("Sub", positions, np.array(0.5, "f4")), frequencies)
    return graph.op("Concat", graph.op("Sin", phases), graph.op("Cos", phases), axis=1)


def _earlier(graph: GraphBuilder) -> str:
    """What an earlier mask adds to the photo's features, or what the lack of one adds."""
    layer = "prompt_encoder.mask_embed"
    x = graph.op("Gather", graph.reshape(graph.input("earlier", (256, 256)), -1), z_order(256))
    for index in (1, 2):
        matrix, bias = pointwise(graph.weights, f"{layer}.conv{index}")
        x = graph.op("Gemm", graph.reshape(x, -1, len(matrix)), matrix, bias)
        x = graph.op("Gelu", graph.norm(x, f"{layer}.layer_norm{index}"))
    matrix, bias = pointwise(graph.weights, f"{layer}.conv3")
    given = graph.input("has_earlier", (1,))
    lacking = graph.weights["prompt_encoder.no_mask_embed.weight"]
    shift = graph.op("Add", graph.op("Mul", given, bias - lacking), lacking)
    return graph.op("Gemm", graph.op("Mul", x, given), matrix, shift)


def _transformer(graph: GraphBuilder, prompt: str, photo: str) -> tuple[str, str]:
    root = "mask_decoder.transformer"
    positions = _encoded(graph, centres((64, 64)).reshape(-1, 2)[z_order(64)])

    def residual(x: str, change: str, norm: str) -> str:
        return graph.norm(graph.op("Add", x, change), norm, _EPSILON)

    def placed(tokens: str) -> str:
        return graph.op("Add", tokens, prompt)

    tokens = prompt
    for index in range(2):
        layer = f"{root}.layers.{index}"
        if index == 0:
            attended = _among_tokens(graph, tokens, tokens, f"{layer}.self_attn")
            tokens = graph.norm(attended, f"{layer}.layer_norm1", _EPSILON)
        else:
            attended = _among_tokens(graph, placed(tokens), tokens, f"{layer}.self_attn")
            tokens = residual(tokens, attended, f"{layer}.layer_norm1")
        keys = graph.op("Add", photo, positions)
        seen = _from_photo(graph, placed(tokens), keys, photo, f"{layer}.cross_attn_token_to_image")
        tokens = residual(tokens, seen, f"{layer}.layer_norm2")
        hidden = graph.op("Relu", graph.dense(tokens, f"{layer}.mlp.proj_in"))
        change = graph.dense(hidden, f"{layer}.mlp.proj_out")
        tokens = residual(tokens, change, f"{layer}.layer_norm3")
        told = _to_photo(graph, keys, placed(tokens), tokens, f"{layer}.cross_attn_image_to_token")
        photo = residual(photo, told, f"{layer}.layer_norm4")
    keys = graph.op("Add", photo, positions)
    seen = _from_photo(graph, placed(tokens), keys, photo, f"{root}.final_attn_token_to_image")
    return residual(tokens, seen, f"{root}.layer_norm_final_attn"), photo


def _among_tokens(graph: GraphBuilder, keys: str, values: str, layer: str) -> str:
    query, key, value = (
        graph.reshape(graph.dense(x, f"{layer}.{name}_proj"), 1, -1, _WIDTH)
        for name, x in zip("qkv", (keys, keys, values), strict=True)
    )
    attended = graph.reshape(graph.attention(query, key, value, _HEADS), -1, _WIDTH)
    return graph.dense(attended, f"{layer}.o_proj")


def _from_photo(graph: GraphBuilder, tokens: str, keys: str, values: str, layer: str) -> str:
    """What the tokens read in the photo."""
    query = graph.dense(tokens, f"{layer}.q_proj", _HEAD_WIDTH**-0.5)
    query = _through(graph, query, graph.weights[f"{layer}.k_proj.weight"])
    shares = graph.op("Softmax", graph.op("Gemm", query, keys, transB=1))
    mixed = graph.reshape(graph.op("MatMul", shares, values), _HEADS, -1, _WIDTH)
    matrices = graph.weights[f"{layer}.v_proj.weight"].reshape(_HEADS, _HEAD_WIDTH, _WIDTH)
    heads = graph.transpose(graph.op("MatMul", mixed, matrices.transpose(0, 2, 1)), 1, 0, 2)
    joined = graph.op("Add", graph.reshape(heads, 0, -1), graph.weights[f"{layer}.v_proj.bias"])
    return graph.dense(joined, f"{layer}.o_proj")


def _to_photo(graph: GraphBuilder, photo: str, keys: str, values: str, layer: str) -> str:
    """What the photo reads in the tokens."""
    weights, over_tokens = graph.weights, np.array([1])
    key = graph.dense(keys, f"{layer}.k_proj", _HEAD_WIDTH**-0.5)
    shift = _through(graph, key, weights[f"{layer}.q_proj.bias"][:, None])
    key = _through(graph, key, weights[f"{layer}.q_proj.weight"])
    scores = graph.reshape(graph.op("Gemm", key, photo, shift, transB=1), _HEADS, -1, 64 * 64)
    # Softmax itself would first move the axis of the tokens to the end, which is slow.
    shares = graph.op("Exp", graph.op("Sub", scores, graph.op("ReduceMax", scores, over_tokens)))
    shares = graph.op("Div", shares, graph.op("ReduceSum", shares, over_tokens))
    value = graph.dense(values, f"{layer}.v_proj")
    value = _through(graph, value, weights[f"{layer}.o_proj.weight"].T)
    bias = weights[f"{layer}.o_proj.bias"]
    return graph.op("Gemm", graph.reshape(shares, -1, 64 * 64), value, bias, transA=1)


def _through(graph: GraphBuilder, tokens: str, matrix: Array) -> str:
    """Each head's part of each token times that head's rows, as (heads x tokens, columns)."""
    heads = graph.transpose(graph.reshape(tokens, -1, _HEADS, _HEAD_WIDTH), 1, 0, 2)
    product = graph.op("MatMul", heads, matrix.reshape(_HEADS, _HEAD_WIDTH, -1))
    return graph.reshape(product, -1, matrix.shape[1])


def _upscaled(graph: GraphBuilder, x: str, skip: str, layer: str) -> str:
    """A transposed convolution that doubles the size, plus the encoder's features of that size."""
    kernel, bias = graph.weights[f"{layer}.weight"], graph.weights[f"{layer}.bias"]
    matrix = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
    doubled = graph.op("Gemm", x, matrix, np.tile(bias, 4))
    return graph.op("Add", graph.reshape(doubled, -1, len(bias)), skip)


def _head(graph: GraphBuilder, tokens: str, index: int, layer: str) -> str:
    x = graph.op("Gather", tokens, np.array([index]))
    for part in ("proj_in", "layers.0"):
        x = graph.op("Relu", graph.dense(x, f"{layer}.{part}"))
    return graph.dense(x, f"{layer}.proj_out")
