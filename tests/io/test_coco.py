import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import FileError, GraphError
from photograft.io.coco import read_coco_mask
from photograft.sdk import Socket
from tests.support import noise

pytestmark = pytest.mark.usefixtures("scratch_folder")
SHAPE = 40, 60


def block(rows, columns):
    mask = np.zeros(SHAPE, bool)
    mask[slice(*rows), slice(*columns)] = True
    return mask


def put_coco(*outlines, names=("a.jpg",)):
    """Each outline is of the first picture, and has a category of its own."""
    pictures = [
        {"id": n, "file_name": name, "height": 40, "width": 60} for n, name in enumerate(names)
    ]
    things = [{"image_id": 0, "category_id": n, "segmentation": o} for n, o in enumerate(outlines)]
    kinds = [{"id": n, "name": name} for n, name in enumerate(("dog", "cat", "hot dog"))]
    (file := Path("coco.json")).write_text(
        json.dumps({"images": pictures, "annotations": things, "categories": kinds})
    )
    return file


@pytest.mark.parametrize(
    "outline",
    [
        [[10, 5, 13, 5, 13, 25, 10, 25]],
        {"size": SHAPE, "counts": [405, 20, 20, 20, 20, 20, 1895]},
        {"size": SHAPE, "counts": "e<d0d0000cj1"},  # As pycocotools writes those.
    ],
    ids=["polygon", "run lengths", "compressed"],
)
def test_each_form_of_outline_is_read(outline):
    mask = read_coco_mask(put_coco(outline), Path("a.png"), "dog")
    assert np.array_equal(mask.coverage, block((5, 25), (10, 13)))


def test_categories_are_joined_and_an_absent_one_is_empty():
    file = put_coco([[0, 0, 10, 0, 10, 10, 0, 10]], [[20, 0, 30, 0, 30, 10, 20, 10]])
    masks = (read_coco_mask(file, Path("a.jpg"), names) for names in ("dog, cat", "cat", "hot dog"))
    assert [mask.coverage.sum() for mask in masks] == [200, 100, 0]


def test_a_photo_is_told_from_others_of_its_name_by_its_folder():
    file = put_coco([[0, 0, 10, 0, 10, 10, 0, 10]], names=("mon/a.jpg", "tue/a.jpg"))
    assert [read_coco_mask(file, Path(day, "a.jpg"), "dog").is_empty for day in ("mon", "tue")] == [
        False,
        True,
    ]
    with pytest.raises(FileError, match="lists 2 pictures"):
        read_coco_mask(file, Path("wed/a.jpg"), "dog")


@pytest.mark.parametrize(
    ("outline", "category", "error", "said"),
    [
        ([], "dgo", GraphError, "Did you mean 'dog'"),
        ([], "", GraphError, "Give a --category"),
        ([], "dog", FileError, "only a box"),
        ([[1, 2, 3]], "dog", FileError, "a.jpg"),
        ({"size": SHAPE, "counts": [1, 10**12]}, "dog", FileError, "do not add up"),
        ("outline", "dog", GraphError, "as COCO"),
    ],
)
def test_what_cannot_be_used_is_named(outline, category, error, said):
    with pytest.raises(error, match=said):
        read_coco_mask(put_coco(outline), Path("a.jpg"), category)


def test_lessons_go_out_and_come_in_again(cli):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    for name in ("rock", "sky"):
        macro.add(name, "select.average", image=photo)
    macro.add("stops", "parameter.mean", image=photo, mask=Socket("sky"))
    macro.save("empty.graft").save("mine.graft")
    skies = [block((0, 15), (0, 60)), block((0, 0), (0, 0))]
    for number, sky in enumerate(skies):  # Two photos of one name.
        (file := Path(f"day{number}/a.jpg")).parent.mkdir()
        PIL.Image.fromarray(noise(SHAPE, number).srgb_bytes()).save(file)
        macro.teach(file, {"sky": sky, "stops": 0.5, **({"rock": ~sky} if number else {})})
    macro.save()
    assert cli("lessons", "mine.graft", "-o", "set").status == 0
    assert "not empty" in cli("lessons", "mine.graft", "-o", "set").err
    coco = json.loads(Path("set/coco.json").read_text())
    assert [PIL.Image.open(Path("set", each["file_name"])).size for each in coco["images"]] == [
        (60, 40)
    ] * 2
    assert sorted((each["area"], each["bbox"]) for each in coco["annotations"]) == [
        (900, [0, 0, 60, 15]),
        (2400, [0, 0, 60, 40]),
    ]
    answers = "--answer", "rock=set/coco.json", "--answer", "stops=set/answers/stops/{stem}.json"
    assert cli("teach", "empty.graft", "set/photos", *answers, "--category", "sky").status == 0
    lessons = photograft.load("empty.graft").document.lessons.values()
    taught = sorted((each.answers["rock"].unpack().coverage for each in lessons), key=np.sum)
    assert np.array_equal(taught, skies[::-1])
    assert [each.answers["stops"].unpack() for each in lessons] == [0.5, 0.5]
    # Nobody looked for rock in one photo, which is not to say that it has none.
    call = cli("teach", "empty.graft", "set/photos", "--answer", "rock=set/coco.json")
    assert call.status == 1 and "not fully labelled" in call.err
