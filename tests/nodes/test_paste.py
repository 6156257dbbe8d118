import cv2
import numpy as np
import pytest

from photograft.errors import PhotograftError
from photograft.imaging import deferred
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Mask, Placement
from photograft_nodes.composite import poisson
from photograft_nodes.composite.paste import blend as matched
from photograft_nodes.composite.place import place, seen_from
from tests.support import noise

SHAPE = (150, 200)
Y, X = np.indices(SHAPE)
DISC = np.hypot(X - 100, Y - 75) < 55
REGIONS = {
    "disc": DISC,
    "ring": DISC & (np.hypot(X - 100, Y - 75) > 30),
    "comb": DISC & (X % 8 > 0),
    "speckle": np.random.default_rng(0).random(SHAPE) < 0.7,
    "corner": X + Y < 120,
    "all but a pixel": X + Y > 0,
    "one pixel": (X == 9) & (Y == 9),
    "everything": X >= 0,
}
METHODS = ["match", "copy", "feather", "poisson"]


def blend(image, part, mask=None, placement=None, method="copy", **rest):
    return matched(image, part, mask, placement, method, light=0, grain=0, **rest)


@pytest.fixture(scope="module")
def pair():
    photos = (read_photo(sample_photos()[name], 256) for name in ("peaks", "cat"))
    return [Image(photo.resized(SHAPE).pixels) for photo in photos]


def flat(colour, shape=SHAPE):
    return Image(np.full((*shape, 3), colour))


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("solver", ["multigrid", "factorised"])
def test_poisson_is_the_least_squares_fit_to_the_gradients(solver, mixed):
    """Equation 5, written out edge by edge for a dense solver."""
    shape = (9, 11)
    canvas, part = (Image(0.4 + 0.2 * noise(shape, seed).pixels) for seed in (1, 2))
    region = np.random.default_rng(3).random(shape) < 0.75
    b, s, inside = canvas.pixels.reshape(-1, 3), part.pixels.reshape(-1, 3), region.ravel()
    index = np.arange(region.size).reshape(shape)
    p = np.r_[index[:, :-1].ravel(), index[:-1].ravel()]
    q = np.r_[index[:, 1:].ravel(), index[1:].ravel()]
    difference = np.eye(region.size)[p] - np.eye(region.size)[q]
    wanted = difference @ s
    if mixed:
        wanted = np.where(np.abs(difference @ b) > np.abs(wanted), difference @ b, wanted)
    known = difference[:, ~inside] @ b[~inside]
    expected = np.linalg.lstsq(difference[:, inside], wanted - known)[0]
    options = {"method": "poisson", "keep_colour": 0, "mixed": mixed, "solver": solver}
    result = blend(canvas, part, Mask(region), **options)
    np.testing.assert_allclose(result.pixels[region], expected, atol=0.5 / 255)


@pytest.mark.parametrize(("mixed", "keep"), [(False, 0), (True, 0), (True, 0.5)])
@pytest.mark.parametrize("name", REGIONS)
def test_the_default_solver_matches_the_papers_on_the_exact_mask(pair, name, mixed, keep):
    region = REGIONS[name]
    options = {"mask": Mask(region), "method": "poisson", "mixed": mixed, "keep_colour": keep}
    ours, papers = (blend(*pair, solver=s, **options).pixels for s in ("multigrid", "factorised"))
    assert np.abs(ours - papers).max() < 1 / 255
    np.testing.assert_array_equal(ours[~region], pair[0].pixels[~region])


def test_the_papers_solver_factors_once_for_a_region_and_refuses_a_huge_one(pair, monkeypatch):
    poisson._factorised.cache_clear()
    options = {"mask": Mask(DISC), "method": "poisson", "solver": "factorised"}
    blend(*pair, **options)
    blend(*pair[::-1], mixed=True, **options)
    assert poisson._factorised.cache_info().misses == 1
    monkeypatch.setattr(poisson, "MOST_FACTORISED", 1000)
    with pytest.raises(PhotograftError, match="up to 1,000 pixels"):
        blend(*pair, **options)


def test_keep_colour_saves_the_objects_colour_and_still_hides_the_seam():
    canvas, part = flat((0.2, 0.4, 0.8)), flat((0.8, 0.5, 0.1))
    results = [
        blend(canvas, part, Mask(DISC), method="poisson", keep_colour=keep).pixels
        for keep in (0, 0.25, 0.5, 1)
    ]
    drifts = [np.abs(result[75, 100] - part.pixels[0, 0]).max() for result in results]
    assert drifts == sorted(drifts, reverse=True)
    assert drifts[0] == pytest.approx(0.7, abs=0.01)
    assert drifts[2] < 0.02
    assert np.abs(np.diff(results[2], axis=1)).max() < 0.15
    np.testing.assert_allclose(results[3][DISC], part.pixels[DISC], atol=1 / 255)


