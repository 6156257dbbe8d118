"""An index of any release gives the matches that it gave, at once and without its photos."""

import json
import zipfile
from pathlib import PurePosixPath

import pytest

from tests.kept.write_format_1 import KEPT

SKETCH = KEPT / "sketch.png"


@pytest.mark.parametrize("folder", sorted(KEPT.parent.glob("format-*")), ids=lambda f: f.name)
@pytest.mark.parametrize("method", ["deep", "shog"])
def test_a_released_index_gives_the_matches_that_it_gave(cli, tmp_path, method, folder):
    zipfile.ZipFile(folder / "index.zip").extractall(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    call = cli("search", tmp_path, SKETCH, "--json", "--method", method)
    found = json.loads(call.out)["matches"]
    kept = json.loads((folder / "matches.json").read_text())[method]
    scores = {PurePosixPath(match["path"]).name: match["score"] for match in found}
    assert next(iter(scores)) == kept[0]["photo"]
    assert scores == pytest.approx({match["photo"]: match["score"] for match in kept}, abs=0.02)
    assert found[0]["box"] == kept[0]["box"]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
