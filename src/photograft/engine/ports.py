"""Ports: what a node's signature says about each of its inputs."""

import inspect
import json
import math
import types
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from photograft.errors import suggestion
from photograft.paths import expand_home
from photograft.values import Setting, Value

REQUIRED: Any = inspect.Parameter.empty
_FORMS = {
    float: "a number such as 0.5 or -2, with a decimal point and no unit or per cent sign",
    int: "a whole number such as 3, with no unit or separator",
    bool: "true or false",
    str: "text",
}


@dataclass(frozen=True)
class Range:
    """The hard limits of a number, and the narrower stretch that its slider shows, if any.

    Parameters
    ----------
    low, high
        A setting beyond them is refused, and a wired number is brought within them.
    slider
        The ends of the slider, if they are not the limits.

    Examples
    --------
    >>> Range(0, 100, slider=(0, 10)).usual
    (0, 10)
    """

    low: float
    high: float
    slider: tuple[float, float] | None = None

    @property
    def usual(self) -> tuple[float, float]:
        return self.slider or (self.low, self.high)


class Length(Range):
    """A range for a length, which is a fraction of the picture's diagonal.

    Examples
    --------
    >>> Radius = Annotated[float, Length(0, 0.5, slider=(0, 0.05))]
    """


@dataclass(frozen=True)
class AtSize:
    """Evaluate this input on the photo shrunk to a fixed size, whatever size is being rendered.

    Parameters
    ----------
    long_side
        In pixels. A smaller photo is not enlarged. None is the full size. A lesson's copy lacks
        that, and the metadata, so the lesson keeps the node's result.

    Examples
    --------
    >>> from photograft.values import Image
    >>> Thumbnail = Annotated[Image, AtSize(128)]
    """

    long_side: int | None


@dataclass(frozen=True)
class DerivedBy:
    """Unwired, this input is the result of another node on our inputs of the same names.

    Parameters
    ----------
    node
        A function declared with `node`. Its result is cached, and shared by all that use it.

    Examples
    --------
    >>> from photograft.sdk import node
    >>> from photograft.values import Features, Image
    >>> @node("features.lab")
    ... def lab(image: Image) -> Features:
    ...     return Features({"lab": image.lab()})
    >>> LabFeatures = Annotated[Features, DerivedBy(lab)]
    """

    node: Callable[..., Any]


@dataclass(frozen=True)
class PreparedBy:
    """Not a port: the result of a plain function on the node's inputs of the same names.

    It is cached by itself. With `AtSize`, the slow part of a node thus runs once for a preview and
    the full size.

    Parameters
    ----------
    function
        Typed as a node is, with the node's own defaults.

    Examples
    --------
    >>> from photograft.values import Image
    >>> def brightest(image: Image) -> float:
    ...     return float(image.pixels.max())
    >>> Brightest = Annotated[float, PreparedBy(brightest), AtSize(256)]
    """

    function: Callable[..., Any]


@dataclass(frozen=True)
class Unless:
    """While the named setting is set, this input is None and what feeds it does not run.

    Parameters
    ----------
    setting
        Another input of the same node, whose default is None.

    Examples
    --------
    >>> from photograft.values import Matches
    >>> Candidates = Annotated[Matches | None, Unless("chosen")]
    """

    setting: str


@dataclass(frozen=True)
class OnlyWith:
    """Until the named input is wired or changed, this one is None and what feeds it does not run.

    Parameters
    ----------
    other
        Another input of the same node, which has a default.

    Examples
    --------
    >>> from photograft.values import Features
    >>> Slow = Annotated[Features | None, OnlyWith("strokes")]
    """

    other: str


@dataclass(frozen=True)
class When:
    """Unless a condition is as wanted, this input is None and what feeds it does not run.

    Unlike with `Unless`, the condition may come by wire and differ from photo to photo.

    Parameters
    ----------
    condition
        A number among the same node's inputs. Give it `AtSize`, so that all sizes agree on it.
    wanted
        True for any number but 0.

    Examples
    --------
    >>> from photograft.values import Image
    >>> Otherwise = Annotated[Image | None, When("condition", False)]
    """

    condition: str
    wanted: bool = True


@dataclass(frozen=True)
class ForEach:
    """This input ends a loop: what feeds it runs once for each turn, and the node gets a list.

    A loop begins at a node with a whole number of the role "turn" and an output `turns`.

    Examples
    --------
    >>> from photograft.values import Mask
    >>> Port.declared("masks", Annotated[list[Mask], ForEach()]).type.__name__
    'Mask'
    """


@dataclass(frozen=True)
class Checked:
    """A setting that is checked before any photo is run, such as a formula.

    Parameters
    ----------
    check
        Takes the value, and raises PhotograftError to say what is wrong with it.

    Examples
    --------
    >>> from photograft.sdk import check_template
    >>> Name = Annotated[str, Checked(check_template)]
    """

    check: Callable[[Any], object]


@dataclass(frozen=True)
class Role:
    """What an input is for, so that the editor and the engine need not go by its name.

    "guess" is what a learner passes on until it is taught. docs/writing-nodes.md lists the others.

    Examples
    --------
    >>> Port.declared("start", Annotated[float, Role("guess")], 0.5).role
    'guess'
    """

    name: str


GUESS = Role("guess")
TURN = Role("turn")
SAVED = Role("saved")
THROUGH = Role("through")
WORDS = Role("words")


@dataclass(frozen=True)
class FromContext:
    """Not a port: the engine passes this field of the context."""

    field: Literal["photo", "size"]


