"""Odd paths and values get a plain error that shows what would do."""

import json
import os
import sys
from pathlib import Path

import PIL.Image
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.macro import Macro
from photograft.values import Colour

LONG = "x" * 300
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")


@pytest.fixture(autouse=True)
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    PIL.Image.new("RGB", (8, 6), "grey").save("photos/good.png")
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    colour = macro.add("colour", "parameter.mean", image=photo, guess="#000000")
    stops = macro.add("stops", "parameter.mean", image=photo, guess=0.0)
    macro.add("mask", "load.mask", image=photo, path="mask.png")
    fill = macro.add("fill", "generate.fill", image=photo, colour=colour)
    macro.add("noise", "generate.noise", image=photo)
    macro.add("curves", "adjust.curves", image=photo)
    macro.add("result", "adjust.exposure", image=fill, stops=stops)
    macro.save("g.graft")


@pytest.mark.parametrize(
    ("text", "rgb"),
    [("red", (255, 0, 0)), ("#a32", (170, 51, 34)), ("rgb(1, 2, 3)", (1, 2, 3))],
)
def test_colours_are_read_as_in_css(cli, text, rgb):
    call = cli("run", "g.graft", "photos", "-o", "out", "--set", f"colour.guess={text}")
    assert call.status == 0 and PIL.Image.open("out/good.png").getpixel((0, 0)) == rgb
    assert Colour.from_json(text) == Colour(*(level / 255 for level in rgb))


@pytest.mark.parametrize(
    ("target", "text", "form"),
    [
        ("stops.guess", "0,5", "0.5"),
        ("stops.guess", "50%", "0.5"),
        ("colour.guess", "#12", "#rrggbb"),
        ("colour.guess", "#11223344", "#rrggbb"),
        ("colour.guess", "[255, 0, 0]", "from 0 to 1"),
        ("noise.seed", "1,000", "such as 3"),
        ("curves.curve", "0,0 1,1", r"\[\[0, 0\]"),
        ("curves.curve", "[[0, 0], [1", r"\[\[0, 0\]"),
    ],
)
def test_a_refused_value_shows_its_form(target, text, form):
    with pytest.raises(PhotograftError, match=form):
        photograft.load("g.graft").set(target, text)


@pytest.mark.parametrize(
    "arguments",
    [
        ("teach", "g.graft", "photos", "--answer", "stops=~0.5"),
        ("teach", "g.graft", "photos", "--answer", "stops=~anna/x.txt"),
        ("teach", "g.graft", "photos", "--answer", f"stops={LONG}.txt"),
        ("teach", "g.graft", "photos", "--after", f"~anna/{LONG}.png"),
        ("run", "g.graft", "photos", "-o", "out", "--save", "mask", "--set", "mask.path=~anna/x"),
        ("run", "g.graft", "photos", "-o", "out", "--save", "mask", "--set", f"mask.path={LONG}"),
        ("run", "g.graft", "photos", "-o", LONG),
        ("run", "g.graft", "photos", "-o", f"new/{LONG}"),
        ("run", "g.graft", LONG, "-o", "out"),
        ("run", "g.graft", "photos", "-o", "out", "--report", f"{LONG}.html"),
        ("run", LONG, "photos", "-o", "out"),
        ("new", "lomo", LONG),
        ("new", "lomo", "x" * 254),
        ("new", LONG, "new.graft"),
        ("export", "g.graft", "-o", LONG),
        ("check", LONG),
        ("graphs", LONG),
        ("index", "photos", "-o", LONG),
        ("search", LONG, "photos/good.png"),
        ("import-log", LONG, "-o", "new.graft"),
    ],
    ids=lambda arguments: " ".join(word[:20] for word in arguments),
)
def test_an_impossible_path_is_a_plain_error(cli, arguments):
    call = cli(*arguments)
    assert call.status in (1, 2)
    assert any(word in call.err for word in ("xxxxx", "anna", "'stops'"))
    assert "RuntimeError" not in call.err


@needs_links
@pytest.mark.parametrize("named", [["photos"], ["photos/loop.jpg", "photos/good.png"]], ids=str)
def test_a_looping_link_fails_alone(cli, tmp_path, named):
    (tmp_path / "photos/loop.jpg").symlink_to("loop.jpg")
    (tmp_path / "photos/folder").symlink_to("folder")
    for command in (
        ("run", "convert", *named, "-o", "out"),
        ("teach", "g.graft", *named, "--answer", "stops=1"),
    ):
        call = cli(*command)
        assert call.status == 1 and "loop.jpg: Too many levels" in call.err
    assert (tmp_path / "out/good.png").exists()
    assert len(photograft.load("g.graft").document.lessons) == 1


@needs_links
@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "convert", "photos", "-o", "loop"),
        ("run", "convert", "photos", "-o", "loop/below"),
        ("run", "loop", "photos", "-o", "out"),
        ("new", "lomo", "loop"),
        ("export", "g.graft", "-o", "loop"),
    ],
    ids=" ".join,
)
def test_a_looping_link_elsewhere_is_a_plain_error(cli, tmp_path, arguments):
    (tmp_path / "loop").symlink_to("loop")
    call = cli(*arguments)
    assert call.status == 2 and "loop" in call.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_lessons_are_written_for_a_photo_whose_name_is_not_utf_8(cli):
    Path("photos/good.png").rename(os.fsdecode(b"photos/caf\xe9.png"))
    cli("teach", "g.graft", "photos", "--answer", "stops=1")
    assert cli("lessons", "g.graft", "-o", "set").status == 0
    [listed] = json.loads(Path("set/coco.json").read_bytes())["images"]
    assert Path("set", listed["file_name"]).is_file()
