"""An example plug-in: a PyTorch network as a backbone, which any learner can see through."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import file_digest, node
from photograft.values import Array, Backbone, Embedding, Shape

WIDTH, PATCH = 32, 8
MEAN, SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def architecture() -> Any:
    """Put yours here: (1, 3, height, width) to (1, WIDTH, height / PATCH, width / PATCH)."""
    from torch import nn  # Late, since photograft imports every plug-in as it starts.

    return nn.Sequential(nn.Conv2d(3, 16, 4, 4), nn.GELU(), nn.Conv2d(16, WIDTH, 2, 2))


@lru_cache(maxsize=1)
def _network(weights: bytes) -> Any:
    from safetensors.torch import load  # Unlike a pickle, such a file can run no code.

    network = architecture()
    network.load_state_dict(load(weights))
    return network.eval()


@dataclass(frozen=True, eq=False)
class TorchBackbone(Backbone, tag="example.torch_backbone"):
    """A value holds only data, so that it can be cached. The network is built where it runs."""

    weights: bytes

    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        import torch

        pixels = (resize(srgb, (grid[0] * PATCH, grid[1] * PATCH)) - MEAN) / SPREAD
        with torch.inference_mode():
            planes = _network(self.weights)(torch.from_numpy(pixels).permute(2, 0, 1)[None])
        patches = planes[0].permute(1, 2, 0).contiguous().numpy()
        return Embedding(patches.mean(axis=(0, 1)), patches)


@node("backbone.torch")
def torch_backbone(weights: Path) -> Backbone:
    """Your PyTorch network, with its weights from a .safetensors file."""
    return TorchBackbone(f"torch {file_digest(weights)}", WIDTH, PATCH, weights.read_bytes())
