"""The design's properties, on two chained learners whose answers can be worked out by hand."""

from itertools import starmap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator
from photograft.errors import GraphError
from photograft.teaching.check import check
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.teach import freeze
from tests.toys import TOYS, build, chained_learners, evaluate, grey_photo, taught

few = settings(max_examples=15)
NEW = grey_photo(255)
answers = st.floats(-10, 10)
curricula = st.lists(
    st.tuples(st.integers(0, 254), answers, answers),
    min_size=1,
    max_size=5,
    unique_by=lambda t: t[0],
)


def teach_all(curriculum):
    document = chained_learners()
    for level, first, second in curriculum:
        document = taught(document, grey_photo(level), first=first, second=second)
    return document


def learned(document):
    """The result for a new photo, which must come from both models and from no guess."""
    value, ran = evaluate(document, photo=NEW)
    assert {("first", "predict"), ("second", "predict")} <= set(ran)
    return value


def test_untaught_a_learner_passes_on_its_guess():
    assert evaluate(chained_learners(), photo=NEW)[0] == 9


@few
@given(curricula)
def test_chained_learners_train_on_accepted_answers_and_predict_from_predictions(curriculum):
    def offset(level, first, second):
        return (first - level / 255) + (second - first)

    expected = 1 + sum(starmap(offset, curriculum)) / len(curriculum)
    assert evaluate(teach_all(curriculum), photo=NEW)[0] == pytest.approx(expected, abs=1e-5)


@few
@given(curricula)
def test_incremental_equals_cold_and_studies_only_the_new_photo(curriculum):
    evaluator = Evaluator()
    for count in range(1, len(curriculum) + 1):
        document = teach_all(curriculum[:count])
        value, ran = evaluate(document, photo=NEW, evaluator=evaluator)
        assert value == evaluate(document, photo=NEW)[0]
        assert ran.count(("first", "examples")) <= 1 >= ran.count(("second", "examples"))
        assert ran.count(("photo", "compute")) == (2 if count == 1 else 1)


@few
@given(curricula, st.randoms())
def test_the_order_of_lessons_does_not_matter(curriculum, random):
    shuffled = random.sample(curriculum, len(curriculum))
    assert learned(teach_all(shuffled)) == learned(teach_all(curriculum))


@few
@given(answers, answers)
def test_a_held_out_answer_does_not_change_its_folds_prediction(first, second):
    def predicted(held_out):
        evaluator = Evaluator()
        whole = check(teach_all([(10, 1, 2), (20, 3, 5), held_out]), evaluator)[-1]
        [trial] = [each for each in whole.trials if each.lesson.photo.name == "30.png"]
        return evaluator.value(trial.pictures[1])

    assert predicted((30, first, second)) == predicted((30, 0, 0)) == pytest.approx(3.5 + 15 / 255)


@few
@given(curricula)
def test_a_frozen_macro_equals_the_live_one(curriculum):
    live = teach_all(curriculum)
    frozen = freeze(live, Evaluator())
    assert not frozen.lessons
    assert learned(frozen) == learned(live)


def test_a_frozen_learner_refuses_lessons_rather_than_forget_its_model():
    with pytest.raises(GraphError, match="exported without its lessons"):
        taught(freeze(teach_all([(0, 1, 2)]), Evaluator()), NEW, first=1)


def test_a_correction_overrides_one_photo_flows_downstream_and_teaches_nothing():
    document, evaluator = teach_all([(0, 1, 3)]), Evaluator()
    evaluate(document, photo=NEW, evaluator=evaluator)
    corrected = document.correct(NEW, "first", 100)
    value, ran = evaluate(corrected, photo=NEW, evaluator=evaluator)
    assert (value, ran) == (102, [("first", "given"), ("second", "predict")])
    assert evaluate(corrected, photo=grey_photo(51))[0] == pytest.approx(3.2)
    assert evaluate(corrected.correct(NEW, "first", None), photo=NEW)[0] == 4


def test_confidence_is_an_output():
    document = teach_all([(0, 1, 3)])
    assert evaluate(document, "first.confidence", NEW)[0] == 0.9
    assert evaluate(document, "first.confidence", grey_photo(0))[0] == 1


def test_an_answer_that_nobody_approved_is_input_downstream_but_teaches_nothing():
    document = taught(chained_learners(), grey_photo(0), second=10)
    assert evaluate(document, photo=NEW)[0] == 10
    assert evaluate(document.set("first.guess", 8), photo=NEW)[0] == 11
    assert DocumentPlanner(document).prediction("first", Context(NEW)).stage == "guess"


def test_approving_teaches_every_learner():
    document = taught(chained_learners(), grey_photo(0))
    assert evaluate(document, "first", NEW)[0] == 8


def test_a_bypassed_learner_gives_its_guess_and_keeps_its_lessons():
    bypassed = teach_all([(0, 1, 3)]).edit(lambda graph: graph.bypass("first"))
    assert evaluate(bypassed, "first", NEW)[0] == 7
    assert evaluate(bypassed.edit(lambda graph: graph.bypass("first", False)), photo=NEW)[0] == 4


def test_a_new_learner_does_not_inherit_the_lessons_of_a_removed_one():
    document = teach_all([(0, 1, 3)]).edit(lambda graph: graph.remove("second"))
    document = document.edit(lambda graph: graph.add("second", TOYS["toy.offset"]))
    assert not document.lessons_for("second")
    assert document.lessons_for("first")


def test_checking_ten_times_the_lessons_studies_no_more_than_ten_times_as_many():
    def fitted_examples(count):
        document = Document(
            build(
                photo=("load.photo", {}),
                level=("brightness", {"image": "photo"}),
                slider=("offset", {"seen": "level"}),
                result=("bounded", {"a": "slider"}),
            )
        )
        for level in range(count):
            document = taught(document, grey_photo(level), slider=level / count)
        evaluator, studied = Evaluator(), []
        values = evaluator.values

        def listen(progress):
            if progress.state == "done" and progress.task.stage == "fit":
                studied.append(len(progress.task.inputs["examples"].inputs))

        evaluator.values = lambda tasks, cancel: values(tasks, listen, cancel)
        assert len(check(document, evaluator)[0].trials) == count
        return sum(studied)

    assert 0 < fitted_examples(100) <= 10 * fitted_examples(10)
