"""Every photo's result in small, with its confidence, made in the background."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from photograft.editor.model.display.packed import PackedPicture
from photograft.editor.model.display.pictures import Picture
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Change, Session
from photograft.engine.cancel import Cancelled
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator
from photograft.engine.task import key_of
from photograft.teaching.document import Document
from photograft.teaching.lessons import Verdict
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review, review_key

SIZE = 480
_PAUSE_AFTER_A_CHANGE = 0.3
_BATCH_PHOTOS, _BATCH_SECONDS = 64, 0.15
"""A job returns after this many or this long, so that scrolling soon changes what comes next."""


@dataclass(frozen=True)
class Result:
    picture: PackedPicture | None = None
    original: PackedPicture | None = None
    earlier: PackedPicture | None = None
    """The result before the last lesson, if that visibly changed it."""
    review: Review = field(default_factory=Review)
    error: str = ""
    digest: str = ""
    identity: str = ""
    key: str = ""
    """Names all that it was made from."""
    lesson: object = None
    """Stands for the last lesson before it was made."""

    def key_in(self, document: Document) -> str:
        """What the photo's lesson and corrections are filed under."""
        return document.key_of_picture(self.identity) or self.digest

    def verdict_in(self, document: Document) -> Verdict:
        return document.records[self.identity].verdict if self.identity in document.records else ""

    @property
    def is_flagged(self) -> bool:
        return bool(self.error or self.review.flags)

    @property
    def trust(self) -> tuple[bool, float]:
        """Sorted by this, flagged results come first, then the least confident."""
        return not self.is_flagged, self.review.rank


