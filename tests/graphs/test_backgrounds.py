"""remove-background and blur-background, and the labelers behind them."""

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Mask
from photograft_nodes.backbones.ormbg import Ormbg
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.subject import person
from tests.support import DATA, iou, needs_data

GRAPHS = "remove-background", "blur-background"
PEAKS = read_photo(sample_photos()["peaks"], 256)


def grabcut(name):
    """A photo, and where its annotators put the object."""
    truth = np.asarray(PIL.Image.open(DATA / f"cutout_grabcut/masks/{name}.png").convert("L"))
    return DATA / f"cutout_grabcut/images/{name}.jpg", truth > 127


@needs_data
@pytest.mark.parametrize("name", ["person1", "teddy"])
def test_the_background_is_removed_untaught_and_a_jpeg_gains_alpha(name, tmp_path):
    photo, truth = grabcut(name)
    photograft.load("remove-background").run_all([photo], tmp_path)
    assert iou(read_photo(tmp_path / f"{name}.png").alpha > 0.5, truth) > 0.92


@needs_data
def test_both_of_a_group_stay_as_they_are_while_the_rest_is_blurred():
    path, right = grabcut("person4")  # Its mask has only one of the two.
    photo, blurred = read_photo(path), photograft.load("blur-background").run(path).value
    changed = np.abs(blurred.pixels - photo.pixels).max(axis=2) > 0.01
    assert changed[right].mean() < 0.1
    assert changed[220:330, 130:220].mean() < 0.01  # The other's shirt.
    assert changed[:60].mean() > 0.7


@needs_data
def test_people_are_labelled_and_a_toy_is_not():
    def found(name):
        photo = read_photo(grabcut(name)[0])
        labels = person(photo, deep_features(photo), segmenter=Sam(), matter=Ormbg())
        return labels.mask(photo.shape, "person").coverage > 0.5

    assert iou(found("person1"), grabcut("person1")[1]) > 0.92
    assert not found("teddy").any()


def test_no_scrap_of_what_stands_behind_the_subject_is_kept():
    alpha = photograft.load("remove-background").run(sample_photos()["astronaut"]).value.alpha
    assert alpha[150, 230] > 0.9 and alpha[:260, 350:].max() < 0.1  # Her face, and the shuttle.


@pytest.mark.parametrize("graph", GRAPHS)
def test_a_landscape_is_left_as_it_is_and_flagged(graph):
    result = photograft.load(graph).run(PEAKS)
    assert np.array_equal(np.asarray(result), PEAKS.pixels)
    assert "nothing found" in str(result.flags)


@pytest.mark.parametrize("graph", GRAPHS)
def test_no_strength_is_no_change(graph):
    macro = photograft.load(graph).correct(PEAKS, {"selection": Mask(np.tri(*PEAKS.shape))})
    assert not np.array_equal(np.asarray(macro.run(PEAKS)), PEAKS.pixels)
    assert np.array_equal(np.asarray(macro.set("strength", 0).run(PEAKS)), PEAKS.pixels)


def test_remove_background_learns_another_subject():
    sky = read_photo(sample_photos()["peaks"].parent / "sky/peaks.png", 256).pixels[..., 0]
    macro = photograft.load("remove-background")
    macro.teach(PEAKS, {"selection": Mask(1 - sky)})
    mirrored = macro.run(Image(PEAKS.pixels[:, ::-1])).value
    assert iou(mirrored.alpha > 0.5, sky[:, ::-1] < 0.5) > 0.9


@needs_data
def test_a_lighthouse_is_a_subject():
    cut = photograft.load("remove-background").run(
        DATA / "landscapes/images/ADE_train_00011040.jpg"
    )
    alpha = Mask(cut.value.alpha).at((100, 100))
    assert alpha[35:55, 50:52].mean() > 0.9 and alpha.mean() < 0.1


def test_words_take_the_place_of_the_subject():
    macro = photograft.load("remove-background").set("selection.text", "the spoon")
    alpha = macro.run(sample_photos()["coffee"]).value.alpha
    assert alpha[285, 360] > 0.9 and alpha.mean() < 0.06


@needs_data
def test_a_black_chair_keeps_none_of_its_white_backdrop():
    cut = (
        photograft.load("remove-background").run(DATA / "doodles/chair/photos/chair_0014.jpg").value
    )
    assert cut.alpha.mean() > 0.2
    assert cut.alpha[cut.pixels.min(axis=2) > 0.95].sum() < 0.03 * cut.alpha.sum()
