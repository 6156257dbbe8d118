import math
import os
import subprocess
import sys
import threading
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from photograft.engine.cancel import Cancelled
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Graph, Node, Socket
from photograft.engine.planner import Planner
from photograft.errors import GraphError
from photograft.io.photos.write import encode_photo
from tests.support import noise
from tests.toys import TOYS, build, evaluate, grey_photo

names = st.sampled_from("pqrstu")
ports = st.sampled_from("ab")
kinds = st.sampled_from([TOYS["toy.add"], TOYS["toy.multiply"]])


def by_hand(graph, name):
    """The meaning of a graph, by plain recursion. None stands for a failure."""
    node = graph[name]
    if node.bypassed:
        wired = [node.wires[port].node for port in "ab" if port in node.wires]
        return by_hand(graph, wired[0]) if wired else None
    inputs = [
        by_hand(graph, node.wires[p].node) if p in node.wires else node.setting(p) for p in "ab"
    ]
    if None in inputs:
        return None
    return sum(inputs) if node.type.name == "toy.add" else math.prod(inputs)


class Editing(RuleBasedStateMachine):
    """Any sequence of edits gives the cold result, and runs only what lies downstream."""

    def __init__(self):
        super().__init__()
        self.evaluator, self.touched = Evaluator(), set("pqrstu")
        inputs = {"p": {"a": 2}, "q": {"a": "p", "b": 3}, "r": {"a": "p", "b": "q"}}
        inputs |= {"s": {"a": "q", "b": 5}, "t": {"a": "r", "b": "s"}, "u": {"a": 7}}
        self.history = [build(**{name: ("add", wires) for name, wires in inputs.items()})]

    def edit(self, name, change):
        before = self.history[-1]
        try:
            self.history.append(change(before))
        except GraphError:
            return
        self.touched = {name} | nx.descendants(before.dag, name) if name in before.nodes else {name}

    @rule(name=names, port=ports, value=st.integers(-3, 3))
    def set(self, name, port, value):
        self.edit(name, lambda graph: graph.set(Socket(name, port), value))

    @rule(source=names, name=names, port=ports)
    def connect(self, source, name, port):
        self.edit(name, lambda graph: graph.connect(source, Socket(name, port)))

    @rule(name=names, port=ports)
    def disconnect(self, name, port):
        self.edit(name, lambda graph: graph.disconnect(Socket(name, port)))

    @rule(name=names, bypassed=st.booleans())
    def bypass(self, name, bypassed):
        self.edit(name, lambda graph: graph.bypass(name, bypassed))

    @rule(name=names, kind=kinds)
    def swap(self, name, kind):
        self.edit(name, lambda graph: graph.swap(name, kind))

    @rule(name=names, kind=kinds)
    def add_or_remove(self, name, kind):
        self.edit(name, lambda g: g.remove(name) if name in g.nodes else g.add(name, kind))

    @rule()
    def undo(self):
        self.history = self.history[:-1] or self.history

    @invariant()
    def matches_a_cold_run_and_spares_the_rest(self):
        graph, seen = self.history[-1], []
        tasks = [Planner(graph).task(name, Context()) for name in graph.nodes]
        warm, cold = self.evaluator.outcomes(tasks, seen.append), Evaluator().outcomes(tasks)
        for outcomes in (warm, cold):
            values = [None if isinstance(each, NodeError) else each for each in outcomes]
            assert values == [by_hand(graph, name) for name in graph.nodes]
        assert {each.task.node for each in seen if each.state == "done"} <= self.touched
        self.touched = set()


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=30, stateful_step_count=25)


def test_an_unused_branch_never_runs():
    graph = build("used", used=("add", {"a": 1}), unused=("divide", {"a": "used", "b": 0}))
    assert evaluate(graph) == (1, [("used", "compute")])


