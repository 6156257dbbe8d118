"""SAM 2.1 tiny's image encoder, a Hiera (Ryali et al., 2023) and its neck, as an ONNX graph.

Tokens are kept in Z-order. Any window whose side is a power of two is then a run of rows, and so
are the four tokens that pooling merges, so the first stages never rearrange memory.
"""

import cv2
import numpy as np

from photograft.values import Array, Arrays
from photograft_nodes.backbones._builder import GraphBuilder

_HIERA, _NECK = "vision_encoder.backbone", "vision_encoder.neck.convs"
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_HEAD_WIDTH = 96
_GLOBAL_BLOCKS = 5, 7, 9
_TILES = 16


def build(weights: Arrays) -> bytes:
    """Takes uint8 "pixels" (1024, 1024, 3); gives float16 "coarse", "middle" and "fine"."""
    graph = GraphBuilder("sam_encoder", weights)
    tiles = graph.reshape(_patches(graph), _TILES, -1, _HEAD_WIDTH)
    # The first four blocks see only small windows. Tile by tile, they stay in the cache.
    x, middle, fine = graph.scan(tiles, _local_blocks)
    x = graph.reshape(x, 64 * 64, -1)
    for block in range(4, 10):
        x = _block(graph, x, block, side=64, window=64 if block in _GLOBAL_BLOCKS else 14)
    top = _block(graph, _block(graph, x, 10, side=64, window=14), 11, side=32, window=7)

    def lateral(x: str, level: int, *shape: int) -> str:
        matrix, bias = pointwise(weights, f"{_NECK}.{level}")
        return graph.reshape(_linear(graph, x, matrix, bias), *shape)

    coarse = graph.op("Add", lateral(x, 1, -1, 4, 256), lateral(top, 0, -1, 1, 256))
    coarse = graph.op("Add", coarse, weights["no_memory_embedding"])
    for name, x, width in (("coarse", coarse, 256), ("middle", middle, 64), ("fine", fine, 32)):
        graph.output(name, graph.cast(graph.reshape(x, -1, width), np.float16), dtype=np.float16)
    return graph.serialise()


def z_order(side: int) -> Array:
    """For each place along the Z-order curve of a square grid, its index row by row."""
    bits = side.bit_length() - 1
    interleaved = np.arange(2 * bits).reshape(2, bits).T.ravel()
    return np.arange(side**2).reshape([2] * (2 * bits)).transpose(interleaved).ravel()


def pointwise(weights: Arrays, layer: str) -> tuple[Array, Array]:
    """The matrix and bias of a convolution whose stride is its size, for pixels in Z-order."""
    kernel = weights[f"{layer}.weight"]
    return kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)), weights[f"{layer}.bias"]


def _patches(graph: GraphBuilder) -> str:
    weights, layer = graph.weights, f"{_HIERA}.patch_embed.projection"
    pixels = graph.cast(graph.input("pixels", (1024, 1024, 3), np.uint8), np.float32)
    planes = graph.reshape(graph.transpose(pixels, 2, 0, 1), 1, 3, 1024, 1024)
    kernel = weights[f"{layer}.weight"] / _SPREAD[:, None, None]
    centred = graph.op("Sub", planes, _MEAN[:, None, None])
    x = graph.op("Conv", centred, kernel, weights[f"{layer}.bias"], strides=(4, 4), pads=[3] * 4)
    smooth = [
        cv2.resize(plane, (256, 256), interpolation=cv2.INTER_CUBIC)
        for plane in weights[f"{_HIERA}.pos_embed"][0]
    ]
    positions = np.tile(weights[f"{_HIERA}.pos_embed_window"], (32, 32)) + smooth
    rows = graph.transpose(graph.reshape(graph.op("Add", x, positions), _HEAD_WIDTH, -1), 1, 0)
    return graph.op("Gather", rows, z_order(256))


def _local_blocks(graph: GraphBuilder, x: str) -> list[str]:
    def skip(x: str, level: int, layer: str) -> str:
        """The neck's convolution and the decoder's, as one."""
        first, shift = pointwise(graph.weights, f"{_NECK}.{level}")
        second, bias = pointwise(graph.weights, f"mask_decoder.{layer}")
        return _linear(graph, x, first @ second, shift @ second + bias)

    fine = _block(graph, x, 0, side=64, window=8)
    middle = _block(graph, _block(graph, fine, 1, side=64, window=8), 2, side=32, window=4)
    x = _block(graph, middle, 3, side=32, window=4)
    return [x, skip(middle, 2, "conv_s1"), skip(fine, 3, "conv_s0")]


def _block(graph: GraphBuilder, x: str, index: int, side: int, window: int) -> str:
    """One transformer block on a grid of `side`. One that widens the tokens also pools them."""
    weights, layer = graph.weights, f"{_HIERA}.blocks.{index}"
    matrices = np.split(weights[f"{layer}.attn.qkv.weight"].T, 3, axis=1)
    query_bias, _, value_bias = np.split(weights[f"{layer}.attn.qkv.bias"], 3)
    width, pools = len(query_bias), f"{layer}.proj.weight" in weights

    def pooled(x: str) -> str:
        return graph.op("ReduceMax", graph.reshape(x, -1, 4, width), np.array([1]), keepdims=0)

    normed = graph.norm(x, f"{layer}.layer_norm1")
    query = graph.product_int8(normed, matrices[0], query_bias)
    if pools:
        x, query = pooled(graph.dense(normed, f"{layer}.proj")), pooled(query)
    # Softmax cancels the keys' bias, and the values' is added after it. Padding then has keys and
    # values of zero, so it need not pass through the matrices.
    key, value = (graph.product_int8(normed, m) for m in matrices[1:])
    queries = (side // 2, window // 2) if pools else (side, window)
    attended = graph.attention(
        _windows(graph, query, *queries, width),
        _windows(graph, key, side, window, width),
        _windows(graph, value, side, window, width),
        heads=width // _HEAD_WIDTH,
    )
    attended = graph.reshape(attended, -1, width)
    if side % window:
        attended = graph.op("Gather", attended, _padded(*queries).argsort()[: queries[0] ** 2])
    matrix = weights[f"{layer}.attn.proj.weight"].T
    bias = weights[f"{layer}.attn.proj.bias"] + value_bias @ matrix
    x = graph.op("Add", x, graph.product_int8(attended, matrix, bias))
    hidden = graph.dense_int8(graph.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp.proj_in")
    return graph.op("Add", x, graph.dense_int8(graph.op("Gelu", hidden), f"{layer}.mlp.proj_out"))


def _windows(graph: GraphBuilder, x: str, side: int, window: int, width: int) -> str:
    if side % window:
        with_zeros = graph.op("Concat", x, np.zeros((1, width), np.float32), axis=0)
        x = graph.op("Gather", with_zeros, _padded(side, window))
    return graph.reshape(x, -1, window**2, width)


def _padded(side: int, window: int) -> Array:
    """The tokens of each window in turn. Padding is the token after the last."""
    grid = z_order(side).argsort().reshape(side, side)
    grid = np.pad(grid, (0, -side % window), constant_values=side**2)
    count = len(grid) // window
    return grid.reshape(count, window, count, window).transpose(0, 2, 1, 3).ravel()


def _linear(graph: GraphBuilder, x: str, matrix: Array, bias: Array) -> str:
    return graph.op("Add", graph.op("MatMul", x, np.ascontiguousarray(matrix)), bias)
