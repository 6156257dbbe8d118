import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QInputDialog, QMenu

import photograft
from photograft.editor.graph.search import NodeSearch
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.arrange import moved
from photograft.editor.model.edits.node_search import matching
from photograft.editor.model.edits.node_types import OTHER_WORDS
from photograft.engine.graph import Socket
from photograft.engine.ports import fits
from photograft.engine.registry import installed
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.shipped import shipped_graphs
from photograft.values import Image
from tests.editor.user import CTRL, SHIFT

Key = Qt.Key


@pytest.fixture
def user(user, photo):
    """With photo -> levels -> invert on the canvas."""
    user.open("convert", photo)
    user.click_node("photo")
    user.add_node("levels adjust")
    user.add_node("adjust.invert")
    return user


def wires(graph):
    return {
        f"{s} > {name}.{p}" for name, node in graph.nodes.items() for p, s in node.wires.items()
    }


def drawn_wires(canvas):
    return {f"{p.output_port.socket} > {p.input_port.socket}" for p in canvas.all_pipes()}


def empty_spot(user):
    return user.canvas.rect().bottomLeft() + QPoint(40, -12)


def test_a_node_found_with_tab_follows_the_selected_one_and_becomes_the_result(user):
    assert wires(user.graph) == {"photo > levels.image", "levels > invert.image"}
    assert user.graph.output == Socket("invert")
    user.click_node("photo")
    user.add_node("gaussian")
    assert user.graph["levels"].wires["image"] == Socket("gaussian_blur")
    assert drawn_wires(user.canvas) == wires(user.graph)


def test_dragging_between_ports_rewires_and_undo_redraws(user):
    before = wires(user.graph)
    user.drag_on_canvas(user.on_port("photo", "", "out"), user.on_port("invert", "image", "in"))
    assert wires(user.graph) == {"photo > levels.image", "photo > invert.image"}
    assert drawn_wires(user.canvas) == wires(user.graph)
    user.press(Key.Key_Z, CTRL)
    assert drawn_wires(user.canvas) == wires(user.graph) == before


def test_a_wire_pulled_off_its_input_is_cut_but_a_click_leaves_it(user):
    user.click(user.canvas.viewport(), user.on_port("invert", "image", "in"))
    assert len(drawn_wires(user.canvas)) == 2
    user.drag_on_canvas(user.on_port("invert", "image", "in"), empty_spot(user))
    assert drawn_wires(user.canvas) == wires(user.graph) == {"photo > levels.image"}


def test_a_refused_wire_says_why_and_changes_nothing(user):
    user.add_node("mask.channel")
    document = user.session.document
    user.drag_on_canvas(user.on_port("invert", "", "out"), user.on_port("levels", "image", "in"))
    assert "cycle" in user.window.status.message.text()
    user.drag_on_canvas(user.on_port("channel", "", "out"), user.on_port("channel", "image", "in"))
    assert user.session.message.is_error
    assert user.session.document is document
    assert drawn_wires(user.canvas) == wires(user.graph)


def test_dragging_from_a_port_dims_what_does_not_fit_and_offers_what_does(user):
    user.add_node("composite.apply")
    box, seen = user.canvas.boxes["apply"], []
    user.drag_on_canvas(
        user.on_port("photo", "", "out"),
        empty_spot(user),
        between=lambda: seen.append([box.plug(p, "in").opacity() for p in ("edit", "mask")]),
    )
    assert seen[0][0] == 1 > seen[0][1]
    offered = user.shown(NodeSearch).found
    assert all(any(fits(Image, port.type) for port in kind.inputs.values()) for kind in offered)
    user.search("mask.channel")
    assert user.graph["channel"].wires == {"image": Socket("photo")}


def test_a_wire_dropped_on_a_node_reaches_its_settings(user):
    user.click(user.canvas.viewport(), empty_spot(user))
    user.add_node("value.amount")
    user.drag_on_canvas(user.on_port("amount", "", "out"), user.on_node("levels"))
    user.choose(user.shown(QMenu), "gamma")
    assert "amount > levels.gamma" in wires(user.graph) & drawn_wires(user.canvas)


def test_deleting_a_node_joins_its_wires(user):
    user.click_node("levels")
    user.press(Key.Key_Delete, on=user.canvas)
    assert drawn_wires(user.canvas) == wires(user.graph) == {"photo > invert.image"}


