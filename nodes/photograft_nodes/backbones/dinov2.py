"""DINOv2 (Oquab et al., 2023), the default backbone."""

from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock
from typing import Annotated, Any, Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import DerivedBy, Model, checkpoint, from_hugging_face, node
from photograft.values import Array, Arrays, Backbone, Embedding, Features, Shape
from photograft_nodes.backbones._stored import stored
from photograft_nodes.backbones.runtime import open_session

SMALL_WEIGHTS = Model(
    name="dinov2-small",
    purpose="The default backbone: selections, scene labels, cut-outs and strokes",
    licence="Apache-2.0",
    source="https://huggingface.co/facebook/dinov2-small",
    files={"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    download=from_hugging_face(
        "facebook/dinov2-small",
        "model.safetensors",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ),
    megabytes=88,
)
BASE_WEIGHTS = Model(
    name="dinov2-base",
    purpose="A larger backbone, used only where a graph asks for it",
    licence="Apache-2.0",
    source="https://huggingface.co/facebook/dinov2-base",
    files={"model.safetensors": "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841"},
    download=from_hugging_face(
        "facebook/dinov2-base",
        "model.safetensors",
        revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    ),
    megabytes=346,
)

_WEIGHTS = {weights.name: weights for weights in (SMALL_WEIGHTS, BASE_WEIGHTS)}
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
_loading = Lock()


@dataclass(frozen=True, eq=False)
class DinoV2(Backbone, tag="photograft.backbone.dinov2"):
    """Its identity is the name of its weights in the model store."""

    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        maps = self.features(srgb, grid).maps
        return Embedding(maps["gist"][0, 0], maps["deep"])

    def features(self, srgb: Array, grid: Shape) -> Features:
        checkpoint()
        (rows, columns), side = grid, self.patch_size
        pixels = (resize(srgb, (rows * side, columns * side)) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        patches = np.zeros((1, 1 + rows * columns, 3 * side**2), np.float32)
        tiles = pixels.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3)
        patches[0, 1:] = tiles.reshape(rows * columns, -1)
        with _loading:  # Threads that arrive together wait for one copy of the network.
            session, _ = _network(self.identity)
        feed = {"patches": patches, "positions": _positions(self.identity, grid)}
        [tokens], [midway] = session.run(None, feed)
        seen = Embedding(tokens[0], tokens[1:].reshape(rows, columns, -1))
        return seen.as_features(self.identity, midway[1:].reshape(rows, columns, -1))


DINOV2_SMALL = DinoV2(SMALL_WEIGHTS.name, width=384, patch_size=14)
DINOV2_BASE = DinoV2(BASE_WEIGHTS.name, width=768, patch_size=14)


@node("backbone.dinov2")
def dinov2(variant: Literal["small", "base"] = "small") -> Backbone:
    """DINOv2, a network that tells what each patch of a photo shows.

    A node whose `backbone` is not wired uses the small one. The base one takes about four times as
    long, and is fetched when first used.
    """
    return DINOV2_SMALL if variant == "small" else DINOV2_BASE


DefaultBackbone: TypeAlias = Annotated[Backbone, DerivedBy(dinov2)]
"""An input that, unwired, is DINOv2-small."""


@cache
def _network(name: str) -> tuple[Any, Arrays]:
    from safetensors import safe_open
    from safetensors.numpy import load_file

    path = _WEIGHTS[name].path("model.safetensors")

    def built() -> bytes:
        from photograft_nodes.backbones._dinov2_graph import build

        return build(load_file(path))

    with safe_open(path, "numpy") as file:
        names = filter(lambda each: each.startswith("embeddings."), file.keys())
        embeddings = {each.removeprefix("embeddings."): file.get_tensor(each) for each in names}
    return open_session(stored(_WEIGHTS[name], "network", built, "_dinov2_graph.py")), embeddings


@lru_cache(16)
def _positions(name: str, grid: Shape) -> Array:
    """What is added to each token: the trained 37 x 37 positions, scaled to the grid."""
    embeddings = _network(name)[1]
    trained = embeddings["position_embeddings"][0]
    planes = np.ascontiguousarray(trained[1:].T).reshape(-1, 37, 37)
    scaled = np.stack(
        [cv2.resize(p, grid[::-1], interpolation=cv2.INTER_CUBIC) for p in planes], -1
    )
    patches = scaled.reshape(-1, len(planes)) + embeddings["patch_embeddings.projection.bias"]
    return np.vstack([trained[0] + embeddings["cls_token"].ravel(), patches])
