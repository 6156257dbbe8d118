"""Keeping what the views show up to date: a quick preview first, the rest when the user pauses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from photograft.editor.model.display.pictures import Picture, Style
from photograft.editor.model.display.results import Frame, Summary
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import PREVIEW_SIZE, Snapshot
from photograft.editor.model.state.session import Change, Session
from photograft.engine.cache import GIGABYTE, MISSING, Cache, DiskCache, MemoryCache
from photograft.engine.context import Photo
from photograft.engine.evaluator import Evaluator, Listener, Progress
from photograft.engine.graph import Socket
from photograft.errors import PhotograftError
from photograft.values import Image, Mask, codec

_PAUSE_BEFORE_THUMBNAILS = 0.12
_PAUSE_BEFORE_FULL_SIZE = 0.3


class PreviewCache(Cache):
    """Full-size results have a budget of their own, so that they never push out the previews."""

    LARGE = 32 * 2**20
    _QUICK = 0.02
    """A large image that took no longer is only a promise to draw it. Such promises count at their
    full size, and the few that each edit makes would push out the photo and its masks."""

    def __init__(self, disk: DiskCache | None, budget: int = GIGABYTE) -> None:
        """`budget` is in bytes, for each of the two."""
        super().__init__(budget, disk)
        self._large = MemoryCache(budget)

    def get(self, key: str) -> Any:
        value = self._large.get(key)
        if isinstance(value, Mask):
            # It has outlasted one edit, as under a slider, and would be drawn anew for each.
            # Its size is already counted as if it were whole.
            value.drawn()
        return super().get(key) if value is MISSING else value

    def put(self, key: str, value: Any, seconds: float = float("inf")) -> None:
        if (size := codec.size_in_memory(value)) <= self.LARGE:
            super().put(key, value, seconds)
        elif seconds > self._QUICK or not isinstance(value, Image):
            self._large.put(key, value, size)


class _DragCache(Cache):
    """Keeps the quick results of a drag apart, and only the latest.

    They would push out all else, and memory that is reused is much faster than memory that is new.
    """

    def __init__(self, lasting: Cache) -> None:
        self._lasting, self._latest = lasting, MemoryCache(48 * 2**20)
        self.memory, self.disk = lasting.memory, lasting.disk

    def get(self, key: str) -> Any:
        value = self._latest.get(key)
        return self._lasting.get(key) if value is MISSING else value

    def put(self, key: str, value: Any, seconds: float = float("inf")) -> None:
        if seconds < 0.1 and 2**20 < (size := codec.size_in_memory(value)) < PreviewCache.LARGE:
            self._latest.put(key, value, size)
        else:
            self._lasting.put(key, value, seconds)


@dataclass(frozen=True)
class Run:
    """The last time that a node was computed."""

    seconds: float = 0.0
    is_running: bool = False
    is_fresh: bool = True
    """Whether the latest change made it run."""

    def __add__(self, other: "Run") -> "Run":
        """Those of a group's nodes add up."""
        running, fresh = self.is_running or other.is_running, self.is_fresh or other.is_fresh
        return Run(self.seconds + other.seconds, running, fresh)


