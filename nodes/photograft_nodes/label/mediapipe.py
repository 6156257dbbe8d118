"""MediaPipe's face detector, face mesh, eye model and person segmenter, on LiteRT."""

import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Literal, TypeAlias, get_args

import cv2
import numpy as np

from photograft.sdk import Model, checkpoint
from photograft.values import Array
from photograft_nodes.backbones.runtime import once

Network: TypeAlias = Literal[
    "face_detection_full_range_sparse", "face_landmark", "iris_landmark", "selfie_segmentation"
]

_PACKAGE = "mediapipe==0.10.21"  # The makers' last wheel that holds the models.


def _download(folder: Path) -> None:
    """Have pip fetch the wheel, from whichever index the user has set, without installing it."""
    wheel_for = ("--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--only-binary=:all:")
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *wheel_for]
    done = subprocess.run([*command, _PACKAGE], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [n for n in wheel.namelist() if Path(n).name in MEDIAPIPE.files])


MEDIAPIPE = Model(
    name="mediapipe-face",
    purpose="Faces, their landmarks, and skin",
    licence="Apache-2.0",
    source=f"mediapipe/modules/ in the wheel of {_PACKAGE}",
    files={
        "face_detection_full_range_sparse.tflite": (
            "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1"
        ),
        "face_landmark.tflite": "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
        "iris_landmark.tflite": "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
        "selfie_segmentation.tflite": (
            "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c"
        ),
    },
    download=_download,
    megabytes=36,
)

_in_use = Lock()  # An interpreter holds the tensors of one call.


def run(network: Network, pixels: Array) -> list[Array]:
    """A network's outputs, flattened, for one picture of the size and range that it takes."""
    checkpoint()
    interpreter = _interpreters()[network]
    with _in_use:
        [given] = interpreter.get_input_details()
        interpreter.set_tensor(given["index"], pixels[None].astype(np.float32))
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        return [interpreter.get_tensor(output["index"]).ravel() for output in outputs]


@once
def _interpreters() -> dict[Network, Any]:
    from ai_edge_litert.interpreter import Interpreter

    loaded = {}
    for name in get_args(Network):
        loaded[name] = Interpreter(
            model_content=MEDIAPIPE.path(f"{name}.tflite").read_bytes(),
            num_threads=max(1, cv2.getNumThreads()),
        )
        with _stderr_hidden():  # LiteRT announces its delegate there, and has no switch for that.
            loaded[name].allocate_tensors()
    return loaded


@contextmanager
def _stderr_hidden() -> Iterator[None]:
    with os.fdopen(os.dup(2), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)
