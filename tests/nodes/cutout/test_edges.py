import numpy as np
import pytest

from photograft.values import Mask
from photograft_nodes.cutout.matte import defringe, matte
from tests.nodes.cutout.shapes import disc, furry


@pytest.mark.parametrize("method", ["sampled", "closed_form"])
def test_the_matte_finds_hairs_that_a_hard_outline_misses(method):
    photo, truth, _ = furry()
    hard = disc(0.25)
    soft = matte(photo, Mask(hard), softness=0.05, method=method).coverage
    assert np.abs(soft - truth).sum() < 0.3 * np.abs(hard - truth).sum()


def test_defringing_takes_the_old_background_out_of_the_hairs():
    photo, truth, fur = furry()
    clean, partly = defringe(photo, Mask(truth)).pixels, (truth > 0) & (truth < 1)
    assert np.abs(clean - fur)[partly].mean() < 0.4 * np.abs(photo.pixels - fur)[partly].mean()
    np.testing.assert_array_equal(clean[~partly], photo.pixels[~partly])
