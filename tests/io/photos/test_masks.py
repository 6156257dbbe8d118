"""A mask selects what its maker meant, however it was stored, or is refused with the cause."""

import json

import cv2
import numpy as np
import PIL.Image
import pytest
from skimage import data

import photograft
from photograft.errors import PhotograftError
from photograft.sdk import read_mask, read_trimap
from photograft.values import Stroke, Strokes

SHAPE = 96, 128
ROWS, COLUMNS = np.indices(SHAPE)
CHOSEN = np.hypot(ROWS - 40, COLUMNS - 50) < 30
OTHER = COLUMNS > 100
PHOTO = cv2.resize(data.astronaut(), SHAPE[::-1], interpolation=cv2.INTER_AREA)
RAMP = COLUMNS / COLUMNS.max()


def painted(ground, paint, other=None):
    picture = np.where(CHOSEN[..., None], paint, ground).astype(np.uint8)
    picture[OTHER] = ground if other is None else other
    return picture


def palette(indices, colours):
    picture = PIL.Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(colours)
    return picture


def cut_out(pixels, opacity=255):
    return np.dstack([pixels, CHOSEN * np.uint8(opacity)])


def saved(folder, name, content):
    picture = content if isinstance(content, PIL.Image.Image) else PIL.Image.fromarray(content)
    picture.save(folder / name)
    return folder / name


CLEAR = {
    "palette.png": palette(CHOSEN, [0, 0, 0, 128, 0, 0, 0, 128, 0]),
    "palette-id-2.png": palette(CHOSEN * 2, [0, 0, 0, 128, 0, 0, 0, 128, 0]),
    "black-palette.png": palette(CHOSEN, [0] * 6),
    "white-first.gif": palette(~CHOSEN, [255] * 3 + [0] * 3),
    "zero-one-8.png": CHOSEN.astype(np.uint8),
    "zero-one-16.png": CHOSEN.astype(np.uint16),
    "zero-one-32.tif": CHOSEN.astype(np.int32),
    "255-in-16.png": CHOSEN * np.uint16(255),
    "255-in-32.tif": CHOSEN * np.int32(255),
    "255-as-float.tif": CHOSEN * np.float32(255),
    "id-2.png": CHOSEN * np.uint8(2),
    "id-150.png": CHOSEN * np.uint8(150),
    "id-1000.png": CHOSEN * np.uint16(1000),
    "id-in-red.png": painted((0, 0, 0), (7, 0, 0)),
    "cut-out.png": cut_out(PHOTO),
    "grey-cut-out.png": cut_out(PHOTO[..., 1]),
    "faint-paint.png": cut_out(painted((0, 0, 0), (255, 0, 0)), 100),
    "red-on-white.png": painted((255, 255, 255), (237, 28, 36)),
    "red-on-white.jpg": painted((255, 255, 255), (237, 28, 36)),
    "blue-on-black.png": painted((0, 0, 0), (0, 0, 160)),
    "opaque-alpha.png": painted((255, 255, 255, 255), (0, 200, 0, 255)),
    "white-on-black.jpg": painted((0, 0, 0), (255, 255, 255)),
}


@pytest.mark.parametrize("name", CLEAR)
def test_a_file_selects_what_was_marked(tmp_path, name):
    coverage = read_mask(saved(tmp_path, name, CLEAR[name]), SHAPE).coverage
    assert np.abs(coverage - CHOSEN).mean() < (0.02 if name.endswith("jpg") else 1e-4)


@pytest.mark.parametrize(
    ("levels", "white"),
    [
        ((RAMP * 255).astype(np.uint8), 255),
        ((RAMP * 80).astype(np.uint8), 255),
        ((RAMP * 65535).astype(np.uint16), 65535),
        ((RAMP * 255).astype(np.uint16), 255),
        (RAMP.astype(np.float32), 1),
        (OTHER * np.uint8(128), 255),
        (CHOSEN * np.uint8(255) + OTHER * np.uint8(128), 255),
        (np.full(SHAPE, 77, np.uint8), 255),
        (np.zeros(SHAPE, np.uint8), 255),
    ],
    ids=range(9),
)
def test_greys_select_in_proportion(tmp_path, levels, white):
    coverage = read_mask(saved(tmp_path, "soft.tif", levels), SHAPE).coverage
    np.testing.assert_allclose(coverage, levels / white, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((CHOSEN + 2 * OTHER).astype(np.uint8), r"class ids \(0, 1, 2\)"),
        ((15 * CHOSEN + 255 * OTHER).astype(np.uint8), r"class ids \(0, 15, 255\)"),
        ((3 * CHOSEN + 91 * OTHER).astype(np.uint8), r"class ids \(0, 3, 91\)"),
        (palette(CHOSEN + 2 * OTHER, [0, 0, 0, 128, 0, 0, 0, 128, 0]), "several colours"),
        (painted((0, 0, 0), (255, 255, 255), (255, 0, 0)), "several colours"),
        (PHOTO, "several colours"),
        ((RAMP * 20 - 10).astype(np.float32), "from -10 to 10"),
    ],
    ids=range(7),
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(PhotograftError, match=f"unclear.tif .*{cause}"):
        read_mask(saved(tmp_path, "unclear.tif", content), SHAPE)


@pytest.mark.parametrize(
    "array",
    [
        *(CHOSEN.astype(kind) for kind in (bool, np.uint8, np.uint16, np.int64, float)),
        CHOSEN * np.uint8(2),
        CHOSEN[..., None] * 255.0,
        cut_out(PHOTO),
    ],
    ids=range(8),
)
def test_an_array_is_read_like_a_file(array):
    macro = photograft.load("select").correct(PHOTO, {"selection": array})
    assert np.array_equal(macro.run(PHOTO, "selection").value.coverage > 0.5, CHOSEN)


def test_a_trimap_has_its_scale_found_and_is_refused_if_ambiguous(tmp_path):
    marks = np.where(CHOSEN, 255, np.where(OTHER, 0, 128))
    deep = saved(tmp_path, "deep.png", marks.astype(np.uint16))
    assert np.array_equal(read_trimap(deep, SHAPE).marks, marks)
    for content, cause in [
        ((CHOSEN + 2 * OTHER).astype(np.uint8), "class ids"),
        (painted((0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255)), "several colours"),
        (painted((255, 255, 255), (255, 0, 0)), "several colours"),
    ]:
        with pytest.raises(PhotograftError, match=cause):
            read_trimap(saved(tmp_path, "unclear.png", content), SHAPE)


@pytest.mark.parametrize(
    ("points", "status"),
    [
        ([[900, 700], [950, 720]], 1),
        ([[-40, 10], [10, -40]], 1),
        ([[-50, 50], [500, 50]], 0),
        ([[-2, 50]], 0),
    ],
    ids=["beyond", "past a corner", "right across", "touching"],
)
def test_only_strokes_that_reach_the_photo_are_taught(cli, tmp_path, points, status):
    graph, photo = tmp_path / "g.graft", saved(tmp_path, "photo.png", PHOTO)
    (tmp_path / "s.json").write_text(json.dumps({"strokes": [{"points": points, "diameter": 8}]}))
    photograft.load("strokes").swap("strokes", "strokes.average").save(graph)
    call = cli("teach", graph, photo, "--answer", f"strokes={tmp_path / 's.json'}")
    assert (call.status, "wholly outside the photo" in call.err) == (status, bool(status))


def test_strokes_in_pixels_where_fractions_belong_are_refused():
    with pytest.raises(PhotograftError, match="wholly outside"):
        photograft.load("strokes").correct(PHOTO, {"strokes": Strokes((Stroke(((40, 50),), 0.1),))})
