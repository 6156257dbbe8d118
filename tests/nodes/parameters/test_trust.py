"""Sliders that start from an estimate, their confidence, and holding an edit back."""

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Features, Image
from photograft_nodes.parameters.caution import Caution
from photograft_nodes.parameters.guided import Guided
from photograft_nodes.parameters.linear import Auto, Mean
from photograft_nodes.parameters.other import Nearest


def described(*row):
    return Features({f"tone {index}": np.full((1, 1, 1), v) for index, v in enumerate(row)})


def guided(estimates, answers):
    pairs = zip(answers, estimates, strict=True)
    model = Guided.fit([Guided.examples(float(a), described(), e) for a, e in pairs])
    return lambda estimate: Guided.predict(model, described(), estimate, tolerance=0.5)


def test_one_lesson_teaches_what_to_add_to_the_estimate_and_more_how_far_to_go():
    assert guided([1.0], [1.3])(0.2).answer == pytest.approx(0.5)
    estimates = np.linspace(0, 2, 6)
    assert guided(estimates, 0.2 + 0.5 * estimates)(1.5).answer == pytest.approx(0.95, abs=0.01)
    assert guided(estimates, [0.4] * 6)(1.5).answer == pytest.approx(0.4, abs=0.01)


def test_a_good_photo_is_not_brightened_as_dark_lessons_were_and_a_far_darker_one_is_flagged():
    predict = guided([1.5, 2, 2.5, 3], [1.5, 2, 2.5, 3])
    assert predict(0.0).answer == pytest.approx(0, abs=0.02) and not predict(3.2).flag
    assert 3 < predict(6.0).answer < 5.5 and predict(6.0).flag == "unlike any lesson"


@pytest.mark.parametrize("learner", [Auto, Mean, Nearest, Guided])
@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_confidence_is_how_often_the_answer_is_within_the_tolerance(learner, noise):
    random, said, right = np.random.default_rng(0), [], []
    for _ in range(10):
        rows = random.normal(size=(40, 3))
        answers = (rows[:, 0] + noise * random.normal(size=40)).tolist()
        cases = [(a, described(*row)) for a, row in zip(answers, rows, strict=True)]
        model = learner.fit(
            [learner.examples(*case) for case in cases[:15]], *[""] * (learner is Nearest)
        )
        for answer, features in cases[15:]:
            prediction = learner.predict(model, features, tolerance=0.5)
            said.append(prediction.confidence)
            right.append(abs(prediction.answer - answer) < 0.5)
    assert np.mean(said) == pytest.approx(np.mean(right), abs=0.1)


def test_a_photo_unlike_the_lessons_lowers_the_confidence_only_if_their_answers_differ():
    rows = np.random.default_rng(0).normal(size=(10, 3))
    for answers, matters in ((rows[:, 0].round(), True), (np.ones(10), False)):
        model = Auto.fit(
            [Auto.examples(a, described(*r)) for a, r in zip(answers, rows, strict=True)]
        )
        usual, odd = (Auto.predict(model, described(*r)) for r in (rows.mean(axis=0), (20, 20, 20)))
        assert (odd.confidence < usual.confidence / 2, bool(odd.flag)) == (matters, matters)


RAMP = Image(np.tile(np.linspace(0, 1, 100)[None, :, None], (8, 1, 3)))


@pytest.mark.parametrize(("shift", "harm"), [(-0.4, "crush"), (0.4, "blow out")])
def test_an_edit_that_loses_more_tones_than_allowed_is_weakened_and_flagged(shift, harm):
    edit = RAMP.mapped(lambda pixels: (pixels + shift).clip(0, 1))
    said = Caution.untaught(RAMP, edit)
    tones = Caution.deliver(said.answer, RAMP, edit).pixels[0, :, 0]
    assert harm in said.flag and np.diff(tones).min() > 0.004
    allowed = Caution.untaught(RAMP, edit, shadows=0.5, highlights=0.5)
    assert (allowed.answer, allowed.flag, allowed.confidence) == (1, "", None)


def test_the_confidence_of_a_whole_edit_is_the_share_that_it_reproduced():
    grey = Image(np.full((8, 8, 3), 0.466))  # Its L* is 50, and that of the edit 60.
    edit = Image(np.full((8, 8, 3), 0.567))
    good, poor = (Caution.untaught(grey, edit, error=e, untouched=10) for e in (1, 8))
    assert (good.confidence, poor.confidence) == pytest.approx((0.9, 0.2), abs=0.01)
    assert not good.flag and "no better" in poor.flag


@pytest.mark.parametrize("saturation", [0, 1])
def test_weakening_brings_back_the_tones_and_not_the_colours_of_a_monochrome_edit(saturation):
    macro, photo = photograft.new(), read_photo(sample_photos()["coffee"], 128)
    before = macro.add("photo", "load.photo")
    dark = macro.add("dark", "adjust.levels", image=before, black=0.4)
    edit = macro.add("grey", "adjust.saturation", image=dark, amount=saturation - 1)
    macro.add("caution", "composite.caution", image=before, edit=edit)
    share = Caution.untaught(photo, macro.run(photo, "grey").value).answer
    result = macro.run(photo).value.pixels
    assert share < 0.9
    blend = share * macro.run(photo, "grey").value.pixels + (1 - share) * photo.pixels
    expected = blend if saturation else np.dstack([blend @ (0.3, 0.59, 0.11)] * 3)
    np.testing.assert_allclose(result, expected, atol=0.01)
