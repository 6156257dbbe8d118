"""Reading the events out of a log's JavaScript. Nothing in it is run."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from photograft_nodes.importers.photoshop._names import CODES, SYNONYMS

_TOKEN = re.compile(
    r"""
      (?P<skipped> \s+ | //[^\n]* | /\*.*?(?:\*/|\Z) | (?:var|new)\s )
    | (?P<call> [A-Za-z_$][\w$.]*+ ) [ \t]*+ \(
    | (?P<name> [A-Za-z_$][\w$.]*+ )
    | (?P<number> -?[0-9]++ (?:\.[0-9]*+)? (?:[eE][-+]?[0-9]+)? )
    | "{3} (?P<verbatim> .*? ) (?:"{3}(?!")|\Z)
    | (?P<quoted> "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? )
    | (?P<mark> . )
    """,
    re.VERBOSE | re.DOTALL,
)


class Descriptor(dict[str, Any]):
    """An ActionDescriptor. A value that was not spelled out in the log is None."""

    kind = ""


class Measure(float):
    unit = ""


class Target(NamedTuple):
    """One link of an ActionReference, such as ("layer", "Name", "Layer 1")."""

    kind: str = ""
    form: str = ""
    value: Any = None


class Event(NamedTuple):
    name: str
    data: Descriptor
    line: int

    @property
    def target(self) -> Target:
        """What it acts on."""
        return first_target(self.data.get("null"))

    @property
    def layers(self) -> list[Target]:
        """Every layer that it names: several at once, or the owner of a mask."""
        return layer_links(self.data.get("null"))


def layer_links(reference: Any) -> list[Target]:
    """From a reference, or a list of them."""
    parts = reference if isinstance(reference, list) else []
    links = (link for part in parts for link in (part if isinstance(part, list) else [part]))
    return [link for link in links if isinstance(link, Target) and link.kind == "layer"]


def first_target(reference: Any) -> Target:
    """From a reference, or a list of them."""
    for _ in range(2):
        reference = reference[0] if isinstance(reference, list) and reference else reference
    return reference if isinstance(reference, Target) else Target()


def parse(script: str) -> Iterator[Event]:
    """Every call of executeAction. Whatever is not understood is passed over, in linear time."""
    variables: dict[str, Any] = {"true": True, "false": False}
    calls: list[tuple[str, list[list[Any]]]] = []
    terms: list[Any] = []
    assigned = name = ""
    line, counted = 1, 0
    for token in _TOKEN.finditer(script):
        kind = token.lastgroup or ""
        text = token[kind]
        if kind == "skipped":
            continue
        if kind == "call":
            calls.append((text, [terms, terms := []]))
        elif kind == "name":
            terms.append(variables.get(name := text))
        elif kind != "mark":
            terms.append(_literal(kind, text))
        elif text == "=":
            assigned, terms = name, []
        elif text == "," and calls:
            calls[-1][1].append(terms := [])
        elif text == ")" and calls:
            function, (terms, *given) = calls.pop()
            arguments = [_value(each) for each in given]
            terms.append(_called(function, arguments, variables))
            if function.endswith("executeAction") and isinstance(arguments[0], str):
                line, counted = line + script.count("\n", counted, token.end()), token.end()
                data = next((a for a in arguments if isinstance(a, Descriptor)), Descriptor())
                yield Event(arguments[0], data, line)
        elif text in ";{}":
            variables[assigned] = _value(terms)
            assigned, calls, terms = "", [], []
        else:
            terms.append(None)


def _literal(kind: str, text: str) -> float | str:
    if kind == "number":
        return float(text)
    return text if kind == "verbatim" else re.sub(r"\\(.)", r"\1", text[1:-1])


def _value(terms: list[Any]) -> Any:
    """Arithmetic is never worked out."""
    return terms[0] if len(terms) == 1 else None


def _called(function: str, arguments: list[Any], variables: dict[str, Any]) -> Any:
    owner, _, method = function.rpartition(".")
    match method, arguments:
        case "charIDToTypeID", [str(code)]:
            return CODES.get(code.ljust(4), code.strip())
        case "stringIDToTypeID", [str(string)]:
            return SYNONYMS.get(string, string)
        case "File", [path]:
            return path
        case "ActionDescriptor", _:
            return Descriptor()
        case "ActionList" | "ActionReference", _:
            return []
    if method.startswith("put"):
        with suppress(IndexError, TypeError):
            _put(variables.get(owner), method.removeprefix("put"), arguments)
    return None


def _put(container: Any, form: str, arguments: list[Any]) -> None:
    value = arguments[-1]
    if form == "Object" and isinstance(value, Descriptor):
        value.kind = arguments[-2] if isinstance(arguments[-2], str) else ""
    elif form == "UnitDouble" and isinstance(value, float):
        value = Measure(value)
        value.unit = arguments[-2]
    if isinstance(container, Descriptor):
        container[arguments[0]] = value
    elif isinstance(container, list):
        is_link = form in (
            "Class",
            "Enumerated",
            "Property",
            "Name",
            "Index",
            "Offset",
            "Identifier",
        )
        named = is_link and isinstance(arguments[0], str) and isinstance(value, str | float)
        container.append(Target(arguments[0], form, value) if named else value)
