"""Writes docs/nodes.md from the declarations of the built-in nodes."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from photograft.cli.catalogue import input_rows, outputs_of
from photograft.engine.registry import installed

PAGE = Path(__file__).parents[1] / "docs" / "nodes.md"


def reference() -> Iterator[str]:
    kinds = sorted(installed().types.values(), key=lambda kind: kind.name)
    families = {
        name: [*members] for name, members in groupby(kinds, lambda k: k.name.split(".")[0])
    }
    yield "# Node reference"
    yield "Written by `scripts/write_reference.py`. `photograft nodes NAME` prints the same."
    yield ", ".join(f"[{family}](#{family})" for family in families)
    for family, members in families.items():
        yield f"## {family}"
        for kind in members:
            rows = [("Input", "Type", "Default", "Range"), ("---",) * 4, *input_rows(kind)]
            yield from (f"### `{kind.name}`", kind.doc)
            if kind.inputs:
                yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
            yield outputs_of(kind)


if __name__ == "__main__":
    PAGE.write_text("\n\n".join(reference()) + "\n", "utf-8", newline="\n")
