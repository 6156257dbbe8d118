"""What the tools share whose marks change a selection or a step's strokes, or else add a step."""

from typing import Any, ClassVar

from photograft.editor.model.display.wording import step_title
from photograft.editor.model.edits.controls import Control, controls_of
from photograft.editor.model.workflows.drawing import Drawing, Mark
from photograft.editor.model.workflows.targets import Aim, MarkKind, drawn_on, target_of
from photograft.editor.viewer.pen import Pen
from photograft.editor.viewer.tool import Workbench
from photograft.engine.graph import Socket
from photograft.values import Stroke, Strokes


class MarkingTool(Pen):
    kind: ClassVar[MarkKind]
    erases: ClassVar[bool] = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.drawing = Drawing(self.controller)
        self.target: Control | None = None
        """What a mark would change. None if it would add a step."""

    def mark(self, stroke: Stroke, **details: Any) -> None:
        self.show_until_done(stroke)
        self.drawing.make(Mark(self.kind, self.on_photo(stroke), **details))

    def refresh(self) -> None:
        self.target = target_of(self.session.document, Aim.of(self.session), self.kind, self.erases)

    def hint(self) -> str:
        if (target := self.target) is None:
            return self.help if self.erases else self.scope_hint + self.help
        path = target.learner or (target.target.node if target.target else "")
        name = step_title(self.session.document, path)
        effect = f"Corrects '{name}' on this photo. " if target.learner else f"Draws in '{name}'. "
        return effect + self.help

    def picture(self) -> Socket | None:
        return drawn_on(self.session.document, self.target) if self.target else None

    def show_picture(self) -> bool:
        """The step that a mark would change is selected too, so that one sees what is changed."""
        session, lands_right = self.session, super().show_picture()
        own = controls_of(session.document, session.selected) if session.selected else []
        shows_it = Aim.of(session).mask and lands_right
        if self.target and self.target not in own and not shows_it:
            session.select(drawn_on(session.document, self.target).node, view=True)
        return lands_right

    @property
    def setting(self) -> Any:
        """The value of the target, if that is a node's own setting, as it lies in the viewer."""
        if not self.target or self.target.source:
            return None
        value, frame = self.target.value(self.session, {}), self.view.frame
        if isinstance(value, Strokes):
            return value.laid_on(frame.photo_map, frame.picture.shape or (1, 1))
        return value
