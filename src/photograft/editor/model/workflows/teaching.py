"""Teaching in the editor: accepting photos, and finding where the macro is still unsure."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from photograft.console import count
from photograft.editor.model.display.pictures import Picture
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import Snapshot, photo_at
from photograft.editor.model.state.paths import RECORDING
from photograft.editor.model.state.session import Change, Edit
from photograft.engine.context import Context
from photograft.errors import PhotograftError
from photograft.io.photos.read import PhotoCopy
from photograft.teaching.check import Step, check
from photograft.teaching.document import Document
from photograft.teaching.lessons import Correction
from photograft.teaching.review import Review, review
from photograft.teaching.teach import demonstrate


class Teaching:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.session = controller, controller.session
        self.reviews: dict[Path, Review] = {}
        self.robustness: dict[str, Step] = {}
        self.scores: dict[str, dict[str, float]] = {}
        """For each learner, the score of every type tried in its place on the present lessons."""
        self.lesson_pictures: dict[str, Picture] = {}
        self.sorts = True
        # What the findings above were made from. A "basis" is the key of all that a macro does.
        self._checked = ""
        self._scored: object = None
        self._reviewed: dict[Path, tuple[str, str, Correction | None]] = {}
        self._sorted: object = None
        controller.previews.when_idle.append(self._submit)
        self.session.subscribe(Change.OPENED, self._forget)

    def accept(self) -> None:
        """Make the photo, as it now looks, a lesson for every learner."""

        def taught() -> None:
            lessons = count(len(self.session.document.lessons), "lesson")
            self.session.show_message(f"Accepted. The macro has {lessons}.")

        self.controller.compute_edit("Accept", with_lesson_of, taught)

    def remove_lesson(self, digest: str) -> None:
        self.session.apply("Remove lesson", lambda document: document.with_lesson(digest, None))

    def set_sorting(self, sorts: bool) -> None:
        self.sorts = sorts
        self._sort()

    def _sort(self) -> None:
        def doubt(path: Path) -> tuple[bool, bool, float]:
            seen, digest = self.reviews.get(path, Review()), self._reviewed.get(path, ("", ""))[1]
            confidence = 2 if seen.confidence is None else seen.confidence
            return digest in self.session.document.lessons, not seen.flags, confidence

        by_name = sorted(self.session.photos)
        self.session.set_photos(sorted(by_name, key=doubt) if self.sorts else by_name)

    def _submit(self, snapshot: Snapshot, queue: JobQueue) -> None:
        document = snapshot.document
        if document.lessons:
            queue.submit(partial(_lesson_pictures, snapshot), self._show_lessons)
        if document.learners and document.graph.output and RECORDING not in document.graph.layout:
            queue.submit(partial(self._check, snapshot, self._checked))
            queue.submit(partial(self._review, snapshot, self.session.photos, {**self._reviewed}))
        elif self.reviews:
            self._forget()

    def _check(self, snapshot: Snapshot, checked: str, job: Job) -> None:
        if (basis := _basis(snapshot)) != checked:
            try:
                steps = check(snapshot.document, snapshot.evaluator, job.cancel)
            except PhotograftError:  # Too few lessons, or a failing node, which shows by itself.
                steps = []
            job.report(self._show_robustness, snapshot.document, basis, steps)

    def _review(
        self, snapshot: Snapshot, photos: list[Path], known: dict[Path, object], job: Job
    ) -> None:
        document, basis = snapshot.document, _basis(snapshot)
        for path in photos:
            job.pause()
            try:
                photo = photo_at(path)
                made_from = basis, photo.digest, document.corrections.get(photo.digest)
                if known.get(path) == made_from:
                    continue
                output = document.output()
                seen = review(snapshot.planner, output, photo, snapshot.evaluator, job.cancel)
            except PhotograftError as error:
                made_from, seen = ("", "", None), Review(flags=(str(error),))
            snapshot.planner.forget()
            job.report(self._show_review, path, made_from, seen)
        job.report(self._all_reviewed, (document.lessons, set(photos)))

    def _show_review(
        self, path: Path, made_from: tuple[str, str, Correction | None], seen: Review
    ) -> None:
        self._reviewed[path], self.reviews[path] = made_from, seen
        self.session.notify(Change.THUMBNAILS)

    def _all_reviewed(self, state: object) -> None:
        """Photos change places only after a lesson, never under the hand that is correcting."""
        if self.sorts and state != self._sorted:
            self._sorted = state
            self._sort()

    def _show_robustness(self, document: Document, basis: str, steps: list[Step]) -> None:
        if document.lessons != self._scored:
            self._scored, self.scores = document.lessons, {}
        self._checked, self.robustness = basis, {step.name: step for step in steps}
        for path in document.learners.keys() & self.robustness.keys():
            tried = self.scores.setdefault(path, {})
            tried[document.learners[path].name] = self.robustness[path].learned.value
        self.session.notify(Change.ROBUSTNESS)

    def _show_lessons(self, pictures: dict[str, Picture]) -> None:
        self.lesson_pictures = pictures
        self.session.notify(Change.THUMBNAILS)

    def _forget(self) -> None:
        self.reviews, self._reviewed, self.robustness, self.scores = {}, {}, {}, {}
        self._checked, self._sorted = "", None
        self.session.notify(Change.ROBUSTNESS | Change.THUMBNAILS)


def with_lesson_of(snapshot: Snapshot, job: Job) -> Edit:
    """The edit that makes the snapshot's photo a lesson."""
    photo, document = snapshot.require_photo(), snapshot.document
    if not any(kind.learns for kind in document.learners.values()):
        raise PhotograftError("Nothing here learns yet. Use 'Learn this' on a setting, or record.")
    lesson = demonstrate(document, photo, PhotoCopy.of(photo), snapshot.evaluator, True, job.cancel)
    return lambda later: later.with_lesson(photo.digest, lesson)


def _basis(snapshot: Snapshot) -> str:
    return snapshot.planner.task(snapshot.document.output(), Context()).key


def _lesson_pictures(snapshot: Snapshot, job: Job) -> dict[str, Picture]:
    if (output := snapshot.document.graph.output) is None:
        return {}
    return {
        digest: replace(snapshot, lesson=digest).summarise([output.node], job)[output.node].picture
        for digest in snapshot.document.lessons
    }
