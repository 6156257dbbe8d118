"""Learning a whole edit from before and after photos: pairing them, and judging what is learned.

Which steps explain the pairs is left to a plug-in, since the core knows no particular node.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from threading import Event
from typing import Any

from photograft.batch.pairing import Paired, pair_photos
from photograft.console import count
from photograft.engine.cancel import cancellation, checkpoint
from photograft.engine.context import WORKING_SIZE, Context
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Graph
from photograft.errors import FileError, PhotograftError
from photograft.io.folders import default_evaluator
from photograft.io.photos.read import PhotoCopy, PhotoFile, PhotoInMemory
from photograft.io.reports.pages import refuse_foreign_page, write_learning_report
from photograft.macro import Macro
from photograft.teaching.check import Fold, Trial, fit_to_edit, result_of
from photograft.teaching.document import Document
from photograft.teaching.edited import aligned_edit
from photograft.teaching.lessons import Lesson, Packed
from photograft.teaching.measure import Score
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Mask, Shape

__all__ = [
    "Explanation",
    "LearnedEdit",
    "Pair",
    "Study",
    "learn_edit",
    "refuse_foreign_page",
    "spread_over",
]

EXPLAINER_ENTRY_POINT = "photograft.explainers"
MAX_PAIRS = 200
"""Each pair takes a few megabytes, in memory and among the lessons."""
_MOST_JUDGED = 12
_MOST_SELECTIONS = 2 * _MOST_JUDGED
"""A selector gains nothing from more lessons, and each costs it megabytes. Spread evenly, twice as
many as are judged include those that are."""
_MEMORY = 2**28

Progress = Callable[[str, float], object]


@dataclass(frozen=True)
class Pair:
    """An original and its aligned edit. They stay compressed, so that hundreds fit in memory."""

    digest: str
    identity: str
    shape: Shape
    original: PhotoCopy
    edited: PhotoCopy

    def load(self) -> tuple[Image, Image]:
        return self.original.load(), self.edited.load()


@dataclass(frozen=True)
class Study:
    """What an explainer is given."""

    pairs: Sequence[Pair]
    evaluator: Evaluator
    progress: Progress
    """Takes what is being done, and the share of the explainer's work that is behind it."""

    def evaluate(self, graph: Graph, nodes: Sequence[str], pair: Pair) -> list[Any]:
        """Some nodes' values for an original. The learned graph finds them in the cache."""
        planner, context = DocumentPlanner(Document(graph)), Context(pair.original, WORKING_SIZE)
        tasks = [planner.task(node, context) for node in nodes]
        return self.evaluator.values(tasks, cancel=cancellation.get())


@dataclass(frozen=True)
class Explanation:
    """What an explainer gives. Pairs go by their places in the study."""

    graph: Graph
    steps: Sequence[str]
    erratic: Sequence[str]
    """What differs from pair to pair in a way that nothing in the photos predicts."""
    answers: Callable[[int], Mapping[str, Any]]
    """A pair's answer for each learner that it can teach."""
    sliders_without: Callable[[int], Mapping[int, Mapping[str, Any]]]
    """The other pairs' sliders, fitted again without one, so that holding it out leaks nothing."""


