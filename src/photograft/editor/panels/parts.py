"""The parts of a composite, the topmost first, and the tools that mend the selected one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QComboBox, QWidget

from photograft.editor import theme
from photograft.editor.inspector.row import ControlRow
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits.controls import controls_of
from photograft.editor.model.edits.grading import grades_of
from photograft.editor.model.edits.parts import Part, grades_on_top, output_of_type, parts_of
from photograft.editor.model.state.paths import origin
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.viewer.toolbox import Toolbox
from photograft.editor.viewer.tools.click import Click
from photograft.editor.widgets import action, add_menu, ask_text, button, column, row
from photograft.values import Mask

_QUICK_SETTINGS = "shadow", "method"
"""Of the shipped part. The inspector has them all."""


class PartsPanel(QWidget):
    def __init__(self, sketching: Sketching, toolbox: Toolbox) -> None:
        super().__init__()
        self.sketching, self.session, self._toolbox = sketching, sketching.session, toolbox
        self._parts: dict[str, Part] = {}
        self._grades: dict[str, str] = {}
        """For the path of each, the name of its part. That is empty for the whole picture."""
        self.cards = cards = CardList(self._card, "rows", QSize(200, 56))
        cards.placeholder, cards.can_reorder = "The things that you pick are listed here.", True
        cards.setMinimumHeight(120)
        cards.picked.connect(self._open)
        cards.switched.connect(lambda name, _switch: self._toggle(name))
        cards.dropped.connect(self._move)
        commands: dict[tuple[str, str], Callable[[str], object]] = {
            ("Hide or show", "H"): self._toggle,
            ("Bring forward", "Alt+Up"): partial(self._shift, by=-1),
            ("Send backward", "Alt+Down"): partial(self._shift, by=1),
            ("Rename…", "F2"): self._rename,
            ("Delete", "Del; Backspace"): self._delete,
        }
        add_menu(
            cards,
            [
                action(self, text, partial(self._on_part, does), keys)
                for (text, keys), does in commands.items()
            ],
        )
        self.tools = {
            "move": button("Place", partial(self._use, "move"), "Move, scale and turn the part."),
            "include": button("Keep", partial(self._use, "click", 0), "Click what is missing."),
            "exclude": button("Drop", partial(self._use, "click", 1), "Click what is too much."),
            "lasso": button("Outline", partial(self._use, "lasso"), "Trace another object."),
        }
        for made in self.tools.values():
            made.setCheckable(True)
        self.rows: dict[str, ControlRow] = {}
        self._settings = column(spacing=6)
        below = column(row(*self.tools.values(), spacing=4), self._settings, margin=10, spacing=8)
        self.setLayout(column(cards, below, margin=2, spacing=0))
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)
        toolbox.chosen.connect(self._refresh)
        self._polarity.currentIndexChanged.connect(self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _refresh(self, *_: object) -> None:
        if not self.isVisible():
            return
        document, part = self.session.document, self.sketching.part
        found = parts_of(document.graph)
        self._parts = {p.blend: p for p in reversed(found) if p.blend}
        self._parts |= {p.pick: p for p in found if p.pick and not p.blend}
        own, on_top = self.session.identity, grades_on_top(document.graph)
        grades = {"": [name for name in on_top if document.owners.get(name, own) == own]}
        grades |= {name: grades_of(document, each) for name, each in self._parts.items()}
        self._grades = {path: name for name, paths in grades.items() for path in paths}
        keys = [key for name, paths in grades.items() for key in (name, *paths) if key]
        selected = self.session.selected
        self.cards.show_keys(keys, selected if selected in keys else part.blend or part.pick)
        tool = self._toolbox.name
        active = self._polarity.currentText() if tool == "click" else tool
        for name, made in self.tools.items():
            made.setEnabled(bool(part.blend))
            made.setChecked(bool(part.blend) and name == active)
        offered = {c.port.name: c for c in controls_of(document, part.blend)} if part.blend else {}
        offered = {} if selected in self._grades else offered  # The inspector has its sliders.
        wanted = [offered[name] for name in _QUICK_SETTINGS if name in offered]
        if wanted != [each.control for each in self.rows.values()]:
            for old in self.rows.values():
                old.hide()
                old.deleteLater()
            self.rows = {c.port.name: ControlRow(self.sketching.controller, c) for c in wanted}
            for new in self.rows.values():
                new.learn.hide()
                self._settings.addWidget(new)
        for each in self.rows.values():
            each.refresh()

    def _grade_card(self, path: str) -> Card:
        if not (node := self.session.document.flat.nodes.get(path)):
            return Card()
        summary = self.sketching.controller.previews.summaries.get(path, Summary())
        graded = title_of(part) if (part := self._grades[path]) else "the whole picture"
        said = summary.error.reason if summary.error else f"on {graded}"
        lines = [(said, theme.BAD if summary.error else theme.MUTED)]
        return Card(
            summary.picture,
            title_of(path),
            lines,
            is_dimmed=node.bypassed,
            is_shown=not node.bypassed,
        )

    def _card(self, name: str) -> Card:
        if name in self._grades:
            return self._grade_card(name)
        part, document = self._parts[name], self.session.document
        summaries, graph = self.sketching.controller.previews.summaries, document.graph
        if name not in graph.nodes:
            return Card()
        is_hidden = graph[name].bypassed
        mask = output_of_type(graph, name, Mask) if part.blend and not is_hidden else None
        shown = summaries.get(origin(document, mask).node if mask else part.pick, Summary())
        chosen = graph[part.pick].settings.get("chosen")
        lines = (
            [(shown.error.reason, theme.BAD)]
            if shown.error
            else [(Path(chosen.path).name, theme.MUTED)]
            if chosen
            else []
        )
        is_shown = not is_hidden if part.blend else None
        return Card(shown.picture, title_of(name), lines, is_dimmed=is_hidden, is_shown=is_shown)

    def _on_part(self, does: Callable[[str], object]) -> None:
        if (name := self.cards.current_key) and (name in self._grades or self._is_blended(name)):
            does(name)

    def _is_blended(self, name: str) -> bool:
        return name in self._parts and bool(self._parts[name].blend)

    def _delete(self, name: str) -> None:
        owner = self._grades.get(name)
        self.sketching.delete(name)
        self.session.select(owner or None)

    def _open(self, name: str) -> None:
        self._toolbox.use("move")
        self.session.select(name)

    def _toggle(self, name: str) -> None:
        self.sketching.hide(name, not self.session.document.flat[name].bypassed)

    def _move(self, name: str, to: str) -> None:
        if self._is_blended(name) and self._is_blended(to):
            self.sketching.move(name, to)

    def _shift(self, name: str, by: int) -> None:
        names = list(self._parts)
        if name in names and 0 <= (index := names.index(name) + by) < len(names):
            self._move(name, names[index])

    def _rename(self, name: str) -> None:
        ask_text(self, "Name", title_of(name), partial(self.session.rename, name))

    @property
    def _polarity(self) -> QComboBox:
        click = self._toolbox.tools[Click.name]
        assert isinstance(click, Click)
        return click.polarity

    def _use(self, tool: str, polarity: int = 0) -> None:
        self.session.select(self.sketching.part.blend)
        self._toolbox.use(tool)
        self._polarity.setCurrentIndex(polarity)
