import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.imaging.colour_space import quantise
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Window
from photograft_nodes.label.face import PARTS, label_faces
from photograft_nodes.label.landmarks import Landmarks
from tests.portraits import PORTRAIT, SIDE, TRIO, turned
from tests.support import DATA, iou, needs_data, photos

LABELS = label_faces(PORTRAIT)
UPRIGHT = Landmarks.of(LABELS, PORTRAIT.shape)[0]


def test_a_face_has_all_its_parts_in_their_places():
    assert LABELS.names == sorted(PARTS)
    assert len(UPRIGHT.points) == 114
    middles = {name: points.mean(axis=0) for name, points in UPRIGHT.parts.items()}
    heights = [middles[n][1] for n in ("left_brow", "left_eye", "nose", "upper_lip", "lower_lip")]
    assert heights == sorted(heights)
    assert middles["right_eye"][0] < middles["left_eye"][0]


@pytest.mark.parametrize("degrees", [35, 90, 180, -120])
def test_landmarks_follow_a_turned_face(degrees):
    photo, moved = turned(degrees)
    [found] = Landmarks.of(label_faces(photo), photo.shape).values()
    assert np.linalg.norm(found.points - moved(UPRIGHT.points), axis=1).mean() < 0.05 * found.size


def test_three_faces_are_three_subjects_with_the_largest_first():
    subjects = Landmarks.of(label_faces(TRIO), TRIO.shape).values()
    assert [subject.centre[0] // SIDE for subject in subjects] == [2, 0, 1]


def test_a_face_that_fills_the_frame_is_found():
    features = np.vstack([points for name, points in UPRIGHT.parts.items() if name != "face"])
    window = Window.around(features, 5, PORTRAIT.shape)
    [found] = Landmarks.of(label_faces(PORTRAIT.cropped(window)), window.shape).values()
    error = found.points + window.origin - UPRIGHT.points
    assert np.linalg.norm(error, axis=1).mean() < 0.1 * UPRIGHT.size


@pytest.mark.parametrize("sample", ["cat", "bridge", "leaves", "dogs"])
def test_other_things_are_not_faces(sample):
    assert label_faces(read_photo(sample_photos()[sample], 600)).is_empty


@needs_data
def test_a_profile_gets_no_misplaced_make_up_and_is_flagged():
    profile = DATA / "natural_photos/photos/145059.jpg"
    assert label_faces(read_photo(profile)).names == ["face"]
    result = photograft.load("eye-makeup").run(profile)
    assert result.flags and np.array_equal(result, read_photo(profile).pixels)


def test_a_face_of_150_pixels_in_24_megapixels_is_edited():
    side = round(150 / LABELS.named("face")[0].box.size[1])
    scene = read_photo(sample_photos()["meadow"], 1000)
    pixels = np.array(PIL.Image.fromarray(quantise(scene.pixels)).resize((6000, 4000)))
    spot = np.s_[2500 : 2500 + side, 4100 : 4100 + side]
    pixels[spot] = quantise(PORTRAIT.resized((side, side)).pixels)
    result = photograft.load("lip-gloss").run(Image.from_array(pixels))
    redder = result.value.cropped(Window(*spot)).lab()[..., 1]
    redder = redder - Image.from_array(pixels[spot]).lab()[..., 1]
    assert not result.flags
    assert iou(redder > 4, LABELS.mask((side, side), "upper_lip", "lower_lip").coverage > 0.5) > 0.6


@needs_data
def test_the_mouth_matches_that_of_the_data_set():
    scores = []
    for photo in photos("faces/images")[3::12]:
        image = read_photo(photo)
        truth = np.asarray(PIL.Image.open(DATA / "faces/masks" / f"{photo.stem}.png")) == 4
        mouth = label_faces(image).mask(image.shape, "upper_lip", "lower_lip", "inner_mouth")
        scores.append(iou(mouth.coverage > 0.5, truth))
    assert np.mean(scores) > 0.72


@needs_data
def test_an_eye_and_a_forehead_do_not_win_over_the_whole_face():
    [face] = label_faces(read_photo(DATA / "people/images/helen_3213153149.jpg")).named("face")
    assert face.box.size[0] > 0.45


@needs_data
def test_a_profile_that_no_mesh_fits_is_flagged_as_skipped():
    flags = photograft.load("lip-gloss").run(DATA / "people/images/afw_3210734866.jpg").flags
    assert "lips: 1 of 2 faces was skipped" in flags


@needs_data
@pytest.mark.parametrize(
    ("photo", "x", "y"),
    [("helen_3214115970", 0.96, 0.36), ("afw_4022732812", 0.64, 0.66)],
    ids=["cut by the frame", "bowed"],
)
def test_a_face_that_the_detector_misses_in_a_group_is_marked(photo, x, y):
    labels = label_faces(read_photo(DATA / f"people/images/{photo}.jpg", 1024))
    assert labels.mask((100, 100), "unfitted_face").coverage[round(100 * y), round(100 * x)] > 0.9
