"""Lay out and reformat shipped graphs: the files that are named, or all."""

import sys
from pathlib import Path

from photograft.io.graphs import schema, shipped
from photograft.io.graphs.layout import laid_out
from photograft.io.graphs.reader import load_document


def tidy(path: Path) -> None:
    # The entries are changed, not the loaded graph, which would spell out every included part.
    entry = schema.parse(path.read_bytes())
    for name, node in laid_out(load_document(path).graph).nodes.items():
        entry.nodes[name].position = node.position and tuple(map(round, node.position))
    path.write_bytes(schema.serialise(entry))


if __name__ == "__main__":
    for file in sys.argv[1:] or shipped.FOLDER.rglob("*.graft"):
        tidy(Path(file))
