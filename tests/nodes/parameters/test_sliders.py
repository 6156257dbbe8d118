import json

import numpy as np
import pytest
from sklearn.linear_model import LassoLarsCV

import photograft
from photograft.errors import PhotograftError
from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft.values import Colour, Curve, Features, Image, Mask
from photograft_nodes.features.region import region_features
from photograft_nodes.parameters.linear import Auto, Lars, LeastSquares, Mean
from photograft_nodes.parameters.other import Nearest, Regressor

LEARNERS = [Auto, Lars, LeastSquares, Mean, Nearest, Regressor]


def described(row):
    return Features({f"colour/{index:02}": np.full((1, 1, 1), v) for index, v in enumerate(row)})


def fitted(learner, rows, answers, **settings):
    examples = [learner.examples(a, described(row)) for row, a in zip(rows, answers, strict=True)]
    model = learner.fit(examples, **settings)
    return lambda row: learner.predict(model, described(row))


def problem(seed, lessons=20, signal=1.0, noise=0.1):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(lessons + 30, 16))
    answers = signal * rows[:, 3] + noise * random.normal(size=len(rows))
    return rows[:lessons], answers[:lessons], rows[lessons:], answers[lessons:]


def error(learner, rows, answers, new_rows, new_answers):
    predict = fitted(learner, rows, answers)
    return np.mean(([predict(row).answer for row in new_rows] - new_answers) ** 2)


def test_lars_agrees_with_scikit_learn_on_standardised_features():
    rows, answers, new_rows, _ = problem(0)
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    reference = LassoLarsCV(cv=10).fit((rows - centre) / spread, answers)
    expected = reference.predict((new_rows - centre) / spread).clip(min(answers), max(answers))
    predict = fitted(Lars, rows, answers)
    assert np.allclose([predict(row).answer for row in new_rows], expected)


def test_lars_learns_the_same_from_features_that_come_twice():
    for seed in range(30):
        rows, answers, new_rows, _ = problem(seed, lessons=9, signal=0, noise=1)
        once, twice = (fitted(Lars, each, answers) for each in (rows, np.c_[rows, -rows]))
        assert twice(np.r_[new_rows[0], -new_rows[0]]).answer == pytest.approx(
            once(new_rows[0]).answer
        )


def test_the_default_finds_a_real_dependence_in_a_few_lessons_and_names_it():
    errors = np.mean([[error(each, *problem(s, 6)) for each in (Auto, Mean)] for s in range(10)], 0)
    assert errors[0] < errors[1] / 2
    rows, answers, *_ = problem(0, signal=-1)
    assert fitted(Auto, rows, answers)(rows[0]).reason == "falls with colour/03"


@pytest.mark.parametrize("lessons", [3, 8, 20])
def test_where_features_do_not_help_the_default_stays_with_the_mean(lessons):
    cases = [problem(seed, lessons, signal=0, noise=1) for seed in range(60)]
    auto, mean, plain = (np.mean([error(e, *c) for c in cases]) for e in (Auto, Mean, LeastSquares))
    assert auto < 1.1 * mean
    assert auto < plain


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_answer_stays_within_what_was_taught(learner):
    rows, answers, new_rows, _ = problem(1)
    predict = fitted(learner, rows, answers)
    strange = predict(50 * new_rows[0])
    assert min(answers) <= strange.answer <= max(answers)


@pytest.mark.parametrize("learner", LEARNERS)
def test_one_lesson_is_repeated(learner):
    assert fitted(learner, [[1.0]], [0.7])([5.0]).answer == 0.7


@pytest.mark.parametrize("learner", [Auto, Lars, LeastSquares, Nearest, Regressor])
def test_colours_and_curve_points_are_learned(learner):
    amounts = np.linspace(0.2, 0.8, 13)
    colours = [Colour(a, 1 - a, 0.5) for a in amounts]
    curves = [Curve(((0, 0), (0.5, a), (1, 1))) for a in amounts]
    colour, curve = (fitted(learner, amounts[:, None], a)([0.35]).answer for a in (colours, curves))
    assert np.allclose(colour.rgb, (0.35, 0.65, 0.5), atol=0.03)
    assert np.allclose(curve.points, ((0, 0), (0.5, 0.35), (1, 1)), atol=0.03)


