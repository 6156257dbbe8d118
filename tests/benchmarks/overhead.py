"""Start-up and the engine.

The best of several rounds, each run in turn with its peer. Python's bytecode is cached, as it is
after an install. The graph is a chain of `adjust.levels` nodes. Each round sets the last one and
calls `Macro.run`, so only that node is computed.
"""

import compileall
import itertools
import subprocess
import sys
from functools import partial

import numpy as np

import photograft
import photograft_nodes
from photograft.engine.graph import Graph, Node, Socket
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import Document, installed
from tests.benchmarks.measure import PHOTOGRAFT, best_times, scratch, table


def start_up(folder):
    for package in (photograft, photograft_nodes):
        compileall.compile_dir(package.__path__[0], quiet=1)
    call, numbers = partial(subprocess.run, check=True, capture_output=True), itertools.count()
    convert = [*PHOTOGRAFT, "run", "convert", sample_photos()["rocket"], "-o"]
    calls = {
        "numpy": lambda: call([sys.executable, "-c", "import numpy"]),
        "`photograft --help`": lambda: call([*PHOTOGRAFT, "--help"]),
        "`run convert`, 640 x 427": lambda: call([*convert, folder / str(next(numbers))]),
    }
    peer, *ours = best_times(calls, 15).items()
    for name, time in ours:
        beside = f"`import numpy`, {peer[1]:.0f} ms"
        yield name, f"{time:.0f} ms", beside, f"{time / peer[1]:.2f}x"


def re_evaluation(count):
    nodes, levels = {"0": Node(installed()["load.photo"])}, installed()["adjust.levels"]
    for n in range(1, count):
        nodes[str(n)] = Node(levels, {"gamma": 1 + n / 1e6}, {"image": Socket(str(n - 1))})
    last, photo, numbers = str(count - 1), np.zeros((8, 8, 3)), itertools.count()
    macro = Macro(Document(Graph(nodes, Socket(last))))

    def run():
        return macro.set(f"{last}.gamma", 1.1 + next(numbers) / 100).run(photo).value

    run()
    time = best_times({"run": run}, 15)["run"]
    each = f"{1000 * time / count:.1f} µs a node"
    return f"One change in a graph of {count:,} nodes", f"{time:.1f} ms", "", each


if __name__ == "__main__":
    with scratch() as folder:
        rows = [*start_up(folder), *map(re_evaluation, (1000, 10_000))]
    table(("Work", "Time", "Peer", "Ratio"), rows)
