import hashlib
import os
import socket
import threading
from dataclasses import replace

import pytest

from photograft.engine.cancel import Cancelled, cancellable
from photograft.engine.registry import installed
from photograft.io.weights import Model, ModelError
from photograft.sdk import from_hugging_face


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOGRAFT_MODELS", str(tmp_path / "store"))


def model_that_downloads(*contents):
    """Each download gives the next content, and after the last the network is down."""
    remaining = list(contents)

    def download(folder):
        if not remaining:
            raise ConnectionError("no route")
        (folder / "weights.bin").write_bytes(remaining.pop(0))

    files = {"weights.bin": hashlib.sha256(b"right").hexdigest()}
    return Model("toy", "testing", "CC0", "the toy shop", files, download)


def test_a_model_downloads_once_and_then_works_offline():
    model = model_that_downloads(b"right")
    assert [model.path("weights.bin").read_bytes() for _ in range(2)] == [b"right"] * 2


def test_a_wrong_download_is_discarded():
    model = model_that_downloads(b"wrong")
    with pytest.raises(ModelError, match="SHA-256"):
        model.path("weights.bin")
    assert not model.is_installed


def test_a_damaged_model_is_never_used_and_can_be_repaired():
    model = model_that_downloads(b"right", b"right")
    model.path("weights.bin").write_bytes(b"rot")
    with pytest.raises(ModelError, match="damaged"):
        model.path("weights.bin")
    model.fetch(repair=True)
    assert model.path("weights.bin").read_bytes() == b"right"


def test_with_no_network_it_says_what_to_do_and_that_works(tmp_path):
    model = model_that_downloads()
    with pytest.raises(ModelError, match=r"(?s)no route.*the toy shop.*photograft models add"):
        model.path("weights.bin")
    (tmp_path / "stick" / "deep").mkdir(parents=True)
    assert not model.add(tmp_path / "stick")
    (tmp_path / "stick" / "deep" / "weights.bin").write_bytes(b"right")
    assert model.add(tmp_path / "stick")
    assert model.path("weights.bin").read_bytes() == b"right"


def test_the_size_of_a_download_is_said_before_it_starts(caplog):
    with pytest.raises(ModelError, match="no route"):
        replace(model_that_downloads(), megabytes=1234).fetch()
    assert "toy, 1,234 MB, from the toy shop" in caplog.text
    assert all(model.megabytes for model in installed().instances(Model))


def test_what_a_killed_download_left_is_swept():
    model = model_that_downloads(b"right")
    for _ in ("before it is installed", "after"):
        (model.folder / "tmpk3x9a_1q").mkdir(parents=True)
        (model.folder / "tmpk3x9a_1q" / "half.incomplete").write_bytes(b"rig")
        model.fetch(repair=True)
        assert [file.name for file in model.folder.glob("[!.]*")] == ["weights.bin"]


def test_a_cancelled_download_ends_and_leaves_nothing(monkeypatch):
    """The server takes the request and never answers."""
    cancel, was_hung_up_on = threading.Event(), threading.Event()

    def serve():
        with server.accept()[0] as connection:
            cancel.set()
            while connection.recv(4096):
                pass
        was_hung_up_on.set()

    model = replace(model_that_downloads(), download=from_hugging_face("toy/toy", "weights.bin"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=serve, daemon=True).start()
        with pytest.raises(Cancelled), cancellable(cancel):
            model.fetch()
        assert was_hung_up_on.wait(30)
    with pytest.raises(ModelError):
        model_that_downloads().fetch()  # It gets the lock once the other has cleared up.
    assert not any(model.folder.glob("[!.]*"))


def test_nobody_waits_for_a_plug_ins_download_that_cannot_be_stopped():
    cancel, release = threading.Event(), threading.Event()
    model = replace(model_that_downloads(), download=lambda _: (cancel.set(), release.wait(10)))
    with pytest.raises(Cancelled), cancellable(cancel):
        model.fetch()
    release.set()


def test_fetching_the_face_models_offline_names_the_cause(monkeypatch):
    from photograft_nodes.label.mediapipe import MEDIAPIPE

    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{deaf.getsockname()[1]}/simple"
        settings = {"CONFIG_FILE": os.devnull, "INDEX_URL": index, "RETRIES": "1"}
        for name, value in (settings | {"DISABLE_PIP_VERSION_CHECK": "1"}).items():
            monkeypatch.setenv(f"PIP_{name}", value)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        with pytest.raises(ModelError, match=r"index is out of reach \(.*refused"):
            MEDIAPIPE.fetch()
