"""Teaching in the editor: accepting photos, and finding where the macro is still unsure."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from photograft.console import count
from photograft.editor.model.display.pictures import Picture
from photograft.editor.model.display.results import Summary
from photograft.editor.model.edits.building import require_teachable
from photograft.editor.model.edits.steps import learners_at_work
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Change, Edit, NotYetError
from photograft.engine.context import Context
from photograft.errors import PhotograftError
from photograft.io.photos.read import PhotoCopy
from photograft.teaching.check import Step, check
from photograft.teaching.document import Document
from photograft.teaching.teach import demonstrate


class Teaching:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.session = controller, controller.session
        self.robustness: dict[str, Step] = {}
        self.scores: dict[str, dict[str, float]] = {}
        """For each learner, the score of every type tried in its place on the present lessons."""
        self.lesson_pictures: dict[str, Picture] = {}
        self.sorts = True
        self._choices: dict[tuple[Path | None, str], bool] = {}
        """By photo and learner: whether the user has said that Accept should teach it."""
        # What the findings above were made from. A "basis" is the key of all that a macro does.
        self._before = self.session.document
        self._checked = ""
        self._scored: object = None
        self._sorted: object = None
        # A check can take a minute, so neither the filmstrip nor a correction waits for it.
        self._checks, self._is_check_due = controller.new_queue(), True
        controller.previews.when_idle.append(self._submit)
        self.session.subscribe(Change.OPENED, self._forget)
        self.session.subscribe(Change.DOCUMENT, self._document_changed)
        self.session.subscribe(Change.RESULTS, self._results_arrived)

    def to_teach(self) -> dict[str, bool]:
        """The learners at work on this photo, and whether Accept would teach each."""
        session, summaries = self.session, self.controller.previews.summaries
        document, photo = session.document, session.photo
        lesson = document.lessons.get(document.key_for(photo)) if photo else None
        withheld = {path: each.on(photo) for path, each in lesson.assumed.items()} if lesson else {}

        def by_default(path: str) -> bool:
            if given := document.given(photo, path):
                return given != withheld.get(path)
            prediction = summaries.get(path, Summary()).prediction
            return path not in withheld and not (prediction and prediction.flag)

        return {
            path: self._choices.get((session.photo_path, path), by_default(path))
            for path in learners_at_work(document)
        }

    def choose(self, learners: Iterable[str], teaches: bool) -> None:
        self._choices |= {(self.session.photo_path, path): teaches for path in learners}
        self.session.notify(Change.TEACHING)

    def accept(self) -> None:
        """Make the photo, as it now looks, a lesson for the learners that are to be taught."""
        session, path = self.session, self.session.photo_path
        if self.controller.previews.frame.is_pending:
            return session.show_hint("The photo is still loading. Look at it first.")
        if self.controller.embeddings.is_awaited:
            return session.show_hint("Your clicks are still on their way. Look at them first.")
        chosen = {learner: teaches for (p, learner), teaches in self._choices.items() if p == path}
        shown, before = self.to_teach(), session.document

        def work(snapshot: Snapshot, job: Job) -> Edit:
            require_teachable(snapshot.document.graph)
            photo, document = snapshot.require_photo(), snapshot.document
            if not shown:
                raise NotYetError("Nothing here learns yet. Record a macro, or use 'Learn this'.")
            # A mark made just before Accept may only now have become a correction.
            late = {p: True for p in shown if document.given(photo, p) != before.given(photo, p)}
            plan = shown | late | chosen
            predictions = snapshot.summarise([p for p in plan if p not in chosen], job)
            flagged = {p for p, s in predictions.items() if s.prediction and s.prediction.flag}
            if not (taught := {p for p in plan if plan[p]} - flagged):
                raise NotYetError("No step is ticked. Correct one, or tick those that look right.")
            return with_lesson_of(snapshot, job, taught)

        def done() -> None:
            lessons = count(len(session.document.lessons), "lesson")
            self._choices = {key: each for key, each in self._choices.items() if key[0] != path}
            session.notify(Change.TEACHING)
            session.show_message(f"Accepted. The macro has {lessons}.")

        return self.controller.compute_edit("Accept", work, done)

    def remove_lesson(self, digest: str) -> None:
        self.session.apply("Remove lesson", lambda document: document.with_lesson(digest, None))

    def set_sorting(self, sorts: bool) -> None:
        self.sorts = sorts
        self._sort()

    def _document_changed(self) -> None:
        before, now, self._before = self._before, self.session.document, self.session.document
        if before.graph is not now.graph or before.lessons != now.lessons:
            self._checks.cancel()
            self._is_check_due = True
        if before.lessons != now.lessons and self.robustness:
            self.robustness, self._checked = {}, ""
            self.session.notify(Change.TEACHING)
        self._keep_corrections_private(before)

    def _keep_corrections_private(self, before: Document) -> None:
        """Those that are made with "This photo only" are not ticked for teaching."""
        session = self.session
        if session.this_photo_only:
            now, photo = session.document, session.photo
            changed = (p for p in now.learners if now.given(photo, p) != before.given(photo, p))
            self._choices |= {(session.photo_path, path): False for path in changed}

    def _sort(self) -> None:
        results, document = self.controller.results, self.session.document
        photos = sorted(self.session.photos, key=str)
        if self.sorts:
            taught = {p for p in photos if results[p].key_in(document) in document.lessons}
            # A lesson just accepted goes last, so that the next photo is the least confident one.
            last = taught & {self.session.photo_path}
            photos.sort(key=lambda p: (p in taught, p in last, results[p].trust))
        self.session.set_photos(photos)

    def _results_arrived(self) -> None:
        """Photos change places only after a lesson, never under the hand that is correcting."""
        document = self.session.document
        is_settled = not (self.controller.results.remaining or recording_of(document.graph))
        shared = document.learners.keys() - document.private_nodes
        if self.sorts and shared and is_settled:
            state = document.lessons, len(self.session.photos)
            if state != self._sorted:
                self._sorted = state
                self._sort()

    def _submit(self, snapshot: Snapshot, queue: JobQueue) -> None:
        document = snapshot.document
        if document.lessons:
            queue.submit(partial(_lesson_pictures, snapshot), self._show_lessons)
        if document.learners and document.graph.output and not recording_of(document.graph):
            if self._is_check_due:
                self._checks.submit(partial(self._check, snapshot, self._checked))
            self._is_check_due = False
        elif self.robustness:
            self._forget()

    def _check(self, snapshot: Snapshot, checked: str, job: Job) -> None:
        if (basis := _basis(snapshot)) != checked:
            try:
                steps = check(snapshot.document, snapshot.evaluator, job.cancel)
            except PhotograftError:  # Too few lessons, or a failing node, which shows by itself.
                steps = []
            job.report(self._show_robustness, snapshot.document, basis, steps)

    def _show_robustness(self, document: Document, basis: str, steps: list[Step]) -> None:
        if document.lessons != self._scored:
            self._scored, self.scores = document.lessons, {}
        self._checked, self.robustness = basis, {step.name: step for step in steps}
        for path in document.learners.keys() & self.robustness.keys():
            tried = self.scores.setdefault(path, {})
            tried[document.learners[path].name] = self.robustness[path].learned.value
        self.session.notify(Change.TEACHING)

    def _show_lessons(self, pictures: dict[str, Picture]) -> None:
        self.lesson_pictures = pictures
        self.session.notify(Change.THUMBNAILS)

    def _forget(self) -> None:
        self.robustness, self.scores, self._choices = {}, {}, {}
        self._checked, self._sorted, self._is_check_due = "", None, True
        self.session.notify(Change.TEACHING | Change.THUMBNAILS)


def with_lesson_of(snapshot: Snapshot, job: Job, taught: Collection[str]) -> Edit:
    """The edit that makes the snapshot's photo a lesson for some learners.

    What the user gave for the others stays a correction of this photo.
    """
    photo, document = snapshot.require_photo(), snapshot.document
    withheld = set(learners_at_work(document)) - set(taught)
    copy, evaluator = PhotoCopy.of(photo), snapshot.evaluator
    return demonstrate(document, photo, copy, evaluator, {}, taught, withheld, job.cancel).teach


def _basis(snapshot: Snapshot) -> str:
    return snapshot.planner.task(snapshot.document.output(), Context()).key


def _lesson_pictures(snapshot: Snapshot, job: Job) -> dict[str, Picture]:
    if (output := snapshot.document.graph.output) is None:
        return {}
    return {
        digest: replace(snapshot, lesson=digest).summarise([output.node], job)[output.node].picture
        for digest in snapshot.document.lessons
    }
