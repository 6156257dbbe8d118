import random

import networkx as nx
import pytest

from photograft.engine.registry import installed
from photograft.errors import GraphError
from photograft.io.graphs.layout import laid_out
from photograft.values import Colour
from tests.toys import TOYS, build, evaluate


@pytest.fixture
def chain():
    return build(a=("add", {"a": 1}), b=("add", {"a": "a", "b": 2}), c=("add", {"a": "b", "b": 4}))


def test_a_cycle_is_refused_and_spelled_out(chain):
    with pytest.raises(GraphError, match="cycle: a -> b -> c -> a"):
        chain.connect("c", "a.b")


@pytest.mark.parametrize("seed", range(5))
def test_what_lies_upstream_comes_in_the_order_that_networkx_gives(seed):
    names, chance = [f"n{number}" for number in range(30)], random.Random(seed)
    wired = {
        name: ("add", {port: chance.choice(names[:number]) for port in "ab"} if number else {})
        for number, name in enumerate(names)
    }
    graph = build(**wired)
    assert graph.upstream("n29") == [*nx.dfs_postorder_nodes(graph.dag.reverse(copy=False), "n29")]


def test_a_wire_of_the_wrong_type_names_both_ends_and_types(chain):
    with pytest.raises(GraphError, match=r"'photo' to 'a\.a': it gives Image, and number"):
        chain.add("photo", TOYS["load.photo"]).connect("photo", "a.a")


def test_a_learner_gives_the_type_of_its_guess(chain):
    graph = chain.add("tint", installed()["parameter.auto"], guess="#ff0000")
    assert graph["tint"].settings["guess"] == Colour(1, 0, 0)
    with pytest.raises(GraphError, match="gives Colour"):
        graph.connect("tint", "a.a")
    with pytest.raises(GraphError, match="gives Colour"):
        graph.set("tint.guess", 1).connect("tint", "a.a").set("tint.guess", "#ff0000")


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [
        ("limit.a", 1.5, "between 0 and 1"),
        ("limit.a", "nan", "finite"),
        ("limit.a", "much", "must be a number"),
        ("limit.a", True, "must be a number"),
        ("limit.aa", 1, "Did you mean 'a'"),
        ("limits.a", 1, "Did you mean 'limit'"),
    ],
)
def test_a_wrong_setting_is_explained(target, value, message):
    with pytest.raises(GraphError, match=message):
        build(limit=("bounded", {})).set(target, value)


def test_a_wired_number_is_kept_within_the_limits():
    assert evaluate(build(big=("add", {"a": 5}), limit=("bounded", {"a": "big"})))[0] == 1


def test_setting_an_input_replaces_its_wire(chain):
    assert evaluate(chain.set("c.a", 10))[0] == 14


def test_edits_leave_the_old_graph_as_it_was(chain):
    assert evaluate(chain.remove("b"))[0] == 4
    assert evaluate(chain.rename("b", "middle").swap("c", TOYS["toy.multiply"]))[0] == 12
    assert evaluate(chain)[0] == 7


@pytest.mark.parametrize("name", ["", "a.b", "a/b", " a", "a=1"])
def test_a_name_cannot_hold_what_addresses_are_made_of(chain, name):
    with pytest.raises(GraphError, match="cannot name a node"):
        chain.rename("a", name)


def test_layout_runs_left_to_right_without_overlap(chain):
    graph = laid_out(chain.add("d", TOYS["toy.add"]).connect("a", "d.a").connect("d", "c.b"))
    places = {name: node.position for name, node in graph.nodes.items()}
    assert len(set(places.values())) == 4
    assert all(places[source][0] < places[target][0] for source, target in graph.dag.edges)