def test_feathering_fades_only_the_rim():
    result = blend(flat(0.0), flat(1.0), Mask(DISC), method="feather", feather=0.04).pixels[..., 0]
    assert (result[np.hypot(X - 100, Y - 75) < 44] == 1).all()
    assert result[75, 150] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "placement", [Placement(), Placement(0.7, 0.4, 0.6, 30, True), Placement(0.3, 0.3, 1.7)]
)
def test_an_off_centre_mask_lands_on_the_same_pixels(method, placement):
    mask, canvas, part = Mask(np.hypot(X - 60, Y - 50) < 25), flat(0.5), noise(SHAPE)
    result = blend(canvas, part, mask, placement, method)
    y, x = np.nonzero((result.pixels != canvas.pixels).any(2))
    copied = blend(canvas, part, mask, placement).pixels != canvas.pixels
    np.testing.assert_array_equal((y, x), np.nonzero(copied.any(2)))
    if x.min() > 0:
        centre = placement.matrix(SHAPE, SHAPE) @ (60, 50, 1)
        np.testing.assert_allclose((x.mean(), y.mean()), centre, atol=0.3)


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_mask_or_one_off_the_canvas_changes_nothing(pair, method):
    for mask, placement in [(Mask.empty(SHAPE), Placement()), (Mask(DISC), Placement(x=1.4))]:
        assert blend(*pair, mask, placement, method) is pair[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_full_mask_gives_the_part(pair, method):
    result = blend(*pair, Mask(REGIONS["everything"]), method=method)
    np.testing.assert_allclose(result.pixels, pair[1].pixels, atol=1e-6)


def test_an_enlarged_photo_covers_the_canvas_to_its_last_pixel():
    assert (blend(flat(0.0), flat(1.0, (30, 40))).pixels > 0.999).all()


def test_poisson_over_the_border_leaves_no_ghost():
    """A white stripe runs off the canvas. Held to the canvas there, it would fade."""
    part = Image(np.where(((np.abs(Y - 75) < 5) & (X > 70))[..., None], 0.7, flat(0.2).pixels))
    result = blend(flat(0.3), part, Mask(DISC), Placement(x=1), "poisson", keep_colour=0).pixels
    np.testing.assert_allclose(result[75, 175:], 0.8, atol=1 / 255)
    np.testing.assert_allclose(result[:70], 0.3, atol=1 / 255)
    np.testing.assert_allclose(result[:, :170], 0.3, atol=1 / 255)


def test_moving_turning_and_flipping_are_exact_on_whole_pixels():
    canvas, part = flat(0.0, (40, 40)), noise((40, 40))
    for placement, expected in [
        (place(flip=True), part.pixels[:, ::-1]),
        (place(angle=90), np.rot90(part.pixels, -1)),
        (place(x=0.75), np.pad(part.pixels[:, :30], ((0, 0), (10, 0), (0, 0)))),
        (place(pivot_y=0.75), np.pad(part.pixels[10:], ((0, 10), (0, 0), (0, 0)))),
    ]:
        np.testing.assert_allclose(blend(canvas, part, None, placement).pixels, expected, atol=1e-4)


def test_shrinking_averages():
    stripes = Image(np.dstack([X % 2] * 3))
    result = blend(flat(0.0), stripes, None, Placement(scale=0.2)).pixels
    np.testing.assert_allclose(result[65:85, 85:115], 0.5, atol=0.11)


def test_what_lies_behind_a_part_is_the_inverse_of_placing_it(pair):
    part, placement = (
        Image(cv2.GaussianBlur(pair[1].pixels, (0, 0), 3)),
        Placement(0.4, 0.5, 0.6, 20),
    )
    back = seen_from(SHAPE, placement, blend(pair[0], part, None, placement))
    np.testing.assert_allclose(back.pixels[DISC], part.pixels[DISC], atol=0.02)


@pytest.mark.parametrize("by_alpha", [False, True])
def test_a_scaled_part_has_no_fringe_of_its_old_background(by_alpha):
    pixels = np.where(DISC[..., None], (1.0, 0, 0), (0, 1.0, 0))
    part, mask = (Image(pixels, DISC), None) if by_alpha else (Image(pixels), Mask(DISC))
    result = blend(flat(0.0), part, mask, Placement(scale=0.63, angle=10))
    assert result.pixels[..., 1].max() < 1 / 255
    assert result.pixels[..., 0].max() == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_transparent_canvas_takes_the_part_as_it_is(pair, method):
    result = blend(Image(pair[0].pixels, np.zeros(SHAPE)), pair[1], Mask(DISC), method=method)
    np.testing.assert_array_equal(result.alpha > 0, DISC)
    np.testing.assert_allclose(result.pixels[DISC], pair[1].pixels[DISC], atol=1e-5)


@pytest.mark.parametrize("method", ["match", "feather"])
@pytest.mark.parametrize("scale", [0.7, 1.3])
def test_a_canvas_drawn_in_bands_gives_the_same_pixels(pair, monkeypatch, method, scale):
    placement = Placement(0.8, 0.7, scale, 25)
    options = {"mask": Mask(DISC), "placement": placement, "method": method}
    whole = blend(*pair, **options).pixels
    monkeypatch.setattr(deferred, "LARGE", 1)
    monkeypatch.setattr("photograft.imaging.window.BAND_PIXELS", 2000)
    monkeypatch.setattr("photograft_nodes.composite.place._TILE", 32)
    np.testing.assert_allclose(blend(*pair, **options).pixels, whole, atol=0.5 / 255)


@pytest.mark.parametrize(("mixed", "keep_colour"), [(False, 0), (False, 0.5), (True, 0.3)])
def test_a_large_part_is_solved_in_tiles_to_the_same_colours(monkeypatch, mixed, keep_colour):
    canvas, part = (
        read_photo(sample_photos()[name]).resized((301, 403)) for name in ("meadow", "cat")
    )
    y, x = np.mgrid[:301, :403]
    mask = Mask(np.hypot(x - 300, y - 150) < 130 + 9 * np.sin(x / 7))
    options = {"mixed": mixed, "keep_colour": keep_colour, "method": "poisson"}
    exact = blend(canvas, part, mask, solver="factorised", **options).pixels
    monkeypatch.setattr(deferred, "LARGE", 1)
    monkeypatch.setattr("photograft_nodes.composite._tiled_poisson._TILE", 96)
    errors = 255 * np.abs(blend(canvas, part, mask, **options).pixels - exact)[mask.coverage > 0]
    assert errors.mean() < 1 and errors.max() < 8