def test_moving_a_node_is_one_step(user):
    before, start = user.graph["levels"].position, user.on_node("levels")
    user.drag_on_canvas(start, start + QPoint(10, 60))
    assert user.graph["levels"].position[1] > before[1] + 30
    user.press(Key.Key_Z, CTRL)
    assert tuple(user.canvas.boxes["levels"].xy_pos) == user.graph["levels"].position == before


def test_copy_and_paste_keep_settings_and_inner_wires(user):
    user.click_node("levels")
    user.slide("gamma", 0.8)
    user.click_node("invert", SHIFT)
    user.press(Key.Key_C, CTRL, on=user.canvas)
    user.press(Key.Key_V, CTRL, on=user.canvas)
    assert user.graph["levels_2"].settings == user.graph["levels"].settings != {}
    assert user.graph["invert_2"].wires == {"image": Socket("levels_2")}
    assert sorted(user.canvas.chosen) == ["invert_2", "levels_2"]


@pytest.mark.parametrize("into_another_graph", [False, True])
def test_a_taught_node_is_cut_and_pasted_with_its_lessons(user, photo, into_another_graph):
    macro = photograft.load("convert")
    macro.add("amount", "parameter.mean", image=macro.document.output())
    macro.teach(photo, {"amount": 0.7})
    user.session.open(macro.document, "Taught", None)
    user.wait()
    user.click_node("amount")
    user.press(Key.Key_X, CTRL, on=user.canvas)
    assert not user.session.document.lessons
    if into_another_graph:
        user.session.open(photograft.load("lomo").document, "Other", None)
    user.press(Key.Key_V, CTRL, on=user.canvas)
    [lesson] = user.session.document.lessons_for("amount")
    assert lesson.answers["amount"].unpack() == 0.7 and not lesson.is_damaged


def test_group_enter_and_ungroup(user):
    before = wires(user.graph)
    user.click_node("levels", SHIFT)
    user.press(Key.Key_G, CTRL, on=user.canvas)
    assert set(user.canvas.boxes) == {"photo", "group"}
    user.double_click(user.canvas.viewport(), user.on_node("group"))
    user.click_node("levels")
    assert user.session.selected == "group/levels"
    user.press(Key.Key_Escape, on=user.canvas)
    user.click_node("group")
    user.press(Key.Key_G, CTRL | SHIFT, on=user.canvas)
    assert drawn_wires(user.canvas) == wires(user.graph) == before


def test_a_backdrop_is_titled_and_carries_its_nodes(user):
    user.press(Key.Key_B, CTRL, on=user.canvas)
    user.click(user.canvas.viewport(), empty_spot(user))

    def title():
        return user.canvas.mapFromScene(user.canvas.backdrops[0].pos()) + QPoint(60, 14)

    user.double_click(user.canvas.viewport(), title())
    dialog = user.shown(QInputDialog)
    dialog.setTextValue("<b>Tone</b>")
    dialog.accept()
    user.click(user.canvas.viewport(), empty_spot(user))
    before = user.graph["invert"].position
    user.drag_on_canvas(title(), title() + QPoint(50, 0))
    assert [each.title for each in wiring.backdrops(user.graph)] == ["<b>Tone</b>"]
    assert user.graph["invert"].position[0] > before[0] + 30


def test_only_what_lies_downstream_shows_as_having_run(user):
    user.add_node("adjust.exposure")
    user.wait()
    user.slide("stops", 0.613)
    user.wait()
    ran = {name for name, box in user.canvas.boxes.items() if "ran" in box.condition.status[0]}
    assert ran == {"exposure"}
    assert all(box.condition.summary.picture.shape for box in user.canvas.boxes.values())


def test_bypass_shows_the_input(user):
    user.wait_for_preview()
    inverted = user.view.frame.value.pixels
    user.press(Key.Key_D, on=user.canvas)
    user.wait_for_preview()
    assert abs(user.view.frame.value.pixels + inverted - 1).max() < 1e-6


def test_a_failing_node_is_marked_and_the_rest_still_shows(user):
    user.drag_on_canvas(user.on_port("levels", "image", "in"), empty_spot(user))
    user.wait()
    boxes = user.canvas.boxes
    assert "needs a wire" in boxes["levels"].condition.status[0]
    assert boxes["invert"].condition.status[0] == "blocked"
    assert boxes["photo"].condition.summary.picture.shape
    assert "levels" in user.view.frame.error


