import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.values import Image, Mask, Window
from photograft_nodes.generate.watermark import watermark
from photograft_nodes.geometry.around import crop_to_mask
from tests.support import noise


def grey(shape, **rest):
    return Image(np.full((*shape, 3), 0.5), **rest)


def changed(image, result):
    return Window.covering(np.abs(result.pixels - image.pixels).max(axis=2) > 0.02)


@pytest.mark.parametrize("shape", [(300, 400), (400, 300)])
@pytest.mark.parametrize(("anchor", "corner"), [("top left", (0, 0)), ("bottom right", (1, 1))])
def test_a_logo_keeps_its_size_and_its_distance_from_the_corner(tmp_path, shape, anchor, corner):
    pixels = np.zeros((50, 90, 4), np.uint8)
    pixels[10:30, 10:70] = 255, 0, 0, 255
    PIL.Image.fromarray(pixels).save(logo := tmp_path / "logo.png")
    result = watermark(grey(shape), logo=logo, anchor=anchor, size=0.02, margin=0.02, opacity=0.5)
    place = changed(grey(shape), result)
    origin = 10 + np.multiply(corner, np.subtract(shape[::-1], (80, 40)))
    assert (place.shape, place.origin) == ((20, 60), tuple(origin))
    np.testing.assert_allclose(result.pixels[place][10, 30], (0.75, 0.25, 0.25), atol=1e-3)


def test_long_text_stays_within_the_margins_and_shows_on_white_and_on_nothing():
    white = Image(np.ones((400, 300, 3)))
    columns = changed(white, watermark(white, "a long signature " * 5, size=0.1)).columns
    assert 10 <= columns.start < 14 and 286 < columns.stop <= 290
    assert watermark(grey((300, 400), alpha=np.zeros((300, 400))), "Ana").alpha.max() > 0.7


def test_no_photo_is_signed_until_the_user_says_how():
    with pytest.raises(PhotograftError, match=r"'watermark'.*text or its logo"):
        photograft.load("watermark").run(grey((30, 40)))


@pytest.mark.parametrize("selected", [(0, 0), (5, 9), (150, 40), (20, 190)])
def test_a_catalogue_has_one_exact_size(selected):
    mask = np.zeros((200, 300))
    mask[20:, 20:][: selected[0], : selected[1]] = 1
    assert crop_to_mask(grey((200, 300)), Mask(mask), "4:5", size=125).shape == (125, 100)


@pytest.mark.parametrize(("size", "expected"), [(100, 100), (400, 150)])
def test_a_smaller_export_of_a_catalogue_keeps_the_photos_detail(tmp_path, size, expected):
    PIL.Image.fromarray(noise((900, 1200)).srgb_bytes()).save(photo := tmp_path / "a.png")
    macro = photograft.new()
    image = macro.add("photo", "load.photo")
    mask = macro.add("mask", "mask.rectangle", image=image, width=0.1, height=0.1)
    macro.add("frame", "geometry.crop_to_mask", image=image, mask=mask, proportions="1:1", size=150)
    [outcome] = macro.run_all(photo, tmp_path / "out", size=size)
    result = np.asarray(PIL.Image.open(outcome.job.destination))
    assert result.shape[:2] == (expected, expected) and result[..., 0].std() > 20
