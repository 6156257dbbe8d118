"""The whole editor without its views: the session, the threads that work for it, and its files."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from photograft.batch.discover import find_photos
from photograft.editor.model.jobs.previews import Previews
from photograft.editor.model.jobs.queues import Job, Lane, Post
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.jobs.thumbnails import Thumbnails
from photograft.editor.model.state.recovery import Autosave, Leftover, Note
from photograft.editor.model.state.session import Change, Edit, Session
from photograft.engine.evaluator import Evaluator
from photograft.errors import FileError, PhotograftError
from photograft.io.graphs import shipped
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.teaching.document import Document

T = TypeVar("T")

Advance = Callable[..., None]
"""Call it after each step, or with `more=` new steps, as a progress bar is called."""
"""Tells how many steps are done, and of how many."""

_PAUSE_BEFORE_AUTOSAVE = 1.0


class Chore(NamedTuple):
    """Long work that the user asked for, and may cancel."""

    title: str
    done: int = 0
    total: int = 0


class Studio:
    def __init__(self, evaluator: Evaluator, post: Post, state_folder: Path) -> None:
        self.session, self.evaluator, self._post = Session(), evaluator, post
        self._lanes: list[Lane] = []
        self._quick = self.lane()
        self.previews = Previews(self.session, evaluator, self._quick, self.lane())
        self.thumbnails = Thumbnails(self.session, self.lane())
        self.autosave = Autosave(state_folder / "recovery")
        self.chore: Chore | None = None
        self._turns: deque[Callable[[], None]] = deque()
        self._in_turn = self.lane(self._next_turn)
        self._chores = self.lane(self._chore_changed)
        self._autosaves = self.lane()
        self.session.on(Change.DOCUMENT | Change.FILE, self._queue_autosave)

    @property
    def is_busy(self) -> bool:
        return any(lane.is_busy for lane in self._lanes if lane is not self._autosaves)

    @property
    def is_up_to_date(self) -> bool:
        """Whether the viewer shows all that the user has done, if only as a preview."""
        return not (self._in_turn.is_busy or self._quick.is_busy)

    def lane(self, also: Callable[[], None] = lambda: None) -> Lane:
        def busy_changed() -> None:
            also()
            self.session.tell(Change.WORK)

        self._lanes.append(Lane(self._post, self.session.complain, busy_changed))
        return self._lanes[-1]

    def close(self) -> None:
        for lane in self._lanes:
            lane.cancel()
        for lane in self._lanes:
            lane.close()
        self.autosave.clear()

    def look_again(self) -> None:
        """Follow files that were changed while the user was in another program."""
        self.thumbnails.look_again()
        self.previews.refresh()

    def in_turn(self, work: Callable[[Snapshot, Job], T], done: Callable[[T], object]) -> None:
        """Work on the present photo, and on the document as all earlier such work leaves it."""
        photo, lesson = self.session.photo_path, self.session.lesson

        def start() -> None:
            snapshot = Snapshot(self.session.document, self.evaluator, photo, lesson)
            self._in_turn.submit(partial(work, snapshot), done)

        self._turns.append(start)
        self._next_turn()

    def compute_edit(
        self,
        label: str,
        work: Callable[[Snapshot, Job], Edit],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """An undoable change that takes computing."""
        history = self.session.history

        def done(edit: Edit) -> None:
            if self.session.history is history and self.session.apply(label, edit):
                then()

        self.in_turn(work, done)

    def start_chore(
        self, title: str, work: Callable[[Job, Advance], T], done: Callable[[T], object]
    ) -> None:
        if self.chore:
            self.session.say(f"{self.chore.title} is still under way.", is_error=True)
            return

        def advanced(steps: int, more: int) -> None:
            if self.chore:
                self.chore = Chore(title, self.chore.done + steps, self.chore.total + more)
                self.session.tell(Change.WORK)

        def begin(job: Job) -> T:
            return work(job, lambda steps=1, more=0: job.report(advanced, steps, more))

        self.chore = Chore(title)
        self._chores.submit(begin, done)

    def cancel_chore(self) -> None:
        if self.chore:
            self._chores.cancel()
            self.session.say(f"{self.chore.title} was cancelled. What was finished is kept.")

    def open(self, graph: str | Path) -> None:
        """Open a file, or an unsaved copy of a shipped graph."""

        def read(*_: object) -> tuple[Document, str, Path | None]:
            path = shipped.find_graph(graph).resolve()
            is_shipped = path.is_relative_to(shipped.FOLDER.resolve())
            return load_document(path), path.stem, None if is_shipped else path

        self.in_turn(read, lambda found: self.session.open(*found))

    def add_photos(self, sources: Sequence[Path]) -> None:
        def find(*_: object) -> list[Path]:
            if found := find_photos(sources):
                return [photo.path.absolute() for photo in found]
            raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")

        def add(photos: list[Path]) -> None:
            self.session.sources = [*self.session.sources, *(s.absolute() for s in sources)]
            self.session.add_photos(photos)
            self.previews.refresh()

        self.in_turn(find, add)

    def save(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        session, path = self.session, path.resolve()

        def write(snapshot: Snapshot, job: Job) -> tuple[Document, Document]:
            base = session.saved if path == session.path else None
            return snapshot.document, save_document(snapshot.document, path, base)

        def written(documents: tuple[Document, Document]) -> None:
            ours, merged = documents
            session.path, session.name, session.saved = path, path.stem, ours
            if merged != ours and session.document is ours:
                session.saved = merged
                session.apply("Take in changes made elsewhere", lambda _: merged)
            session.tell(Change.FILE)
            session.say(f"Saved {path}.")
            then()

        self.in_turn(write, written)

    def recover(self, leftover: Leftover) -> None:
        note = leftover.note

        def read(*_: object) -> tuple[Document, Document]:
            documents = leftover.read()
            self.autosave.write(*documents, note)
            leftover.discard()
            return documents

        def restore(documents: tuple[Document, Document]) -> None:
            path = Path(os.fsdecode(note.path)) if note.path else None
            self.session.open(documents[0], os.fsdecode(note.name), path, documents[1])
            self.session.add_photos(Path(os.fsdecode(photo)) for photo in note.photos)

        self.in_turn(read, restore)

    def _next_turn(self) -> None:
        if self._turns and not self._in_turn.is_busy:
            self._turns.popleft()()

    def _chore_changed(self) -> None:
        if not self._chores.is_busy:
            self.chore = None

    def _queue_autosave(self) -> None:
        session = self.session
        document, saved = session.document, session.saved
        name, path, photos = session.name, session.path, session.photos

        def write(job: Job) -> None:
            if document is saved:
                return self.autosave.clear()
            job.pause(_PAUSE_BEFORE_AUTOSAVE)
            note = Note(os.fsencode(name), bytes(path) if path else None, list(map(bytes, photos)))
            try:
                return self.autosave.write(document, saved, note)
            except (OSError, PhotograftError) as error:
                raise FileError(f"Autosave failed. {error}") from error

        self._autosaves.cancel()
        self._autosaves.submit(write)
