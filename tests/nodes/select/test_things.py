"""Whole things, instances, and knowing when a selection failed."""

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.imaging.resample import centres
from photograft.sdk import Socket, read_photo
from photograft.values import Image, Labels, Mask, Region, Trimap
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.regions import label_mask
from photograft_nodes.label.scene import scene
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.select.calibration import Calibration
from photograft_nodes.select.deep import Deep
from photograft_nodes.select.instances import instances
from tests.nodes.select.stand_ins import (
    EMBEDDED,
    ColourSegmenter,
    colour_backbone,
    colour_segmenter,
)
from tests.support import DATA, iou, needs_data

X, Y = np.moveaxis(centres((120, 120)), -1, 0)
RED, PINK, BLUE = (0.9, 0.1, 0.1), (0.9, 0.1, 0.9), (0.1, 0.3, 0.8)


def disc(x, y, radius=0.15):
    return np.hypot(X - x, Y - y) < radius


def picture(*shapes):
    pixels = np.dstack([0.2 * X, 0.5 + 0.2 * Y, 0.3 * Y])
    for shape, colour in shapes:
        pixels[shape] = colour
    return Image(pixels.astype(np.float32))


def taught(*lessons, **settings):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    wires = {
        "backbone": macro.add("backbone", colour_backbone),
        "segmenter": macro.add("segmenter", colour_segmenter),
    }
    macro.add("thing", "select.deep", image=photo, **wires, **settings)
    for photo, answer in lessons:
        macro.teach(photo, {"thing": answer})
    EMBEDDED.clear()
    return macro


def red_discs(*places):
    return [(picture((disc(*place), RED)), disc(*place)) for place in places]


def test_the_segmenter_is_used_only_where_the_lessons_show_that_it_helps():
    def embeddings(*lessons):
        macro = taught(*lessons).fit()
        EMBEDDED.clear()
        assert np.asarray(macro.run(picture((disc(0.5, 0.6, 0.2), RED), (Y < 0.3, BLUE)))).any()
        return len(EMBEDDED)

    photo, ball = red_discs((0.4, 0.5))[0]
    assert embeddings((photo, ball)) == 1
    assert embeddings((picture((Y < 0.4, BLUE)), Y < 0.4)) == 0, "a backdrop"
    assert embeddings((photo, ball & (X < 0.38))) == 0, "no outline that the segmenter sees"


def test_an_empty_answer_teaches_that_a_like_thing_is_not_the_thing():
    lessons = red_discs((0.3, 0.3), (0.6, 0.7))
    decoy, nothing = picture((disc(0.5, 0.4), PINK)), np.zeros((120, 120), bool)
    assert not taught(*lessons).run(decoy).value.is_empty
    macro = taught(*lessons, (picture((disc(0.7, 0.6), PINK)), nothing))
    assert macro.run(decoy).flags == ("thing: nothing found",)
    photo, ball = red_discs((0.7, 0.3))[0]
    assert iou(np.asarray(macro.run(photo)) > 0.5, ball) > 0.9


def test_the_threshold_of_the_flag_moves_without_predicting_again():
    macro, photo = taught(*red_discs((0.3, 0.3))), picture((disc(0.52, 0.48), RED))
    confidence, looks = macro.run(photo).confidence, len(EMBEDDED)
    assert macro.set("thing.min_confidence", confidence - 0.01).run(photo).flags == ()
    flags = macro.set("thing.min_confidence", (confidence + 1) / 2).run(photo).flags
    assert flags == ("thing: unsure",) and len(EMBEDDED) == looks > 0


def test_a_slider_does_not_hide_how_sure_the_selection_is():
    macro, (photo, ball) = taught(), red_discs((0.3, 0.3))[0]
    amount = macro.add("amount", "parameter.auto", image=Socket("photo"), mask=Socket("thing"))
    macro.add(
        "result", "composite.apply", image=Socket("photo"), edit=Socket("photo"), opacity=amount
    )
    macro.teach(photo, {"thing": ball, "amount": 0.3})
    new = picture((disc(0.6, 0.6), RED))
    assert macro.run(new, "result").confidence == macro.run(new, "thing").confidence > 0.6


