"""The whole editor without its views: the session, the threads that work for it, and its files."""

import logging
import os
import zipfile
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from photograft.batch.discover import find_photos
from photograft.editor.model.display.pictures import Picture
from photograft.editor.model.jobs.embeddings import Embeddings
from photograft.editor.model.jobs.previews import Previews
from photograft.editor.model.jobs.queues import CallSoon, Job, JobQueue
from photograft.editor.model.jobs.results import Results
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.jobs.thumbnails import Thumbnails
from photograft.editor.model.state.place import Place
from photograft.editor.model.state.recovery import Autosave, Manifest, Recoverable
from photograft.editor.model.state.session import Change, Edit, Session
from photograft.engine.evaluator import Evaluator
from photograft.errors import FileError, PhotograftError
from photograft.io.graphs import shipped
from photograft.io.graphs.reader import load_document
from photograft.io.graphs.writer import save_document
from photograft.samples import sample_photos
from photograft.teaching.damage import problems
from photograft.teaching.document import Document

T = TypeVar("T")

ProgressCallback = Callable[..., None]
"""Call it after each step, or with `more=` new steps, as a progress bar is called."""

_LOGGERS = "photograft", "photograft_nodes"
_PAUSE_BEFORE_AUTOSAVE = 1.0


class Operation(NamedTuple):
    """Long work that the user asked for, and may cancel."""

    title: str
    done: int = 0
    total: int = 0


class _Announcer(logging.Handler):
    """Passes on warnings, such as the size of a download that is about to begin."""

    def __init__(self, show: Callable[[str], object]) -> None:
        super().__init__()
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self._show(record.getMessage())
        elif logging.lastResort:  # A traceback still belongs on the terminal.
            logging.lastResort.handle(record)


