"""Formulas over numbers and arrays. Their text is only parsed, so it can run no code.

Python's parser gives the tree. Each kind of node in it that we know becomes a function of NumPy,
and any other kind is refused.
"""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from photograft.errors import suggestion
from photograft.imaging.colour_space import from_linear, to_linear
from photograft.sdk import PhotograftError
from photograft_nodes.ranges import smoothstep

Variables: TypeAlias = Mapping[str, Any]
Compute: TypeAlias = Callable[[Variables], Any]

MOST_CHARACTERS, MOST_DEPTH = 1000, 50
_SHOWN_AROUND = 30


def _mix(start: Any, end: Any, share: Any) -> Any:
    return start + (end - start) * share


def _power(base: Any, exponent: Any) -> Any:
    """A root keeps the sign of what is negative, as a channel of a vivid colour can be."""
    if np.ndim(exponent) == 0 and float(exponent).is_integer():
        return np.power(base, exponent)
    size = np.abs(base) ** exponent
    signed = np.copysign(size, base)
    return np.where(np.mod(exponent, 2) == 0, size, signed) if np.ndim(exponent) else signed


def _on_arrays(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: function(np.atleast_2d(np.float32(x))).reshape(np.shape(x))


_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    **{
        name: (getattr(np, name), 1)
        for name in "abs sign floor ceil round sqrt exp log log2 log10 sin cos tan".split()  # noqa: SIM905
    },
    "atan2": (np.arctan2, 2),
    "hypot": (np.hypot, 2),
    "pow": (_power, 2),
    "min": (lambda *values: reduce(np.minimum, values), None),
    "max": (lambda *values: reduce(np.maximum, values), None),
    "clamp": (np.clip, 3),
    "mix": (_mix, 3),
    "smoothstep": (lambda low, high, x: smoothstep(np.asarray(np.divide(x - low, high - low))), 3),
    "linear": (_on_arrays(to_linear), 1),
    "srgb": (_on_arrays(from_linear), 1),
}
"""Each with its number of arguments, or None for any."""
_CONSTANTS = {"pi": np.pi}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: _power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_LOGIC: dict[type, Callable[..., Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}


@dataclass(frozen=True)
class Formula:
    reads: frozenset[str]
    """The variables that it names."""
    _compute: Compute

    def __call__(self, variables: Variables) -> Any:
        """Its value. Where it is not defined, as for 1 / 0, that is infinite or no number."""
        with np.errstate(all="ignore"):
            return self._compute(variables)


@lru_cache(maxsize=256)
def parse(text: str, variables: tuple[str, ...], number: type = np.float64) -> Formula:
    """Raises PhotograftError, with the place of the mistake. `number` is the type to compute in."""
    if len(text) > MOST_CHARACTERS:
        raise PhotograftError(
            f"A formula may have {MOST_CHARACTERS:,} characters, not {len(text):,}."
        )
    line = "".join(" " if letter.isspace() else letter for letter in text).strip()
    compiler = _Compiler(line, variables, number)
    if not line:
        raise PhotograftError("The formula is empty.")
    for column, letter in enumerate(line):
        if not (letter.isascii() and letter.isprintable()) or letter in "\"'#\\":
            raise compiler.mistake(column, f"{letter!r} has no meaning in a formula.")
    try:
        tree = ast.parse(line, mode="eval").body
    except SyntaxError as error:
        column = (error.offset or len(line) + 1) - 1
        raise compiler.mistake(column, f"{error.msg.split('.')[0].capitalize()}.") from error
    except (RecursionError, MemoryError) as error:
        raise compiler.mistake(0, "It is nested too deeply.") from error
    compute = compiler.compiled(tree, 0)
    return Formula(frozenset(compiler.reads), compute)


class _Compiler:
    def __init__(self, line: str, variables: Collection[str], number: type) -> None:
        self._line, self._variables, self._number = line, variables, number
        self.reads: set[str] = set()

    def mistake(self, column: int, problem: str) -> PhotograftError:
        start, end = max(column - _SHOWN_AROUND, 0), column + _SHOWN_AROUND
        marked = f"{self._line[start:column]}[here]{self._line[column:end]}"
        shown = "..." * (start > 0) + marked + "..." * (end < len(self._line))
        return PhotograftError(f"At character {column + 1}, in `{shown}`: {problem}")

    def compiled(self, tree: ast.expr, depth: int) -> Compute:
        def applied(function: Callable[..., Any], *trees: ast.expr) -> Compute:
            arguments = [self.compiled(each, depth + 1) for each in trees]
            return lambda values: function(*(argument(values) for argument in arguments))

        if depth > MOST_DEPTH:
            raise self.mistake(tree.col_offset, f"It is nested more than {MOST_DEPTH} deep.")
        match tree:
            case ast.Constant(int() | float() as value):
                return self._constant(float(min(value, 1e308)))
            case ast.Name(name):
                return self._named(name, tree.col_offset)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return applied(_ARITHMETIC[type(operator)], left, right)
            case ast.BinOp(left, ast.BitXor()):
                raise self.mistake(left.end_col_offset or 0, "Write ** for a power.")
            case ast.UnaryOp(ast.Not(), operand):
                return applied(lambda value: self._number(np.logical_not(value)), operand)
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return applied(_ARITHMETIC[type(sign)], operand)
            case ast.BoolOp(word, operands):
                return applied(lambda *v: self._number(reduce(_LOGIC[type(word)], v)), *operands)
            case ast.Compare(first, signs, others) if all(type(s) in _LOGIC for s in signs):
                return applied(self._chain(signs), first, *others)
            case ast.IfExp(condition, then, otherwise):
                return applied(np.where, condition, then, otherwise)
            case ast.Call(ast.Name(name), arguments, []):
                return applied(self._function(name, len(arguments), tree.col_offset), *arguments)
        raise self.mistake(
            tree.col_offset, "A formula has only numbers, names, operators and functions."
        )

    def _constant(self, value: float) -> Compute:
        with np.errstate(over="ignore"):
            number = self._number(value)
        return lambda values: number

    def _named(self, name: str, column: int) -> Compute:
        if name in _CONSTANTS:
            return self._constant(_CONSTANTS[name])
        if name not in self._variables:
            raise self.mistake(column, f"There is no '{name}'. Use {', '.join(self._variables)}.")
        self.reads.add(name)
        return lambda values: values[name]

    def _chain(self, signs: list[ast.cmpop]) -> Callable[..., Any]:
        def compare(*values: Any) -> Any:
            pairs = zip(signs, pairwise(values), strict=True)
            return self._number(reduce(np.logical_and, (_LOGIC[type(s)](*p) for s, p in pairs)))

        return compare

    def _function(self, name: str, given: int, column: int) -> Callable[..., Any]:
        if name not in _FUNCTIONS:
            raise self.mistake(
                column, f"There is no function '{name}'.{suggestion(name, _FUNCTIONS)}"
            )
        function, wanted = _FUNCTIONS[name]
        if given != (wanted or max(given, 1)):
            raise self.mistake(column, f"'{name}' takes {wanted or '1 or more'}, not {given}.")
        return function
