"""What all values share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, ClassVar, Self

from photograft.imaging.arrays import read_only

_TYPES: dict[str, type["Value"]] = {}


@dataclass(frozen=True, eq=False)
class Value:
    """Subclass this as a frozen dataclass, and the type can be cached on disk and saved.

    Fields may hold numbers, text, bytes, arrays, other values, and tuples or dicts of those.

    Parameters
    ----------
    tag
        The name that it is stored under, which begins with its package's. The class can then be
        renamed or moved. The default is the class's module and name.
    version
        Raise it when the fields change, and convert the old ones in `migrate`.
    formerly
        A tag that it was once stored under.

    Examples
    --------
    >>> from photograft.values import Array
    >>> @dataclass(frozen=True, eq=False)
    ... class Palette(Value, tag="shade.palette"):
    ...     colours: Array
    >>> Value.type_tagged("shade.palette") is Palette
    True
    """

    type_tag: ClassVar[str]
    type_version: ClassVar[int]

    def __init_subclass__(cls, tag: str = "", version: int = 1, formerly: str = "") -> None:
        super().__init_subclass__()
        if tag and not re.fullmatch(r"\w+(\.\w+)+", tag):
            raise TypeError(f"The tag '{tag}' must have the form 'package.name'.")
        cls.type_tag, cls.type_version = tag or f"{cls.__module__}.{cls.__name__}", version
        for name in filter(None, (cls.type_tag, formerly)):
            if (known := _TYPES.get(name, cls)).__module__ != cls.__module__:
                raise TypeError(f"{known.__module__} already has a value type tagged '{name}'.")
            _TYPES[name] = cls

    @staticmethod
    def type_tagged(tag: str) -> type["Value"]:
        """The type that is stored under a tag. Raises ValueError if no loaded plug-in has it."""
        if tag in _TYPES:
            return _TYPES[tag]
        # Format 1 stored the bare name of the class. Our own types claim theirs with `formerly`.
        for kind in _TYPES.values():
            if kind.__name__ == tag and not kind.type_tag.startswith("photograft."):
                return kind
        raise ValueError(f"no installed plug-in knows values of the type '{tag}'")

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """The fields that were stored at `version`, as the next version has them."""
        return fields

    def __post_init__(self) -> None:
        for name, content in vars(self).items():
            object.__setattr__(self, name, read_only(content))

    def _repr_png_(self) -> bytes | None:
        return as_png(self)


@singledispatch
def as_png(value: Value) -> bytes | None:
    """How a value shows in a notebook, or None for text. `notebook` registers the pictures."""
    return None


class Setting(Value, ABC):
    """A value that can also be set by hand, and is written out in a graph file."""

    @classmethod
    @abstractmethod
    def from_json(cls, raw: Any) -> Self:
        """Read it from JSON. Raises ValueError, saying what was expected."""

    @abstractmethod
    def to_json(self) -> Any:
        """The JSON that `from_json` reads."""

    def files(self) -> tuple[str, ...]:
        """The files that it names. A run never replaces them, and an export holds them."""
        return ()

    def with_files(self, moved: Callable[[str], str]) -> Self:
        """With each of its `files` under another name."""
        return self
