"""Adjusting one part of a composite."""

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt

from photograft.engine.groups import GroupType, expose, promote
from photograft.imaging.colour_space import to_linear
from photograft.io.photos.read import PhotoFile
from photograft.macro import Macro
from photograft.sdk import Document, Graph, installed
from photograft.values import Match

DISC, GROUND = (60, 85), (5, 5)


def disc_part(has_own_source):
    """A part as the shipped one is built, but cut out as a disc, which takes no network."""
    kinds, inner = installed(), Graph()
    for name, kind in {
        "lasso": "cutout.lasso",
        "disc": "mask.ellipse",
        "place": "composite.place",
        "blend": "composite.blend",
    }.items():
        inner = inner.add(name, kinds[kind])
    inner = inner.connect("disc", "blend.mask").connect("place", "blend.placement")
    fed = ["lasso.image", "disc.image", "blend.part"]
    if has_own_source:
        inner = inner.add("defringe", kinds["cutout.defringe"]).connect("disc", "defringe.mask")
        inner, fed[-1] = inner.connect("defringe", "blend.part"), "defringe.image"
    ports = {"image": ["blend.image"], "part": fed, "lasso": ["lasso.lasso"]}
    for port, targets in (ports | {"pivot_x": ["place.pivot_x"]}).items():
        for target in targets:
            inner = promote(inner, target, port)
    return GroupType.of(expose(inner, "blend", "result"))


@pytest.fixture(params=[True, False], ids=["defringed", "bare"])
def composite(user, tmp_path, request):
    graph = Graph()
    for name, colour in {"ground": (120, 130, 140), "ball": (170, 150, 120)}.items():
        pixels = np.full((120, 160, 3), colour, np.uint8)
        pixels[:, np.arange(160) // 10 % 2 == 1] -= 60  # A flat picture has no light to match.
        PIL.Image.fromarray(pixels).save(path := tmp_path / f"{name}.png")
        chosen = Match(PhotoFile.at(path).digest, str(path))
        graph = graph.add(name, installed()["search.pick"], chosen=chosen)
    graph = graph.add("disc", disc_part(request.param))
    graph = graph.connect("ground", "disc.image").connect("ball", "disc.part")
    user.session.open(Document(graph.with_output("disc")), "composite", None)
    user.switch_to("Sketch")


def light(user):
    user.wait()
    return to_linear(user.view.frame.value.pixels)


def test_adjust_grades_the_selected_part_alone_and_in_full(user, composite, tmp_path):
    cards, before = user.space.parts.cards, light(user)
    user.pick(cards, "disc")
    user.adjust("Exposure")
    user.space.inspector.rows["stops"].field.box.setValue(-1)
    after = light(user)
    assert after[DISC] == pytest.approx(before[DISC] / 2, rel=0.03)
    assert np.array_equal(after[GROUND], before[GROUND])

    user.adjust("Black and white")
    assert cards.keys == ["disc", "disc/exposure", "disc/monochrome", "ground"]
    user.press(Qt.Key.Key_Delete, on=cards)
    assert np.array_equal(light(user), after)
    user.save_as(tmp_path / "graded.graft")
    assert np.allclose(to_linear(Macro.load(tmp_path / "graded.graft").run().value.pixels), after)
    user.pick(cards, "disc/exposure")
    user.press(Qt.Key.Key_H, on=cards)
    assert np.array_equal(light(user), before)

    user.press(Qt.Key.Key_Escape)
    user.adjust("Invert")
    assert not np.allclose(light(user)[GROUND], before[GROUND])


def test_the_background_is_graded_below_the_parts(user, composite):
    cards, before = user.space.parts.cards, light(user)
    user.pick(cards, "ground")
    user.adjust("Black and white")
    user.adjust("Vibrance")
    assert cards.keys == ["disc", "ground", "monochrome", "vibrance"]
    assert np.ptp(light(user)[GROUND]) < 0.001 < np.ptp(before[GROUND])
    assert np.ptp(light(user)[DISC]) > 0.1


def test_a_composite_is_exported_once_whatever_photos_were_open(user, composite, photo, tmp_path):
    user.save_as(tmp_path / "mine.graft")
    user.open("convert", photo)
    user.open(tmp_path / "mine.graft")
    user.export(tmp_path / "results")
    assert [path.name for path in (tmp_path / "results").glob("*.png")] == ["mine.png"]


def test_the_whole_pictures_grades_are_listed_above_the_parts(user, composite):
    cards = user.space.parts.cards
    user.adjust("Invert")
    assert cards.keys == ["invert", "disc", "ground"]
    user.pick(cards, "invert")
    user.press(Qt.Key.Key_Delete, on=cards)
    assert list(user.graph.nodes) == ["ground", "ball", "disc"]


@pytest.mark.parametrize("composite", [False], indirect=True)
def test_a_composite_is_selected_in_and_balanced_without_a_photo(user, composite):
    before = light(user)
    user.take_tool("rectangle")
    user.draw([(0.01, 0.01), (0.2, 0.2)])
    user.adjust("Invert")
    changed = np.abs(light(user) - before).max(axis=2) > 0.01
    assert changed[GROUND] and changed.mean() < 0.05
    user.window.recorder.deselect.trigger()
    user.take_tool("white balance")
    user.draw([(DISC[1] / 160, DISC[0] / 120)])
    assert np.ptp(light(user)[DISC]) < 0.01 < np.ptp(before[DISC])


@pytest.mark.parametrize("composite", [False], indirect=True)
def test_a_composite_gets_no_learner_since_none_could_be_corrected(user, composite):
    user.adjust("Exposure")
    document = user.session.document
    user.click(user.space.inspector.rows["stops"].learn)
    user.record()
    user.wait_for_preview()
    assert user.session.document is document and "composite" in user.session.message.text
