"""Deep features from DINOv2-small, on onnxruntime."""

from functools import lru_cache
from typing import Annotated, Any, NamedTuple, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import (
    DerivedBy,
    Model,
    Range,
    WorkingImage,
    checkpoint,
    from_hugging_face,
    node,
)
from photograft.values import Array, Arrays, Features, Shape
from photograft_nodes.backbones.runtime import once, open_session

DINOV2 = Model(
    name="dinov2-small",
    purpose="Deep features: selections, scene labels, cut-outs and sketch search",
    licence="Apache-2.0",
    source="https://huggingface.co/facebook/dinov2-small",
    files={"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    download=from_hugging_face("facebook/dinov2-small", "model.safetensors"),
)

PATCH = 14
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


class Embedding(NamedTuple):
    whole: Array
    """The class token: 384 numbers for the picture."""
    patches: Array
    """(rows, columns, 384)"""


@node("features.deep")
def deep_features(image: WorkingImage, patches: Annotated[int, Range(16, 6400)] = 900) -> Features:
    """What DINOv2 sees in each of about so many patches, and in the whole photo."""
    seen = embed(image.srgb(), patch_grid(image.shape, patches))
    return Features({"deep": seen.patches, "gist": seen.whole[None, None]})


DeepFeatures: TypeAlias = Annotated[Features, DerivedBy(deep_features)]
"""An input that, unwired, is the deep features of the node's `image`, shared through the cache."""


def patch_grid(shape: Shape, patches: int) -> Shape:
    """Rows and columns of about so many patches, in the picture's proportions."""
    rows = int(np.clip(round((patches * shape[0] / shape[1]) ** 0.5), 2, patches // 2))
    return rows, max(2, round(patches / rows))


def embed(srgb: Array, grid: Shape) -> Embedding:
    """Run DINOv2 on float32 sRGB pixels, scaled to a grid of patches."""
    checkpoint()
    rows, columns = grid
    pixels = (resize(srgb, (rows * PATCH, columns * PATCH)) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
    patches = np.zeros((1, 1 + rows * columns, 3 * PATCH**2), np.float32)
    tiles = pixels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
    patches[0, 1:] = tiles.reshape(rows * columns, -1)
    [[tokens]] = _network()[0].run(None, {"patches": patches, "positions": _positions(grid)})
    return Embedding(tokens[0], tokens[1:].reshape(rows, columns, -1))


@once
def _network() -> tuple[Any, Arrays]:
    from safetensors.numpy import load_file

    from photograft_nodes.backbones._dinov2_graph import build

    weights = load_file(DINOV2.path("model.safetensors"))
    embeddings = {n.removeprefix("embeddings."): w for n, w in weights.items() if "embed" in n}
    return open_session(build(weights)), embeddings


@lru_cache(16)
def _positions(grid: Shape) -> Array:
    """What is added to each token: the trained 37 x 37 positions, scaled to the grid."""
    embeddings = _network()[1]
    trained = embeddings["position_embeddings"][0]
    planes = np.ascontiguousarray(trained[1:].T).reshape(-1, 37, 37)
    scaled = np.stack(
        [cv2.resize(p, grid[::-1], interpolation=cv2.INTER_CUBIC) for p in planes], -1
    )
    patches = scaled.reshape(-1, len(planes)) + embeddings["patch_embeddings.projection.bias"]
    return np.vstack([trained[0] + embeddings["cls_token"].ravel(), patches])
