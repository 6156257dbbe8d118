"""Merging, correcting and teaching labelers."""

import json
from dataclasses import replace

import numpy as np
import PIL.Image

import photograft
from photograft.samples import sample_photos
from photograft.values import Labels, Region
from photograft_nodes.label.merge import Merge
from tests.support import DATA, iou, needs_data, photos

ALL, NOTHING = np.ones((4, 4), np.float32), np.zeros((1, 1), np.float32)
TOP = np.repeat(np.float32([[1], [1], [0], [0]]), 4, axis=1)


def graph(folder, output, **nodes):
    nodes = {"photo": {"type": "load.photo"}, **nodes}
    path = folder / "labels.graft"
    path.write_text(json.dumps({"photograft": 2, "output": output, "nodes": nodes}))
    return photograft.load(path)


def test_the_later_labeler_counts_where_both_find_a_region():
    scene = Labels((Region("sky", ALL), Region("car", TOP), Region("car", ALL)))
    own = Labels((Region("sky", TOP), Region("boat", TOP)))
    merged = Merge.deliver(Labels(), scene, own)
    assert merged.regions == (own.regions[0], *scene.regions[1:], own.regions[1])


def test_a_correction_touches_one_subject_and_keeps_its_landmarks():
    points = np.array([[0.1, 0.2], [0.3, 0.2]])
    faces = Labels(tuple(Region("lip", ALL, points=points + n, subject=n) for n in range(2)))
    merged = Merge.deliver(Labels((Region("lip", TOP, subject=1),)), faces)
    assert merged.of(0).regions == faces.of(0).regions
    [redrawn] = merged.of(1).regions
    assert (redrawn.coverage == TOP).all()
    assert (redrawn.points == points + 1).all()


def test_a_correction_moves_landmarks_adds_and_removes():
    lip = Region("lip", ALL, points=np.zeros((2, 2)))
    moved, added = replace(lip, points=np.ones((2, 2))), Region("hat", TOP)
    fixes = Labels((moved, added, Region("sky", NOTHING)))
    merged = Merge.deliver(fixes, Labels((lip, Region("sky", ALL))))
    assert merged.names == ["hat", "lip"]
    assert (merged.named("lip")[0].points == 1).all()


def test_a_correction_is_saved_flows_downstream_and_holds_for_its_photo_only(tmp_path):
    macro = graph(
        tmp_path,
        "sky",
        scene={"type": "group", "include": "parts/scene"},
        sky={"type": "mask.label", "wires": {"image": "photo", "labels": "scene"}},
    )
    meadow, peaks = sample_photos()["meadow"], sample_photos()["peaks"]
    macro.correct(meadow, {"scene/labels": Labels((Region("sky", NOTHING),))}).save()
    reopened = photograft.load(macro.path)
    assert reopened.run(meadow, size=200).value.is_empty
    assert "ground" in reopened.run(meadow, "scene").value.names
    assert not reopened.run(peaks, size=200).value.is_empty


@needs_data
def test_a_thing_marked_on_two_photos_becomes_a_label(tmp_path):
    def road(photo):
        return np.asarray(PIL.Image.open(DATA / "streets/masks" / f"{photo.stem}.png")) == 3

    teachable = {"type": "group", "include": "parts/teachable-label", "settings": {"name": "road"}}
    macro, streets = graph(tmp_path, "own", own=teachable), photos("streets/images")
    assert macro.run(streets[7]).value.is_empty
    for photo in (streets[0], streets[15]):
        macro.teach(photo, {"own/selection": road(photo)})
    labels, truth = macro.run(streets[7]).value, road(streets[7])
    assert labels.names == ["road"]
    assert iou(labels.mask(truth.shape, "road").coverage > 0.5, truth) > 0.75
