"""A node-graph photo editor whose graphs learn."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from photograft.learning import LearnedEdit
    from photograft.macro import Macro

# As it starts, onnxruntime would store a device id and queue an event for upload. Its own switch
# comes too late for that. Worker processes inherit the variable, or import this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if sys.platform == "darwin":
    # The wheels of faiss and scikit-learn each bring LLVM's OpenMP runtime. The second to start
    # aborts unless it is allowed, and crashes if it starts threads. Our own threads are not theirs.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def load(graph: str | Path) -> "Macro":
    """Open a graph file, an exported macro, or a shipped graph by its name.

    Parameters
    ----------
    graph
        A path, or a name that `photograft graphs` lists.

    Examples
    --------
    >>> load("dark-sky").document.graph.description
    'Darken the sky and bring out its clouds.'
    """
    from photograft.macro import Macro  # Late, so that `photograft --help` stays quick.

    return Macro.load(graph)


def new() -> "Macro":
    """An empty macro, to build with `add`."""
    from photograft.macro import Macro

    return Macro()


def learn(originals: Iterable[str | Path] | str | Path, after: str | Path) -> "LearnedEdit":
    """Learn an edit from originals, and the folder or pattern of their edited versions.

    `photograft.learning.learn_edit` does the same, with progress and cancelling.

    Parameters
    ----------
    originals
        Photos, or folders of them.
    after
        The folder of the edited photos, or a pattern such as "edited/{stem}.jpg".
    """
    from photograft.learning import learn_edit

    return learn_edit(originals, after)
