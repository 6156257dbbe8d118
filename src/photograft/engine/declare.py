"""Turning a typed function into a type of node."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_type_hints

from photograft.engine.migration import Lineage, Migration
from photograft.engine.ports import REQUIRED, Port
from photograft.engine.provenance import code_digest
from photograft.values import Image, Labels, Mask, Setting, Value

F = TypeVar("F", bound=Callable[..., Any])

RESULT = "result"
"""The name of the output of a node that has only one."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One pure function that the engine can call, with the ports that it reads."""

    name: str
    function: Callable[..., Any]
    ports: Mapping[str, Port]
    returns: Any
    identity: str
    """Goes into keys. It changes with any code or data behind the function."""
    steps: Mapping[str, "Stage"] = field(default_factory=dict)
    """What gives each parameter that is `PreparedBy` a function."""

    @classmethod
    def of(cls, name: str, function: Callable[..., Any]) -> "Stage":
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if untyped := [each for each in (*parameters, "return") if each not in hints]:
            raise TypeError(f"{function.__qualname__} has no type for {', '.join(untyped)}")
        ports = {n: Port.declared(n, hints[n], p.default) for n, p in parameters.items()}
        steps = {
            n: cls.of(f"{name} {n}", port.prepared_by.function)
            for n, port in ports.items()
            if port.prepared_by
        }
        return cls(name, function, ports, hints["return"], f"{name} {code_digest(function)}", steps)


@dataclass(frozen=True, eq=False)
class NodeType:
    name: str
    doc: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Any]
    """Each output's type. The first is the main one."""
    lineage: Lineage = field(default=Lineage(), kw_only=True)
    advanced: bool = field(default=False, kw_only=True)

    @property
    def is_advanced(self) -> bool:
        """Whether few need it: it says so, or it needs or gives what only such stages exchange."""
        needed = [
            p.type for p in self.inputs.values() if p.default is REQUIRED and not p.derived_by
        ]
        return self.advanced or not all(
            map(_is_everyday, (*needed, self.outputs.get(self.main_output)))
        )

    def input_for(self, role: str) -> str | None:
        """The name of the first input that has a role."""
        return next((name for name, port in self.inputs.items() if port.role == role), None)

    @property
    def summary(self) -> str:
        return " ".join(self.doc.split("\n\n")[0].split())

    @property
    def main_output(self) -> str:
        return next(iter(self.outputs), RESULT)


@dataclass(frozen=True, eq=False)
class FunctionType(NodeType):
    stage: Stage


@dataclass(frozen=True, eq=False)
class UnknownType(NodeType):
    """Stands in for a type that no installed plug-in has, so that its node survives a save."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Those that the file recorded, as JSON."""

    @classmethod
    def named(cls, name: str, version: int, defaults: Mapping[str, Any]) -> "UnknownType":
        problem = f"No installed plug-in has the node type '{name}'."
        return cls(name, problem, {}, {}, defaults, lineage=Lineage(version))


def node(
    name: str,
    version: int = 1,
    migrations: Mapping[int, Migration] | None = None,
    formerly: str = "",
    advanced: bool = False,
) -> Callable[[F], F]:
    """Declare a typed function as a node. It stays an ordinary function.

    Its parameters are its inputs. Return a NamedTuple for several outputs.

    Parameters
    ----------
    name
        The type's name in graph files, such as "adjust.invert".
    version
        Raise it when saved nodes must change to keep their meaning.
    migrations
        By version, a function that turns a `SavedNode` of that version into one of the next.
    formerly
        The type's earlier name, which saved graphs may still use.
    advanced
        Lists show it after the everyday nodes. That holds anyway if it needs or gives a value
        other than a picture, a mask, labels or a setting.

    Examples
    --------
    >>> @node("value.double", version=2, migrations={1: lambda saved: saved.rename("x", "number")})
    ... def double(number: float = 0.0) -> float:
    ...     return 2 * number
    >>> double(4)
    8
    """

    def declare(function: F) -> F:
        stage = Stage.of(f"{name} {version}", function)
        several = hasattr(stage.returns, "_fields")
        outputs = get_type_hints(stage.returns) if several else {RESULT: stage.returns}
        inputs = {name: port for name, port in stage.ports.items() if port.is_input}
        doc, lineage = inspect.getdoc(function) or "", Lineage(version, migrations or {}, formerly)
        declared = FunctionType(
            name, doc, inputs, outputs, stage, lineage=lineage, advanced=advanced
        )
        function.__node_type__ = declared  # type: ignore[attr-defined]
        return function

    return declare


def declared_type(declaration: object) -> NodeType | None:
    """The type that `node` or `learner` made of a function or class."""
    if not (inspect.isfunction(declaration) or inspect.isclass(declaration)):
        return None
    return vars(declaration).get("__node_type__")


def _is_everyday(kind: Any) -> bool:
    is_value = isinstance(kind, type) and issubclass(kind, Value)
    return not is_value or issubclass(kind, Image | Mask | Labels | Setting)
