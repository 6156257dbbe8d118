"""Which graph a result comes from, so that no other graph replaces it unasked."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from photograft.engine.graph import Graph
from photograft.engine.task import key_of
from photograft.io.graphs import shipped
from photograft.paths import real_path


@dataclass(frozen=True)
class Maker:
    """A graph, through all changes of its settings, steps and lessons."""

    name: str = "result"
    """For `{graph}` in a result's name, and for the result of a graph that needs no photo."""
    file: Path | None = None
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    """Stands for the graph while it is open, whether or not it has been saved."""

    @classmethod
    def of_wiring(cls, graph: Graph) -> Self:
        """For a graph that a script builds anew each time that it runs."""
        nodes = (f"{name} {node.type.name} {node.wires}" for name, node in graph.nodes.items())
        return cls(token=key_of(*nodes))

    def saved_as(self, file: Path) -> Self:
        """A first save keeps it the same graph. Saving under another name begins another."""
        is_same = self.file in (None, file)
        return type(self)(file.stem, file, self.token) if is_same else type(self)(file.stem, file)

    def digests(self, folder: Path) -> tuple[str, ...]:
        """What the ledger of an output folder knows it by. Any one of them is enough."""
        names = [self.token]
        if self.file and (file := real_path(self.file)).is_relative_to(real_path(shipped.FOLDER)):
            names.append(f"shipped {file.stem}")
        elif self.file:
            names.append(str(file))
            with suppress(ValueError):  # Another drive. This one lets a project move as a whole.
                names.append(os.path.relpath(file, real_path(folder)))
        return tuple(map(key_of, names))