@dataclass(frozen=True)
class Port:
    name: str
    type: Any
    default: Any = REQUIRED
    limits: Range | None = None
    at_size: AtSize | None = None
    derived_by: DerivedBy | None = None
    from_context: FromContext | None = None
    unless: Unless | None = None
    only_with: OnlyWith | None = None
    prepared_by: PreparedBy | None = None
    when: When | None = None
    for_each: ForEach | None = None
    checked: Checked | None = None
    role: str = ""
    is_read: bool = True
    """False for a port that a learner has only so that swapping it keeps the wire."""

    @classmethod
    def declared(cls, name: str, hint: Any, default: Any = REQUIRED) -> "Port":
        hint, markers = _unwrap(hint)

        def marker(kind: type[Any]) -> Any:
            return next((each for each in markers if isinstance(each, kind)), None)

        kinds = Range, AtSize, DerivedBy, FromContext, Unless, OnlyWith, PreparedBy
        hint = get_args(hint)[0] if marker(ForEach) else hint
        port = cls(name, hint, default, *map(marker, (*kinds, When, ForEach, Checked)))
        return replace(port, role=role.name) if (role := marker(Role)) else port

    @property
    def is_input(self) -> bool:
        """False for a parameter that the engine supplies."""
        return not (self.from_context or self.prepared_by)

    @property
    def is_setting(self) -> bool:
        """Whether it can be set by hand, and not only wired."""
        if isinstance(self.type, TypeVar):
            return any(Port(self.name, kind).is_setting for kind in self.type.__constraints__)
        return not _is_a(self.type, Value) or _is_a(self.type, Setting)

    @property
    def default_as_json(self) -> Any:
        """The default as a graph file stores it, or None if there is none."""
        return None if self.default is REQUIRED else json.loads(json.dumps(to_json(self.default)))

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    def parse(self, raw: Any) -> Any:
        """A valid value from a Python value, its JSON, or text that a user typed.

        Raises ValueError, saying what is wrong.
        """
        if not self.is_setting:
            raise ValueError(f"it takes a wire of the type {type_name(self.type)}")
        if raw is None and self.default is None:
            return None
        value = _convert(raw, self.type)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("it must be a finite number")
        if self.limits and not self.limits.low <= value <= self.limits.high:
            raise ValueError(f"it must lie between {self.limits.low:g} and {self.limits.high:g}")
        return value

    def clamp(self, value: Any) -> Any:
        """A number that came by wire, brought within the limits."""
        if self.type is int:
            value = round(value)
        if self.limits is None:
            return value
        return self.type(min(max(value, self.limits.low), self.limits.high))


def to_json(value: Any) -> Any:
    """A setting as the JSON that `Port.parse` reads."""
    if isinstance(value, Setting):
        return value.to_json()
    return str(value) if isinstance(value, Path) else msgspec.to_builtins(value)


def fits(given: Any, wanted: Any) -> bool:
    """Whether an output of one type may be wired to an input of another."""
    if given is Any or wanted is Any or given == wanted or {given, wanted} == {int, float}:
        return True
    if isinstance(wanted, TypeVar):
        return not wanted.__constraints__ or any(fits(given, w) for w in wanted.__constraints__)
    if isinstance(given, TypeVar):
        return fits(wanted, given)
    return isinstance(wanted, type) and _is_a(given, wanted)


def type_name(kind: Any) -> str:
    """A type as a user would call it."""
    if isinstance(kind, TypeVar):
        return " or ".join(map(type_name, kind.__constraints__)) or "anything"
    if get_origin(kind) is Literal:
        return "choice"
    plain = {float: "number", int: "whole number", bool: "switch", str: "text", Path: "file"}
    return plain.get(kind) or str(getattr(kind, "__name__", kind))


def _is_a(kind: Any, base: type) -> bool:
    return isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, base)


def _unwrap(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """The type inside `Annotated[...]` and `... | None`, and the annotations."""
    if get_origin(hint) is Annotated:
        inner, markers = _unwrap(hint.__origin__)
        return inner, markers + hint.__metadata__
    if get_origin(hint) in (Union, types.UnionType):
        options = [option for option in get_args(hint) if option is not types.NoneType]
        if len(options) == 1:
            return _unwrap(options[0])
    return hint, ()


def _convert(raw: Any, kind: Any) -> Any:
    if isinstance(kind, TypeVar):
        forms = []
        for option in kind.__constraints__:
            try:
                return _convert(raw, option)
            except ValueError as error:
                forms.append(str(error))
        raise ValueError("; or ".join(forms) or "it takes a wire")
    if kind is Path:
        if not isinstance(raw, str | Path) or not str(raw) or "\0" in str(raw):
            raise ValueError("it must be the name of a file")
        return expand_home(raw).absolute()
    if get_origin(kind) is Literal:
        for choice in get_args(kind):
            if str(choice) == str(raw):
                return choice
        raise ValueError(
            f"there is no such choice.{suggestion(str(raw), map(str, get_args(kind)))}"
        )
    if isinstance(raw, str) and kind is not str and raw.lstrip().startswith(("[", "{")):
        with suppress(ValueError):  # The type's own message, below, shows the right form.
            raw = json.loads(raw)
    if _is_a(kind, Setting):
        return raw if isinstance(raw, kind) else kind.from_json(raw)
    try:
        if kind is float and not isinstance(raw, bool):
            return float(raw)
        return msgspec.convert(raw, kind, strict=False)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"it must be {_FORMS[kind]}" if kind in _FORMS else error) from error