def test_an_estimator_is_chosen_from_scikit_learn_and_never_imported_by_name():
    rows, answers, *_ = problem(0)
    median = {"estimator": "DummyRegressor", "options": '{"strategy": "median"}'}
    assert fitted(Regressor, rows, answers, **median)(rows[0]).answer == np.median(answers)
    with pytest.raises(PhotograftError, match=r"no regressor 'os\.system'"):
        fitted(Regressor, rows, answers, estimator="os.system")(rows[0])


def halves(left, right):
    return np.repeat([[left] * 16 + [right] * 16], 24, axis=0).astype(np.uint8)


LEFT = halves(1, 0) > 0


def test_a_slider_sees_the_selection_and_another_region_if_wired():
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    left = macro.add("left", "select.average", image=photo)
    right = macro.add("right", "mask.invert", mask=left)
    other = macro.add("other", "features.region", image=photo, mask=right)
    macro.add("own", "parameter.auto", image=photo, mask=left)
    macro.add("indirect", "parameter.auto", image=photo, extra=other, guess="#000000")
    for a, b in np.random.default_rng(0).integers(40, 220, (10, 2)).tolist():
        macro.teach(halves(a, b), {"left": LEFT, "own": a / 255, "indirect": [b / 255] * 3})
    assert macro.run(halves(90, 170), "own").value == pytest.approx(90 / 255, abs=0.03)
    assert macro.run(halves(90, 170), "indirect").value.red == pytest.approx(170 / 255, abs=0.03)
    macro.correct(halves(90, 170), {"left": ~LEFT})
    assert macro.run(halves(90, 170), "own").value == pytest.approx(170 / 255, abs=0.03)


def test_region_features_are_the_papers_eighteen():
    features = region_features(Image.from_array(halves(119, 255)), Mask(LEFT))
    maps = features.chosen("colour, contrast, histogram").maps
    assert len(maps) == 18
    assert maps["inside/histogram/median"].item() == pytest.approx(50, abs=0.3)
    assert maps["outside/colour/lightness"].item() == pytest.approx(100, abs=0.3)


def test_sliders_are_recovered_from_edited_photos_and_checked(cli, tmp_path, monkeypatch):
    def difference(a, b):
        return np.linalg.norm(a.lab() - b.lab(), axis=2).mean()

    monkeypatch.chdir(tmp_path)
    edit = photograft.load("look").set("temperature", 0.3).set("saturation", -0.3)
    edit.set("exposure", -0.6)
    for name in ("cat", "coffee", "meadow"):
        small = read_photo(sample_photos()[name], 160)
        photograft.load("convert").run(small).save(f"before/{name}.png")
        edit.run(small).save(f"after/{name}.png")
    cli("new", "look", "mine.graft")
    assert cli("teach", "mine.graft", "before", "--after", "after/{stem}.png").status == 0
    new = read_photo(sample_photos()["peaks"], 160)
    learned, wanted = (macro.run(new).value for macro in (photograft.load("mine.graft"), edit))
    assert difference(learned, wanted) < 1.5 < 8 < difference(new, wanted)
    whole = json.loads(cli("check", "mine.graft", "--json", "--report", "r.html").out)["steps"][-1]
    assert (whole["verdict"], len(whole["lessons"])) == ("robust", 3)
    assert "exposure: the worst cases" in (tmp_path / "r.html").read_text()
    unrelated = cli(
        "teach", "mine.graft", "before/cat.png", "--after", sample_photos()["astronaut"]
    )
    assert unrelated.status == 1 and "is not an edit of cat.png" in unrelated.err
