"""The commands that list nodes and graphs."""

import json
from typing import TYPE_CHECKING, Any

import click

from photograft.cli.macros import open_macro
from photograft.console import count, say, show_table

if TYPE_CHECKING:
    from photograft.engine.declare import NodeType
    from photograft.engine.ports import Port


@click.command()
@click.argument("name", default="")
def nodes(name: str) -> None:
    """List the types of node, or describe one. NAME may also be a word to find."""
    from photograft.engine.registry import installed

    types = dict(sorted(installed().types.items()))
    matches = [k for k in types.values() if name.lower() in f"{k.name} {k.summary}".lower()]
    if matches and name not in types:
        for title, is_advanced in (("Type", False), ("Advanced type", True)):
            if rows := [(k.name, k.summary) for k in matches if k.is_advanced is is_advanced]:
                show_table((title, "What it does"), rows)
        return
    kind = installed()[name]
    say(f"{kind.name}\n\n{kind.doc}\n")
    show_table(("Input", "Type", "Default", "Range"), input_rows(kind))
    say(f"\n{outputs_of(kind)}")


@click.command()
@click.argument("name", default="")
def graphs(name: str) -> None:
    """List the shipped graphs and your library, or describe one. NAME may also be a file."""
    from photograft.io.graphs.library import CATEGORIES, OWN, listed_graphs

    if not name:
        listed = listed_graphs()
        rows = [
            (str(each.path) if category == OWN else each.path.stem, category, each.description)
            for category in (*CATEGORIES[:-1], OWN)
            for each in listed
            if each.category == category
        ]
        show_table(("Graph", "Category", "What it does"), rows)
        return
    document, described = open_macro(name).document, []
    for path, node in document.flat.nodes.items():
        notes = [f"{port}={_as_text(value)}" for port, value in node.settings.items()]
        if path in document.learners and document.learners[path].learns:
            lessons = count(len(document.lessons_for(path)), "lesson")
            notes.append("(exported model)" if path in document.models else f"({lessons})")
        described.append((path, node.type.name, " ".join(notes)))
    say(f"{document.graph.description}\n")
    show_table(("Node", "Type", "Settings"), described)


def input_rows(kind: "NodeType") -> list[tuple[str, str, str, str]]:
    from photograft.engine.ports import type_name

    return [(p.name, type_name(p.type), _default(p), _limits(p)) for p in kind.inputs.values()]


def outputs_of(kind: "NodeType") -> str:
    from photograft.engine.ports import type_name

    return "Outputs: " + ", ".join(f"{n} ({type_name(t)})" for n, t in kind.outputs.items())


def _default(port: "Port") -> str:
    from photograft.engine.ports import REQUIRED

    if not port.is_read:
        return "unused; kept for swapping"
    if port.derived_by or port.default is None:
        return "optional"
    return "required" if port.default is REQUIRED else _as_text(port.default)


def _limits(port: "Port") -> str:
    if port.limits:
        return f"{port.limits.low:g} to {port.limits.high:g}"
    return ", ".join(map(str, port.choices))


def _as_text(value: Any) -> str:
    from photograft.engine.ports import to_json

    raw = to_json(value)
    text = raw if isinstance(raw, str) else json.dumps(raw, separators=(",", ":"))
    return text if len(text) <= 60 else f"{text[:57]}..."