class Previews:
    def __init__(
        self, session: Session, evaluator: Evaluator, quick: JobQueue, slow: JobQueue
    ) -> None:
        self.session, self.evaluator, self._quick, self._slow = session, evaluator, quick, slow
        self.frame = Frame()
        self.runs: dict[str, Run] = {}
        self.summaries: dict[str, Summary] = {}
        self.compare = False
        self.style = Style()
        self.when_idle: list[Callable[[Snapshot, JobQueue], None]] = []
        """Each may queue jobs for when the picture is done. The next change cancels them."""
        self.stand_in: Callable[[Path], Picture | None] = lambda _: None
        """Gives a small picture to show while a photo is loading."""
        self._viewed: Socket | None = None
        self._latest: Snapshot | None = None
        self._in_a_drag = Evaluator(_DragCache(evaluator.cache), evaluator.threads)
        session.subscribe(Change.OPENED | Change.PHOTO, self._forget)
        session.subscribe(Change.DOCUMENT | Change.PHOTO, self._age_runs)
        session.subscribe(Change.DOCUMENT | Change.PHOTO, self.refresh)
        session.subscribe(Change.FOCUS, self._focus_changed)

    def snapshot(self) -> Snapshot:
        session = self.session
        return Snapshot(session.document, self.evaluator, session.photo_path, session.lesson)

    def refresh(self) -> None:
        snapshot = self.snapshot()
        if (
            self.session.dragging
            and self._latest
            and self._latest.document is not snapshot.document
        ):
            snapshot = replace(snapshot, evaluator=self._in_a_drag)
        self._latest, self._viewed = snapshot, self.session.viewed
        viewed, style, compare, last = self.session.viewed, self.style, self.compare, self.frame
        render = partial(snapshot.frame, viewed, style=style, compare=compare)

        def preview(job: Job) -> Frame:
            try:
                job.report(self._photo_read, snapshot, snapshot.photo)
                if last.key == snapshot.frame_key(viewed, style, compare):
                    return last
                return render(PREVIEW_SIZE, job, self._listener(job))
            except PhotograftError as error:
                return Frame(error=str(error))

        def shown(frame: Frame) -> None:
            self._show(frame)
            if snapshot is self._latest:
                self._slow.submit(partial(self._summarise, snapshot))
                if not (frame.error or frame.is_full_size):
                    self._slow.submit(refine, self._show)
                for submit in self.when_idle:
                    submit(snapshot, self._slow)

        def refine(job: Job) -> Frame:
            job.pause(_PAUSE_BEFORE_FULL_SIZE)
            return render(None, job)

        self._slow.cancel()
        # Were each movement to cancel the last, a drag would show nothing until it ended.
        self._quick.cancel(spare_running=self.session.dragging)
        self._quick.submit(preview, shown)

    def _focus_changed(self) -> None:
        if self.session.viewed != self._viewed:
            self.refresh()

    def _summarise(self, snapshot: Snapshot, job: Job) -> None:
        job.pause(_PAUSE_BEFORE_THUMBNAILS)
        try:
            for some in snapshot.summaries(job, self._listener(job)):
                job.report(self._summarised, some)
        except PhotograftError:
            return  # The photo cannot be read, which the viewer already says.

    def _listener(self, job: Job) -> Listener:
        def follow(progress: Progress) -> None:
            if progress.state in ("running", "done", "failed"):
                job.report(self._progressed, progress)

        return follow

    def _photo_read(self, snapshot: Snapshot, photo: Photo | None) -> None:
        if not snapshot.lesson and photo != self.session.photo:
            self.session.photo_read(photo)

    def _progressed(self, progress: Progress) -> None:
        earlier = self.runs.get(progress.task.node, Run())
        seconds = progress.seconds + earlier.seconds * earlier.is_fresh
        self.runs[progress.task.node] = Run(seconds, progress.state == "running")
        if not (self._latest and self._latest.evaluator is self._in_a_drag):
            self.session.notify(Change.RUNS)

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        self.session.notify(Change.FRAME)

    def _summarised(self, summaries: dict[str, Summary]) -> None:
        changed = {p: s for p, s in summaries.items() if s is not self.summaries.get(p)}
        stopped = [p for p in summaries if p in self.runs and self.runs[p].is_running]
        self.runs |= {path: replace(self.runs[path], is_running=False) for path in stopped}
        self.summaries |= changed
        self.session.notify(Change.SUMMARIES if changed or stopped else Change.RUNS)

    def _age_runs(self) -> None:
        self.runs = {path: Run(run.seconds, is_fresh=False) for path, run in self.runs.items()}

    def _forget(self) -> None:
        self.summaries, self.runs = {}, {}
        path = None if self.session.lesson else self.session.photo_path
        picture = (self.stand_in(path) if path else None) or Picture()
        self._show(Frame(picture, caption="Loading…", is_pending=True))
        self.session.notify(Change.SUMMARIES)
