"""Running a network: on which device, and with nothing stored for upload."""

import os
import subprocess
import sys
from unittest.mock import ANY, Mock

import pytest

from photograft.io.folders import models_folder
from photograft.samples import sample_photos
from photograft_nodes.backbones import runtime

PHOTO = str(sample_photos()["astronaut"])
CALLS = {
    "python": ["-c", f"import photograft; photograft.load('lip-gloss').run({PHOTO!r}, size=64)"],
    "worker": ["-m", "photograft", "run", "lip-gloss", PHOTO, "-o", "out", "--workers", "1"],
}


@pytest.mark.parametrize("call", CALLS)
def test_onnxruntime_keeps_no_device_id_and_queues_no_event(call, tmp_path):
    (home := tmp_path / "home").mkdir()
    environment = os.environ | {"PHOTOGRAFT_MODELS": str(models_folder())}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "PHOTOGRAFT_CACHE"), str(home))
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    subprocess.run([sys.executable, *CALLS[call]], env=environment, cwd=tmp_path, check=True)
    assert not [*home.rglob("Microsoft")]


@pytest.mark.parametrize("gpu", ["CUDA", "MIGraphX", "CoreML", "Dml"])
def test_a_gpu_is_set_up_as_its_provider_asks(gpu, monkeypatch):
    """No GPU is needed: the session is a stand-in that records how it was made."""
    name = f"{gpu}ExecutionProvider"
    offered = ["AzureExecutionProvider", name, "CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: offered)
    monkeypatch.setattr(
        "onnxruntime.InferenceSession",
        lambda _, options, providers: Mock(
            options=options, providers=providers, run=lambda: runtime._DIRECT_ML_IN_USE.locked()
        ),
    )
    session = runtime.open_session(b"")
    assert session.providers == [(name, ANY), "CPUExecutionProvider"]
    assert session.run() == (not session.options.enable_mem_pattern) == (gpu == "Dml")
    monkeypatch.setenv("PHOTOGRAFT_GPU", "0")
    assert runtime.open_session(b"").providers == ["CPUExecutionProvider"]