def test_the_viewer_stays_on_the_result_unless_a_node_is_pinned(user):
    result = user.view.frame.value.pixels
    user.click_node("photo")
    assert np.array_equal(user.view.frame.value.pixels, result)
    user.pin()
    user.click_node("invert")
    assert np.allclose(user.view.frame.value.pixels, 1 - result, atol=1e-5)


def test_a_dropped_node_goes_into_the_wire_that_fits(user):
    def build(graph):
        kinds = installed()
        graph = graph.add("mask", kinds["mask.ellipse"]).add("apply", kinds["composite.apply"])
        graph = graph.connect("photo", "mask.image").connect("mask", "apply.mask")
        graph = graph.connect("invert", "apply.edit")
        graph = graph.add("loose", kinds["adjust.vibrance"])
        places = {"mask": (448, 60), "apply": (1300, 0), "loose": (0, 300), "invert": (448, -140)}
        return moved(graph, places)

    user.session.edit_graph("Build", build)
    user.canvas.frame_all()
    user.drag_on_canvas(user.on_node("loose"), user.canvas.mapFromScene(QPointF(1150, 20)))
    assert user.graph["apply"].wires == {"edit": Socket("loose"), "mask": Socket("mask")}


def test_a_sliders_learner_is_folded_into_its_node_until_opened(user):
    user.click_node("levels")
    user.click(user.space.inspector.rows["gamma"].learn)
    user.wait()
    assert "gamma" in user.graph.nodes and "gamma" not in user.canvas.boxes
    assert user.canvas.boxes["levels"].condition.learned == (("gamma", "1", "guess"),)
    user.double_click(user.canvas.viewport(), user.on_node("levels"))
    assert "gamma > levels.gamma" in drawn_wires(user.canvas)
    user.press(Key.Key_U, on=user.canvas)
    user.press(Key.Key_Delete, on=user.canvas)
    assert set(user.graph.nodes) == {"photo", "invert"}


def test_a_group_shows_its_ports_promotes_a_setting_and_leaves_the_view_as_it_was(user):
    user.click_node("levels", SHIFT)
    before = user.on_node("photo")
    user.press(Key.Key_G, CTRL, on=user.canvas)
    user.press(Key.Key_Return, on=user.canvas)
    user.click_node("levels")
    user.click(user.space.inspector.rows["gamma"].promote)
    ports = [[name for name, _ in each.ports] for each in user.canvas.group_ports]
    assert ports == [["image", "gamma"], ["invert"]]
    user.press(Key.Key_Escape, on=user.canvas)
    assert (user.on_node("photo") - before).manhattanLength() <= 2
    user.click_node("group")
    user.slide("gamma", 0.8)
    assert user.session.document.flat["group/levels"].setting("gamma") > 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("merge", "composite.over"),
        ("remove", "paint.remove"),
        ("mask", "select.deep"),
        ("denoise", "filter.denoise"),
        ("color balance", "adjust.colour_balance"),
        ("lev", "adjust.levels"),
        ("black and", "adjust.monochrome"),
        ("whites and", "adjust.whites_blacks"),
        ("meter exposure", "adjust.meter"),
    ],
)
def test_the_search_knows_the_words_that_people_type(typed, meant):
    assert matching(installed().types.values(), typed)[0].name == meant
    assert {name for names in OTHER_WORDS.values() for name in names} <= installed().types.keys()


def test_on_a_small_screen_every_shipped_graph_can_be_read_when_maximised(user):
    window, canvas = user.window, user.canvas
    user.session.set_photos([])
    window.resize(1366, 740)
    user.wait_for_preview()
    assert window.size().toTuple() == (1366, 740)
    user.press(Key.Key_Space, CTRL, on=canvas)
    assert canvas.width() == 1366 and canvas.height() > 580 and not user.view.isVisible()
    for name in shipped_graphs():
        user.session.open(load_document(name), name, None)
        assert canvas.transform().m11() > 0.28, name
        boxes = [box.sceneBoundingRect().adjusted(4, 4, -4, -4) for box in canvas.boxes.values()]
        for wire in canvas.wires.values():
            points = [wire.path().pointAtPercent(step / 40) for step in range(41)]
            assert not any(box.contains(point) for box in boxes for point in points), name
    user.press(Key.Key_Space, CTRL, on=canvas)
    assert canvas.height() < 480 and user.view.isVisible()