def test_an_error_stays_with_its_node_and_its_dependants():
    graph = build(bad=("divide", {"b": 0}), after=("add", {"a": "bad"}), fine=("add", {"a": 2}))
    planner, seen = Planner(graph), []
    tasks = [planner.task(name, Context()) for name in ("after", "fine")]
    error, value = Evaluator().outcomes(tasks, seen.append)
    assert (error.node, value) == ("bad", 2)
    assert "Node 'bad': ZeroDivisionError" in str(error)
    states = {each.task.node: each.state for each in seen}
    assert states == {"bad": "failed", "after": "blocked", "fine": "done"}


def test_a_missing_wire_is_named():
    with pytest.raises(
        NodeError, match="'level': Its input 'image' needs a wire of the type Image"
    ):
        evaluate(build(level=("brightness", {})))


def test_independent_branches_run_at_the_same_time():
    # Each branch waits for the other, so on one thread this would fail.
    graph = build(x=("meet", {"a": 1}), y=("meet", {"a": 2}), z=("add", {"a": "x", "b": "y"}))
    assert evaluate(graph)[0] == 3


def test_cancelling_stops_a_running_node_and_keeps_what_was_done():
    graph, evaluator = build(x=("add", {"a": 1}), y=("endless", {"a": "x"})), Evaluator()
    cancel = threading.Event()

    def cancel_soon(progress):
        if (progress.task.node, progress.state) == ("y", "running"):
            threading.Timer(0.02, cancel.set).start()

    with pytest.raises(Cancelled):
        evaluator.values([Planner(graph).task("y", Context())], cancel_soon, cancel)
    assert evaluate(graph, "x", evaluator=evaluator) == (1, [])


def test_a_node_with_several_outputs_runs_once():
    graph = build(parts=("split", {"a": 2.5}), z=("divide", {"a": "parts", "b": "parts.rest"}))
    assert evaluate(graph) == (4, [("parts", "compute"), ("z", "compute")])


def test_a_long_chain_needs_no_recursion():
    nodes = {"n0": Node(TOYS["toy.add"])}
    nodes |= {
        f"n{i}": Node(TOYS["toy.add"], {"b": 1.0}, {"a": Socket(f"n{i - 1}")})
        for i in range(1, 3000)
    }
    assert evaluate(Graph(nodes).checked(), "n2999")[0] == 2999


def test_only_nodes_that_read_the_photo_run_again_for_another():
    graph = build(
        photo=("load.photo", {}),
        level=("brightness", {"image": "photo"}),
        fixed=("add", {"a": 1}),
        z=("add", {"a": "level", "b": "fixed"}),
    )
    evaluator = Evaluator()
    evaluate(graph, photo=grey_photo(0), evaluator=evaluator)
    value, ran = evaluate(graph, photo=grey_photo(255), evaluator=evaluator)
    assert (value, {name for name, _ in ran}) == (2, {"photo", "level", "z"})


def test_a_file_enters_by_content_not_by_name_size_or_time(tmp_path):
    path, evaluator = tmp_path / "picture.tif", Evaluator()
    graph = build(picture=("load.image", {"path": path}))
    for level in (10, 20):
        path.write_bytes(encode_photo(grey_photo(level).image, ".png").ljust(2000))
        os.utime(path, (1, 1))
        assert np.allclose(evaluate(graph, evaluator=evaluator)[0].pixels, level / 255)


def test_keys_are_the_same_in_another_process_and_ignore_names_and_positions():
    program = (
        "from tests.toys import *; from photograft.engine.planner import Planner;"
        "print(Planner(build(x=('add', {'a': 1}), y=('add', {'a': 'x'}))).task('y', Context()).key)"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", program], text=True).strip()
    graph = build(v=("add", {"a": 1.0, "b": 0}), w=("add", {"a": "v"}))
    laid = replace(graph.changed("v", position=(5, 5)), description="moved")
    assert Planner(laid).task("w", Context()).key == elsewhere


def test_outputs_cannot_be_written_to():
    with pytest.raises(ValueError, match="read-only"):
        noise().pixels[0, 0] = 0
