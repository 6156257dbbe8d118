import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

import photograft
from photograft.editor.model.edits.node_search import GraphOffer, graph_offers, matching
from photograft.engine.groups import GroupType
from photograft.engine.registry import installed
from photograft.io.graphs.library import CATEGORIES, library_folder, listed_graphs
from photograft.io.graphs.reader import load_document
from photograft.macro import Macro


@pytest.fixture(autouse=True)
def own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTOGRAFT_SETTINGS", str(tmp_path / "settings"))


def type_into_dialog(user, text):
    dialog = user.shown(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()
    user.wait_for_preview()


def test_every_shipped_graph_has_a_category_and_can_be_a_node():
    for each in listed_graphs():
        assert each.category in CATEGORIES, each.path
        assert GroupType.of(load_document(each.path).graph).outputs


def test_the_search_shows_everyday_nodes_then_graphs_then_advanced_ones():
    offers = [*installed().types.values(), *graph_offers()]
    tiers = [2 if k.is_advanced else isinstance(k, GraphOffer) for k in matching(offers, "")]
    assert tiers == sorted(tiers) and set(tiers) == {0, 1, 2}
    advanced = {kind.name for kind in offers if kind.is_advanced}
    assert {"search.canny", "select.bayes"} <= advanced and "select.deep" not in advanced
    assert matching(offers, "cross-process")[0].path.stem == "cross-process"


def test_tab_puts_a_shipped_graph_into_the_stream(user, photo):
    user.open("convert", photo)
    user.click_node("photo")
    user.add_node("lomo")
    result, expected = (
        macro.run(photo, size=64)
        for macro in (Macro(user.session.document), photograft.load("lomo"))
    )
    assert np.array_equal(result, expected)
    assert "strength" in user.space.inspector.rows
    user.add_node("switch")  # With a group selected, Return is also a shortcut.
    assert user.graph["switch"].wires["then"].node == "lomo"


def test_a_group_comes_back_from_the_library_with_its_lessons(user, photo, tmp_path):
    macro = photograft.new()
    source = macro.add("photo", "load.photo")
    stops = macro.add("stops", "parameter.mean", image=source, guess=0.0)
    macro.add("light", "adjust.exposure", image=source, stops=stops)
    macro.teach(np.zeros((8, 8, 3)), {"stops": -1.5}).save(tmp_path / "mine.graft")
    user.open(tmp_path / "mine.graft", photo)
    user.click_node("light")
    [keep] = (each for each in user.space.graph.actions() if "library" in each.text())
    for said in ("Tab now finds", "already"):
        keep.trigger()
        type_into_dialog(user, "My dusk")
        assert said in user.session.message.text
    (library_folder() / "broken.graft").write_text("{")
    user.open("convert", photo)
    user.click_node("photo")
    user.add_node("my dusk")
    result = Macro(user.session.document).run(photo, size=64)
    assert np.array_equal(result, macro.run(photo, size=64))


def test_notes_and_dots_are_saved_and_change_no_result(user, photo, tmp_path):
    user.open("watermark", photo)
    user.switch_to("Graph")
    [wire] = (w for (source, _), w in user.canvas.wires.items() if source.node == "photo")
    user.double_click(
        user.canvas.viewport(), user.canvas.mapFromScene(wire.path().pointAtPercent(0.5))
    )
    assert user.graph["watermark"].wires["image"].node == "dot"
    assert user.canvas.boxes["dot"].width < 50
    user.press(Qt.Key.Key_N, on=user.canvas)
    type_into_dialog(user, "Ask Ana\nfor the logo")
    user.save_as(tmp_path / "mine.graft")
    saved = photograft.load(tmp_path / "mine.graft")
    assert saved.document.graph.layout["backdrops"][0]["text"] == "Ask Ana\nfor the logo"
    signed = (m.set("watermark.text", "Ana") for m in (saved, photograft.load("watermark")))
    assert np.array_equal(*(macro.run(photo, size=64) for macro in signed))
