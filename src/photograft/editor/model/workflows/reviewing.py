"""Going through a batch's results: which are shown, in what order, and the verdict on each."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from photograft.console import count
from photograft.editor.model.jobs.controller import Controller, ProgressCallback
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot, photo_at
from photograft.editor.model.state.paths import outermost
from photograft.editor.model.state.ports import MIN_CONFIDENCE
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Edit
from photograft.engine.context import Photo
from photograft.engine.graph import Socket
from photograft.teaching.document import Document
from photograft.teaching.lessons import Verdict
from photograft.teaching.verdicts import judge_all

FLAGGED, CHANGED = "Flagged", "Changed by the last lesson"
_FEW = 12
"""For more photos than this, a verdict shows progress and can be cancelled."""
_LOW_CONFIDENCE = 0.75


class Reviewing:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.session = controller, controller.session
        results = self.results = controller.results
        self.filters: dict[str, Callable[[Path], object]] = {
            "All": lambda _: True,
            FLAGGED: lambda path: results[path].is_flagged and self.verdict(path) != "rejected",
            f"Under {_LOW_CONFIDENCE:.0%} confident": lambda p: (
                results[p].trust[1] < _LOW_CONFIDENCE
            ),
            "Undecided": lambda path: not self.verdict(path),
            "Approved": lambda path: self.verdict(path) == "approved",
            "Rejected": lambda path: self.verdict(path) == "rejected",
            CHANGED: lambda path: results[path].earlier,
        }
        self.orders: dict[str, Callable[[Path], Any]] = {
            "By name": lambda _: 0,
            "Flagged first": lambda path: results[path].trust,
            "Least confident first": lambda path: results[path].trust[1],
            "Most confident first": lambda path: -(results[path].review.confidence or 0),
            "By verdict": lambda path: ("", "approved", "rejected").index(self.verdict(path)),
        }

    def verdict(self, path: Path) -> Verdict:
        return self.results[path].verdict_in(self.session.document)

    def judge(self, paths: Sequence[Path], verdict: Verdict, are_shown: bool = False) -> None:
        """Give photos a verdict, or with "" take theirs back.

        Only results that the user can have seen are approved: those in the grid, or with
        `are_shown` those in the viewer.
        """
        if verdict and recording_of(self.session.document.graph):
            self.session.show_hint("Finish recording first. That changes every result.")
            return
        label = {"approved": "Approve", "rejected": "Reject", "": "Clear verdict"}[verdict]
        seen = [p for p in paths if are_shown or verdict != "approved" or self._is_ready(p)]
        if len(seen) < len(paths):
            skipped = count(len(paths) - len(seen), "result")
            self.session.show_hint(f"{skipped} not approved: still being made, or failed.")
        if not seen:
            return
        if len(seen) <= _FEW:
            self.controller.compute_edit(label, lambda s, job: _judged(s, seen, verdict, job))
            return
        snapshot, history = self.controller.previews.snapshot(), self.session.history
        self.controller.start_operation(
            label,
            lambda job, advance: _judged(snapshot, seen, verdict, job, advance),
            lambda edit: self.session.history is history and self.session.apply(label, edit),
        )

    @property
    def threshold(self) -> float | None:
        """The confidence below which a result is flagged, or None if no learner has one."""
        flat = self.session.document.flat
        return max((flat[path].setting(port) for path, port in self._thresholds()), default=None)

    def set_threshold(self, confidence: float) -> None:
        """For every learner. It is saved with the graph, so a run flags the same photos."""
        targets = self._thresholds()

        def edit(document: Document) -> Document:
            for target in targets:
                document = document.set(outermost(document, target), confidence)
            return document

        self.session.apply("Move the flag threshold", edit)

    def _thresholds(self) -> list[Socket]:
        learners = self.session.document.learners.items()
        ports = ((path, kind.input_for(MIN_CONFIDENCE)) for path, kind in learners)
        return [Socket(path, port) for path, port in ports if port]

    def _is_ready(self, path: Path) -> bool:
        result = self.results[path]
        return not result.error and (self.results.is_current(path) or bool(self.verdict(path)))

    def photos(self, filter_name: str, order: str) -> list[Path]:
        shown = sorted(filter(self.filters[filter_name], self.session.photos), key=str)
        return sorted(shown, key=self.orders[order])


def _judged(
    snapshot: Snapshot,
    paths: Sequence[Path],
    verdict: Verdict,
    job: Job,
    advance: ProgressCallback = lambda *_, **__: None,
) -> Edit:
    def photos() -> Iterator[Photo]:
        advance(0, more=len(paths))
        for path in paths:
            job.pause()
            yield photo_at(path)
            advance()

    records = judge_all(snapshot.document, photos(), verdict, snapshot.evaluator, job.cancel)
    return lambda later: later.with_verdicts(records)
