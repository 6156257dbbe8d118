import io

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import FileError, PhotograftError
from photograft.io.photos.write import encode_photo
from photograft.values import Colour, Features, Labels, Mask, Region, Stroke, Strokes
from tests.support import noise


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
def test_a_graph_is_built_and_run_on_an_array(dtype):
    unit = np.random.default_rng(0).integers(0, 256, (5, 7, 4)) / 255
    array = (unit * (1 if dtype is np.float64 else np.iinfo(dtype).max)).round(9).astype(dtype)
    macro = photograft.new()
    macro.add("darker", "adjust.levels", image=macro.add("photo", "load.photo"), gamma=0.5)
    assert np.allclose(macro.run(array), unit ** (2, 2, 2, 1), atol=1e-6)


def test_a_result_never_replaces_its_original_or_any_file_unasked(tmp_path):
    (photo := tmp_path / "a.png").write_bytes(encode_photo(noise(), ".png"))
    result = photograft.load("convert").run(photo)
    result.save(tmp_path / "b.png")
    for path, overwrite in ((photo, True), (tmp_path / "b.png", False)):
        with pytest.raises(FileError):
            result.save(path, overwrite)


def shown(value):
    return np.asarray(PIL.Image.open(io.BytesIO(value._repr_png_())))


def test_values_show_as_pictures_in_a_notebook():
    image = noise(alpha=True)
    found, visible = shown(photograft.load("convert").run(image)), image.alpha > 0
    assert np.array_equal(found[..., 3], np.rint(255 * image.alpha))
    assert np.array_equal(found[visible, :3], np.rint(255 * image.pixels[visible]))
    assert np.array_equal(shown(Mask(np.eye(3))), 255 * np.eye(3))
    strokes = Strokes((Stroke(((0.1, 0.1), (0.9, 0.9)), 0.02),))
    for value in (
        strokes,
        Labels((Region("a", np.eye(4)),)),
        Features({"f": image.pixels[..., :1]}),
    ):
        assert np.ptp(shown(value)) > 100
    assert Colour(1, 0, 0)._repr_png_() is None


def test_a_repeated_run_follows_a_file_that_appears_or_is_replaced(tmp_path):
    macro, path = photograft.new(), tmp_path / "grey.tif"
    macro.add("other", "load.image", path=path)
    with pytest.raises(PhotograftError, match=r"grey\.tif"):
        macro.run()
    for level in (51, 102):
        PIL.Image.new("L", (4, 4), level).save(path)
        assert np.allclose(macro.run(), level / 255)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((4, 6, 3), 128.0), "from 0 to 1"),
        (np.full((4, 6, 3), 128), "int64"),
        (np.full((4, 6, 3), np.nan), "NaN"),
        (np.zeros((3, 8, 6), np.uint8), "height, width"),
        (np.zeros((0, 6, 3), np.uint8), "height, width"),
    ],
)
def test_an_array_that_is_no_photo_is_refused_as_a_photo_and_as_a_truth(array, cause):
    macro = photograft.load("convert")
    with pytest.raises(PhotograftError, match=cause):
        macro.run(array)
    with pytest.raises(PhotograftError, match=cause):
        macro.compare({}, test=[(np.zeros((4, 6, 3)), array)])


def test_an_array_may_have_either_byte_order_or_a_few_highlights():
    convert, bright = photograft.load("convert"), np.pad([[100.0]], 10)
    assert np.allclose(convert.run(np.full((4, 6), 13107, ">u2")), 0.2)
    assert np.asarray(convert.run(bright)).max() == 100
