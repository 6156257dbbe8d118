"""What an evaluation gives the views: the viewer's frame, and a summary of each node."""

from dataclasses import dataclass, field
from typing import Any

from photograft.editor.model.display.pictures import Layer, Picture
from photograft.engine.evaluator import NodeError
from photograft.engine.graph import Socket
from photograft.imaging.raw.development import Development
from photograft.teaching.learner import Prediction
from photograft.values import Array, PhotoMap
from photograft.values.prompts import Prompts


@dataclass(frozen=True, eq=False)
class Frame:
    """What the viewer shows."""

    picture: Picture = field(default_factory=Picture)
    value: Any = None
    caption: str = ""
    error: str = ""
    before: Layer = ()
    histogram: Array | None = None
    is_full_size: bool = False
    key: str = ""
    """Names what it shows, whatever the size."""
    source: Socket | None = None
    prompts: Prompts = field(default_factory=Prompts)
    """Those that the selection in view was made with."""
    photo_map: PhotoMap = field(default_factory=PhotoMap)
    """From the photo to the picture in view."""
    is_pending: bool = False
    """Whether it only stands in for a photo that is still loading, and must not be drawn on."""


@dataclass(frozen=True, eq=False)
class Summary:
    """What a node gave, in small."""

    picture: Picture = field(default_factory=Picture)
    caption: str = ""
    setting: Any = None
    """The value itself, if it is of a type that the inspector shows."""
    prediction: Prediction[Any] | None = None
    error: NodeError | None = None
    fingerprint: str = ""
    """The digest of what a mask covers."""
    development: Development | None = None
    """That of an image."""
