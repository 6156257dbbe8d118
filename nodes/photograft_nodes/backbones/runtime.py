"""Running neural networks on onnxruntime."""

import os
from collections.abc import Callable
from functools import cache, wraps
from threading import Lock
from typing import Any, TypeVar

import cv2

T = TypeVar("T")

# Named one by one: onnxruntime also lists a provider that sends its inputs to a server.
_LOCAL_PROVIDERS = (
    "CUDAExecutionProvider",
    "ROCMExecutionProvider",
    "DmlExecutionProvider",
    "CPUExecutionProvider",
)


def open_session(model: bytes) -> Any:
    """An inference session, on a GPU if this build of onnxruntime has one."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    if cv2.getNumThreads() < (os.cpu_count() or 1):  # A batch worker has only its share.
        options.intra_op_num_threads = cv2.getNumThreads()
    # Idle threads that spin would take the cores from the nodes that run next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [p for p in _LOCAL_PROVIDERS if p in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(model, options, providers=providers)


def once(load: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, but threads that arrive together wait for a single call."""
    cached, lock = cache(load), Lock()

    @wraps(load)
    def locked() -> T:
        with lock:
            return cached()

    return locked
