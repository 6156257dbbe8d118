"""The steps that a search fits: the nodes that it added, and its model of them on samples."""

import numpy as np
import pytest

from photograft.imaging.resample import centres
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Curve, Image
from photograft_nodes.adjust import channels
from photograft_nodes.adjust.colour import hue_range
from photograft_nodes.learn._family import BAND, EVERYWHERE, EXPOSURE, SHAPES
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._samples import Samples
from photograft_nodes.mask.vignette import vignette
from tests.support import noise

IMAGE = noise().mapped(lambda pixels: 0.35 + 0.3 * pixels)
WEIGHTS = np.array([0.3, 0.59, 0.11])


@pytest.mark.parametrize("kind", [*SHAPES, BAND], ids=lambda kind: kind.title)
def test_a_shape_is_sampled_as_its_node_draws_it(kind):
    step, places = (
        Step.neutral(kind, 1),
        np.dstack([centres(IMAGE.shape), np.full(IMAGE.shape, 32 / 24)]),
    )
    assert step.coverage(places) == pytest.approx(step.draw(IMAGE).coverage, abs=1e-3)


@pytest.mark.parametrize(
    "kind", [k for k in EVERYWHERE if k.reads_neighbours], ids=lambda k: k.title
)
def test_a_step_that_reads_neighbours_is_sampled_as_its_node_draws_it_after_the_exposure(kind):
    photo, at = read_photo(sample_photos()["cat"], 300), (np.arange(20, 180), np.arange(60, 220))
    step = Step(kind, (kind.numbers[0] + 0.25 * kind.numbers[3])[None])
    darker = Recipe((Layer((Step(EXPOSURE, np.array([[-1.0]])),)),))
    recipe = Recipe((*darker.layers, Layer((step,))))
    tables, pixels = recipe.tabulate(photo, at, [kind.title]), photo.pixels[at][None]
    samples = Samples(pixels, pixels, np.zeros((1, 160, 2, 3)), np.zeros((1, 160, 0)), tables)
    drawn, without = (each.render(photo, {}).pixels[at] for each in (recipe, darker))
    assert np.abs(recipe.apply(samples) - drawn).mean() < 0.15 * np.abs(drawn - without).mean()


def test_a_vignette_has_the_photos_proportions_or_is_round():
    oval, circle = (vignette(noise((101, 201)), roundness=r).coverage for r in (0, 1))
    assert oval[50, 100] < 1e-3 and oval[0, 0] > 0.97
    assert oval[0, 100] == pytest.approx(oval[50, 0], abs=0.01)
    assert circle[0, 100] == pytest.approx(circle[50, 50], abs=1e-4)


def test_saturation_and_split_toning_keep_luminosity():
    grey, toned = (
        channels.saturation(IMAGE, -1),
        channels.split_tone(IMAGE, -0.3, highlight_warmth=0.3),
    )
    tones = IMAGE.pixels @ WEIGHTS
    assert grey.pixels == pytest.approx(np.dstack([tones] * 3), abs=1e-5)
    assert toned.pixels @ WEIGHTS == pytest.approx(tones, abs=1e-4)
    assert ((toned.pixels[..., 2] > IMAGE.pixels[..., 2]) == (tones < 0.5)).all()


def test_a_range_of_hues_is_turned_and_other_colours_stay():
    orange, blue, grey, yellow = (0.8, 0.5, 0.2), (0.2, 0.3, 0.8), (0.5, 0.5, 0.5), (0.8, 0.8, 0.2)
    turned = hue_range(Image(np.array([[orange, blue, grey]])), centre=30, hue=30).pixels
    assert turned[0] == pytest.approx(np.array([yellow, blue, grey]), abs=1e-4)


def test_curves_and_the_mixer_follow_their_formulas():
    half, pixels = Curve(((0, 0), (1, 0.5))), IMAGE.pixels
    assert channels.colour_curves(IMAGE, green=half).pixels == pytest.approx(
        pixels * (1, 0.5, 1), abs=1e-5
    )
    lifted = channels.luminosity_curve(IMAGE, Curve(((0, 0.2), (1, 1)))).pixels
    assert lifted == pytest.approx(pixels + 0.2 * (1 - pixels @ WEIGHTS)[..., None], abs=1e-5)
    assert channels.offset(IMAGE, blue=0.1).pixels == pytest.approx(pixels + np.r_[0, 0, 0.1])
    mixed = channels.channel_mixer(IMAGE, red_from_red=0.5, red_from_blue=0.25).pixels
    assert mixed[..., 0] == pytest.approx(pixels @ (0.5, 0, 0.25), abs=1e-5)
