"""A user's own inpainting network of LaMa's signature (Suvorov and others, 2022)."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from photograft.imaging.resample import resize, shape_within
from photograft.sdk import FileError, checkpoint, node
from photograft.values import Array, Value
from photograft_nodes.backbones.onnx_file import MAX_SIDE, Channels, read_model, sandboxed_session

_FREE_SIDE, _STRIDE = 1024, 32
"""For a network that takes any size: the most that it is given, and what that is a multiple of."""


@dataclass(frozen=True, eq=False)
class Inpainter(Value, tag="photograft.inpainter"):
    """It holds the file's content, so that it survives the file's being moved or changed."""

    name: str
    content: bytes
    channels: Channels = "rgb"

    def filled(self, srgb: Array, hole: Array) -> Array:
        """The picture as the network repaints it, at the size that it came in."""
        try:
            return _filled(self.content, srgb, hole, -1 if self.channels == "bgr" else 1)
        except ValueError as error:
            raise FileError(f"Cannot use the model {self.name}: {error}") from error


@node("backbone.inpainter")
def inpainter(model: Path, channels: Channels = "rgb") -> Inpainter:
    """Your own inpainting network, such as LaMa in ONNX, to wire to `paint.remove`.

    It takes a picture of (1, 3, height, width) from 0 to 1, and a mask of (1, 1, height, width)
    that is 1 in the hole. It gives the picture, from 0 to 1 or to 255.
    """
    try:
        _opened(content := read_model(model))
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot use the model {model}: {error}") from error
    return Inpainter(model.name, content, channels)


@lru_cache(maxsize=1)
def _opened(content: bytes) -> tuple[Any, Any, Any]:
    """The session, its input for the picture, and that for the mask."""
    session = sandboxed_session(content)
    ports = {port.shape[1]: port for port in session.get_inputs() if len(port.shape) == 4}
    if len(session.get_inputs()) != 2 or ports.keys() != {1, 3}:
        raise ValueError("it must have two inputs: a picture of 3 channels and a mask of 1.")
    if any(isinstance(side, int) and side > MAX_SIDE for side in ports[3].shape):
        raise ValueError(f"its input is larger than {MAX_SIDE} pixels.")
    return session, ports[3], ports[1]


def _filled(content: bytes, srgb: Array, hole: Array, order: int) -> Array:
    session, picture, mask = _opened(content)
    fixed = [side if isinstance(side, int) and side > 0 else None for side in picture.shape[2:]]
    shape = shape_within(
        (hole.shape[0], hole.shape[1]), min(filter(None, fixed), default=_FREE_SIDE)
    )
    fed = [given or side + -side % _STRIDE for given, side in zip(fixed, shape, strict=True)]
    planes = np.dstack([resize(srgb, shape), resize(hole.astype(np.float32), shape) > 0])
    planes = cv2.copyMakeBorder(
        planes, 0, fed[0] - shape[0], 0, fed[1] - shape[1], cv2.BORDER_REFLECT
    )
    stack = np.ascontiguousarray(planes.transpose(2, 0, 1)[None], np.float32)
    colours, holes = stack[:, :3][:, ::order], stack[:, 3:]
    checkpoint()
    try:
        output = session.run(None, {picture.name: colours * (1 - holes), mask.name: holes})[0]
    except Exception as error:  # The errors of onnxruntime have no narrower base class.
        raise ValueError(f"it failed on this photo. {error}") from error
    if np.shape(output) != colours.shape or not np.isfinite(output).all():
        raise ValueError(f"its first output, {list(np.shape(output))}, is not the picture.")
    white = 255 if output.max() > 2 * max(colours.max(), 1) else 1
    result = (output[0, ::order].transpose(1, 2, 0)[: shape[0], : shape[1]] / white).clip(0, 1)
    return resize(np.ascontiguousarray(result, np.float32), (hole.shape[0], hole.shape[1]))
