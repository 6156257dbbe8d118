import numpy as np
import PIL.Image
import pytest
from sklearn.naive_bayes import CategoricalNB

import photograft
from photograft.imaging.resample import centres
from photograft.io.photos.read import read_photo
from photograft.macro import Macro
from photograft.samples import FOLDER, sample_photos
from photograft.values import Features, Image, Labels, Mask, Region
from photograft_nodes.features.pixel import pixel_features
from photograft_nodes.mask.settle import settle
from photograft_nodes.select.bayes import (
    Bayes,
    NaiveBayes,
    PixelSamples,
    fit_naive_bayes,
    posterior,
)
from tests.support import DATA, iou, needs_data, noise, photos


def truth(photo, value):
    return np.asarray(PIL.Image.open(photo.parents[1] / "masks" / f"{photo.stem}.png")) == value


def chosen(macro, photo, node=None, size=None):
    return np.asarray(macro.run(photo, node, size)) > 0.5


def test_naive_bayes_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    inside, outside, new = (random.normal(m, 1, (400, 3)).astype(np.float32) for m in (1, 0, 0.5))
    model = fit_naive_bayes([PixelSamples({"f": inside}, {"f": outside}, 0.2)], bins=8)

    def binned(rows):
        return np.transpose([np.searchsorted(model.edges["f"][c], rows[:, c]) for c in range(3)])

    reference = CategoricalNB(class_prior=[0.8, 0.2])
    reference.fit(binned(np.r_[outside, inside]), np.arange(800) >= 400)
    found = posterior(model, Features({"f": new.reshape(20, 20, 3)}))
    assert np.allclose(found.ravel(), reference.predict_proba(binned(new))[:, 1], atol=1e-5)


@pytest.mark.parametrize(("likelihood", "is_selected"), [(0.45, True), (0.28, True), (0.26, False)])
def test_naive_bayes_selects_from_the_papers_threshold(likelihood, is_selected):
    prior_only = NaiveBayes({}, {}, np.log(likelihood / (1 - likelihood)))
    prediction = Bayes.predict(prior_only, Features({"f": np.zeros((20, 20, 1), np.float32)}))
    assert (prediction.answer.coverage == is_selected).all()
    assert prediction.flag == ("" if is_selected else "nothing found")


def test_offsets_are_in_widths_and_heights_of_their_region():
    eye = Region("eye", np.ones((4, 4)), (0.5, 0.25, 0.75, 0.75), np.array([[0.5, 0.5]]), subject=0)
    [features] = pixel_features(noise((40, 40)), Labels((eye,))).by_subject()
    at = features.at(np.array([[0.75, 0.25], [0.6, 0.5]]))
    assert np.allclose([at["offset/eye/x"][0], at["offset/eye/y"][0]], [[1], [-0.5]])
    assert at["label/eye"][1] == 1
    assert set(features.chosen("colour, contrast").maps) == {"colour", "contrast"}


@pytest.fixture(scope="module")
def sky_lessons():
    macro = photograft.load("select")
    for name in ("meadow", "peaks"):
        macro.teach(sample_photos()[name], {"selection": FOLDER / "sky/{stem}.png"})
    return macro.document


@pytest.mark.parametrize(
    ("kind", "floor"), [("select.deep", 0.9), ("select.sklearn", 0.9), ("select.bayes", 0.7)]
)
def test_a_swapped_selector_keeps_wires_and_lessons_and_finds_a_new_sky(sky_lessons, kind, floor):
    macro = Macro(sky_lessons).swap("selection", kind)
    if kind == "select.sklearn":
        macro.set("selection.estimator", "RidgeClassifier")
    sky = np.asarray(PIL.Image.open(FOLDER / "sky/sunset.png")) > 127
    assert iou(chosen(macro, sample_photos()["sunset"], size=1024), sky) > floor


@pytest.mark.parametrize("kind", ["select.sklearn", "select.average"])
def test_any_selector_expects_about_the_iou_that_it_reaches(sky_lessons, kind):
    macro = Macro(sky_lessons).swap("selection", kind)
    if kind == "select.sklearn":
        macro.set("selection.estimator", "RidgeClassifier")
    sky, photo = (
        np.asarray(PIL.Image.open(FOLDER / "sky/sunset.png")) > 127,
        sample_photos()["sunset"],
    )
    reached = iou(chosen(macro, photo, size=1024), sky)
    assert macro.run(photo).confidence == pytest.approx(reached, abs=0.25)


