import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from photograft.engine.evaluator import Evaluator
from photograft.engine.groups import expose, promote
from photograft.errors import GraphError
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.teaching.document import Document
from tests.toys import TOYS, build, chained_learners, evaluate, grey_photo, taught

DIAMOND = Document(
    build(
        p=("add", {"a": 2}),
        q=("multiply", {"a": "p", "b": 3}),
        r=("add", {"a": "p", "b": 5}),
        s=("multiply", {"a": "q", "b": "r"}),
        t=("add", {"a": "s", "b": "q"}),
    )
)


@given(st.sets(st.sampled_from("pqrst"), min_size=1))
def test_any_group_gives_the_same_result_from_the_same_cache(members):
    evaluator = Evaluator()
    assert evaluate(DIAMOND, evaluator=evaluator)[0] == 48
    try:
        grouped = DIAMOND.group(members, "inner")
    except GraphError as error:
        assume("cycle" not in str(error))
        raise
    nested = grouped.group(["inner"], "outer")
    for document in (grouped, nested, nested.ungroup("outer/inner")):
        assert evaluate(document, evaluator=evaluator) == (48, [])
    assert grouped.ungroup("inner").graph == DIAMOND.graph


def test_a_group_that_would_wrap_around_another_node_is_refused():
    with pytest.raises(GraphError, match="cycle"):
        DIAMOND.group(["p", "s"], "around")


def test_an_edit_inside_runs_only_what_follows_it():
    grouped, evaluator = DIAMOND.group(["q", "r", "s"], "g"), Evaluator()
    evaluate(grouped, evaluator=evaluator)
    value, ran = evaluate(grouped.set("g/r.b", 0), evaluator=evaluator)
    assert (value, [name for name, _ in ran]) == (18, ["g/r", "g/s", "t"])


def test_chosen_ports_and_promoted_settings_work_and_are_saved(tmp_path):
    document = DIAMOND.group(["q", "r", "s"], "g")
    document = document.edit(lambda g: expose(promote(g, "q.b", "factor"), "r", "sum"), "g")
    assert document.graph["g"].setting("factor") == 3
    save_document(document.set("g.factor", 10), tmp_path / "g.graft")
    reopened = load_document(tmp_path / "g.graft", TOYS)
    assert evaluate(reopened)[0] == evaluate(reopened.ungroup("g"))[0] == 160
    assert evaluate(reopened, "g.sum")[0] == 7


def test_a_bypassed_group_passes_its_input_on():
    grouped = DIAMOND.group(["q", "r", "s", "t"], "g")
    assert evaluate(grouped.edit(lambda graph: graph.bypass("g")))[0] == 2


def test_lessons_follow_their_learners_into_groups_and_out():
    document, photo = taught(chained_learners(), grey_photo(0), first=3, second=5), grey_photo(255)
    grouped = document.group(["first", "second"], "g").rename("g", "h")
    assert set(grouped.learners) == {"h/first", "h/second"}
    assert evaluate(grouped, photo=photo)[0] == evaluate(grouped.ungroup("h"), photo=photo)[0] == 6


def test_a_saved_graph_is_a_node_with_all_it_was_taught(tmp_path):
    save_document(
        taught(chained_learners(), grey_photo(0), first=3, second=5), tmp_path / "a.graft"
    )
    (tmp_path / "b.graft").write_text(
        '{"photograft": 2, "output": "twice", "nodes": {'
        '"a": {"type": "group", "include": "a.graft"},'
        '"twice": {"type": "toy.multiply", "wires": {"a": "a"}, "settings": {"b": 2}}}}'
    )
    document = load_document(tmp_path / "b.graft", TOYS)
    assert evaluate(document, photo=grey_photo(255))[0] == 12
    assert list(document.graph["a"].type.inputs) == ["image"]
    included = Document().include("a", load_document(tmp_path / "a.graft", TOYS))
    assert evaluate(included, "a", grey_photo(255))[0] == 6
