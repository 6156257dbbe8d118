"""Graphs that were not recorded, read as lists of steps."""

import pytest

from photograft.editor.model.edits import step_edits
from photograft.editor.model.edits.steps import is_hidden, learners_at_work, steps_of
from photograft.editor.model.state.session import NotYetError
from photograft.editor.model.workflows import basic
from photograft.editor.model.workflows.scope import Scope
from photograft.io.graphs.layout import laid_out
from photograft.io.graphs.reader import load_document


def steps(document):
    return {step.path: step for step in steps_of(document)}


def test_the_steps_behind_a_caution_can_be_corrected():
    document = load_document("auto")
    listed = {learner for step in steps_of(document) for learner in step.learners}
    assert listed == set(learners_at_work(document)) != set()
    assert any(control.learner for control in basic.controls(document, Scope()).values())


@pytest.mark.parametrize(
    ("graph", "last", "earlier"),
    [("black-and-white", "print", "grey"), ("sunset", "darken_the_land", "warm")],
)
def test_the_last_step_of_a_layer_is_hidden_and_deleted_alone(graph, last, earlier):
    document = load_document(graph)
    hidden = step_edits.hide(document, steps(document)[last].shown, True)
    assert [path for path, node in hidden.flat.nodes.items() if node.bypassed] == [last]
    assert is_hidden(hidden, steps(hidden)[last])
    remaining = steps(step_edits.delete(document, last))
    assert earlier in remaining and last not in remaining


def test_the_steps_of_a_layer_change_places_inside_it():
    document = load_document("black-and-white")
    moved = step_edits.move(document, "print", "grey")
    assert list(steps(moved))[:4] == ["print", "grey", "levelled", "result"]
    assert moved.graph["result"].wires["image"].node == "photo"
    assert step_edits.move(moved, "print", "levelled").graph == laid_out(document.graph)


def test_every_branch_after_reordered_steps_gets_them_all():
    graph = step_edits.move(load_document("lomo"), "vivid", "contrast").graph
    assert {user.node for user in graph.consumers("contrast")} == {"soft", "crisp"}


@pytest.mark.parametrize(
    ("graph", "step", "to", "reason"),
    [
        ("lomo", "vivid", "soft", "'crisp' also uses"),
        ("reflection", "mirror", "result", "made from the other"),
        ("black-and-white", "print", "result", "different layers"),
    ],
)
def test_a_move_that_would_change_another_step_is_refused(graph, step, to, reason):
    with pytest.raises(NotYetError, match=reason):
        step_edits.move(load_document(graph), step, to)
