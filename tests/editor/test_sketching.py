"""Picking and mending the parts of a composite. No network runs: nothing is rendered."""

import pytest

from photograft.editor.model.display.results import Summary
from photograft.editor.model.edits import parts
from photograft.editor.model.jobs.queues import JobQueue
from photograft.sdk import Document, Graph
from photograft.values import Match, Matches
from photograft.values.prompts import Prompt, Prompts

GROUND, DOG, CAT = (Match(name * 32, f"{name}.png") for name in "abc")


def with_part(graph, match):
    return parts.with_pick(*parts.with_search(graph, None), match)


@pytest.fixture
def user(user, monkeypatch):
    """With a part on a background, and that part selected."""
    monkeypatch.setattr(JobQueue, "submit", lambda *_, **__: None)
    user.session.open(Document(with_part(with_part(Graph(), GROUND), DOG)), "composite", None)
    user.switch_to("Sketch")
    user.previews.summaries["search_2"] = Summary(setting=Matches((DOG, CAT)))
    user.session.select("part")
    return user


def test_a_click_on_the_chosen_match_keeps_the_parts_corrections(user):
    clicks, matches = Prompts((Prompt("click", ((0.5, 0.5),), 0.004),)), user.space.sketch.matches
    user.session.apply("Keep", lambda document: document.set("part.prompts", clicks))
    user.pick(matches, DOG)
    assert user.graph["part"].setting("prompts") == clicks


def test_the_highlighted_match_follows_undo(user):
    matches = user.space.sketch.matches
    user.pick(matches, CAT)
    user.session.undo()
    assert matches.current_key == DOG


def test_drop_does_not_outlast_its_use(user):
    buttons, click = user.space.parts.tools, user.space.toolbox.tools["click"]
    for name in ("include", "exclude"):
        user.click(buttons[name])
        assert click.polarity.currentText() == name and buttons[name].isChecked()
    user.click(user.space.sketch.next)
    assert click.polarity.currentText() == "include"


def test_words_are_not_offered_where_they_would_make_another_selection(user):
    user.click(user.space.parts.tools["include"])
    assert not user.space.toolbox.tool.words.isVisible()


def test_a_new_part_goes_below_the_whole_pictures_grades(user):
    user.session.select(None)
    user.adjust("Black and white")
    graph = with_part(user.graph, CAT)
    assert graph.output.node == "monochrome"
    assert graph["monochrome"].wires["image"].node == "part_2"
    assert graph["part_2"].wires["image"].node == "part"
