"""Dehaze, clarity, shadows and highlights, and the ends of the tones."""

import numpy as np
import pytest

from photograft.imaging.colour_space import from_linear, to_linear
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from photograft_nodes.adjust.channels import split_tone
from photograft_nodes.adjust.haze import dehaze
from photograft_nodes.adjust.light import exposure
from photograft_nodes.adjust.local import clarity, shadows_highlights
from photograft_nodes.adjust.tone import whites_blacks

RAMP = Image(np.tile(np.linspace(0, 1, 101)[None, :, None], (8, 1, 3)))
RIPPLE = 0.02 * np.sin(np.arange(160) * 0.8)[:, None, None]
CLIFF = Image(np.where(np.arange(240)[:, None] < 120, 0.2, 0.8) + RIPPLE + np.zeros(3))
"""Dark at the left and light at the right, with a fine texture on both."""


def ripple(image, column):
    return image.pixels[20:-20, column, 0].std() / RIPPLE.std()


def halo(image):
    """How far the tones beside the edge stray from those far from it."""
    tones = image.pixels[..., 0].mean(axis=0)
    return max(np.ptp(tones[10:118]), np.ptp(tones[122:-10]))


def test_dehaze_undoes_much_of_a_haze_that_grows_with_distance():
    clear = read_photo(sample_photos()["leaves"], 200).srgb()
    seen = np.linspace(0.3, 0.9, len(clear), dtype=np.float32)[:, None, None]
    seen[:12] = 0  # The sky, which is all haze.
    hazy = Image(from_linear(to_linear(clear) * seen + 0.7 * (1 - seen)))
    errors = [np.abs(dehaze(hazy, a).pixels - clear)[30:].mean() for a in (-0.5, 0, 0.5, 1)]
    assert errors == sorted(errors, reverse=True) and errors[3] < 0.5 * errors[1]
    assert dehaze(hazy, 1).pixels[:6] == pytest.approx(hazy.pixels[:6], abs=0.02)


def test_clarity_strengthens_texture_and_leaves_no_halo():
    clearer = clarity(CLIFF, 0.6)
    assert [ripple(clearer, 60), ripple(clearer, 180)] == pytest.approx([1.5, 1.5], abs=0.15)
    assert ripple(clarity(CLIFF, -0.6), 60) < 0.55 and halo(clearer) < 0.025


def test_shadows_are_lifted_with_their_texture_and_without_a_halo():
    lifted = shadows_highlights(CLIFF, 0.6)
    assert (lifted.pixels - CLIFF.pixels)[:, [60, 180], 0].mean(axis=0) == pytest.approx(
        [0.1, 0], abs=0.025
    )
    assert ripple(lifted, 60) > 1 and halo(lifted) < 0.02


def test_highlights_come_back_from_beyond_white():
    blown = exposure(CLIFF, 1.2)
    assert blown.pixels[:, 180].min() > 1
    recovered = shadows_highlights(blown, 0, -1)
    assert recovered.pixels.max() <= 1 and ripple(recovered, 180) > 0.5


@pytest.mark.parametrize("amount", [-1, 1])
def test_whites_and_blacks_move_their_own_end_and_keep_the_order_of_tones(amount):
    for end, other, result in (
        (90, 10, whites_blacks(RAMP, whites=amount)),
        (20, 90, whites_blacks(RAMP, blacks=amount)),
    ):
        change = (result.pixels - RAMP.pixels)[0, :, 0]
        assert amount * change[end] > 0.07 and abs(change[other]) < 0.001
        assert np.diff(result.pixels[0, :, 0]).min() >= 0


def test_the_ends_are_toned_apart_from_the_middle():
    warmth = np.diff(split_tone(RAMP, black_warmth=-0.2, white_warmth=0.2).pixels[0, :, [2, 0]].T)
    assert warmth[10] < -0.03 and warmth[90] > 0.03 and not warmth[34:66].any()
