"""The macro as a list of steps to correct, arrange and teach (macros paper, section 5.1)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from photograft.console import count
from photograft.editor import theme
from photograft.editor.model.display import wording
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import step_title
from photograft.editor.model.edits import step_edits
from photograft.editor.model.edits.controls import learner_state
from photograft.editor.model.edits.steps import (
    MacroStep,
    edits_of,
    is_hidden,
    mask_of,
    steps_of,
    unshaped,
)
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import recording
from photograft.editor.model.workflows.scope import toggle_owner
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.cards import Card, CardList, Words
from photograft.editor.widgets import (
    action,
    add_menu,
    ask_text,
    button,
    column,
    holding,
    label,
    tip,
)
from photograft.engine.graph import Socket
from photograft.teaching.check import WHOLE_MACRO
from photograft.teaching.document import Document
from photograft.values import Image

_STATES_BY_INTEREST = "corrected", "taught", "locked", "learned", "guess"
_MOST_NAMED = 4


class StepsPanel(QWidget):
    def __init__(self, teaching: Teaching) -> None:
        super().__init__()
        self.teaching, self.session = teaching, teaching.session
        self.steps: dict[str, MacroStep] = {}
        self._to_teach: dict[str, bool] = {}
        self.cards = cards = CardList(self.card_for, "rows", QSize(200, 70))
        cards.placeholder = "No steps yet. Select, paint or adjust the photo to record some."
        cards.can_reorder = True
        cards.picked.connect(self._open)
        cards.switched.connect(self._switch)
        cards.dropped.connect(self._move)
        self.commands = {
            "teach": self._command(
                "Teach this step, or not", partial(self._switch, name="tick"), "T"
            ),
            "hide": self._command("Hide or show", partial(self._switch, name="is_shown"), "H"),
            "scope": self._command(
                "This photo only, or every photo",
                partial(toggle_owner, teaching.controller),
                "Shift+T",
            ),
            "rename": self._command("Rename…", self._rename, "F2"),
            "up": self._command("Move up", partial(self._shift, by=-1), "Alt+Up"),
            "down": self._command("Move down", partial(self._shift, by=1), "Alt+Down"),
            "delete": self._command("Delete", self._delete, "Del; Backspace"),
        }
        add_menu(cards, list(self.commands.values()))
        self.verdict, self.plan = label(role="muted", wrap=True), label(wrap=True)
        self.accept = button("Accept as a lesson", self.accept_or_finish, primary=True)
        self.footer = holding(column(self.verdict, self.plan, self.accept, margin=8, spacing=4))
        self.setLayout(column(cards, self.footer, margin=2, spacing=0))
        self._pause = QTimer(self, singleShot=True, interval=80)
        self._pause.timeout.connect(self._refresh)
        self.session.subscribe(Change.DOCUMENT, self._document_changed)
        self.session.subscribe(
            Change.PHOTO | Change.SUMMARIES | Change.TEACHING | Change.FOCUS, self._refresh
        )

    def accept_or_finish(self) -> None:
        """While recording, the photo becomes a lesson by finishing."""
        if recording_of(self.session.document.graph):
            recording.finish(self.teaching.controller)
        else:
            self.teaching.accept()

    def card_for(self, path: str) -> Card:
        step, session, document = self.steps[path], self.session, self.session.document
        if path not in document.flat.nodes:
            return Card()
        kind, details = document.flat[path].type, session.shows_details
        summaries = self.teaching.controller.previews.summaries
        summary = summaries.get(step.shown, Summary())
        lines: list[Words] = [(kind.name, theme.MUTED)] if details else self._state(step)
        if summary.error:
            lines = [(summary.error.reason, theme.BAD)]
        hint, robustness = [wording.help_of(kind)], self.teaching.robustness
        checked = [robustness[p] for p in step.learners if p in robustness]
        if worst := max(checked, key=lambda s: s.measure.badness(s.learned.value), default=None):
            text, grade = wording.reliability(worst, details)
            lines.append((text, theme.GRADE_COLOURS[grade]))
            hint.append(wording.explanation(worst, details))
            tried, present = self.teaching.scores.get(worst.name, {}), document.learners[worst.name]
            others = [
                f"{name} {score:.2f}" for name, score in tried.items() if name != present.name
            ]
            if others and details:
                lines.append((f"against {', '.join(others)}", theme.MUTED))
        ticks = [self._to_teach[p] for p in step.learners if p in self._to_teach]
        if ticks:
            hint.append("Accept teaches the steps that are ticked.")
        hidden, picture = is_hidden(document, step), summary.picture
        if mask := mask_of(document, path):
            selection = _name(document, unshaped(document.flat, mask.node))
            lines.insert(0, (f"In {selection}", theme.MUTED))
            picture = replace(picture, overlay=summaries.get(mask.node, Summary()).picture.overlay)
        return Card(
            picture,
            _name(document, path),
            lines,
            hint="\n\n".join(hint),
            stand_in=summary.caption,
            is_dimmed=hidden,
            tick=any(ticks) if ticks else None,
            is_shown=not hidden if edits_of(document, step.shown) else None,
        )

    def _state(self, step: MacroStep) -> list[Words]:
        session, summaries = self.session, self.teaching.controller.previews.summaries
        if step.path in session.document.private_nodes:
            return [("This photo only", theme.WARM)]
        states = {learner_state(session.document, session.photo, each) for each in step.learners}
        state = next((each for each in _STATES_BY_INTEREST if each in states), None)
        for path in step.learners:
            if (prediction := summaries.get(path, Summary()).prediction) and prediction.flag:
                return [(f"Check: {prediction.flag}", theme.WARM)]
        if (
            state == "corrected"
            and self._to_teach
            and not any(map(self._to_teach.get, step.learners))
        ):
            return [("This photo only", theme.WARM)]
        return [(wording.STATES[state], theme.STATE_COLOURS[state])] if state else []

    def _command(self, text: str, does: Callable[[str], object], keys: str) -> QAction:
        return action(
            self, text, lambda: self.cards.current_key and does(self.cards.current_key), keys
        )

    def _open(self, path: str) -> None:
        recording.open_step(self.session, path, view=self.steps[path].is_drawn)

    def _switch(self, path: str, name: str) -> None:
        step, card = self.steps[path], self.card_for(path)
        if name == "tick":
            self.teaching.choose(step.learners, not card.tick)
        else:
            hide = partial(step_edits.hide, path=step.shown, hidden=bool(card.is_shown))
            self.session.apply("Hide step" if card.is_shown else "Show step", hide)

    def _move(self, path: str, to: str) -> None:
        self.session.apply("Move step", lambda document: step_edits.move(document, path, to))

    def _shift(self, path: str, by: int) -> None:
        """Past the next step that is another edit, rather than a selection or its strokes."""
        document, paths = self.session.document, list(self.steps)[::by]
        own = edits_of(document, path)
        edits = (
            p for p in paths[paths.index(path) :] if document.flat.output_type(Socket(p)) is Image
        )
        if to := next((p for p in edits if edits_of(document, p)[0] not in own), None):
            self._move(path, to)

    def _delete(self, path: str) -> None:
        self.session.apply("Delete step", lambda document: step_edits.delete(document, path))

    def _rename(self, path: str) -> None:
        ask_text(self, "Name of the step", split(path)[1], partial(self.session.rename, path))

    def _document_changed(self) -> None:
        if self.session.dragging:  # A slider changes no step, and its preview needs the time.
            self._pause.start()
        else:
            self._refresh()

    def _refresh(self) -> None:
        session, whole = self.session, self.teaching.robustness.get(WHOLE_MACRO)
        is_recording = recording_of(session.document.graph) is not None
        self.steps = {
            step.path: step
            for step in steps_of(session.document, session.identity, session.own_selection)
        }
        self._to_teach = {} if is_recording or session.lesson else self.teaching.to_teach()
        self.cards.show_keys(list(self.steps), session.selected)
        self.accept.setText("Finish recording" if is_recording else "Accept as a lesson")
        self.accept.setEnabled(bool(session.photo and (is_recording or self._to_teach)))
        self.accept.setToolTip(tip(f"{self.accept.text()}  (Ctrl+Return)"))
        lessons = len(session.document.lessons)
        verdict = f"{count(lessons, 'lesson')}." if lessons else ""
        if is_recording:
            verdict = "Recording. Select, paint and adjust, then finish."
        elif whole:
            verdict += f" {wording.reliability(whole, session.shows_details).text}."
        self.verdict.setToolTip(
            tip(wording.explanation(whole, session.shows_details)) if whole else ""
        )
        for line, text in (
            (self.verdict, verdict),
            (self.plan, self._plan() if session.photo else ""),
        ):
            line.setText(text)
            line.setVisible(bool(text))

    def _plan(self) -> str:
        """What Accept will teach."""
        teaches = [p for p, s in self.steps.items() if any(map(self._to_teach.get, s.learners))]
        if not teaches:
            return "Correct a step, or tick those that look right." if self._to_teach else ""
        if len(teaches) > _MOST_NAMED:
            return f"Accept teaches the {len(teaches)} ticked steps."
        return f"Accept teaches: {', '.join(_name(self.session.document, p) for p in teaches)}."


def _name(document: Document, path: str) -> str:
    outermost, *inner = path.split("/")
    return ": ".join([step_title(document, outermost), *(n.replace("_", " ") for n in inner[-1:])])
