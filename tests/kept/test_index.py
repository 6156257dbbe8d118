"""An index of the release gives the matches that it gave, at once and without its photos."""

import json
import zipfile
from pathlib import PurePosixPath

import pytest

from tests.kept.write_format_1 import KEPT


@pytest.mark.parametrize("method", ["deep", "shog"])
def test_a_released_index_gives_the_matches_that_it_gave(cli, tmp_path, method):
    zipfile.ZipFile(KEPT / "index.zip").extractall(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    call = cli("search", tmp_path, KEPT / "sketch.png", "--json", "--method", method)
    found = json.loads(call.out)["matches"]
    kept = json.loads((KEPT / "matches.json").read_text())[method]
    assert [PurePosixPath(m["path"]).name for m in found] == [m["photo"] for m in kept]
    assert [m["score"] for m in found] == pytest.approx([m["score"] for m in kept], abs=5e-4)
    assert [m["box"] for m in found] == [m["box"] for m in kept]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
