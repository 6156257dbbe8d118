"""SAM 2.1 tiny (Ravi et al., 2024), a promptable segmenter, on onnxruntime."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Annotated, Any, TypeAlias

import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import resize
from photograft.sdk import DerivedBy, Model, WorkingImage, checkpoint, from_hugging_face, node
from photograft.values import Array, Arrays, Box, Point
from photograft_nodes.backbones._stored import stored
from photograft_nodes.backbones.runtime import once, open_session
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal, Segmenter

SAM = Model(
    name="sam2.1-hiera-tiny",
    purpose="Whole objects: from a click or a box, in selections and in cut-outs",
    licence="Apache-2.0",
    source="https://huggingface.co/facebook/sam2.1-hiera-tiny",
    files={"model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"},
    download=from_hugging_face(
        "facebook/sam2.1-hiera-tiny",
        "model.safetensors",
        revision="de431c4043854a71d8101e17995dfe596bf101a5",
    ),
    megabytes=156,
)

_PIXELS, _LOGITS = (1024, 1024), (256, 256)
_OUTSIDE, _INSIDE, _TOP_LEFT, _BOTTOM_RIGHT = range(4)
_LARGEST_LOGIT = 32
_embedding = Lock()


@dataclass(frozen=True, eq=False)
class SamEmbedding(PhotoEmbedding, tag="photograft.sam.embedding"):
    """Features at three scales, as float16 rows in Z-order: 8 MB in all."""

    coarse: Array
    middle: Array
    fine: Array

    def propose(
        self,
        inside: Sequence[Point] | Array = (),
        outside: Sequence[Point] | Array = (),
        box: Box | None = None,
        earlier: Array | None = None,
    ) -> list[Proposal]:
        checkpoint()
        corners = np.reshape(box or (), (-1, 2))
        points = np.vstack([corners, np.reshape(inside, (-1, 2)), np.reshape(outside, (-1, 2))])
        kinds = [_TOP_LEFT, _BOTTOM_RIGHT][: len(corners)]
        kinds += [_INSIDE] * len(inside) + [_OUTSIDE] * len(outside)
        prior = np.zeros(_LOGITS) if earlier is None else resize(earlier, _LOGITS)
        inputs = {
            "coarse": self.coarse,
            "middle": self.middle,
            "fine": self.fine,
            "points": points.astype(np.float32),
            "kinds": np.array(kinds, np.int64),
            "earlier": prior.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT).astype(np.float32),
            "has_earlier": np.array([earlier is not None], np.float32),
        }
        logits, scores = _decoder().run(None, inputs)
        return [Proposal(*pair) for pair in zip(logits, scores.tolist(), strict=True)]


@dataclass(frozen=True, eq=False)
class Sam(Segmenter, tag="photograft.sam"):
    @property
    def identity(self) -> str:
        return f"{SAM.name} {SAM.files['model.safetensors'][:12]}"

    def embed(self, srgb: Array) -> SamEmbedding:
        pixels = quantise(resize(srgb, _PIXELS)).tobytes()
        with _embedding:  # One at a time bounds the memory, and a second asker finds it done.
            return _embed(pixels)


@node("backbone.sam")
def sam() -> Segmenter:
    """SAM 2.1 tiny: the segmenter that finds whole things from a click or a box."""
    return Sam()


DefaultSegmenter: TypeAlias = Annotated[Segmenter, DerivedBy(sam)]
"""An input that, unwired, is SAM."""


@node("backbone.embed")
def embed_photo(image: WorkingImage, *, segmenter: DefaultSegmenter) -> PhotoEmbedding:
    """The photo as a segmenter sees it. This takes seconds, once; each prompt is then quick."""
    return segmenter.embed(image.srgb())


Embedded: TypeAlias = Annotated[PhotoEmbedding, DerivedBy(embed_photo)]
"""An input that, unwired, is the embedding of the node's `image`, shared through the cache."""


@lru_cache(2)
def _embed(pixels: bytes) -> SamEmbedding:
    checkpoint()
    feed = {"pixels": np.frombuffer(pixels, np.uint8).reshape(*_PIXELS, 3)}
    return SamEmbedding(*_encoder().run(None, feed))


def _weights(*left_out: str) -> Arrays:
    from safetensors import safe_open

    with safe_open(SAM.path("model.safetensors"), "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names if not name.startswith(left_out)}


@once
def _encoder() -> Any:
    def built() -> bytes:
        from photograft_nodes.backbones._sam_encoder import build

        return build(_weights("memory_"))

    return open_session(stored(SAM, "encoder", built, "_sam_encoder.py"), keeps_scratch=False)


@once
def _decoder() -> Any:
    def built() -> bytes:
        from photograft_nodes.backbones._sam_decoder import build

        return build(_weights("memory_", "vision_encoder"))

    return open_session(stored(SAM, "decoder", built, "_sam_decoder.py", "_sam_encoder.py"))
