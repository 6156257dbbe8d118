"""A node-graph photo editor whose graphs learn."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from photograft.macro import Macro


def load(graph: str | Path) -> "Macro":
    """Open a graph file, an exported macro, or a shipped graph by its name."""
    from photograft.macro import Macro  # Late, so that `photograft --help` stays quick.

    return Macro.load(graph)


def new() -> "Macro":
    """An empty macro, to build with `add`."""
    from photograft.macro import Macro

    return Macro()
