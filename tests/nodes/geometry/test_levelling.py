"""Straightening, finding the angle for it, and cropping to a ratio."""

import numpy as np
import pytest
from scipy.ndimage import rotate

from photograft.values import Image
from photograft_nodes.geometry.straighten import crop_to_ratio, straighten, tilt
from tests.support import noise


@pytest.mark.parametrize("angle", [-6, 1.4])
def test_a_tilted_horizon_is_found_and_levelled_with_no_empty_corner(angle):
    level = np.where(np.arange(500)[:, None, None] < 250, 0.8, 0.3) + np.zeros((500, 500, 3))
    photo = Image(rotate(level, angle, reshape=False, order=1)[150:350, 100:400])
    assert tilt(photo) == pytest.approx(angle, abs=0.15)
    result = straighten(photo, angle)
    assert result.alpha is None and result.pixels.min() > 0.2
    assert np.ptp(result.pixels.mean(axis=(0, 2))) < 0.005
    assert result.shape[1] / result.shape[0] == pytest.approx(1.5, abs=0.01)


def test_a_photo_without_lines_has_no_tilt():
    assert tilt(noise((200, 300))) == 0 == tilt(Image(np.zeros((1, 1, 3))))


def test_a_crop_turns_with_the_photo_unless_told_not_to():
    wide, upright = noise((40, 60)), noise((60, 40))
    assert [crop_to_ratio(each, 1.25).shape for each in (wide, upright)] == [(40, 50), (50, 40)]
    top = crop_to_ratio(upright, 1.25, either_way=False, y=0)
    assert np.array_equal(top.pixels, upright.pixels[:32])