@pytest.mark.parametrize(("coverage", "flag"), [(0.4, "nothing found"), (0.6, "")])
def test_a_guess_that_is_nowhere_half_selected_is_flagged(coverage, flag):
    assert Bayes.untaught(Mask(np.full((4, 4), coverage))).flag == flag


def test_nothing_found_is_an_empty_mask_and_a_flag(sky_lessons):
    result = Macro(sky_lessons).run(sample_photos()["coffee"])
    assert result.value.is_empty and result.confidence == 0
    assert result.flags == ("selection: nothing found",)
    assert photograft.load("select").run(noise()).flags == ("selection: not taught yet",)


@pytest.mark.parametrize("kind", ["select.deep", "select.bayes"])
@pytest.mark.parametrize("everything", [False, True])
def test_lessons_that_select_all_or_nothing_are_no_error(kind, everything):
    macro = photograft.load("select").swap("selection", kind)
    macro.teach(noise(seed=1), {"selection": np.full((24, 32), everything)})
    assert (chosen(macro, noise(seed=2)) == everything).all()
    assert "selection: not taught yet" not in macro.run(noise(seed=2)).flags


@needs_data
def test_three_lessons_find_the_sky():
    showing = [photo for photo in photos("landscapes/images") if truth(photo, 255).mean() > 0.05]
    macro = photograft.load("select")  # dark-sky would find the sky by its guess alone.
    for photo in showing[:3]:
        macro.teach(photo, {"selection": truth(photo, 255)})
    found = {photo: chosen(macro, photo, "selection") for photo in showing[-4:]}
    assert np.mean([iou(sky & ~truth(p, 128), truth(p, 255)) for p, sky in found.items()]) > 0.9


@needs_data
def test_a_part_of_a_face_is_learned_and_found_on_every_face():
    def forehead(photo):
        """The skin above the brows, which no label and no edge marks."""
        labels, skin = photograft.load("select").run(photo, "faces").value, truth(photo, 1)
        brows, lip = (
            np.vstack([region.points for region in labels.named(*names)]).mean(axis=0)
            for names in (("left_brow", "right_brow"), ("upper_lip",))
        )
        size = np.array(skin.shape[::-1])
        return skin & (((centres(skin.shape) - brows) * size) @ ((lip - brows) * size) < 0)

    macro, faces = photograft.load("select"), photos("faces/images")
    for photo in faces[:3]:
        macro.teach(photo, {"selection": forehead(photo)})
    pair = np.hstack([read_photo(photo).pixels for photo in faces[-2:]])
    for found, photo in zip(np.hsplit(chosen(macro, pair), 2), faces[-2:], strict=True):
        assert iou(found, forehead(photo)) > 0.65
    assert macro.run(DATA / "formats/files/camera.jpg").flags == ("selection: nothing found",)


def test_settling_fills_gaps_of_like_colour_and_keeps_real_edges():
    x, y = np.moveaxis(centres((200, 200)), -1, 0)
    gap = (np.abs(x - 0.5) < 0.02) & (np.abs(y - 0.55) < 0.02)
    image = Image(np.where(((y < 0.5) | gap)[..., None], (0.4, 0.6, 0.9), (0.1, 0.3, 0.1)))
    settled = settle(image, Mask(y < 0.5)).coverage
    assert settled[gap].min() > 0.5 and np.abs(settled - (y < 0.5))[~gap].max() < 0.1
    flat = Image(np.full((200, 200, 3), 0.5))
    assert np.abs(np.diff(settle(flat, Mask(y < 0.5)).coverage, axis=0)).max() < 0.05


@needs_data
def test_naive_bayes_finds_a_mouth_only_if_the_offsets_are_weighed():
    def mouth(photo):
        return np.asarray(PIL.Image.open(photo.parents[1] / "masks" / f"{photo.stem}.png")) == 4

    *lessons, new = photos("faces/images")[20:26]
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    macro.add(
        "mouth", "select.bayes", image=photo, labels=macro.add("faces", "label.face", image=photo)
    )
    for lesson in lessons:
        macro.teach(lesson, {"mouth": mouth(lesson)})
    weighed = iou(chosen(macro, new), mouth(new))
    assert weighed > 0.68 > 0.4 > iou(chosen(macro.set("mouth.weigh", False), new), mouth(new))
