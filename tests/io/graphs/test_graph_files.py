import contextlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import photograft
from photograft.engine.declare import declared_type, node
from photograft.engine.evaluator import NodeError
from photograft.engine.registry import Registry, installed
from photograft.errors import FileError, GraphError, PhotograftError
from photograft.io.graphs import stored, writer
from photograft.io.graphs.reader import load_document
from photograft.io.photos.marks import read_strokes
from photograft.macro import Macro
from photograft.values import Image
from tests.support import noise

KEPT = Path(__file__).parent / "kept"
LEFT = np.tile(np.arange(32) < 16, (24, 1))


def small_graph(**changes):
    nodes = {
        "photo": {"type": "load.photo"},
        "selection": {"type": "select.average", "wires": {"image": "photo"}},
        "gamma": {"type": "parameter.mean", "wires": {"image": "photo"}, "settings": {"guess": 1}},
        "levels": {"type": "adjust.levels", "wires": {"image": "photo", "gamma": "gamma"}},
        "result": {
            "type": "composite.apply",
            "wires": {"image": "photo", "edit": "levels", "mask": "selection"},
        },
    }
    return {"photograft": 2, "output": "result", "nodes": nodes | changes}


def written(folder, content, name="macro.graft"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


@pytest.fixture
def saved(tmp_path):
    macro = photograft.load(written(tmp_path, small_graph()))
    return macro.teach(noise(seed=1), {"selection": LEFT, "gamma": 0.5}).save().path


def assert_squares_the_left_half(path):
    before = noise(seed=9).pixels
    expected = np.where(LEFT[..., None], before**2, before)
    assert np.allclose(photograft.load(path).run(noise(seed=9)).value.pixels, expected, atol=1e-6)


def test_a_taught_macro_opens_whole_and_saves_to_the_same_bytes(saved):
    assert_squares_the_left_half(saved)
    text = saved.read_bytes()
    photograft.load(saved).save()
    assert saved.read_bytes() == text


@pytest.mark.parametrize("name", ["format-1.graft", "format-1-export.graft"])
def test_files_of_every_format_so_far_still_open(name):
    assert_squares_the_left_half(KEPT / name)


def test_a_graph_gives_the_same_pixels_after_its_node_gains_a_parameter(tmp_path):
    @node("adjust.dim")
    def before(image: Image, factor: float = 1.0) -> Image:
        return image.with_pixels(image.pixels * factor)

    @node("adjust.dim")
    def after(image: Image, offset: float = 0.0, factor: float = 1.0) -> Image:
        return image.with_pixels(image.pixels * factor + offset)

    macro, later = photograft.new(), Registry([])
    macro.add("dim", before, image=macro.add("photo", "load.photo"), factor=0.5)
    later.types = {**installed().types, "adjust.dim": declared_type(after)}
    reopened = Macro(load_document(macro.save(tmp_path / "old.graft").path, later))
    assert np.array_equal(reopened.run(noise()), noise().pixels / 2)


def test_a_groups_inputs_keep_their_order_in_a_file(tmp_path):
    def inputs(macro):
        kinds = (each.type for each in macro.document.flat.nodes.values())
        return [kind.graph.inputs for kind in kinds if kind.name == "group"]

    (macro := photograft.load("hdr-artistic")).save(tmp_path / "a.graft")
    assert inputs(photograft.load(tmp_path / "a.graft")) == inputs(macro) != []


def test_a_graph_that_was_moved_without_its_lessons_says_so(saved):
    shutil.rmtree(saved.with_suffix(".lessons"))
    with pytest.raises(FileError, match="lessons are missing"):
        photograft.load(saved)


@pytest.mark.parametrize("writes_allowed", range(3))
def test_a_save_that_dies_at_any_write_leaves_the_old_state(saved, monkeypatch, writes_allowed):
    macro, write = photograft.load(saved), writer.write_atomically
    macro.document = macro.document.with_lesson(next(iter(macro.document.lessons)), None)
    macro.teach(noise(seed=2), {"selection": ~LEFT})
    budget = iter(range(writes_allowed))
    for module in (writer, stored):
        monkeypatch.setattr(module, "write_atomically", lambda *a: (next(budget), write(*a)))
    with pytest.raises((StopIteration, RuntimeError)):
        macro.save()
    assert_squares_the_left_half(saved)


def test_a_removed_lessons_photo_leaves_the_disk_and_other_files_stay(saved):
    (note := saved.with_suffix(".lessons") / "note.txt").touch()
    macro = photograft.load(saved)
    macro.document = macro.document.with_lesson(next(iter(macro.document.lessons)), None)
    macro.save()
    assert list(note.parent.iterdir()) == [note]


def test_two_users_of_one_file_lose_neither_lessons_nor_edits(saved):
    editor, teacher = photograft.load(saved), photograft.load(saved)
    editor.set("levels.black", 0.1).teach(noise(seed=2), {"gamma": 1}).save()
    teacher.teach(noise(seed=3), {"gamma": 2}).save()
    document = load_document(saved)
    assert (len(document.lessons), document.graph["levels"].setting("black")) == (3, 0.1)


def test_an_export_is_one_file_without_photos_that_gives_the_same_pixels(saved, tmp_path):
    exported = tmp_path / "elsewhere" / "shared.graft"
    photograft.load(saved).export(exported)
    shutil.rmtree(saved.with_suffix(".lessons"))
    assert_squares_the_left_half(exported)
    assert {Path(n).suffix for n in zipfile.ZipFile(exported).namelist()} == {".json", ".npz"}
    assert list(exported.parent.iterdir()) == [exported]


def test_no_save_or_export_replaces_a_file_of_another_kind(saved, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(b"precious")
    macro = photograft.load(saved)
    for write, path in [(macro.save, photo), (macro.export, photo), (macro.export, saved)]:
        with pytest.raises(FileError, match="exists"):
            write(path)
    with pytest.raises(FileError, match="shipped graph"):
        photograft.load("convert").save()
    assert photo.read_bytes() == b"precious"


def test_an_unknown_node_is_named_kept_and_never_imported(tmp_path):
    stranger = {"type": "this.s", "wires": {"picture": "photo"}, "settings": {"x": [1, {"y": 2}]}}
    path = written(tmp_path, small_graph(levels=stranger))
    macro = photograft.load(path).save()
    assert json.loads(path.read_text())["nodes"]["levels"] == stranger
    with pytest.raises(NodeError, match=r"No installed plug-in has the node type 'this\.s'"):
        macro.run(noise())


def test_a_file_beside_the_graph_moves_with_it(tmp_path):
    loader = {
        "type": "load.mask",
        "wires": {"image": "photo"},
        "settings": {"path": "m/{stem}.png"},
    }
    macro = photograft.load(written(tmp_path, small_graph(selection=loader))).save()
    assert macro.document.graph["selection"].settings["path"] == tmp_path / "m/{stem}.png"
    assert '"m/{stem}.png"' in macro.path.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_hand_edited_file_may_have_a_bom_and_crlf(tmp_path, encoding):
    path = tmp_path / "edited.graft"
    path.write_text(json.dumps(small_graph(), indent=1), encoding, newline="\r\n")
    assert (
        photograft.load(path).set("gamma", 2).save().document.graph["gamma"].setting("guess") == 2
    )
    path.write_text('{"strokes":\n[{"points": [[0, 0]], "diameter": 5}]}', encoding, newline="\r\n")
    assert read_strokes(path, (3, 4)).strokes[0].diameter == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"guess": 1', '"gues": 1', "'gamma' has no input 'gues'. Did you mean 'guess'"),
        ('"edit": "levels"', '"edit": "level"', "no node 'level'. Did you mean 'levels'"),
        ('"settings"', '"setings"', r"\$\.nodes.*Did you mean 'settings'"),
        ('"guess": 1', '"guess": 1,', r"line \d+ column \d+"),
        ('"levels": {', '"gamma": {', "'gamma' is given twice"),
        ('"photograft": 2', '"photograft": 99', "newer photograft"),
        ('"gamma": "gamma"', '"gamma": "result"', "cycle"),
        ('"type": "load.photo"', '"type": "group", "include": "bad.graft"', "16 deep"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_place(tmp_path, old, new, message):
    path = tmp_path / "bad.graft"
    path.write_text(json.dumps(small_graph(), indent=1).replace(old, new))
    with pytest.raises(GraphError, match=rf"bad\.graft.*{message}"):
        photograft.load(path)


def test_a_graph_cannot_name_files_outside_its_lessons(tmp_path):
    lessons = {"x": {"name": "a", "photo": "../macro.graft", "answers": {}}}
    with pytest.raises(GraphError, match="not the name of a stored file"):
        photograft.load(written(tmp_path, small_graph() | {"lessons": lessons}))


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=5,
)


def with_one_part_replaced(data, content):
    if not content or not isinstance(content, dict | list) or not data.draw(st.integers(0, 9)):
        return data.draw(anything)
    key = data.draw(
        st.sampled_from(list(content) if isinstance(content, dict) else range(len(content)))
    )
    content[key] = with_one_part_replaced(data, content[key])
    return content


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Path(shutil.copytree(KEPT, tmp_path_factory.mktemp("graphs") / "kept"))


@given(st.data())
def test_any_mangled_graph_works_or_gives_one_of_our_errors(scratch, data):
    content = with_one_part_replaced(data, json.loads((KEPT / "format-1.graft").read_text()))
    with contextlib.suppress(PhotograftError):
        assert photograft.load(written(scratch, content, "format-1.graft")).run(noise()).value


@given(st.data())
def test_any_damaged_export_is_right_or_gives_one_of_our_errors(scratch, data):
    content = bytearray((KEPT / "format-1-export.graft").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (path := scratch / "damaged.graft").write_bytes(content)
    with contextlib.suppress(PhotograftError):
        assert_squares_the_left_half(path)


@given(st.data())
def test_any_mangled_stroke_file_is_read_or_gives_one_of_our_errors(scratch, data):
    stroke = {"points": [[1, 2], [3, 4]], "diameter": 2, "pressures": [1, 0.5]}
    path = written(scratch, with_one_part_replaced(data, {"strokes": [stroke]}), "strokes.json")
    with contextlib.suppress(FileError):
        for each in read_strokes(path, (10, 10)).strokes:
            assert np.isfinite(each.points).all() and each.diameter > 0
