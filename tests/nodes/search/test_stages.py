"""Every stage of a search is a node that a plug-in can replace."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import photograft
from photograft.engine.declare import declared_type
from photograft.samples import sample_photos
from photograft.sdk import PhotograftError, Workers, installed
from photograft.values import Descriptors, Edges
from photograft_nodes.index.update import update
from photograft_nodes.search.descriptors import shog
from photograft_nodes.search.find import deep_search
from photograft_nodes.search.sketches import load_sketch
from photograft_nodes.search.words import learn_vocabulary, quantise
from tests.nodes.search.stand_ins import PLUG_INS, THUMBNAIL


@pytest.fixture(autouse=True)
def plug_in(monkeypatch):
    for kind in map(declared_type, PLUG_INS):
        monkeypatch.setitem(installed().types, kind.name, kind)


def searched(macro, library, sketch):
    index = library.with_name("index")
    report = update([library], index, graph=macro.document, workers=Workers(0))
    found = macro.set("index.path", index).run(sketch).value.found
    return report, [(Path(match.path).stem, round(match.score, 4)) for match in found]


def test_each_stage_of_the_papers_search_can_be_swapped(library, tracing):
    def paper():
        return photograft.load("paper-search").set("vocabulary.words", 50)

    sketch = tracing(library / "rocket.jpg")
    results = [searched(paper(), library, sketch)[1]]
    assert results[0][0][0] == "rocket"
    for name, kind in [
        ("rank", "mine.rank"),
        ("look_up", "mine.look_up"),
        ("lines", "mine.lines"),
        ("words", "mine.words"),
        ("vocabulary", "mine.vocabulary"),
        ("descriptors", "mine.descriptors"),
        ("descriptors", "search.hog"),
        ("edges", "mine.edges"),
        ("edges", "search.canny"),
    ]:
        report, found = searched(paper().swap(name, kind), library, sketch)
        assert found and found not in results, kind
        assert report.described == (5 if name == "edges" else 0), "only edges need the photos"
        assert kind.startswith("mine.") or found[0][0] == "rocket"
        results.append(found)


def test_the_papers_descriptors_are_plain_histograms_at_places_of_each_pictures_own():
    settings = photograft.load("paper-search").document.graph["descriptors"].settings
    lines = np.zeros((256, 256), bool)
    lines[::4], lines[:, ::16] = True, True
    rows = shog(Edges(lines), **settings).rows.reshape(-1, 16, 8).sum(axis=(0, 1))
    rooted = shog(Edges(lines)).rows.reshape(-1, 16, 8).sum(axis=(0, 1))
    assert rows[4] / rows[0] == pytest.approx((rooted[4] / rooted[0]) ** 2, rel=0.25)
    dot = np.zeros((256, 256), np.uint8)
    cv2.circle(dot, (60, 60), 20, 1)
    other = dot.copy()
    other[60, 60] = 1
    assert len(shog(Edges(dot)).rows) == len(shog(Edges(other)).rows)
    assert len(shog(Edges(dot), **settings).rows) != len(shog(Edges(other), **settings).rows)


def test_words_are_weighted_by_tf_idf():
    common, rare = np.eye(2)
    sample = Descriptors(np.array([common, common, common, rare]), counts=(1, 1, 2))
    vocabulary = learn_vocabulary(sample, words=2)
    picture = Descriptors(np.array([common] * 4 + [rare]))
    weights = quantise(picture, vocabulary, roots=False).weights[vocabulary.words.argmax(axis=0)]
    assert weights[0] / weights[1] == pytest.approx(4 * np.log(5 / 4) / np.log(5 / 2))


def test_a_plug_in_adds_a_space_of_its_own(cli, library, tmp_path):
    nodes = {
        "photo": {"type": "load.photo"},
        "colours": {"type": "mine.colours", "wires": {"image": "photo"}},
    }
    graph, index = tmp_path / "colours.graft", tmp_path / "index"
    graph.write_text(json.dumps({"photograft": 2, "outputs": {"hues": "colours"}, "nodes": nodes}))
    cli("index", library, "-o", index, "--method", "shog")
    assert "5 described anew" in cli("index", library, "-o", index, "--graph", graph).out
    shutil.copy(sample_photos()["meadow"], library)
    assert "1 added" in cli("index", library, "-o", index, "--method", "shog").out
    upside_down = tmp_path / "upside down.png"
    cv2.imwrite(str(upside_down), cv2.imread(str(sample_photos()["meadow"]))[::-4, ::4])
    call = cli("search", index, "--like", upside_down, "--space", "hues", "--json")
    best = json.loads(call.out)["matches"][0]
    assert best["path"] == str(library / "meadow.jpg") and 0.95 < best["score"] < 1.01
    cli("index", library, "-o", index, "--method", "shog", "--drop", "hues")
    assert "no space 'hues'" in cli("search", index, "--like", upside_down, "--space", "hues").err


def test_the_backbone_on_the_wire_decides_or_is_refused(library, tracing):
    sketch, index = tracing(library / "cat.jpg"), library.with_name("index")
    macro = photograft.load("search-dinov2").swap("backbone", "mine.backbone")
    _, found = searched(macro, library, sketch)
    whole = deep_search(load_sketch(sketch), index, backbone=THUMBNAIL).found
    assert [(Path(m.path).stem, round(m.score, 4)) for m in whole] == found
    assert deep_search(load_sketch(sketch), index).found == whole
    with pytest.raises(PhotograftError, match="vectors of thumbnail, which cannot"):
        macro.swap("backbone", "backbone.dinov2").run(sketch)


def test_the_default_graph_shows_what_the_default_search_does(cli, library, tracing, tmp_path):
    sketch, index = tracing(library / "cat.jpg"), tmp_path / "index"
    cli("index", library, "-o", index, "--workers", 0)
    usual, staged = (
        json.loads(cli("search", index, sketch, "--json", "--top", 4, *option).out)["matches"]
        for option in ((), ("--graph", "search"))
    )
    assert [(m["path"], m["box"]) for m in staged] == [(m["path"], m["box"]) for m in usual]
    assert [m["score"] for m in staged] == pytest.approx([m["score"] for m in usual], abs=0.05)
