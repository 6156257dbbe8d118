"""From two folders to a graph with lessons, judged on pairs held out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from statistics import median
from threading import Event
from typing import Any

from photograft.engine.cancel import cancellation, checkpoint
from photograft.engine.evaluator import Evaluator
from photograft.errors import PhotograftError
from photograft.io.folders import default_evaluator
from photograft.io.photos.read import PhotoCopy, PhotoInMemory
from photograft.learning.learned import Judged, LearnedEdit
from photograft.learning.pairs import Pair, Progress, find_pairs, read_pairs
from photograft.learning.study import Explanation, Study
from photograft.macro import Macro
from photograft.teaching.check import Fold, fit_to_edit, result_of
from photograft.teaching.document import Document
from photograft.teaching.lessons import Lesson, Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Mask

EXPLAINER_ENTRY_POINT = "photograft.explainers"
MAX_PAIRS = 200
"""Each pair takes a few megabytes, in memory and among the lessons."""
_MOST_JUDGED = 12
_MOST_SELECTIONS = 2 * _MOST_JUDGED
"""A selector gains nothing from more lessons, and each costs it megabytes. Spread evenly, twice as
many as are judged include those that are."""
_MEMORY = 2**28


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
        edited, unedited = find_pairs(map(Path, sources), after)
        chosen = [edited[index] for index in spread_over(len(edited), max_pairs)]
        pairs, skipped = read_pairs(chosen, stage(0, 0.15))
        explanation = _explainer()(Study(pairs, evaluator, stage(0.15, 0.65)))
        lessons, graph, judged = _lessons(pairs, explanation), explanation.graph, []
        if explanation.judged_at:
            document = Document(graph.with_output(explanation.judged_at), lessons)
            judged = _judge(document, pairs, explanation, evaluator, stage(0.65, 1))
        if len(judged) > 1:
            scores = [(each.score.value, each.score.untouched or 0) for each in judged]
            graph = explanation.knowing(*map(median, zip(*scores, strict=True)))
        if reframed := explanation.reframed:  # A lesson's edited photo is in its result's frame.
            for index, pair in enumerate(pairs):
                framed = PhotoInMemory(reframed(index, pair.edited.load()), pair.original.name)
                lessons[pair.digest] = lessons[pair.digest].with_after(PhotoCopy.of(framed))
    finally:
        cancellation.reset(earlier)
    return LearnedEdit(
        Macro(Document(graph, lessons), evaluator),
        explanation.steps,
        explanation.erratic,
        judged,
        skipped,
        unedited,
        len(edited) - len(chosen),
        explanation.notes,
    )


def spread_over(total: int, most: int) -> list[int]:
    """Up to `most` indices below `total`, evenly apart, so that no one shoot supplies them all."""
    return [index * total // min(total, most) for index in range(min(total, most))]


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
            pair.original,
            _packed(taught),
            _packed(assumed),
            identity=pair.identity,
            orientation=pair.files[0].orientation,
        ).with_after(pair.edited)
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
        result = trial.pictures[1] if trial else result_of(DocumentPlanner(document), lesson)
        judged.append(Judged(lesson, fitted, trial, result))
    return sorted(judged, key=lambda each: -each.score.value)


def _packed(answers: Mapping[str, Any]) -> dict[str, Packed]:
    return {path: Packed.of(answer) for path, answer in answers.items()}
