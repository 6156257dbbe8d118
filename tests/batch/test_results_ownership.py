"""A run replaces only its own results for the same photo, and never what it reads."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import GPS, IFD, Base

import photograft
from photograft.batch.run import Batch
from photograft.errors import FileError
from photograft.sdk import file_digest, picture_identity
from tests.desk import pixels, put_graph, put_photo


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def masking(pattern):
    mask = {"type": "load.mask", "wires": {"image": "photo"}, "settings": {"path": pattern}}
    return put_graph("masking.graft", {"photo": {"type": "load.photo"}, "mask": mask})


def put_mask(path, width):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(np.tile(np.arange(32) < width, (24, 1))).save(path)
    return Path(path).read_bytes()


def test_the_next_shoot_on_the_same_card_does_not_replace_the_first(cli):
    first = pixels(put_photo("card/IMG_0001.png", 1))
    cli("run", "convert", "card", "-o", "edited")
    second = pixels(put_photo("card/IMG_0001.png", 2))
    call = cli("run", "convert", "card", "-o", "edited")
    assert call.status == 1 and "is from another picture" in call.err
    assert np.array_equal(pixels("edited/IMG_0001.png"), first)
    assert cli("run", "convert", "card", "-o", "edited", "--overwrite").status == 0
    assert np.array_equal(pixels("edited/IMG_0001.png"), second)


def test_a_result_that_another_run_wrote_meanwhile_stays(cli, monkeypatch):
    from photograft.batch.render import Renderer

    put_photo("mon/1.png", 1)
    tuesday, render = pixels(put_photo("tue/1.png", 2)), Renderer.render

    def render_while_another_runs(self, order):
        monkeypatch.setattr(Renderer, "render", render)
        photograft.load("convert").run_all(["tue"], "out")
        return render(self, order)

    monkeypatch.setattr(Renderer, "render", render_while_another_runs)
    macro = photograft.load("convert")
    [outcome] = Batch(macro.document, [Path("mon")], Path("out")).run(macro.evaluator)
    assert outcome.state == "failed" and np.array_equal(pixels("out/1.png"), tuesday)


def test_originals_in_the_output_folder_are_not_replaced(cli):
    put_photo("lib/1.png", 1)
    original = put_photo("lib/2023/1.png", 2).read_bytes()
    call = cli("run", "lomo", "lib", "-o", "lib/2023", "--overwrite")
    assert call.status == 2 and "one of the originals" in call.err
    assert Path("lib/2023/1.png").read_bytes() == original


def test_our_own_results_among_the_photos_are(cli):
    put_photo("lib/1.png")
    cli("run", "convert", "lib", "-o", "lib/out")
    assert "Wrote 1 file" in cli("run", "lomo", "lib", "-o", "lib/out", "--overwrite").out


@pytest.mark.parametrize("pattern", ["masks/{stem}.png", "masks/a.png"])
def test_a_mask_that_the_graph_reads_is_not_replaced(cli, pattern):
    mask, photo = put_mask("masks/a.png", 9), put_photo("in/a.jpg")
    call = cli("run", masking(pattern), "in", "-o", "masks", "--overwrite")
    assert call.status == 2 and "one of the originals" in call.err
    with pytest.raises(FileError, match="original"):
        photograft.load("masking.graft").run(photo).save("masks/a.png", overwrite=True)
    assert Path("masks/a.png").read_bytes() == mask


def test_another_name_of_an_original_is_refused(cli):
    """A hard link is one file under two names, as IMG.JPG and IMG.jpg are on a case-blind disk."""
    original = put_photo("in/IMG_1.JPG")
    if not Path("in/IMG_1.jpg").exists():
        os.link(original, "in/IMG_1.jpg")
    call = cli("run", "lomo", "in/IMG_1.JPG", "-o", "in", "--format", "jpg", "--overwrite")
    assert call.status == 2 and "one of the originals" in call.err
    with pytest.raises(FileError, match="original"):
        photograft.load("lomo").run("in/IMG_1.JPG").save("in/IMG_1.jpg", overwrite=True)


def test_a_stem_in_a_setting_follows_sub_folders_and_never_serves_two_photos(cli):
    for seed, day in enumerate(("mon", "tue")):
        put_photo(f"in/{day}/1.png", seed)
    put_mask("masks/1.png", 4)
    call = cli("run", masking("masks/{stem}.png"), "in", "-o", "out")
    assert call.status == 1 and call.err.count("would stand for both") == 2
    put_mask("masks/tue/1.png", 24)
    assert cli("run", "masking.graft", "in", "-o", "out").status == 0
    assert [(pixels(f"out/{day}/1.png")[0] > 127).sum() for day in ("mon", "tue")] == [4, 24]


def export_text(path):
    return zipfile.ZipFile(path).read("graph.json").decode()


def test_an_export_holds_the_files_that_it_reads_and_no_path(cli, tmp_path, monkeypatch):
    logo = pixels(put_photo("private/logo.png"))
    path = {"path": str(tmp_path / "private" / "logo.png")}
    put_graph("work/brand.graft", {"logo": {"type": "load.image", "settings": path}})
    assert cli("export", "work/brand.graft", "-o", "sent/brand.graft").status == 0
    Path("private/logo.png").unlink()
    assert "private" not in export_text("sent/brand.graft")
    assert cli("new", "sent/brand.graft", "copy.graft").status == 0
    monkeypatch.setenv("PHOTOGRAFT_CACHE", str(tmp_path / "another cache"))
    for graph in ("sent/brand.graft", "copy.graft"):
        assert np.array_equal(photograft.load(graph).run().value.srgb_bytes(), logo)
    assert "cache" not in Path("copy.graft").read_text()


@pytest.mark.parametrize("known_by", [file_digest, picture_identity])
def test_an_export_does_not_say_where_its_photos_were_taken(known_by):
    exif, home = PIL.Image.Exif(), Path("home.jpg").absolute()
    exif[Base.Artist] = "Ana"
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSAreaInformation] = b"Elm Street"
    PIL.Image.open(put_photo("plain.png")).save(home, exif=exif)
    chosen = {"digest": known_by(home), "path": str(home)}
    nodes = {
        "sky": {"type": "load.image", "settings": {"path": str(home)}},
        "pick": {"type": "search.pick", "settings": {"chosen": chosen}},
    }
    macro = photograft.load(put_graph("mine.graft", nodes))
    macro.export("sent.graft")
    with zipfile.ZipFile("sent.graft") as sent:
        [copy] = [sent.read(name) for name in sent.namelist() if name.endswith(".bin")]
    tags = PIL.Image.open(io.BytesIO(copy)).getexif()
    assert Base.Artist not in tags and not tags.get_ifd(IFD.GPSInfo) and b"Elm" not in copy
    for name in nodes:
        ours, theirs = (each.run(node=name) for each in (macro, photograft.load("sent.graft")))
        assert np.array_equal(ours, theirs)


def test_an_export_holds_the_photo_that_was_picked(cli, tmp_path):
    boat = put_photo(tmp_path / "private" / "boat.png")
    chosen = {"digest": file_digest(boat), "path": str(boat)}
    put_graph("picked.graft", {"pick": {"type": "search.pick", "settings": {"chosen": chosen}}})
    assert "boat.png" in cli("export", "picked.graft", "-o", "sent/picked.graft").out
    picture = pixels(boat)
    boat.unlink()
    assert "private" not in export_text("sent/picked.graft")
    assert np.array_equal(photograft.load("sent/picked.graft").run().value.srgb_bytes(), picture)
