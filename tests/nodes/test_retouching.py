"""Healing with a source for each stroke, or with none, and painting on a selection."""

import numpy as np
import pytest

from photograft.drawing.painted import painted_answer, with_strokes
from photograft.engine.evaluator import Evaluator
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Mask, MaskStroke, Stroke, Strokes
from photograft_nodes.geometry.frame import crop
from photograft_nodes.paint.retouch import clone, heal, spot_heal
from tests.support import noise

ROWS, COLUMNS = np.indices((200, 300))


def dab(x, y, diameter, **rest):
    return Stroke.from_pixels(np.array([x, y]), diameter, ROWS.shape, **rest)


def dusty(clean, *spots):
    dust = np.any([np.hypot(COLUMNS - x, ROWS - y) < 4 for x, y in spots], axis=0)
    return Image(np.where(dust[..., None], 0, clean))


def test_each_stroke_copies_from_its_own_source():
    image = noise(ROWS.shape)
    sources = [((50.5 / 300, 30.5 / 200), 100), ((250.5 / 300, 170.5 / 200), 150)]
    strokes = Strokes(tuple(dab(x, 100, 20, source=source) for source, x in sources))
    cloned = clone(image, strokes, hardness=1).pixels
    assert cloned[96:105, 96:105] == pytest.approx(image.pixels[26:35, 46:55], abs=1e-6)
    assert cloned[96:105, 146:155] == pytest.approx(image.pixels[166:175, 246:255], abs=1e-6)


def test_a_spot_on_an_edge_is_healed_from_along_that_edge():
    clean = np.dstack([np.where(ROWS - COLUMNS > -50, 0.8, 0.3)] * 3)
    spots = (150, 100), (60, 150)
    healed = spot_heal(dusty(clean, *spots), Strokes(tuple(dab(*at, 14) for at in spots)))
    assert np.abs(healed.pixels - clean).max() < 0.02


def test_a_spot_is_not_healed_from_another():
    clean = np.full((200, 300, 3), 0.6)
    ring = [(150 + x, 100 + y) for x in (-17, 0, 17) for y in (-17, 0, 17)]
    healed = spot_heal(dusty(clean, *ring), Strokes((dab(150, 100, 14),)))
    assert np.abs(healed.pixels - clean)[92:109, 142:159].max() < 0.02


def test_a_heal_holds_when_its_source_is_cropped_away():
    image = crop(dusty(np.full((200, 300, 3), 0.6), (200, 100)), left=0.5)
    strokes = Strokes((dab(200, 100, 16, source=(0.1, 0.5), on_photo=True),))
    assert heal(image, strokes.laid_on(image.photo_map, image.shape)).pixels.min() > 0.58


@pytest.mark.parametrize("learner", ["select.average", "select.bayes"])
def test_what_is_painted_on_a_selection_is_exact_at_full_size(learner):
    photo = read_photo(sample_photos()["meadow"]).resized((1400, 2100))
    small = photo.within(1024)
    box = Stroke(((0.2, 0.6), (0.4, 0.6), (0.4, 0.9), (0.2, 0.9)), 0.001)
    line = Stroke.from_pixels(np.array([[1200, 1000], [1800, 1000]]), 7, photo.shape)
    painted = [MaskStroke(box, "fill"), MaskStroke(line)]
    macro = Macro(evaluator=Evaluator())
    macro.add("selection", learner, image=macro.add("photo", "load.photo"))
    macro.correct(photo, {"selection": painted_answer(Mask.empty(small.shape), painted, small)})
    coverage = macro.run(photo).value.coverage
    assert coverage[841:1259, 421:839].min() == 1
    assert coverage[:, :1000].sum() == pytest.approx(420 * 420, rel=0.004)
    assert coverage[:, 1300:1700].sum(axis=0) == pytest.approx(7, abs=0.05)


def test_the_refining_brush_finds_the_edge_under_it_and_nowhere_else():
    truth = 150 + 6 * np.sin(ROWS / 4) > COLUMNS
    image = Image(np.where(truth[..., None], (0.8, 0.2, 0.1), (0.1, 0.3, 0.8)))
    rough = Mask((COLUMNS < 150).astype(np.float32))
    stroke = Stroke.from_pixels(np.array([[150, 20], [150, 90]]), 30, ROWS.shape)
    refined = with_strokes(rough, [MaskStroke(stroke, "refine")], image).coverage
    assert (
        np.abs(refined - truth)[20:90].mean() < 0.2 * np.abs(rough.coverage - truth)[20:90].mean()
    )
    assert np.array_equal(refined[110:], rough.coverage[110:])
