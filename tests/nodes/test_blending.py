from dataclasses import replace
from typing import get_args

import numpy as np
import PIL.Image
import pytest
import pyvips
from psd_tools.composite import blend as photoshop

from photograft.imaging.colour_space import quantise
from photograft.values import Image, Mask
from photograft_nodes.composite.apply import apply, over
from photograft_nodes.composite.modes import Blend, blended
from tests.support import noise

IN_CAIRO = ["darken", "multiply", "colour-burn", "lighten", "screen", "colour-dodge", "overlay",
            "soft-light", "hard-light", "difference", "exclusion"]  # fmt: skip
IN_PSD_TOOLS = {"linear-burn": "linear_burn", "add": "linear_dodge", "subtract": "subtract",
                "hue": "hue", "saturation": "saturation", "colour": "color",
                "luminosity": "luminosity", "normal": "normal"}  # fmt: skip


def inner(seed):
    """Libraries differ on 0 / 0."""
    return Image(noise(seed=seed).pixels * 0.98 + 0.01)


def test_every_mode_has_a_reference():
    assert {*IN_CAIRO, *IN_PSD_TOOLS} == set(get_args(Blend))


@pytest.mark.parametrize("mode", IN_CAIRO)
def test_separable_modes_agree_with_libvips(mode):
    below, above = inner(0), inner(1)
    base, layer = (
        pyvips.Image.new_from_array(each.pixels, interpretation="scrgb") for each in (below, above)
    )
    expected = base.composite2(layer, mode, compositing_space="scrgb").numpy()[..., :3]
    np.testing.assert_allclose(apply(below, above, blend=mode).pixels, expected, atol=1e-4)


@pytest.mark.parametrize("mode", IN_PSD_TOOLS)
def test_other_modes_agree_with_psd_tools(mode):
    below, above = inner(0), inner(1)
    expected = getattr(photoshop, IN_PSD_TOOLS[mode])(below.pixels.copy(), above.pixels.copy())
    np.testing.assert_allclose(apply(below, above, blend=mode).pixels, expected, atol=1e-4)


@pytest.mark.parametrize("mode", get_args(Blend))
def test_a_flat_colour_blends_as_a_picture_of_it_does(mode):
    colour = np.broadcast_to(np.float32([0.9, 0.4, 0.1]), (24, 32, 3))
    below = noise().pixels
    np.testing.assert_allclose(blended(below, colour, mode), blended(below, colour.copy(), mode))


def test_dodge_and_burn_follow_the_specification_at_the_ends():
    black, white = Image(np.zeros((1, 1, 3))), Image(np.ones((1, 1, 3)))
    assert not apply(black, white, blend="colour-dodge").pixels.any()
    assert (apply(white, black, blend="colour-burn").pixels == 1).all()


@pytest.mark.parametrize("mode", get_args(Blend))
def test_pixels_outside_the_mask_are_untouched(mode):
    image, coverage = noise(), np.zeros((24, 32))
    coverage[4:20:2, 8:20] = 0.7
    result = apply(image, noise(seed=1), Mask(coverage), blend=mode)
    assert np.array_equal(result.pixels[coverage == 0], image.pixels[coverage == 0])
    assert not np.allclose(result.pixels, image.pixels)


def test_an_empty_mask_applies_nothing():
    image = noise()
    assert apply(image, noise(seed=1), Mask.empty((1, 1))) is image


def test_mask_and_opacity_multiply():
    result = apply(noise(), noise(seed=1), Mask(np.full((2, 2), 0.5)), 0.4)
    expected = 0.8 * noise().pixels + 0.2 * noise(seed=1).pixels
    np.testing.assert_allclose(result.pixels, expected, atol=1e-6)


@pytest.mark.parametrize(("mode", "neutral"), [("screen", 0), ("overlay", 0.5), ("multiply", 1)])
def test_a_neutral_layer_keeps_light_beyond_white(mode, neutral):
    bright = Image(noise().pixels * 4, depth=32)
    result = apply(bright, Image(np.full((1, 1, 3), neutral)), blend=mode)
    np.testing.assert_allclose(result.pixels, bright.pixels, atol=1e-5)


def test_an_edit_of_a_translucent_image_counts_fully_and_keeps_its_alpha():
    image = noise(alpha=True)
    result = apply(image, image.with_pixels(1 - image.pixels))
    seen = image.alpha > 0
    assert np.array_equal(result.alpha, image.alpha)
    np.testing.assert_allclose(result.pixels[seen], 1 - image.pixels[seen], atol=1e-6)


def test_over_agrees_with_pillow():
    below, above = noise(alpha=True), noise(seed=1, alpha=True)
    pictures = [
        PIL.Image.fromarray(quantise(np.dstack([i.pixels, i.alpha]))) for i in (below, above)
    ]
    result = over(below, above)
    expected = np.asarray(PIL.Image.alpha_composite(*pictures)) / 255
    np.testing.assert_allclose(np.dstack([result.pixels, result.alpha]), expected, atol=1 / 255)


def test_over_blends_only_with_what_is_there():
    nothing = replace(noise(), alpha=np.zeros((24, 32)))
    result = over(nothing, noise(seed=1), blend="multiply")
    np.testing.assert_allclose(result.pixels, noise(seed=1).pixels, atol=1e-6)
