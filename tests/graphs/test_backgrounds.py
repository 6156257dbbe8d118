"""remove-background and blur-background, and the labelers behind them."""

import json

import numpy as np
import PIL.Image
import pytest
from scipy.ndimage import center_of_mass

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Labels, Mask, Region
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.person import person
from photograft_nodes.select.deep import Deep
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
        labels = person(photo, deep_features(photo), segmenter=Sam())
        return labels.mask(photo.shape, "person").coverage > 0.5

    assert iou(found("person1"), grabcut("person1")[1]) > 0.92
    assert not found("teddy").any()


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


@pytest.mark.parametrize(("confidence", "flag"), [(0.3, "no clear subject"), (0.8, "")])
def test_a_subject_that_the_labeler_doubts_is_flagged(confidence, flag):
    labels = Labels((Region("subject", np.tri(8), confidence=confidence),))
    assert Deep.untaught(Mask(np.tri(8)), labels).flag == flag


def test_remove_background_learns_another_subject():
    sky = read_photo(sample_photos()["peaks"].parent / "sky/peaks.png", 256).pixels[..., 0]
    macro = photograft.load("remove-background").set("selection.objects", "never")
    macro.teach(PEAKS, {"selection": Mask(1 - sky)})
    mirrored = macro.run(Image(PEAKS.pixels[:, ::-1])).value
    assert iou(mirrored.alpha > 0.5, sky[:, ::-1] < 0.5) > 0.9


@needs_data
@pytest.mark.parametrize(
    ("name", "window", "least"),
    [("banana2", np.s_[50:160, 540:600], 0.5), ("388016", np.s_[110:200, 60:125], 0.75)],
    ids=["a stem is kept", "a rail is dropped"],
)
def test_a_second_look_mends_a_thin_part(name, window, least):
    photo, truth = grabcut(name)
    found = photograft.load("remove-background").run(photo).value.alpha > 0.5
    assert iou(found[window], truth[window]) > least


def test_a_graph_of_the_first_release_still_finds_its_subject_by_patches(tmp_path):
    nodes = {
        "photo": {"type": "load.photo"},
        "labels": {"type": "label.subject", "wires": {"image": "photo"}},
    }
    (tmp_path / "old.graft").write_text(
        json.dumps({"photograft": 1, "output": "labels", "nodes": nodes})
    )
    photograft.load(tmp_path / "old.graft").save(tmp_path / "saved.graft")
    for name in ("old.graft", "saved.graft"):
        [region] = photograft.load(tmp_path / name).run(sample_photos()["coffee"]).value.regions
        # These are what that release gives.
        assert region.coverage.shape == (24, 38)
        assert region.coverage.mean() == pytest.approx(0.4951, abs=0.003)
        assert center_of_mass(region.coverage) == pytest.approx((12.1, 17.2), abs=0.1)


@needs_data
def test_a_black_chair_keeps_none_of_its_white_backdrop():
    cut = (
        photograft.load("remove-background").run(DATA / "doodles/chair/photos/chair_0014.jpg").value
    )
    assert cut.alpha.mean() > 0.2
    assert cut.alpha[cut.pixels.min(axis=2) > 0.95].sum() < 0.03 * cut.alpha.sum()