@dataclass(frozen=True)
class Judged:
    """One pair, against its edited photo."""

    lesson: Lesson
    fitted: Score
    """With its own sliders and selections: what the steps can make at best."""
    held_out: Trial | None
    """With those that the other pairs predict. None if there are no others."""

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
    """The worst first. Of many pairs, only some."""
    skipped: Mapping[Path, str]
    """The originals that could not be used, and why."""
    unedited: Sequence[Path]
    """The originals that have no edited version."""
    spare: int
    """How many pairs were not needed, since there were more than `max_pairs`."""

    @property
    def fitted(self) -> float:
        """The share of the edit that the steps make with each pair's own answers."""
        return max(Score.mean([each.fitted for each in self.judged]).reproduced or 0.0, 0.0)

    @property
    def reproduced(self) -> float | None:
        """The share of the edit that is reproduced on pairs held out. None for one pair."""
        if self.judged[0].held_out is None:
            return None
        return max(Score.mean([each.score for each in self.judged]).reproduced or 0.0, 0.0)

    def summary(self) -> list[str]:
        """How much was learned and what was not, in sentences."""
        pairs, score = len(self.macro.document.lessons), Score.mean([e.score for e in self.judged])
        figures = f"colour difference {score.value:.1f}, against {score.untouched:.1f} untouched"
        if self.reproduced is None:
            return [
                f"It reproduces {self.fitted:.0%} of the edit on the one pair ({figures}).",
                "With more pairs it can also say how well it does on other photos.",
            ]
        judged = len(self.judged)
        which = f"the {pairs} pairs" if pairs == judged else f"{judged} of the {pairs} pairs"
        lines = [
            f"With each of {which} held out in turn, it reproduces {self.reproduced:.0%} of the "
            f"edit ({figures}).",
            f"The steps leave {1 - self.fitted:.0%} unexplained even on the pairs that they were "
            "fitted to. That includes the files' compression.",
        ]
        if self.erratic:
            lines.append(
                f"You set these photo by photo, in a way that it could not predict: "
                f"{', '.join(self.erratic)}. They stay at what suits all pairs best."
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
            f"The hardest pair is {worst.lesson.photo.name}, at {worst.score.value:.1f}.",
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "steps": list(self.steps),
            "erratic": list(self.erratic),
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
        planner = DocumentPlanner(self.macro.document)
        cases = [
            (
                e.lesson,
                e.score,
                e.held_out.pictures[1] if e.held_out else result_of(planner, e.lesson),
            )
            for e in self.judged
        ]
        write_learning_report(
            Path(path),
            self.steps,
            self.summary(),
            self.skipped.values(),
            cases,
            self.macro.evaluator,
        )


def learn_edit(
    sources: Iterable[str | Path] | str | Path,
    after: str | Path,
    evaluator: Evaluator | None = None,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
    max_pairs: int = MAX_PAIRS,
) -> LearnedEdit:
    """Learn an edit from originals and their edited versions, as a graph with lessons.

    Parameters
    ----------
    sources
        The originals, or folders of them.
    after
        The folder of the edited photos, or a pattern such as "edited/{stem}.jpg".
    progress
        Called on this thread with what is being done, and the share of the work that is done.
    cancel
        Once it is set, Cancelled is raised.
    max_pairs
        Of more pairs than this, so many are taken, evenly spread.
    """

    def stage(start: float, end: float) -> Progress:
        def report(words: str, share: float) -> None:
            checkpoint()
            progress(words, start + share * (end - start))

        return report

    sources = [sources] if isinstance(sources, str | Path) else sources
    evaluator, earlier = evaluator or default_evaluator(_MEMORY), cancellation.set(cancel)
    try:
        edited, unedited = _find_pairs(map(Path, sources), after)
        chosen = [edited[index] for index in spread_over(len(edited), max_pairs)]
        pairs, skipped = _read_pairs(chosen, stage(0, 0.15))
        explanation = _explainer()(Study(pairs, evaluator, stage(0.15, 0.65)))
        document = Document(explanation.graph, _lessons(pairs, explanation))
        judged = _judge(document, pairs, explanation, evaluator, stage(0.65, 1))
    finally:
        cancellation.reset(earlier)
    return LearnedEdit(
        Macro(document, evaluator),
        explanation.steps,
        explanation.erratic,
        judged,
        skipped,
        unedited,
        len(edited) - len(chosen),
    )


def spread_over(total: int, most: int) -> list[int]:
    """Up to `most` indices below `total`, evenly apart, so that no one shoot supplies them all."""
    return [index * total // min(total, most) for index in range(min(total, most))]


def _find_pairs(sources: Iterable[Path], after: str | Path) -> tuple[list[Paired], list[Path]]:
    """The originals that have an edited version, and the others."""
    found = pair_photos(sources, {}, after)
    edited = {each.photo: each for each in found if each.after and each.after.is_file()}
    if not edited:
        raise FileError(
            f"No original has an edited version: for {found[0].photo} there is no {found[0].after}."
        )
    return list(edited.values()), [each.photo for each in found if each.photo not in edited]


def _read_pairs(found: Sequence[Paired], progress: Progress) -> tuple[list[Pair], dict[Path, str]]:
    """Those that can be aligned, and why the others cannot."""
    pairs: dict[str, Pair] = {}
    skipped = {}
    for index, each in enumerate(found):
        progress("Aligning the pairs", index / len(found))
        try:
            pair = _aligned(each.checked())
            if (twin := pairs.setdefault(pair.identity, pair)) is not pair:
                raise FileError(f"It is the same picture as {twin.original.name}.")
        except FileError as error:
            is_named = str(each.photo) in str(error)
            skipped[each.photo] = str(error) if is_named else f"{each.photo}: {error}"
    if not pairs:
        raise FileError("\n".join(["None of the pairs can be used.", *[*skipped.values()][:10]]))
    return list(pairs.values()), skipped


def _aligned(paired: Paired) -> Pair:
    assert paired.after
    photo = PhotoFile.at(paired.photo)
    copy = PhotoCopy.of(photo)
    original = copy.load()
    edited = aligned_edit(PhotoFile.at(paired.after), original, photo.name)
    kept = PhotoCopy.of(PhotoInMemory(edited, photo.name))
    return Pair(photo.digest, photo.identity, original.shape, copy, kept)


def _explainer() -> Callable[[Study], Explanation]:
    for point in entry_points(group=EXPLAINER_ENTRY_POINT):
        explain: Callable[[Study], Explanation] = point.load()
        return explain
    raise PhotograftError("No plug-in that learns edits is installed. Install photograft again.")


def _lessons(pairs: Sequence[Pair], explanation: Explanation) -> dict[str, Lesson]:
    """Every pair teaches the sliders, and some teach the selections too."""
    lessons, selecting = {}, spread_over(len(pairs), _MOST_SELECTIONS)
    for index, pair in enumerate(pairs):
        answers = explanation.answers(index)
        masks = {path: each for path, each in answers.items() if isinstance(each, Mask)}
        assumed = {} if index in selecting else masks
        taught = {path: each for path, each in answers.items() if path not in assumed}
        lessons[pair.digest] = Lesson(
            pair.original, _packed(taught), _packed(assumed), pair.edited, pair.identity
        )
    return lessons


def _judge(
    document: Document,
    pairs: Sequence[Pair],
    explanation: Explanation,
    evaluator: Evaluator,
    progress: Progress,
) -> list[Judged]:
    shapes, chosen, judged = (
        {p.digest: p.shape for p in pairs},
        spread_over(len(pairs), _MOST_JUDGED),
        [],
    )
    learners = DocumentPlanner(document).learners_for(document.output())
    for done, index in enumerate(chosen):
        progress("Trying it on pairs held out", done / len(chosen))
        digest, trial = pairs[index].digest, None
        lesson, others = document.lessons[digest], {}
        if len(pairs) > 1:
            for other, sliders in explanation.sliders_without(index).items():
                old = document.lessons[pairs[other].digest]
                others[pairs[other].digest] = replace(
                    old, answers={**old.answers, **_packed(sliders)}
                )
            fold = replace(document, lessons={**others, digest: lesson})
            held_out = Fold(fold, others, shapes, evaluator, cancellation.get())
            trial = held_out.trial(digest, learners, document.output())
        fitted = fit_to_edit(document, lesson, evaluator)
        assert fitted
        judged.append(Judged(lesson, fitted, trial))
    return sorted(judged, key=lambda each: -each.score.value)


def _packed(answers: Mapping[str, Any]) -> dict[str, Packed]:
    return {path: Packed.of(answer) for path, answer in answers.items()}
