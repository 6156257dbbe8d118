"""MediaPipe's face detector, face mesh and eye model."""

from functools import cache
from threading import Lock
from typing import Any, Literal, TypeAlias

import numpy as np

from photograft.sdk import Model, checkpoint, from_wheel
from photograft.values import Array
from photograft_nodes.backbones.runtime import open_tflite

Network: TypeAlias = Literal["face_detection_full_range_sparse", "face_landmark", "iris_landmark"]

_PACKAGE = "mediapipe==0.10.21"  # The makers' last wheel that holds the models.

MEDIAPIPE = Model(
    name="mediapipe-face",
    purpose="Faces and their landmarks",
    licence="Apache-2.0",
    source=f"mediapipe/modules/ in the wheel of {_PACKAGE}",
    files={
        "face_detection_full_range_sparse.tflite": (
            "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1"
        ),
        "face_landmark.tflite": "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
        "iris_landmark.tflite": "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    },
    download=from_wheel(_PACKAGE, "*.tflite"),
    megabytes=36,
)

_loading = Lock()


def run(network: Network, pixels: Array) -> list[Array]:
    """A network's outputs, flattened, for one picture of the size and range that it takes."""
    checkpoint()
    with _loading:  # Threads that arrive together wait for one copy of the network.
        session = _session(network)
    outputs = session.run(None, {"pixels": pixels[None].astype(np.float32)})
    return [output.ravel() for output in outputs]


@cache
def _session(network: Network) -> Any:
    return open_tflite(MEDIAPIPE.path(f"{network}.tflite").read_bytes())
