"""Accented names where the locale knows only ASCII."""

import json
import os
import subprocess
import sys

import PIL.Image
import pytest

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
PRESET = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="1"/></rdf:RDF>"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always take any name")
def test_accented_presets_work_in_an_ascii_locale(tmp_path):
    def call(*arguments):
        start = sys.executable, "-c", "from photograft.cli.main import main; main()"
        settings = os.environ | ASCII | {"PHOTOGRAFT_SETTINGS": str(tmp_path)}
        done = subprocess.run([*start, *arguments], cwd=tmp_path, env=settings, capture_output=True)
        assert done.returncode == 0, done.stderr

    (tmp_path / "Été.xmp").write_text(PRESET, "utf-8")
    call("import-preset", "Été.xmp", "-o", "été.graft")
    assert json.loads((tmp_path / "été.graft").read_bytes())["description"].startswith("Été,")

    (tmp_path / "export-presets.json").write_text(json.dumps({"Noël": {"name": "{stem}-fête"}}))
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / "thé.png")
    call("run", "été.graft", "thé.png", "-o", "out", "--preset", "Noël")
    assert (tmp_path / "out" / "thé-fête.png").is_file()
