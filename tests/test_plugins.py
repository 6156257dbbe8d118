"""The example plug-in, installed with pip and loaded from a folder, and the public checks."""

import csv
import os
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.conformance import ConformanceError, check_node
from photograft.imaging.resample import blur
from photograft.sdk import node
from photograft.values import Image

EXAMPLE = Path(__file__).parents[1] / "examples" / "plugin"


def call(*arguments, **environment):
    command = [sys.executable, "-m", "photograft", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def red_square(seed):
    """A red square somewhere on a dark, noisy ground, and its mask."""
    random, square = np.random.default_rng(seed), np.zeros((48, 64), bool)
    square[seed * 8 : seed * 8 + 14, seed * 10 : seed * 10 + 14] = True
    ground = random.integers(0, 60, (48, 64, 3))
    return np.where(square[..., None], (230, 20, 20), ground).astype(np.uint8), square


def test_an_installed_plugin_is_found_taught_and_compared(tmp_path):
    install = ["install", "--quiet", "--no-build-isolation", "--target", tmp_path / "site", EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    example, macro = runpy.run_path(EXAMPLE / "photograft_shade.py"), photograft.new()
    photo = macro.add("photo", "load.photo")
    labels = macro.add("labels", example["shade"], image=photo)
    macro.add("selection", example["ByColour"], image=photo, labels=labels)
    for seed in range(4):
        picture, square = red_square(seed)
        macro.teach(picture, {"selection": square})
    macro.save(tmp_path / "red.graft")
    done = call(
        *("compare", tmp_path / "red.graft", "--swap", "selection=select.colour,select.bayes"),
        *("--csv", tmp_path / "red.csv", "--plot", tmp_path / "red.png"),
        PYTHONPATH=str(tmp_path / "site"),
    )
    assert done.returncode == 0, done.stderr
    rows = csv.DictReader((tmp_path / "red.csv").read_text().splitlines())
    overlap = Counter()
    for row in rows:
        overlap[row["alternative"], int(row["lessons"])] += float(row["IoU"]) / 4
    assert overlap["select.colour", 1] == overlap["select.colour", 3] == 1
    assert overlap["select.bayes", 3] > 0.5 > overlap["averaged macro", 3]
    assert PIL.Image.open(tmp_path / "red.png").width > 400


def test_a_broken_plugin_is_reported_and_the_rest_load(tmp_path):
    (tmp_path / "broken.py").write_text("import a_module_that_is_not_there")
    done = call("--plugins", tmp_path, "--plugins", EXAMPLE, "nodes", "label.")
    assert done.returncode == 0 and "label.shade" in done.stdout and "label.face" in done.stdout
    assert "broken failed to load" in done.stderr and "a_module_that_is_not_there" in done.stderr


@pytest.mark.parametrize("name", ["shade", "ByColour"])
def test_the_example_conforms(name):
    check_node(runpy.run_path(EXAMPLE / "photograft_shade.py")[name])


@node("bad.silent")
def silent(image: Image) -> Image:
    return image


@node("bad.unseeded")
def unseeded(image: Image) -> Image:
    """Add noise."""
    return image.with_pixels(image.pixels + np.random.default_rng().random())


@node("bad.in_pixels")
def in_pixels(image: Image) -> Image:
    """Blur by a number of pixels."""
    return image.with_pixels(blur(image.pixels, 12))


@node("bad.vandal")
def vandal(image: Image) -> Image:
    """Write to the input."""
    image.pixels.base[0, 0] = 0.123
    return image


@pytest.mark.parametrize(
    ("bad", "promise"),
    [
        (silent, "docstring"),
        (unseeded, "each time"),
        (in_pixels, "half the size"),
        (vandal, "untouched"),
    ],
)
def test_the_checks_catch_a_node_that_breaks_a_promise(bad, promise):
    with pytest.raises(ConformanceError, match=promise):
        check_node(bad)


def test_the_pytorch_example_conforms_and_gives_its_networks_features(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    example = runpy.run_path(EXAMPLE.with_name("torch_backbone") / "photograft_torch.py")
    network = example["architecture"]()
    save_file(network.state_dict(), weights := tmp_path / "mine.safetensors")
    check_node(example["torch_backbone"], {"weights": weights})
    average = np.broadcast_to(example["MEAN"], (40, 60, 3))
    patches = example["torch_backbone"](weights).embed(average, (4, 6)).patches
    expected = network(torch.zeros(1, 3, 8, 8)).detach().numpy().ravel()
    np.testing.assert_allclose(patches, np.broadcast_to(expected, (4, 6, 32)), atol=1e-5)
