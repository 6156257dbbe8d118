from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from photograft.imaging.edges import follow_edges
from photograft.imaging.resample import blur, centres, resize, sample
from photograft.values import (
    Colour,
    Curve,
    Image,
    Labels,
    Mask,
    Region,
    Stroke,
    Strokes,
    Value,
    codec,
)
from photograft.values.vectors import from_row, to_rows
from tests.support import noise


@pytest.mark.parametrize(
    "value",
    [
        noise(alpha=True).changed(profile=b"\0icc", metadata={"xres": 2.5, "exif-data": b"x"}),
        Labels((Region("eye", np.ones((2, 3), np.float32), (0.1, 0.2, 0.3, 0.4), np.eye(2), 1),)),
        Strokes((Stroke(((0.1, 0.2), (0.3, 0.4)), 0.01, (0.5, 1.0), erases=True),)),
        {"colour": Colour(0.1, 0.2, 1.0), "curve": Curve(), "names": np.array(["a", "é"])},
    ],
)
def test_a_value_survives_being_stored(value):
    assert codec.digest(codec.loads(codec.dumps(value))) == codec.digest(value)
    assert repr(codec.loads(codec.dumps(value, compress=True))) == repr(value)


def test_objects_are_never_pickled():
    with pytest.raises(TypeError):
        codec.dumps(np.array([object()]))


@given(st.floats(0.5, 40))
def test_blur_is_a_gaussian_at_any_radius(sigma):
    step = np.pad(np.ones((150, 100), np.float32), ((100, 50), (130, 170)))
    assert np.abs(blur(step, sigma) - ndimage.gaussian_filter(step, sigma)).max() < 0.01


def test_sampling_interpolates_like_scipy():
    array, places = noise().pixels[..., 0], np.random.default_rng(0).uniform(-0.1, 1.1, (50, 2))
    pixels = (places * (32, 24) - 0.5).T[::-1]
    expected = ndimage.map_coordinates(array, pixels, order=1, mode="nearest")
    assert np.allclose(sample(array, places), expected, atol=1e-5)


def test_a_region_lands_in_its_frame_at_any_size():
    labels = Labels((Region("box", np.ones((5, 5)), (0.25, 0.5, 0.75, 1.0)),))
    for side in (8, 200):
        expected = np.zeros((side, side))
        expected[side // 2 :, side // 4 : -side // 4] = 1
        assert np.array_equal(labels.mask((side, side), "box").coverage, expected)


def test_curves_with_different_points_can_be_averaged():
    rows, pattern = to_rows([Curve(((0, 0), (1, 0.5))), Curve(((0, 0), (0.5, 0.5), (1, 1)))])
    assert from_row(rows.mean(axis=0), pattern)(np.array([0.4])) == pytest.approx(0.3)


def skyline(shape):
    """A jagged dark ridge under a blue sky, and how much of each pixel is sky."""
    x, y = np.moveaxis(centres((shape[0] * 3, shape[1] * 3)), -1, 0)
    sky = resize(
        (y < 0.5 + 0.1 * np.sin(9 * x) + 0.015 * np.sin(150 * x)).astype(np.float32), shape
    )
    grain = np.random.default_rng(0).normal(0, 0.01, (*shape, 3))
    return Image(sky[..., None] * (0.4, 0.5, 0.7) + (0.1, 0.2, 0.1) + grain), sky


def test_an_enlarged_mask_follows_the_edge():
    image, sky = skyline((600, 800))
    small = resize(sky, (100, 133))
    plain, followed = (
        np.abs(each - sky).sum() for each in (Mask(small).at(sky.shape), follow_edges(small, image))
    )
    assert followed < plain / 8


def test_a_graded_mask_stays_graded_across_an_edge():
    image, _ = skyline((600, 800))
    small = centres((100, 133))[..., 1]
    assert np.abs(follow_edges(small, image) - resize(small, image.shape)).max() < 0.02


def test_a_plug_in_may_name_a_class_like_one_of_ours():
    @dataclass(frozen=True, eq=False)
    class Mask(Value):
        holes: int

    assert codec.loads(codec.dumps(Mask(3))).holes == 3
    assert Value.type_tagged("Mask").type_tag == "photograft.mask"


def test_a_renamed_and_changed_class_reads_what_the_old_one_stored():
    @dataclass(frozen=True, eq=False)
    class Before(Value, tag="test.glow"):
        percent: float

    old = codec.dumps(Before(50))

    @dataclass(frozen=True, eq=False)
    class After(Value, tag="test.glow", version=2):
        share: float

        @classmethod
        def migrate(cls, fields, version):
            return {"share": fields["percent"] / 100}

    assert codec.loads(old).share == 0.5
    assert codec.loads(codec.dumps(After(0.25))).share == 0.25
    with pytest.raises(ValueError, match="newer release"):
        codec.unflatten({"test.glow@3": {}}, [])
