"""Running a network stores nothing for upload, in any process."""

import os
import subprocess
import sys

import pytest

from photograft.io.folders import models_folder
from photograft.samples import sample_photos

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
