"""What a tool of the viewer is, what it has to work with, and how tools are found."""

import logging
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import ClassVar

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.viewer import tools
from photograft.editor.viewer.options import BrushTip
from photograft.editor.viewer.view import PictureView, Pointer
from photograft.errors import describe

ENTRY_POINT = "photograft.tools"

_REGISTERED: dict[str, type["Tool"]] = {}


@dataclass
class Workbench:
    """What all tools share."""

    view: PictureView
    sketching: Sketching
    use: Callable[[str], None]
    """Changes to the tool of that name."""
    refresh: Callable[[], None]
    """Has the present tool's options and hint shown anew."""
    tip: BrushTip = field(default_factory=BrushTip)
    pending: list[Callable[[QPainter, QRectF], None]] = field(default_factory=list)
    """Each draws a mark that was made, until the picture shows its effect."""


class Tool(Pointer):
    """A subclass that has a `name` is put on the rail. `Pointer` has the events that it gets."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    key: ClassVar[str] = ""
    icon: ClassVar[str] = "dot"
    """An SVG path on a grid of 20, or the name of one of the editor's icons."""
    place: ClassVar[float] = 100
    """On the rail. The built-in tools have 0 to 50."""
    help: ClassVar[str] = ""
    retouches: ClassVar[bool] = False
    """Whether what it does rarely suits another photo, so that it begins with "This photo"."""

    def __init_subclass__(cls) -> None:
        if vars(cls).get("name"):
            _REGISTERED[cls.name] = cls

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.view = bench, bench.view
        self.controller, self.session = bench.sketching.controller, bench.sketching.session

    def options(self) -> Sequence[QWidget]:
        """What is shown above the picture now."""
        return ()

    def hint(self) -> str:
        return self.help

    @property
    def scope_hint(self) -> str:
        """Whom a new step would be for."""
        if not self.session.photo_path:
            return ""
        return "On this photo only. " if self.session.this_photo_only else "For every photo. "

    def begin(self) -> None:
        """It has been chosen."""

    def end(self) -> None:
        """Another has."""

    def refresh(self) -> None:
        """The document, the selected step or the picture has changed."""

    def photo_changed(self) -> None: ...

    def resize(self, by: int) -> None:
        """The key [ or ], as -1 or 1."""


def all_tools() -> list[type[Tool]]:
    _load_modules()
    return sorted(_REGISTERED.values(), key=lambda tool: tool.place)


@cache
def _load_modules() -> None:
    for module in pkgutil.iter_modules(tools.__path__, f"{tools.__name__}."):
        import_module(module.name)
    for point in entry_points(group=ENTRY_POINT):
        try:
            point.load()
        except Exception as error:  # One plug-in's fault must not keep the editor shut.
            logging.getLogger(__name__).warning(
                "The plug-in tool %s failed to load: %s", point.name, describe(error)
            )
