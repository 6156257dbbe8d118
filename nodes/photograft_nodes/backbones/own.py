"""A user's own ONNX file as a backbone."""

import hashlib
import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from photograft.imaging.resample import centres, sample
from photograft.sdk import FileError, node
from photograft.values import Array, Backbone, Embedding, Shape
from photograft_nodes.backbones.onnx_file import Channels, PictureNetwork, Scaling, read_model

_PROBE = (224, 224)
"""A size that all the usual patch sizes divide."""


@dataclass(frozen=True, eq=False)
class OnnxBackbone(Backbone, tag="photograft.backbone.onnx"):
    """It holds the file's content, so that it survives the file's being moved or changed."""

    content: bytes
    scaling: Scaling
    channels: Channels

    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        wanted = grid[0] * self.patch_size, grid[1] * self.patch_size
        try:
            whole, patches = _embed(
                self.content, srgb, wanted, self.scaling, self.channels, self.width
            )
        except ValueError as error:
            raise FileError(f"Cannot use the backbone '{self.identity}': {error}") from error
        if patches.shape[:2] != grid:
            patches = sample(patches, centres(grid)).astype(np.float32)
        return Embedding(whole, patches)


@node("backbone.onnx")
def onnx_backbone(
    model: Path, scaling: Scaling = "imagenet", channels: Channels = "rgb"
) -> Backbone:
    """Your own ONNX network, as a backbone.

    It takes one picture. Its first output is a map of features, or a transformer's tokens with any
    class and register tokens first. The width and the patch size are found by running it once.
    """
    try:
        content = read_model(model)
        grey = np.full((*_PROBE, 3), 0.5, np.float32)
        rows, _, width = _embed(content, grey, _PROBE, scaling, channels).patches.shape
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot use the model {model}: {error}") from error
    patch_size = max(1, round(_network(content).input_shape(_PROBE)[0] / rows))
    identity = f"onnx {hashlib.sha256(content).hexdigest()[:16]}, {scaling}, {channels}"
    return OnnxBackbone(identity, width, patch_size, content, scaling, channels)


_network = lru_cache(maxsize=2)(PictureNetwork.opened)


def _embed(
    content: bytes, srgb: Array, wanted: Shape, scaling: Scaling, channels: Channels, depth: int = 0
) -> Embedding:
    """`depth` is the number of features, once that is known."""
    network = _network(content)
    output = network.run(srgb, wanted, scaling, channels).astype(np.float32)
    height, width = network.input_shape(wanted)
    if output.ndim == 4 and (planes := network.as_planes(output, wanted, depth)) is not None:
        patches = np.ascontiguousarray(planes.transpose(1, 2, 0))
        return Embedding(patches.mean(axis=(0, 1)), patches)
    if output.ndim == 3 and len(output) == 1 and output.size:
        [tokens], common = output, math.gcd(height, width)
        for side in (side for side in range(1, common + 1) if common % side == 0):
            rows, columns = height // side, width // side
            if rows * columns <= len(tokens) < 2 * rows * columns and min(rows, columns) > 1:
                whole = tokens[0] if len(tokens) > rows * columns else tokens.mean(axis=0)
                return Embedding(whole, tokens[-rows * columns :].reshape(rows, columns, -1))
    raise ValueError(
        f"its first output, {list(output.shape)}, is neither a map of features nor the tokens of "
        f"a picture of {width} x {height} pixels."
    )
