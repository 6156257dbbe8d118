"""Layered files in the programs that people open them with.

Debian 12's GIMP has no reader for OpenRaster, so Krita opens that.
"""

import json
import os
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.samples import sample_photos
from tests.batch.test_steps import DARKENED

NAMES = ["photo", "暗い é", "part"]
PART = {
    "cup": {"type": "load.image", "settings": {"path": str(sample_photos()["coffee"])}},
    "place": {"type": "composite.place", "settings": {"x": 0.7, "scale": 0.3, "angle": 20}},
    "part": {
        "type": "composite.blend",
        "wires": {"image": "暗い é", "part": "cup", "placement": "place"},
    },
}
IN_GIMP = """
(define (describe name)
  (let* ((file (string-append name ".psd")) (image (car (gimp-file-load 1 file file)))
         (port (open-output-file (string-append name ".txt"))))
    (for-each
      (lambda (layer)
        (write (car (gimp-item-get-name layer)) port)
        (display (gimp-layer-get-opacity layer) port)
        (display (gimp-item-get-visible layer) port)
        (newline port))
      (reverse (vector->list (cadr (gimp-image-get-layers image)))))
    (close-output-port port)
    (file-png-save-defaults 1 image (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE))
      (string-append name "-theirs.png") "")))
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def folder(tmp_path):
    """Results for a tagged photo, a 16-bit grey one and one that fades out, flat and in layers."""
    photo = PIL.Image.open(sample_photos()["cat"]).resize((150, 100))
    (exif := PIL.Image.Exif())[306] = "2020:01:02 03:04:05"
    photo.save(tmp_path / "opaque.png", exif=exif)
    PIL.Image.fromarray(np.uint16(photo.convert("L")) * 257).save(tmp_path / "deep.png")
    photo.putalpha(PIL.Image.linear_gradient("L").resize(photo.size))
    photo.save(tmp_path / "fading.png")
    graph = tmp_path / "steps.graft"
    graph.write_text(json.dumps({"photograft": 2, "output": "part", "nodes": DARKENED | PART}))
    for format in ("png", "psd", "ora"):
        photograft.load(graph).run_all([*tmp_path.glob("*.png")], tmp_path / "out", format=format)
    return tmp_path / "out"


def start(folder, *command):
    home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    environment = os.environ | home | {"QT_QPA_PLATFORM": "xcb"}
    subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, timeout=300
    )


def assert_alike(theirs, ours):
    a, b = (np.int16(PIL.Image.open(f).convert("RGBA").convert("RGBa")) for f in (theirs, ours))
    assert np.abs(a - b).max() <= 2


@needs("gimp-console")
def test_gimp_finds_the_layers_of_a_psd_and_adds_them_up_to_our_result(folder):
    script = f'(begin {IN_GIMP} (describe "opaque") (describe "deep") (describe "fading"))'
    start(folder, "gimp-console", "-dfs", "-b", script, "-b", "(gimp-quit 0)")
    # No layer can recolour a translucent photo, so there the first step is the bottom layer.
    for name, layers in {"opaque": NAMES, "deep": NAMES, "fading": NAMES[1:]}.items():
        lines = (folder / f"{name}.txt").read_text("utf-8").splitlines()
        assert lines == [f'"{layer}"(100.0)(1)' for layer in layers]
        assert_alike(folder / f"{name}-theirs.png", folder / f"{name}.png")


@needs("krita")
@needs("xvfb-run")
def test_krita_does_so_with_an_openraster_file(folder):
    start(folder, "xvfb-run", "-a", "krita", "opaque.ora", "--export", "--export-filename", "a.kra")
    with zipfile.ZipFile(folder / "a.kra") as saved:
        layers = ElementTree.fromstring(saved.read("maindoc.xml")).findall(".//{*}layer")[::-1]
        found = [[layer.get(key) for key in ("name", "opacity", "visible")] for layer in layers]
        assert found == [[name, "255", "1"] for name in NAMES]
        assert_alike(saved.open("mergedimage.png"), folder / "opaque.png")