class Controller:
    """Owns the session and the job queues, and applies the results of jobs to the session."""

    def __init__(self, evaluator: Evaluator, call_soon: CallSoon, state_folder: Path) -> None:
        self.session, self.evaluator, self._call_soon = Session(), evaluator, call_soon
        self._queues: list[JobQueue] = []
        self._quick, self._slow = self.new_queue(), self.new_queue()
        self.previews = Previews(self.session, evaluator, self._quick, self._slow)
        self.thumbnails = Thumbnails(self.session, self.new_queue())
        self.autosave = Autosave(state_folder / "recovery")
        self.operation: Operation | None = None
        self._waiting: deque[Callable[[], None]] = deque()
        self._serial = self.new_queue(self._start_next)
        self._operations = self.new_queue(self._operation_changed)
        self._autosaves = self.new_queue()
        self.embeddings = Embeddings(self.session, evaluator, self.new_queue())
        self.results = Results(
            self.session,
            evaluator,
            self.new_queue(),
            lambda: self.is_up_to_date and not (self._slow.is_busy or self.embeddings.is_computing),
        )
        self.previews.stand_in = self.small_picture
        self.session.subscribe(Change.DOCUMENT | Change.FILE, self._queue_autosave)
        self._warnings = _Announcer(lambda text: call_soon(partial(self.session.show_hint, text)))
        for package in _LOGGERS:
            logging.getLogger(package).addHandler(self._warnings)

    @property
    def is_busy(self) -> bool:
        return any(queue.is_busy for queue in self._queues if queue is not self._autosaves)

    @property
    def is_up_to_date(self) -> bool:
        """Whether the viewer shows all that the user has done, if only as a preview."""
        return not (self._serial.is_busy or self._quick.is_busy or self.embeddings.is_awaited)

    def new_queue(self, also: Callable[[], None] = lambda: None) -> JobQueue:
        def busy_changed() -> None:
            also()
            self.session.notify(Change.WORK)

        self._queues.append(JobQueue(self._call_soon, self.session.show_error, busy_changed))
        return self._queues[-1]

    def close(self) -> None:
        for queue in self._queues:
            queue.cancel()
        for queue in self._queues:
            queue.close()
        self.autosave.clear()
        for package in _LOGGERS:
            logging.getLogger(package).removeHandler(self._warnings)

    def reload(self) -> None:
        """Follow files that were changed while the user was in another program."""
        self.thumbnails.reload()
        self.previews.refresh()
        self.results.reload()

    def small_picture(self, path: Path) -> Picture | None:
        """A photo's result if one has been made, or else its thumbnail if that has been read."""
        result = self.results[path].picture
        return result.unpack() if result else self.thumbnails.known(path).picture

    def enqueue(self, work: Callable[[Snapshot, Job], T], done: Callable[[T], object]) -> None:
        """Work on the present photo, and on the document as all earlier such work leaves it."""
        photo, lesson = self.session.photo_path, self.session.lesson

        def start() -> None:
            snapshot = Snapshot(self.session.document, self.evaluator, photo, lesson)
            self._serial.submit(partial(work, snapshot), done)

        self._waiting.append(start)
        self._start_next()

    def compute_edit(
        self,
        label: str,
        work: Callable[[Snapshot, Job], Edit],
        then: Callable[[], object] = lambda: None,
        gesture: object = None,
    ) -> None:
        """An undoable change that takes computing."""
        history = self.session.history

        def done(edit: Edit) -> None:
            if self.session.history is history and self.session.apply(label, edit, gesture):
                then()

        self.enqueue(work, done)

    def start_operation(
        self, title: str, work: Callable[[Job, ProgressCallback], T], done: Callable[[T], object]
    ) -> None:
        if self.operation:
            self.session.show_hint(f"{self.operation.title} is still under way.")
            return

        def advanced(done: int, total: int) -> None:
            if self.operation:
                self.operation = Operation(title, done, total)
                self.session.notify(Change.WORK)

        def begin(job: Job) -> T:
            return work(job, job.counter(advanced))

        self.operation = Operation(title)
        self._operations.submit(begin, done)

    def cancel_operation(self) -> None:
        if self.operation:
            self._operations.cancel()
            self.session.show_message(
                f"{self.operation.title} was cancelled. What was finished is kept."
            )

    def open(self, graph: str | Path, then: Callable[[], object] = lambda: None) -> None:
        """Open a file, or an unsaved copy of a shipped graph or of an export."""

        def read(*_: object) -> tuple[Document, str, Path | None]:
            path = shipped.find_graph(graph).resolve()
            document = load_document(path)
            # An export has no room for lessons or verdicts, so saving asks for another name.
            is_copy = path.is_relative_to(shipped.FOLDER.resolve()) or zipfile.is_zipfile(path)
            return document, path.stem, None if is_copy else path

        def opened(found: tuple[Document, str, Path | None]) -> None:
            self.session.open(*found)
            then()
            if amiss := problems(found[0]):
                self.session.show_message(" ".join(amiss), is_error=True)

        self.enqueue(read, opened)

    def return_to(self, place: Place, folder: Path) -> None:
        """Show the photos that a graph in a folder was left with."""
        sources = [folder / name for name in place.sources]

        def find(*_: object) -> tuple[list[Path], list[Path]]:
            present = [source for source in sources if source.exists()]
            return present, [photo.path for photo in find_photos(present)]

        def show(found: tuple[list[Path], list[Path]]) -> None:
            session, (present, photos) = self.session, found
            without, current = {folder / name for name in place.without}, folder / place.photo
            if photos := [path for path in photos if path not in without]:
                session.sources, session.photos = present, photos
                session.show_photo(current if current in photos else photos[0])
                session.set_photos(photos)
                session.taken_out = without
            if missing := [source for source in sources if source not in present]:
                session.show_hint(f"{missing[0]} is no longer there. Add the photos again.")

        self.enqueue(find, show)

    def add_photos(self, sources: Sequence[Path]) -> None:
        def find(*_: object) -> list[Path]:
            if found := find_photos(sources):
                return [photo.path.absolute() for photo in found]
            raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")

        def add(photos: list[Path]) -> None:
            samples = set(sample_photos().values())
            if not samples.issuperset(photos):  # They only stood in for the user's own.
                self.session.photos = [p for p in self.session.photos if p not in samples]
                self.session.sources = [p for p in self.session.sources if p not in samples]
            self.session.sources = [*self.session.sources, *(s.absolute() for s in sources)]
            self.session.add_photos(photos)
            self.previews.refresh()

        self.enqueue(find, add)

    def save(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        session, path = self.session, path.resolve()
        place = Place.of(session, path.parent).to_json()

        def write(snapshot: Snapshot, job: Job) -> tuple[Document, Document]:
            is_ours = path == session.path
            base = replace(session.saved, editor=session.saved_place) if is_ours else None
            return snapshot.document, save_document(
                replace(snapshot.document, editor=place), path, base
            )

        def written(documents: tuple[Document, Document]) -> None:
            ours, merged = documents
            session.maker, session.saved = session.maker.saved_as(path), ours
            session.saved_place = merged.editor
            if merged != ours and session.document is ours:
                session.saved = merged
                session.apply("Take in changes made elsewhere", lambda _: merged)
            session.notify(Change.FILE)
            session.show_message(f"Saved {path}.")
            then()

        self.enqueue(write, written)

    def recover(self, recoverable: Recoverable) -> None:
        manifest = recoverable.manifest

        def read(*_: object) -> tuple[Document, Document]:
            documents = recoverable.read()
            self.autosave.write(*documents, manifest)
            recoverable.discard()
            return documents

        def restore(documents: tuple[Document, Document]) -> None:
            path = Path(os.fsdecode(manifest.path)) if manifest.path else None
            self.session.open(documents[0], os.fsdecode(manifest.name), path, documents[1])
            self.session.sources = [Path(os.fsdecode(each)) for each in manifest.sources]
            self.session.add_photos(Path(os.fsdecode(photo)) for photo in manifest.photos)

        self.enqueue(read, restore)

    def _start_next(self) -> None:
        if self._waiting and not self._serial.is_busy:
            self._waiting.popleft()()

    def _operation_changed(self) -> None:
        if not self._operations.is_busy:
            self.operation = None

    def _queue_autosave(self) -> None:
        session = self.session
        document, saved = session.document, session.saved
        name, path, photos, sources = session.name, session.path, session.photos, session.sources

        def write(job: Job) -> None:
            if document is saved:
                return self.autosave.clear()
            job.pause(_PAUSE_BEFORE_AUTOSAVE)
            manifest = Manifest(
                os.fsencode(name),
                bytes(path) if path else None,
                [*map(bytes, photos)],
                [*map(bytes, sources)],
            )
            try:
                return self.autosave.write(document, saved, manifest)
            except (OSError, PhotograftError) as error:
                raise FileError(f"Autosave failed. {error}") from error

        self._autosaves.cancel()
        self._autosaves.submit(write)
