import hashlib
from dataclasses import replace

import pytest

from photograft.engine.registry import installed
from photograft.io.weights import Model, ModelError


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
