import numpy as np
import pytest
from scipy.sparse import diags, kronsum
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from photograft.imaging.resample import resize
from photograft.values import Colour, Image, Mask, Stroke, Strokes
from photograft_nodes.geometry.frame import flip, turn
from photograft_nodes.paint.brushes import blur_brush, burn, dodge, paint_colour, paint_mask
from photograft_nodes.paint.retouch import clone, heal, membrane
from tests.support import noise

SHAPE = (120, 160)  # The diagonal is 200.
GREY = Image(np.full((*SHAPE, 3), 0.5))


def line(*points, diameter=20, **rest):
    return Stroke.from_pixels(np.array(points), diameter, SHAPE, **rest)


def painted(*strokes, **brush):
    return paint_mask(GREY, Strokes(strokes), **brush).coverage


ACROSS = line((30, 60), (130, 60))


def test_a_hard_brush_covers_what_lies_within_its_radius():
    corners = np.array([(20, 20), (90, 100), (150, 30), (100, 25)])
    path = np.vstack([np.linspace(*corners[i : i + 2], 500) for i in range(3)])
    distance = KDTree(path).query(np.indices(SHAPE)[::-1].transpose(1, 2, 0))[0]
    coverage = painted(line(*corners), hardness=1)
    assert (coverage[distance < 9.2] == 1).all()
    assert not coverage[distance > 10.8].any()


@pytest.mark.parametrize("hardness", [0, 0.5])
def test_hardness_is_the_share_of_the_radius_that_is_solid(hardness):
    profile = painted(line((30, 60), (130, 60), diameter=40), hardness=hardness)[60:, 80]
    t = np.clip((20 - np.arange(60)) / (20 * (1 - hardness)), 0, 1)
    np.testing.assert_allclose(profile, 3 * t**2 - 2 * t**3, atol=1e-5)


def test_opacity_caps_a_stroke_but_a_second_stroke_adds_to_it():
    there_and_back = line((30, 60), (130, 60), (30, 60))
    assert painted(there_and_back, opacity=0.4).max() == pytest.approx(0.4)
    assert painted(ACROSS, ACROSS, opacity=0.4).max() == pytest.approx(1 - 0.6**2)


def test_flow_builds_up_within_a_stroke_as_dabs_do():
    assert painted(line((80, 60)), flow=0.1)[60, 80] == pytest.approx(0.1)
    assert painted(ACROSS, flow=0.1)[60, 80] == pytest.approx(1 - 0.9**4)
    there_and_back = line((30, 60), (130, 60), (30, 60))
    assert painted(there_and_back, flow=0.1)[60, 80] == pytest.approx(1 - 0.9**8)


def test_the_number_of_points_does_not_matter():
    dense = line(*np.linspace((30, 60), (130, 60), 300))
    np.testing.assert_allclose(painted(dense, flow=0.3), painted(ACROSS, flow=0.3), atol=1e-4)


def test_pressure_drives_size_or_opacity():
    swelling = line((30, 60), (130, 60), pressures=(0, 1))
    assert painted(swelling, hardness=1)[:, 80].sum() == pytest.approx(10, abs=0.2)
    assert painted(swelling, pressure="opacity")[60, 80] == pytest.approx(0.5, abs=0.01)
    assert np.allclose(painted(swelling, pressure="nothing"), painted(ACROSS))


def test_strokes_erase_from_a_wired_mask():
    eraser = line((80, 0), (80, 120), erases=True)
    coverage = painted(eraser, mask=Mask(np.ones((3, 4))))
    assert not coverage[:, 80].any()
    assert (coverage[:, :60] == 1).all()


