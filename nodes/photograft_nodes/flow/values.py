"""Numbers and text that are worked out from others."""

import math
import re
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from photograft.sdk import Checked, PhotograftError, Retired, node
from photograft_nodes.flow.formula import parse

_VARIABLES = "a", "b", "c", "d"
_FIELD = re.compile(r"\{([abcd])(?::\.(\d)f)?\}")

NumberFormula: TypeAlias = Annotated[str, Checked(partial(parse, variables=_VARIABLES))]


@node("value.expression")
def expression(
    text: NumberFormula = "a", a: float = 0.0, b: float = 0.0, c: float = 0.0, d: float = 0.0
) -> float:
    """A number from a formula over a, b, c and d, such as `clamp(log2(a / 400) / 5, 0, 1)`.

    A comparison gives 0 or 1, so `a > b` can drive a switch.
    """
    value = float(
        parse(text, _VARIABLES)(dict(zip(_VARIABLES, np.array([a, b, c, d], float), strict=True)))
    )
    if not math.isfinite(value):
        raise PhotograftError(
            f"`{text}` gives no finite number for a = {a:g}, b = {b:g}, c = {c:g} and d = {d:g}."
        )
    return value


@node("value.format")
def format_text(text: str = "{a}", a: str = "", b: str = "", c: float = 0.0, d: float = 0.0) -> str:
    """Text with the texts {a} and {b} and the numbers {c} and {d} filled in, as for a caption.

    {c:.1f} has one decimal.
    """
    values: dict[str, Any] = {"a": a, "b": b, "c": c, "d": d}

    def filled(field: re.Match[str]) -> str:
        value = values[field[1]]
        return (
            value if isinstance(value, str) else format(value, f".{field[2]}f" if field[2] else "g")
        )

    return _FIELD.sub(filled, text)


@node("value.matches")
def matches(text: str = "", pattern: str = "*") -> float:
    """1 if a text fits a pattern such as `*iPhone*`, in either case, and otherwise 0."""
    return float(fnmatchcase(text.casefold(), pattern.casefold()))


IF_ANY = Retired(
    "mask.if_any",
    {
        "description": "The amount, or 0 if nothing is selected.",
        "inputs": {"mask": ["measure.mask"], "amount": ["if_any.b"]},
        "outputs": {"result": "if_any"},
        "nodes": {
            "measure": {"type": "measure.mask", "position": [0, 0]},
            "if_any": {
                "type": "value.expression",
                "position": [224, 0],
                "wires": {"a": "measure"},
                "settings": {"text": "clamp(b, 0, 1) if a > 0 else 0", "b": 1.0},
            },
        },
    },
)
