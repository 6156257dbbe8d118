"""SigLIP (Zhai et al., 2023), which puts photos, drawings and words into one space."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from threading import Lock
from typing import Annotated, Any, TypeAlias

import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import (
    DerivedBy,
    Model,
    PhotograftError,
    checkpoint,
    from_hugging_face,
    node,
)
from photograft.values import Array, Backbone, Embedding, Shape
from photograft_nodes.backbones._stored import stored
from photograft_nodes.backbones.runtime import open_session

WEIGHTS = Model(
    name="siglip-base",
    purpose="Selections by words, and search by sketches, words and photos",
    licence="Apache-2.0",
    source="https://huggingface.co/google/siglip-base-patch16-224",
    files={
        "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    },
    download=from_hugging_face(
        "google/siglip-base-patch16-224",
        "model.safetensors",
        "tokenizer.json",
        revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    ),
    megabytes=815,
)

_TOKENS, _END_OF_TEXT = 64, 1
_OUTSIDE = -1e4
"""A logit that takes a patch out of a softmax."""
_loading = Lock()


@dataclass(frozen=True, eq=False)
class SigLip(Backbone, tag="photograft.backbone.siglip"):
    """Its vectors of whole pictures, of regions and of texts can be compared by their cosines."""

    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        pixels = 2 * resize(srgb, (grid[0] * self.patch_size, grid[1] * self.patch_size)) - 1
        planes = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
        patches = _run("vision", pixels=planes, positions=_positions(grid)).reshape(*grid, -1)
        return Embedding(self.pool(patches, np.ones((1, *grid), bool))[0], patches)

    def pool(self, patches: Array, regions: Array) -> Array:
        """A vector for each of some masks (regions, rows, columns) on an embedding's patches."""
        bias = np.where(regions, 0, _OUTSIDE).astype(np.float32).reshape(len(regions), 1, -1)
        return _run("pooling", tokens=patches.reshape(-1, self.width), bias=bias)

    def embed_text(self, text: str) -> Array:
        """The vector of a phrase in English. Only about its first fifty words count."""
        return np.ravel(_run("text", ids=np.array([tokenise(text)], np.int64)))


SIGLIP = SigLip(WEIGHTS.name, width=768, patch_size=16)


@node("backbone.siglip")
def siglip() -> Backbone:
    """SigLIP, a network that sees photos, drawings and words in one space."""
    return SIGLIP


SigLipBackbone: TypeAlias = Annotated[Backbone, DerivedBy(siglip)]
"""An input that, unwired, is SigLIP."""


def require_siglip(network: Backbone) -> SigLip:
    """The network, if it can read words."""
    if not isinstance(network, SigLip):
        raise PhotograftError(f"Words need SigLIP. The backbone '{network.identity}' reads none.")
    return network


def tokenise(text: str) -> list[int]:
    """The network was trained on texts that are filled up with end marks, and reads the last."""
    valid = text.encode(errors="replace").decode()  # A command's arguments may be any bytes.
    ids = list(_tokeniser().encode(valid).ids)[: _TOKENS - 1]
    return ids + [_END_OF_TEXT] * (_TOKENS - len(ids))


@cache
def _tokeniser() -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(WEIGHTS.path("tokenizer.json"))).compile()


@lru_cache(16)
def _positions(grid: Shape) -> Array:
    """Scaling them to a grid takes a twelfth as long as the whole network."""
    return _run("positions", grid=np.array(grid, np.int64))


def _run(part: str, **inputs: Array) -> Array:
    checkpoint()
    with _loading:  # Threads that arrive together wait for one copy of the network.
        session = _session(part)
    output: Array = session.run(None, inputs)[0]
    return output


@cache
def _session(part: str) -> Any:
    return open_session(stored(WEIGHTS, part, partial(_built, part), "_siglip_graph.py"))


def _built(part: str) -> bytes:
    from safetensors import safe_open

    from photograft_nodes.backbones import _siglip_graph

    build: Callable[[Mapping[str, Array]], bytes] = getattr(_siglip_graph, part)
    prefix = {
        "positions": "vision_model.embeddings.",
        "vision": "vision_model.",
        "pooling": "vision_model.head.",
        "text": "text_model.",
    }
    with safe_open(WEIGHTS.path("model.safetensors"), "np") as file:
        names = filter(lambda name: name.startswith(prefix[part]), file.keys())
        return build({name: file.get_tensor(name) for name in names})
