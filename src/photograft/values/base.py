"""What all values share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = Mapping[str, Array]
Shape: TypeAlias = tuple[int, int]
"""Height and width, in pixels."""


@dataclass(frozen=True, eq=False)
class Value:
    """Subclass this as a frozen dataclass, and the type can be cached on disk and saved.

    Fields may hold numbers, text, bytes, arrays, other values, and tuples or dicts of those.
    """

    types: ClassVar[dict[str, type["Value"]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        known = Value.types.get(cls.__name__, cls)
        if known.__module__ != cls.__module__:
            raise TypeError(f"{known.__module__} already has a value type named {cls.__name__}")
        Value.types[cls.__name__] = cls

    def __post_init__(self) -> None:
        for name, content in vars(self).items():
            object.__setattr__(self, name, read_only(content))

    def _repr_png_(self) -> bytes | None:
        from photograft.values.notebook import as_png

        return as_png(self)


class Setting(Value, ABC):
    """A value that can also be set by hand, and is spelled out in a graph file."""

    @classmethod
    @abstractmethod
    def from_json(cls, raw: Any) -> Self:
        """Read the spelling. Raises ValueError, saying what was expected."""

    @abstractmethod
    def to_json(self) -> Any:
        """The spelling that `from_json` reads."""


def read_only(content: Any) -> Any:
    """The same content behind views that cannot be written to."""
    if isinstance(content, np.ndarray) and content.flags.writeable:
        content = content.view()
        content.flags.writeable = False
    elif isinstance(content, dict):
        return {name: read_only(item) for name, item in content.items()}
    return content
