"""Layered files, read back by ImageMagick, Pillow and the OpenRaster specification."""

import io
import json
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

from photograft.samples import sample_photos

CAT = sample_photos()["cat"]

DARKENED = {
    "photo": {"type": "load.photo"},
    "spot": {"type": "mask.ellipse", "wires": {"image": "photo"}},
    "soft": {"type": "mask.feather", "wires": {"mask": "spot"}, "settings": {"radius": 0.02}},
    "dark": {"type": "adjust.levels", "wires": {"image": "photo"}, "settings": {"gamma": 0.5}},
    "暗い é": {
        "type": "composite.apply",
        "wires": {"image": "photo", "edit": "dark", "mask": "soft"},
    },
}
NEGATIVE = {"negative": {"type": "adjust.invert", "wires": {"image": "暗い é"}}}
FADED = {"faded": {"type": "composite.apply", "wires": {"image": "photo", "edit": "negative"}}}


def read_ora(path):
    assert path.read_bytes()[30:54] == b"mimetypeimage/openraster"
    with zipfile.ZipFile(path) as archive:

        def picture(name):
            return PIL.Image.open(io.BytesIO(archive.read(name))).convert("RGBA")

        assert max(picture("Thumbnails/thumbnail.png").size) <= 256
        entries = ElementTree.fromstring(archive.read("stack.xml")).findall("stack/layer")[::-1]
        layers = [(picture(e.get("src")), (int(e.get("x")), int(e.get("y")))) for e in entries]
        return [e.get("name") for e in entries], layers, picture("mergedimage.png")


def read_psd(path):
    from psd_tools import PSDImage

    if not shutil.which("identify"):  # Other programs are called "convert" too, as on Windows.
        pytest.skip("ImageMagick is not installed")
    names, layers = [layer.name for layer in PSDImage.open(path)], []
    for number in range(1, len(names) + 1):
        command = ["convert", f"{path}[{number}]", "-print", "%X %Y\n", "png32:-"]
        printed = subprocess.run(command, capture_output=True, check=True).stdout
        start = printed.index(b"\x89PNG")
        place = printed[:start] or printed[printed.rindex(b"IEND") + 8 :]
        picture = PIL.Image.open(io.BytesIO(printed[start:])).convert("RGBA")
        layers.append((picture, tuple(map(int, place.split()))))
    return names, layers, PIL.Image.open(path).convert("RGBA")


@pytest.fixture(params=["psd", "ora"])
def layered(request, cli, tmp_path):
    """Runs nodes, checks that the layers add up to the flat result, and gives them by name."""

    def run(nodes, photo=CAT):
        graph = tmp_path / "steps.graft"
        graph.write_text(json.dumps({"photograft": 2, "output": [*nodes][-1], "nodes": nodes}))
        for format in ("png", request.param):
            assert cli("run", graph, photo, "-o", tmp_path / "out", "--format", format).status == 0
        file = tmp_path / "out" / f"{photo.stem}.{request.param}"
        names, layers, merged = (read_psd if request.param == "psd" else read_ora)(file)
        flat = PIL.Image.open(file.with_suffix(".png")).convert("RGBA")
        total = PIL.Image.new("RGBA", flat.size)
        for picture, place in layers:
            total.alpha_composite(picture, place)
        assert np.abs(np.int16(total.convert("RGBa")) - np.int16(flat.convert("RGBa"))).max() <= 2
        np.testing.assert_array_equal(merged.getchannel("A"), flat.getchannel("A"))
        opaque = np.asarray(flat)[..., 3] == 255
        np.testing.assert_array_equal(np.asarray(merged)[opaque], np.asarray(flat)[opaque])
        return {name: np.asarray(picture) for name, (picture, _) in zip(names, layers, strict=True)}

    return run


def test_each_step_is_a_layer_and_a_masked_one_keeps_its_soft_edge(layered):
    layers = layered(DARKENED | NEGATIVE | FADED)
    assert list(layers) == ["photo", "暗い é", "negative"]
    np.testing.assert_array_equal(layers["photo"][..., :3], PIL.Image.open(CAT))
    assert len(np.unique(layers["暗い é"][..., 3])) > 100


def test_a_step_that_changes_the_size_becomes_the_bottom_layer(layered):
    turned = {"turned": {"type": "geometry.turn", "wires": {"image": "暗い é"}}}
    negative = {"negative": {"type": "adjust.invert", "wires": {"image": "turned"}}}
    assert list(layered(DARKENED | turned | negative)) == ["turned", "negative"]


@pytest.mark.parametrize("alpha", [255, 100])
def test_a_part_is_a_layer_of_its_own_size(layered, tmp_path, alpha):
    canvas = PIL.Image.open(CAT)
    canvas.putalpha(alpha)
    canvas.save(tmp_path / "canvas.png")
    nodes = {
        "photo": {"type": "load.photo"},
        "cup": {"type": "load.image", "settings": {"path": str(sample_photos()["coffee"])}},
        "place": {"type": "composite.place", "settings": {"x": 0.7, "scale": 0.3}},
        "part": {
            "type": "composite.blend",
            "wires": {"image": "photo", "part": "cup", "placement": "place"},
        },
    }
    layers = layered(nodes, tmp_path / "canvas.png")
    assert list(layers) == ["photo", "part"]
    assert layers["part"].shape[:2] == pytest.approx((90, 135), abs=2)


def test_the_profile_and_the_date_reach_a_psd(cli, tmp_path):
    source, exif = PIL.Image.open(CAT), PIL.Image.Exif()
    exif[306] = "2020:01:02 03:04:05"
    source.save(tmp_path / "cat.jpg", exif=exif, icc_profile=source.info["icc_profile"])
    cli("run", "convert", tmp_path / "cat.jpg", "-o", tmp_path / "out", "--format", "PSD")
    psd = PIL.Image.open(tmp_path / "out" / "cat.psd")
    assert psd.info["icc_profile"] == source.info["icc_profile"]
    stored = PIL.Image.Exif()
    stored.load(next(data for key, _, data in psd.resources if key == 1058))
    assert stored[306] == exif[306]


def test_a_mask_has_no_layers(cli, tmp_path):
    options = "--set", f"trimap.path={CAT}", "--format", "ora"
    call = cli("run", "cutout-gmm", CAT, "-o", tmp_path, *options)
    assert (call.status, "Only a picture" in call.err) == (2, True)
