"""What `learn` made, and how well that reproduces the pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photograft.console import count
from photograft.engine.task import Task
from photograft.io.reports.pages import write_learning_report
from photograft.macro import Macro
from photograft.teaching.check import Trial
from photograft.teaching.lessons import Lesson
from photograft.teaching.measure import Score

_LEAST_USE = 0.05
"""A graph that reproduces less of the edit than this is no better than nothing."""


@dataclass(frozen=True)
class Judged:
    """One pair, against its edited photo."""

    lesson: Lesson
    fitted: Score
    """With its own sliders and selections: what the steps can make at best."""
    held_out: Trial | None
    """With those that the other pairs predict. None if there are no others."""
    result: Task
    """The picture that `score` is of."""

    @property
    def score(self) -> Score:
        return self.held_out.learned if self.held_out else self.fitted


@dataclass(frozen=True)
class LearnedEdit:
    """What `learn` made of some pairs, and how well it reproduces them."""

    macro: Macro
    """The graph, with a lesson for each pair. It is not saved yet."""
    steps: Sequence[str]
    erratic: Sequence[str]
    """What differs from pair to pair unpredictably, and so has one value for all photos."""
    judged: Sequence[Judged]
    """The worst first. Of many pairs only some, and none if the edit only reframes."""
    skipped: Mapping[Path, str]
    """The originals that could not be used, and why."""
    unedited: Sequence[Path]
    """The originals that have no edited version."""
    spare: int
    """How many pairs were not needed, since there were more than `max_pairs`."""
    notes: Sequence[str] = ()
    """Sentences on straightening, cropping and grain, and how far they were learned."""

    @property
    def fitted(self) -> float:
        """The share of the edit that the steps make with each pair's own answers."""
        return _share([each.fitted for each in self.judged]) if self.judged else 0.0

    @property
    def reproduced(self) -> float | None:
        """The share of the edit that is reproduced on pairs held out. None for one pair."""
        if len(self.judged) < 2:
            return None
        return _share([each.score for each in self.judged])

    @property
    def is_useless(self) -> bool:
        """Whether, on pairs held out, it is no nearer to your edits than the originals are."""
        return self.reproduced is not None and self.reproduced < _LEAST_USE

    def summary(self) -> list[str]:
        """How much was learned and what was not, in sentences."""
        if not self.judged:
            return list(self.notes)
        pairs, score = len(self.macro.document.lessons), Score.mean([e.score for e in self.judged])
        figures = f"colour difference {score.value:.1f}, against {score.untouched:.1f} untouched"
        if self.reproduced is None:
            return [
                f"It reproduces {self.fitted:.0%} of the edit on the one pair ({figures}).",
                "With more pairs it can also say how well it does on other photos.",
                *self.notes,
            ]
        judged = len(self.judged)
        which = f"the {pairs} pairs" if pairs == judged else f"{judged} of the {pairs} pairs"
        lines = [
            f"With each of {which} held out in turn, it reproduces {self.reproduced:.0%} of the "
            f"edit ({figures}).",
            f"The steps leave {1 - self.fitted:.0%} unexplained even on the pairs that they were "
            "fitted to. That includes the files' compression.",
        ]
        if self.is_useless:
            lines.insert(0, "This graph is no better than leaving the photos as they are.")
        if self.erratic:
            lines.append(
                f"Your edits differ in {' and '.join(self.erratic)} in a way that it could not "
                "predict from the photos, so the graph treats them all alike in that."
            )
        if (lost := self.fitted - self.reproduced) > 0.05:
            lines.append(
                f"Another {lost:.0%} is lost in predicting the selections and sliders. More pairs "
                "help, unless you decided by something that the photos do not show."
            )
        if self.spare:
            lines.append(f"It left out {count(self.spare, 'pair')}, to stay within its limit.")
        worst = self.judged[0]
        return [
            *lines,
            *self.notes,
            f"The hardest pair is {worst.lesson.photo.name}, at {worst.score.value:.1f}.",
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "steps": list(self.steps),
            "erratic": list(self.erratic),
            "notes": list(self.notes),
            "useless": self.is_useless,
            "fitted": self.fitted,
            "reproduced": self.reproduced,
            "pairs": [
                {
                    "photo": each.lesson.photo.name,
                    "fitted": vars(each.fitted),
                    "held_out": each.held_out and vars(each.held_out.learned),
                }
                for each in self.judged
            ],
            "skipped": {str(photo): why for photo, why in self.skipped.items()},
            "unedited": list(map(str, self.unedited)),
        }

    def write_report(self, path: str | Path) -> None:
        """A page with the steps, the figures, and where each result differs from the edit."""
        cases = [(each.lesson, each.score, each.result) for each in self.judged]
        write_learning_report(
            Path(path),
            self.steps,
            self.summary(),
            self.skipped.values(),
            cases,
            self.macro.evaluator,
        )


def _share(scores: Sequence[Score]) -> float:
    return max(Score.mean(scores).reproduced or 0.0, 0.0)
