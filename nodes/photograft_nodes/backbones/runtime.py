"""Running neural networks on onnxruntime."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache, wraps
from threading import Lock
from typing import Any, TypeVar

import cv2

T = TypeVar("T")

# Named one by one: onnxruntime also lists a provider that sends its inputs to a server.
_CPU, _DIRECT_ML = "CPUExecutionProvider", "DmlExecutionProvider"
_GPU_PROVIDERS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {},
    "MIGraphXExecutionProvider": {},  # AMD's, in place of ROCm's since onnxruntime 1.23.
    "ROCMExecutionProvider": {},
    _DIRECT_ML: {},
    # Core ML is slow on shapes that vary, and its Neural Engine computes in only 16 bits.
    "CoreMLExecutionProvider": {
        "ModelFormat": "MLProgram",
        "MLComputeUnits": "CPUAndGPU",
        "RequireStaticInputShapes": "1",
    },
}
_DIRECT_ML_IN_USE = Lock()


def open_session(model: bytes, keeps_scratch: bool = True, threads: int | None = None) -> Any:
    """An inference session, on a GPU if this build of onnxruntime has one.

    One that runs once for each photo should not keep its scratch memory, which can be half a
    gigabyte, while the photo is drawn.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For Windows, which ignores ORT_DISABLE_TELEMETRY.
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = keeps_scratch
    if threads or cv2.getNumThreads() < (os.cpu_count() or 1):  # A batch worker has only its share.
        options.intra_op_num_threads = threads or cv2.getNumThreads()
    # Idle threads that spin would take the cores from the nodes that run next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    available = (
        [] if os.environ.get("PHOTOGRAFT_GPU") == "0" else onnxruntime.get_available_providers()
    )
    gpu = next((name for name in _GPU_PROVIDERS if name in available), None)
    options.enable_mem_pattern = gpu != _DIRECT_ML  # It supports no memory patterns.
    providers = [(gpu, _GPU_PROVIDERS[gpu]), _CPU] if gpu else [_CPU]
    session = onnxruntime.InferenceSession(model, options, providers=providers)
    if gpu == _DIRECT_ML:
        session.run = _one_at_a_time(session.run)
    if not gpu:
        # The session keeps the file's bytes only to fall back from a GPU.
        session.disable_fallback()
        session._model_bytes = None
    del model
    _return_freed_memory()
    return session


def _one_at_a_time(run: Callable[..., T]) -> Callable[..., T]:
    """DirectML forbids two threads in one session, and stalls with two in different ones."""

    def locked(*arguments: Any, **options: Any) -> T:
        with _DIRECT_ML_IN_USE:
            return run(*arguments, **options)

    return locked


def open_tflite(model: bytes) -> Any:
    """A session for one of MediaPipe's networks. Its input is named "pixels"."""
    from photograft_nodes.backbones._tflite_graph import translated

    # They are too small to share among threads, and run on many tiles side by side instead.
    return open_session(translated(model), threads=1)


def _return_freed_memory() -> None:
    """Building a network frees several copies of its weights, which glibc would hold on to."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def once(load: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, but threads that arrive together wait for a single call."""
    cached, lock = cache(load), Lock()

    @wraps(load)
    def locked() -> T:
        with lock:
            return cached()

    return locked