@pytest.mark.parametrize("diameter", [0.3, 2, 40])
@pytest.mark.parametrize("hardness", [0, 1])
def test_a_preview_has_as_much_paint_as_the_full_size(diameter, hardness):
    strokes = Strokes((line((20, 30), (100, 90), (140, 40), diameter=diameter),))
    small = paint_mask(GREY, strokes, hardness=hardness).coverage
    large = paint_mask(GREY.resized((960, 1280)), strokes, hardness=hardness).coverage
    assert small.mean() == pytest.approx(large.mean(), rel=0.05)
    assert np.abs(resize(large, SHAPE) - small).mean() < 0.002


def test_strokes_may_leave_the_picture():
    assert not painted(line((-500, -500), (-400, -300))).any()
    assert (painted(line((-1e4, 60), (1e4, 60)))[60] == 1).all()


@pytest.mark.parametrize("move", [flip, turn, lambda image: flip(image, "vertical")])
def test_after_a_flip_or_turn_a_stroke_lands_under_the_cursor(move):
    shown = move(noise(SHAPE))
    dab = Strokes((Stroke.from_pixels(np.array([25, 90]), 9, shown.shape),))
    changed = (paint_colour(shown, dab, Colour(1, 0, 1)).pixels != shown.pixels).any(axis=2)
    assert np.argwhere(changed).mean(axis=0).tolist() == [90, 25]


@pytest.mark.parametrize("brush", [paint_colour, dodge, burn, blur_brush, clone, heal])
def test_a_brush_changes_only_what_it_touches(brush):
    image = noise(SHAPE, alpha=True)
    result, away = brush(image, Strokes((ACROSS,))), painted(ACROSS, hardness=1) == 0
    assert np.array_equal(result.pixels[away], image.pixels[away])
    assert np.array_equal(result.alpha, image.alpha)
    assert not np.allclose(result.pixels[60], image.pixels[60])
    assert brush(image) is image


@pytest.mark.parametrize(("tones", "most"), [("shadows", 0), ("midtones", 1), ("highlights", 2)])
def test_dodge_and_burn_work_most_on_their_tones(tones, most):
    steps = Image(np.tile(np.repeat([0.15, 0.45, 0.85], 40)[:, None, None], (1, 160, 3)))
    down = Strokes((line((80, 0), (80, 120)),))
    for brush, sign in ((dodge, 1), (burn, -1)):
        change = sign * (brush(steps, down, 0.3, tones).pixels - steps.pixels)[20::40, 80, 0]
        assert (change > 0).all()
        assert change.argmax() == most


def test_clone_copies_from_the_offset_and_nothing_from_beyond_the_picture():
    image = noise(SHAPE)
    result = clone(image, Strokes((ACROSS,)), 50 / 200, -20 / 200).pixels
    np.testing.assert_allclose(result[60, 30:110], image.pixels[40, 80:160], atol=1e-6)
    assert np.array_equal(result[60, 110:], image.pixels[60, 110:])


def test_heal_takes_texture_from_the_source_and_light_from_around():
    clean = np.linspace(0.2, 0.8, 120)[:, None, None] + np.zeros((*SHAPE, 3))
    clean[:, ::2] += 0.05
    blemished = clean.copy()
    blemished[57:63, 70:90] = 0
    healed = heal(Image(blemished), Strokes((ACROSS,)), 0, 0.15)
    np.testing.assert_allclose(healed.pixels, clean, atol=1e-3)


def test_the_membrane_is_close_to_the_solution_of_laplaces_equation():
    y, x = np.indices((81, 97))
    values, hole = np.sin(x / 15) * np.cos(y / 11), np.hypot(x - 50, y - 40) < 28
    laplacian = kronsum(*(diags([1.0, -2, 1], [-1, 0, 1], (n, n)) for n in (97, 81))).tocsr()
    inside = hole.ravel()
    rows = laplacian[inside]
    exact = spsolve(rows[:, inside], -rows[:, ~inside] @ values.ravel()[~inside])
    filled = membrane(np.dstack([values * ~hole] * 3).astype(np.float32), ~hole)
    assert np.abs(filled[hole][:, 0] - exact).mean() < 0.03
