import numpy as np
import pytest

from photograft.values import Image
from photograft_nodes.filter.blur import unsharp_mask
from photograft_nodes.filter.sharpen import sharpen


def stripes(height, colour=(1, 1, 1)):
    """Four pixels apart, on a diagonal of 100."""
    wave = np.sin(np.pi / 2 * np.arange(80) + np.pi / 4)[:, None] * np.multiply(height, colour)
    return Image(np.tile(0.5 + wave, (60, 1, 1)))


def gain(height):
    before = stripes(height)
    return sharpen(before, 1, 0.01, 0.008, 0.08).pixels[:, 20:60].std() / before.pixels.std()


def test_detail_is_sharpened_but_neither_noise_nor_strong_edges():
    passed = np.exp(-((np.pi / 2) ** 2) / 2)  # By a Gaussian of one pixel.
    assert gain(0.06) == pytest.approx(2 - passed, abs=0.08)
    assert gain(0.003) < 1.05 and gain(0.45) < 1.05


@pytest.mark.parametrize(
    "change",
    [lambda i: sharpen(i, 1, 0.01), lambda i: unsharp_mask(i, 1, 0.01, keep_colour=True)],
    ids=["sharpen", "unsharp mask"],
)
def test_colours_gain_no_fringe(change):
    red = stripes(0.1, (1, 0, 0))
    added = change(red).pixels - red.pixels
    assert np.ptp(added, axis=2).max() < 1e-6 and added.max() > 0.01
