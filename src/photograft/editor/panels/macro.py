"""The macro as steps to correct and lessons to review (macros paper, sections 5.1 and 5.3)."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from photograft.console import count
from photograft.editor import theme
from photograft.editor.model.display.results import Summary
from photograft.editor.model.edits.controls import learner_state, title_of
from photograft.editor.model.edits.steps import MacroStep, steps_of
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.cards import Card, CardList, Words
from photograft.editor.widgets import button, column, label, tip
from photograft.teaching.check import WHOLE_MACRO, Step

_VERDICT_COLOURS = {"robust": theme.GOOD, "usable": theme.WARM}
_SHORT_MEASURES = {"colour difference": "ΔE", "miss in brush widths": "miss"}
_STATES_BY_INTEREST = "corrected", "taught", "learned", "guess"


class StepsPanel(QWidget):
    def __init__(self, teaching: Teaching) -> None:
        super().__init__()
        self.teaching, self.session = teaching, teaching.session
        self.steps: dict[str, MacroStep] = {}
        self.cards = CardList(self.card_for, "rows", QSize(200, 74))
        self.cards.placeholder = "No steps yet. Select, paint or adjust the photo to record some."
        self.cards.picked.connect(self._open)
        self.verdict = label(role="muted", wrap=True)
        hint = "The photo looks right: make it a lesson for every learner.  (Ctrl+Return)"
        self.accept = button("Accept as a lesson", teaching.accept, hint, primary=True)
        self.setLayout(column(self.cards, column(self.verdict, self.accept, margin=8), margin=2))
        self.session.subscribe(Change.DOCUMENT, self._list_steps)
        news = Change.FOCUS | Change.PHOTO | Change.SUMMARIES | Change.ROBUSTNESS
        self.session.subscribe(Change.DOCUMENT | news, self._refresh)

    def card_for(self, path: str) -> Card:
        step, document = self.steps[path], self.session.document
        summary = self.teaching.controller.previews.summaries.get(step.shown, Summary())
        states = {learner_state(document, self.session.photo, each) for each in step.learners}
        state = next((each for each in _STATES_BY_INTEREST if each in states), None)
        lines: list[Words] = [(document.flat[path].type.name, theme.MUTED)]
        if summary.error:
            lines = [(summary.error.reason, theme.BAD)]
        checked = [
            self.teaching.robustness[p] for p in step.learners if p in self.teaching.robustness
        ]
        worst = max(checked, key=lambda s: s.measure.badness(s.learned.value), default=None)
        hint = [document.flat[path].type.summary]
        if worst:
            lines.append(_judged(worst))
            hint.append(_explained(worst))
            tried = self.teaching.scores.get(worst.name, {})
            present = document.learners[worst.name].name
            if others := [
                f"{name} {score:.2f}" for name, score in tried.items() if name != present
            ]:
                lines.append((f"against {', '.join(others)}", theme.MUTED))
        return Card(
            summary.picture,
            f"{list(self.steps).index(path) + 1}  {_name(path)}",
            lines,
            (state, theme.STATE_COLOURS[state]) if state else None,
            "\n\n".join(hint),
            summary.caption,
        )

    def _open(self, path: str) -> None:
        self.session.select(path, view=self.steps[path].is_drawn)

    def _list_steps(self) -> None:
        self.steps = {step.path: step for step in steps_of(self.session.document)}

    def _refresh(self) -> None:
        session, whole = self.session, self.teaching.robustness.get(WHOLE_MACRO)
        self.cards.show_keys(list(self.steps), session.selected)
        learns = any(kind.learns for kind in session.document.learners.values())
        lessons = count(len(session.document.lessons), "lesson")
        is_recording = recording_of(session.document.graph) is not None
        self.accept.setEnabled(bool(learns and session.photo) and not is_recording)
        self.verdict.setToolTip(tip(_explained(whole)) if whole else "")
        if is_recording:
            self.verdict.setText("Recording. Select, paint and adjust, then finish.")
        elif whole:
            self.verdict.setText(f"{lessons}. Whole macro: {_judged(whole)[0]}")
        elif len(session.document.lessons) < 2 and learns:
            self.verdict.setText(f"{lessons}. Robustness is measured from the second on.")
        else:
            self.verdict.setText(f"{lessons}." if learns else "")


class LessonsPanel(QWidget):
    def __init__(self, teaching: Teaching) -> None:
        super().__init__()
        self.teaching, self.session = teaching, teaching.session
        self.cards = CardList(self._card, "rows", QSize(200, 74))
        self.cards.placeholder = (
            "No lessons yet. Correct a photo until it looks right, and accept it."
        )
        self.cards.picked.connect(self.session.show_lesson)
        self.remove = button(
            "Remove lesson", lambda: teaching.remove_lesson(self.session.lesson or "")
        )
        self.setLayout(column(self.cards, column(self.remove, margin=8), margin=2))
        self.session.subscribe(Change.DOCUMENT | Change.PHOTO, self._refresh)
        self.session.subscribe(Change.THUMBNAILS | Change.ROBUSTNESS, self.cards.viewport().update)

    def _refresh(self) -> None:
        self.cards.show_keys(list(self.session.document.lessons), self.session.lesson)
        self.remove.setEnabled(bool(self.session.lesson))

    def _card(self, digest: str) -> Card:
        lesson = self.session.document.lessons[digest]
        lines: list[Words] = [(f"teaches {count(len(lesson.answers), 'learner')}", theme.MUTED)]
        whole = self.teaching.robustness.get(WHOLE_MACRO)
        if whole and (own := [t for t in whole.trials if t.lesson.photo is lesson.photo]):
            text, colour = _judged(Step(whole.name, whole.measure, own), "unlike the others")
            lines.append((text, colour))
        hint = f"It teaches {', '.join(lesson.answers)}."
        return Card(self.teaching.lesson_pictures.get(digest), lesson.photo.name, lines, hint=hint)


def _name(path: str) -> str:
    return ": ".join([title_of(path.split("/")[0]), *path.replace("_", " ").split("/")[1:][-1:]])


def _judged(step: Step, if_poor: str = "needs lessons") -> Words:
    measure = _SHORT_MEASURES.get(step.measure.name, step.measure.name)
    verdict = step.verdict if step.verdict in _VERDICT_COLOURS else if_poor
    return f"{measure} {step.learned.value:.2f} · {verdict}", _VERDICT_COLOURS.get(
        verdict, theme.BAD
    )


def _explained(step: Step) -> str:
    return (
        f"Each of {len(step.trials)} lessons predicted from the others: {step.measure.name} "
        f"{step.learned.value:.2f}, MSE {step.learned.mse:.4f}. "
        f"The averaged macro gets {step.averaged.value:.2f}."
    )
