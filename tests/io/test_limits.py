"""Input past a limit is refused before it can fill the memory."""

import json
import subprocess
import sys
import zipfile

import pytest

from photograft.macro import Macro
from tests.benchmarks.measure import PHOTOGRAFT


def many_nodes(path):
    nodes = {str(number): {"type": "load.photo"} for number in range(10_001)}
    path.write_text(json.dumps({"photograft": 2, "nodes": nodes}))


def doubling_groups(path):
    """15 small files that would unfold into 10 ** 14 nodes."""
    for level in range(15):
        node = {"type": "group", "include": str(level - 1)} if level else {"type": "value.number"}
        graph = {"photograft": 2, "output": "0", "nodes": {str(n): node for n in range(10)}}
        (path if level == 14 else path.with_name(str(level))).write_text(json.dumps(graph))


def swollen_export(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("graph.json", "w") as member,
    ):
        for _ in range(300):
            member.write(b" " * 2**20)


def large_file(path):
    with path.open("wb") as file:
        file.truncate(2**33)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (many_nodes, "10,000 nodes"),
        (doubling_groups, "10,000 nodes"),
        (swollen_export, "unpacks to more than 256 MB"),
        (large_file, "over the limit of 256 MB"),
    ],
)
def test_a_graph_past_a_limit_is_refused(tmp_path, make, message):
    make(tmp_path / "huge.graft")
    cap = ["sh", "-c", 'ulimit -d 1000000; exec "$@"', "-"] if sys.platform == "linux" else []
    call = subprocess.run(
        [*cap, *PHOTOGRAFT, "graphs", "huge.graft"], cwd=tmp_path, capture_output=True, text=True
    )
    assert call.returncode == 2 and "huge.graft" in call.stderr and message in call.stderr


def test_a_photo_over_the_limit_is_refused_before_it_is_hashed(tmp_path, monkeypatch):
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(5 * 2**30)
    monkeypatch.setattr("photograft.io.photos.read.file_digest", lambda _: pytest.fail("hashed"))
    [outcome] = Macro.load("convert").run_all([tmp_path / "huge.tif"], tmp_path / "out")
    assert "huge.tif: it is over the limit of 4,096 MB" in outcome.error
