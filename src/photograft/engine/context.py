"""What an evaluation is about, apart from the graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol, TypeAlias

from photograft.engine.ports import AtSize, FromContext
from photograft.values import Image

WORKING_SIZE = 1024
"""The long side, in pixels, at which photos are analysed and lessons are kept."""


class Photo(Protocol):
    """A photo that has not been decoded yet."""

    @property
    def name(self) -> str:
        """Its file name, without the folder."""

    @property
    def path(self) -> Path:
        """Where it lies, or just its name if it is no file."""

    @property
    def digest(self) -> str:
        """Names its content, metadata included."""

    @property
    def identity(self) -> str:
        """Names its picture, which a new rating or keyword leaves as it is."""

    def load(self, long_side: int | None = None) -> Image: ...


@dataclass(frozen=True)
class Context:
    photo: Photo | None = None
    size: int | None = None
    """The longest side to render, or None for full size."""


CurrentPhoto: TypeAlias = Annotated[Photo, FromContext("photo")]
"""A parameter that is no input: it gets the photo that the graph is run on, not yet decoded."""
RenderSize: TypeAlias = Annotated[int | None, FromContext("size")]
"""A parameter that is no input: it gets the longest side to render, or None for full size."""
WorkingImage: TypeAlias = Annotated[Image, AtSize(WORKING_SIZE)]
"""An input for analysis: the same pixels, and so the same key, for a preview and a full render."""