class Results:
    """The photos in view come first. It rests while the viewer has work to do."""

    def __init__(
        self, session: Session, evaluator: Evaluator, queue: JobQueue, may_run: Callable[[], bool]
    ) -> None:
        self._session, self._evaluator, self._queue = session, evaluator, queue
        self._may_run = may_run
        self._known: dict[Path, Result] = {}
        self._outdated: dict[Path, bool] = {}
        """Those to look at again, and whether that is because the document has changed."""
        self._visible: Sequence[Path] = ()
        self._has_paused, self._document = False, session.document
        self._lesson: object = None
        """New with each lesson. It is None if lessons have since changed in another way."""
        session.subscribe(Change.OPENED, self._known.clear)
        session.subscribe(Change.DOCUMENT, self._document_changed)
        session.subscribe(Change.OPENED, self._outdate_all)
        session.subscribe(Change.PHOTOS, self._photos_changed)
        session.subscribe(Change.PHOTO, queue.cancel)
        session.subscribe(Change.WORK, self._continue)

    def __getitem__(self, path: Path) -> Result:
        """The latest that was made, which may be outdated, or else an empty one."""
        return self._known.get(path, _NONE)

    def is_current(self, path: Path) -> bool:
        return path in self._known and not self._outdated.get(path)

    @property
    def remaining(self) -> int:
        return sum(self._outdated.values())

    @property
    def changed(self) -> list[Path]:
        """The photos whose results the last lesson changed."""
        return [path for path in self._session.photos if self[path].earlier]

    def prioritise(self, visible: Sequence[Path]) -> None:
        self._visible = visible
        self._continue()

    def reload(self) -> None:
        """Files may have been replaced. A result that would be the same is not made anew."""
        self._outdated = dict.fromkeys(self._session.photos, False) | self._outdated
        self._continue()

    def _outdate_all(self) -> None:
        self._queue.cancel()
        self._outdated, self._has_paused = dict.fromkeys(self._session.photos, True), False
        self._continue()

    def _document_changed(self) -> None:
        """A correction or a verdict outdates only its own photo's result."""
        old, new, self._document = self._document, self._session.document, self._session.document
        if old.lessons is not new.lessons:
            self._follow_lessons(old, new)
        if old.graph is not new.graph or old.lessons != new.lessons or old.owners != new.owners:
            return self._outdate_all()
        identities = {
            key
            for key in {*old.records, *new.records}
            if old.records.get(key) != new.records.get(key)
        }
        keys = {
            k
            for k in {*old.corrections, *new.corrections}
            if old.corrections.get(k) != new.corrections.get(k)
        }
        identities |= {
            each.corrections[k].identity
            for each in (old, new)
            for k in keys & each.corrections.keys()
        }
        self._queue.cancel()
        self._has_paused = not keys
        for path, result in self._known.items():
            if result.identity in identities or result.digest in keys:
                self._outdated[path] = True
        return self._continue()

    def _follow_lessons(self, old: Document, new: Document) -> None:
        """Undoing and removing teach nothing, and finishing a recording changes every result."""
        before, after = _answers(old), _answers(new)
        if before != after:
            is_no_news = self._session.history.redo_label or recording_of(old.graph)
            self._lesson = object() if after - before and not is_no_news else None
            for path in self.changed:
                self._known[path] = replace(self._known[path], earlier=None)

    def _photos_changed(self) -> None:
        photos = self._session.photos
        for gone in self._known.keys() - set(photos):
            del self._known[gone]
        self._outdated = {
            p: self._outdated.get(p, True)
            for p in photos
            if p in self._outdated or p not in self._known
        }
        self._continue()

    def _continue(self) -> None:
        document = self._session.document
        if self._queue.is_busy or not (
            self._outdated and document.graph.output and self._may_run()
        ):
            return
        visible = (path for path in self._visible if path in self._outdated)
        others = () if recording_of(document.graph) else self._outdated
        if batch := {path: self[path] for path in islice(chain(visible, others), _BATCH_PHOTOS)}:
            pause, self._has_paused = _PAUSE_AFTER_A_CHANGE * (not self._has_paused), True
            self._queue.submit(
                partial(self._make, document, self._lesson, batch, pause), self._arrived
            )

    def _make(
        self, document: Document, lesson: object, batch: dict[Path, Result], pause: float, job: Job
    ) -> dict[Path, Result]:
        job.pause(pause)
        made, deadline = {}, time.monotonic() + _BATCH_SECONDS
        planner = DocumentPlanner(document)
        for path, known in batch.items():
            job.pause()
            try:
                snapshot = Snapshot(document, self._evaluator, path)
                made[path] = _result(snapshot, planner, known, lesson, job)
            except Cancelled:
                raise
            except Exception as error:  # One photo's fault must not stop the others.
                made[path] = Result(error=str(error))
            planner.forget()
            if time.monotonic() > deadline:
                break
        return made

    def _arrived(self, made: dict[Path, Result]) -> None:
        for path in made.keys() & self._outdated.keys():
            self._known[path] = made[path]
            del self._outdated[path]
        self._session.notify(Change.RESULTS)


_NONE = Result()


def _result(
    snapshot: Snapshot, planner: DocumentPlanner, known: Result, lesson: object, job: Job
) -> Result:
    photo, output = snapshot.require_photo(), snapshot.document.output()
    key = key_of(
        photo.digest,
        review_key(planner, output, photo),
        planner.task(output, Context(photo, SIZE)).key,
    )
    if key == known.key:
        return replace(known, lesson=lesson)
    frame = snapshot.frame(output, SIZE, job, compare=True)
    original = PackedPicture.of(Picture(frame.before or frame.picture.base))
    if frame.error:
        return Result(
            original=original, error=frame.error, digest=photo.digest, identity=photo.identity
        )
    picture = PackedPicture.of(frame.picture)
    is_lesson = snapshot.document.key_for(photo) in snapshot.document.lessons
    is_comparable = known.identity == photo.identity and not is_lesson
    taught_since = is_comparable and lesson not in (None, known.lesson)
    differs = taught_since and picture and known.picture and not picture.looks_like(known.picture)
    seen = review(planner, output, photo, snapshot.evaluator, job.cancel)
    earlier = known.picture if differs else None
    return Result(picture, original, earlier, seen, "", photo.digest, photo.identity, key, lesson)


def _answers(document: Document) -> Counter[tuple[str, str]]:
    """All that its lessons teach, whatever the learners are named."""
    lessons = document.lessons.items()
    return Counter(
        (key, each.digest) for key, lesson in lessons for each in lesson.answers.values()
    )
