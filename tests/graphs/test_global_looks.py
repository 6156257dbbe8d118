import numpy as np

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Mask
from tests.support import DATA, iou, needs_data

CAT, COFFEE = (read_photo(sample_photos()[n], 200) for n in ("cat", "coffee"))
GREYS = Image(np.tile(np.linspace(0, 1, 90)[None, :, None], (60, 1, 3)))


def test_black_and_white_has_no_colour():
    assert np.ptp(photograft.load("black-and-white").run(COFFEE).value.pixels, axis=2).max() < 1e-6


def test_cross_process_has_blue_shadows_and_yellow_highlights():
    yellowness = photograft.load("cross-process").run(GREYS).value.lab()[0, :, 2]
    assert yellowness[5] < -5 < 10 < yellowness[-5]


def test_lomo_darkens_the_corners():
    pixels = photograft.load("lomo").run(Image(np.full((60, 90, 3), 0.5))).value.pixels
    assert pixels[0, 0].mean() < 0.6 * pixels[30, 45].mean()


def test_typographic_leaves_a_photo_without_a_subject_as_it_is():
    macro = photograft.load("typographic").correct(CAT, {"selection": Mask.empty(CAT.shape)})
    assert np.array_equal(macro.run(CAT).value.pixels, CAT.pixels)


@needs_data
def test_typographic_finds_the_subject_untaught():
    truth = read_photo(DATA / "cutout_grabcut/masks/teddy.png").pixels[..., 0]
    found = photograft.load("typographic").run(
        DATA / "cutout_grabcut/images/teddy.jpg", "selection"
    )
    assert iou(found.value.coverage > 0.5, truth > 0.5) > 0.92