def test_lessons_that_contradict_each_other_lower_the_confidence():
    def lesson(x, colour):
        left, right = disc(x, 0.3), disc(x, 0.7)
        return picture((left, RED), (right, BLUE)), left if colour == RED else right

    xs, photo = (0.2, 0.3, 0.4, 0.6, 0.7, 0.8), lesson(0.5, RED)[0]
    steady, fickle = (
        taught(*map(lesson, xs, colours)).run(photo).confidence
        for colours in ([RED] * 6, [RED, RED, BLUE] * 2)
    )
    assert steady > 0.85 and 0 < fickle < 0.7


def test_the_expected_iou_is_that_of_masks_drawn_from_the_likelihood():
    random = np.random.default_rng(0)
    likelihood = random.random(100_000) ** 2
    truth = random.random(100_000) < likelihood
    chosen = likelihood > 0.5
    assert expected_iou(chosen, likelihood) == pytest.approx(iou(chosen, truth), abs=0.005)
    assert Calibration.of([(0.8, 0.4)] * 200).corrected(0.8) == pytest.approx(0.4, abs=0.005)


def test_a_face_whose_parts_could_not_be_placed_is_flagged():
    def part(name, subject, left):
        return Region(name, np.ones((4, 4)), (left, 0.3, left + 0.2, 0.6), subject=subject)

    def untaught(labels):
        return Deep.untaught(picture(), lips, labels, segmenter=ColourSegmenter())

    frontal, lips = (part("face", 0, 0.1), part("nose", 0, 0.1)), Mask(disc(0.2, 0.5, 0.04))
    assert not untaught(Labels(frontal)).flag
    group = Labels((*frontal, part("face", 1, 0.7)))
    assert untaught(group).flag == "1 of 2 faces was skipped"


def test_things_that_touch_are_told_apart():
    large, small = disc(0.35, 0.5, 0.25), disc(0.7, 0.5, 0.15) & ~disc(0.35, 0.5, 0.25)
    photo, both = picture((large, RED), (small, PINK)), Mask(large | small)

    def kept(keep, clicks=None):
        return instances(photo, both, keep, clicks, segmenter=ColourSegmenter()).coverage > 0.5

    assert (kept("all") == large | small).all()
    assert iou(kept("largest"), large) > 0.97
    click = Trimap(np.where(disc(0.75, 0.5, 0.02), 255, 128).astype(np.uint8))
    assert iou(kept("clicked", click), small) > 0.95
    with pytest.raises(PhotograftError, match="wire a trimap"):
        kept("clicked")


@needs_data
def test_three_lessons_give_a_whole_thing_and_leave_other_photos_empty():
    def truth(photo):
        return np.asarray(PIL.Image.open(photo.parents[1] / "masks" / f"{photo.stem}.png")) > 0

    shown = sorted((DATA / "things/tv/images").iterdir(), key=lambda p: -truth(p).mean())
    macro = photograft.new()
    macro.add("tv", "select.deep", image=macro.add("photo", "load.photo"))
    for photo in shown[0:6:2]:
        macro.teach(photo, {"tv": truth(photo)})
    assert iou(np.asarray(macro.run(shown[5])) > 0.5, truth(shown[5])) > 0.88
    assert macro.run(min((DATA / "things/giraffe/images").iterdir())).value.is_empty


@needs_data
def test_the_sky_is_found_in_arches_and_the_wall_is_not():
    photo = read_photo(DATA / "large_photos/roman_colosseum.jpg", 1024)
    red, _, blue = np.moveaxis(photo.srgb(), -1, 0)
    wall = centres(photo.shape)[..., 0] < 0.45
    in_arches = wall & (blue > 0.45) & (blue - red > 0.15)
    found = label_mask(photo, scene(photo, deep_features(photo))).coverage > 0.5
    assert found[in_arches].mean() > 0.8 and found[wall & ~in_arches].mean() < 0.01


@needs_data
def test_a_sliver_of_sky_in_the_only_lesson_teaches_whole_skies():
    def with_sky(name):
        marks = np.asarray(PIL.Image.open(DATA / f"landscapes/masks/ADE_train_{name}.png"))
        return DATA / f"landscapes/images/ADE_train_{name}.jpg", marks == 255

    (valley, sliver), (plain, sky) = with_sky("00006485"), with_sky("00007687")
    macro = photograft.load("select")
    macro.teach(valley, {"selection": sliver})
    assert iou(np.asarray(macro.run(plain)) > 0.5, sky) > 0.9
