"""Each photo gets its own answers, and answers are not photos."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.batch.pairing import pair_photos

TEACH = "teach", "mine.graft"


@pytest.fixture(autouse=True)
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    macro = photograft.new()
    macro.add("selection", "select.average", image=macro.add("photo", "load.photo"))
    macro.save("mine.graft")


def write(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(name)


def photo(name, seed):
    write(name, np.random.default_rng(seed).integers(0, 256, (20, 20, 3), np.uint8))


def mask(name, rows):
    write(name, np.repeat(np.arange(20)[:, None] < rows, 20, axis=1) * np.uint8(255))


def taught_rows():
    lessons = photograft.load("mine.graft").document.lessons.values()
    return sorted(round(20 * e.answers["selection"].unpack().coverage.mean()) for e in lessons)


@pytest.mark.parametrize("named", [["lessons"], ["lessons/mon/IMG_1.jpg", "lessons/tue"]])
def test_answers_follow_sub_folders(cli, named):
    for seed, (day, rows) in enumerate({"mon": 5, "tue": 15}.items()):
        photo(f"lessons/{day}/IMG_1.jpg", seed)
        mask(f"masks/{day}/IMG_1.png", rows)
    mask("masks/IMG_1.png", 10)
    assert cli(*TEACH, *named, "--answer", "selection=masks/{stem}.png").status == 0
    assert taught_rows() == [5, 15]


def test_one_file_for_two_photos_is_an_error(cli):
    for seed, name in enumerate(["mon/IMG_1", "tue/IMG_1", "tue/IMG_2"]):
        photo(f"lessons/{name}.jpg", seed)
    mask("masks/IMG_1.png", 5)
    mask("masks/IMG_2.png", 15)
    taught = cli(*TEACH, "lessons", "--answer", "selection=masks/{stem}.png")
    assert taught.status == 1 and "would stand for both" in taught.err
    assert taught_rows() == [15]


@pytest.mark.parametrize("pattern", ["lessons/masks/{stem}.png", "lessons/{stem}-mask.png"])
def test_masks_among_the_lessons_are_not_photos(cli, pattern):
    photo("lessons/a.jpg", 0)
    mask(pattern.format(stem="a"), 5)
    mask(pattern.format(stem="deleted"), 15)
    assert cli(*TEACH, "lessons", "--answer", f"selection={pattern}").status == 0
    assert taught_rows() == [5]


@pytest.mark.parametrize("named", [["shoot"], ["shoot/a.jpg", "shoot/b.jpg"]])
def test_edited_versions_may_lie_beside_their_photos(named):
    for seed, name in enumerate(["a.jpg", "a-Edit.tif", "b.jpg", "b-Edit.tif"]):
        photo(f"shoot/{name}", seed)
    pairs = pair_photos(map(Path, named), {}, after="shoot")
    assert [(p.photo.name, p.after.name) for p in pairs] == [
        ("a.jpg", "a-Edit.tif"),
        ("b.jpg", "b-Edit.tif"),
    ]
