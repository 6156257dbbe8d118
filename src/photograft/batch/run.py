"""A batch: one graph on many photos, where a bad photo never stops the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal, NamedTuple

from photograft.batch.destinations import destinations, result_suffix
from photograft.batch.discover import find_photos
from photograft.batch.ledger import Ledger, Record
from photograft.batch.originals import Originals
from photograft.batch.render import Order, Rendered, Renderer
from photograft.batch.workers import Workers, spread
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.task import content_digest
from photograft.errors import FileError, WorkerCrashError
from photograft.io.atomic import remove_abandoned, write_atomically
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import LOSSLESS_SUFFIX
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review
from photograft.teaching.teach import fit_all


@dataclass(frozen=True)
class Job:
    """One photo of a batch, and the file that its result goes to."""

    source: Path | None
    """None for a graph that needs no photo."""
    destination: Path


@dataclass(frozen=True)
class Outcome:
    """What became of one photo of a batch.

    Attributes
    ----------
    job
        The photo, as `source`, and its result's file, as `destination`.
    state
        "unchanged" if an earlier run wrote just this result. "pending" in a dry run.
    review
        The result's `confidence` and `flags`.
    error
        Why it failed. It names the photo.

    Examples
    --------
    >>> outcome = Outcome(Job(Path("a.jpg"), Path("out/a.jpg")), "written")
    >>> outcome.job.destination.name, outcome.review.flags
    ('a.jpg', ())
    """

    job: Job
    state: Literal["written", "pending", "unchanged", "failed"]
    review: Review = Review()
    error: str = ""


class Batch:
    """Making one raises if the graph or the call is wrong, before any work is done."""

    def __init__(
        self,
        document: Document,
        sources: Sequence[Path],
        folder: Path,
        *,
        node: str | None = None,
        format: str | None = None,
        overwrite: bool = False,
        name: str = "result",
    ) -> None:
        require_undamaged(document)
        self._planner = DocumentPlanner(document)
        self._output = document.output(node)
        self._planner.check_runnable(self._output, has_photo=bool(sources))
        self._folder, self._overwrite, self._name = folder, overwrite, name
        suffix = result_suffix(document.flat.output_type(self._output), format)
        if folder.exists() and not folder.is_dir():
            raise FileError(f"The output folder {folder} is a file.")
        self.jobs = [Job(None, folder / f"{name}{suffix or LOSSLESS_SUFFIX}")]
        if sources:
            photos = find_photos(sources, skip=folder)
            if not photos:
                raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")
            files = destinations(photos, folder, suffix)
            self.jobs = [Job(photo.path, file) for photo, file in zip(photos, files, strict=True)]
        self._originals = Originals(
            document.flat, sources, [j.source for j in self.jobs if j.source]
        )
        ledger = Ledger(folder) if overwrite else None
        for job in self.jobs:
            self._originals.refuse_if_read(job.destination)
            if ledger:
                self._originals.refuse_if_among_them(job.destination, ledger)
        self._ambiguous = self._originals.shared_files()

    def fit(self, evaluator: Evaluator, listener: Listener | None = None) -> None:
        """Fit the learners that the result needs, so that a fault in them shows once."""
        fit_all(self._planner.document, evaluator, listener, output=self._output)

    def plan(self) -> Iterator[Outcome]:
        """What a run would do, without doing it."""
        ledger = Ledger(self._folder)
        for job in self.jobs:
            found = self._examine(job, ledger)
            yield found if isinstance(found, Outcome) else Outcome(job, "pending")

    def run(
        self, evaluator: Evaluator, cancel: Event | None = None, workers: Workers = Workers()
    ) -> Iterator[Outcome]:
        """Do each job that an earlier run has not done in just the same way.

        Workers only compute. Every file is written here, so a killed worker leaves nothing behind.
        """
        ledger, renderer = (
            Ledger(self._folder),
            Renderer(self._planner.document, self._output, evaluator, cancel),
        )
        settled: deque[Outcome] = deque()
        keys: dict[int, str] = {}

        def orders() -> Iterator[Order]:
            for index, job in enumerate(self.jobs):
                if isinstance(found := self._examine(job, ledger), Outcome):
                    settled.append(found)
                else:
                    photo, keys[index] = found
                    yield Order(index, photo, job.destination.suffix)

        for folder in {job.destination.parent for job in self.jobs}:
            remove_abandoned(folder)
        for order, done in spread(_render, renderer, orders(), len(self.jobs), workers):
            job, key = self.jobs[order.index], keys.pop(order.index)
            if isinstance(done, WorkerCrashError):
                settled.append(_failed(job, str(done)))
            else:
                photo = order.photo and order.photo.known_as(done.identity)
                settled.append(self._write(job, photo, key, done.rendered, ledger))
            while settled:
                yield settled.popleft()
        yield from settled

    def _examine(self, job: Job, ledger: Ledger) -> Outcome | tuple[PhotoFile | None, str]:
        """The job's outcome if there is nothing to compute, and else its photo and its key."""
        if job.source in self._ambiguous:
            return Outcome(job, "failed", error=self._ambiguous[job.source])
        try:
            photo = PhotoFile.at(job.source.absolute()) if job.source else None
            if photo and (identity := ledger.identity_of(photo.digest)):
                key = self._key(photo := photo.known_as(identity))
            else:  # Decoding is for the workers, so until then it is known by its bytes alone.
                key = self._key(photo and photo.known_as(photo.digest))
            for record in ledger.records_of(job.destination):
                if record.key == key:
                    return Outcome(job, "unchanged", Review(record.confidence, record.flags))
            self._require_ours(job, photo, ledger)
        except FileError as error:
            return _failed(job, str(error))
        except OSError as error:
            return _failed(job, f"Cannot write {job.destination}: {error.strerror}.")
        return photo, key

    def _key(self, photo: PhotoFile | None) -> str:
        try:
            return self._planner.task(self._output, Context(photo)).key
        finally:
            self._planner.forget()

    def _require_ours(self, job: Job, photo: PhotoFile | None, ledger: Ledger) -> None:
        """Raise unless the destination is free, or is a result that was made from this picture."""
        self._originals.refuse_if_among_them(job.destination, ledger)
        if self._overwrite or not job.destination.exists():
            return
        earlier = ledger.records_of(job.destination)
        if any(r.source_content == (photo.digest if photo else self._name) for r in earlier):
            return
        if not (photo and any(r.source_identity == photo.identity for r in earlier)):
            raise FileError(
                f"{job.destination} exists, and is not an earlier result for this photo. "
                "Use --overwrite to replace it."
            )

    def _write(
        self, job: Job, photo: PhotoFile | None, key: str, rendered: Rendered, ledger: Ledger
    ) -> Outcome:
        if rendered.error:
            return _failed(job, rendered.error)
        if photo and self._planner.document.key_for(photo) != photo.digest:
            key = self._key(photo)  # Its picture turned out to have answers of its own.
        record = Record(
            file=ledger.name_of(job.destination),
            key=key,
            source_content=photo.digest if photo else self._name,
            source_identity=photo.identity if photo else "",
            content=content_digest(rendered.content),
            confidence=rendered.review.confidence,
            flags=rendered.review.flags,
        )
        try:
            ledger.catch_up()  # Another run may have written there while we computed.
            self._require_ours(job, photo, ledger)
            ledger.add(record)
            write_atomically(job.destination, rendered.content)
        except FileError as error:
            return _failed(job, str(error))
        return Outcome(job, "written", rendered.review)


class _Done(NamedTuple):
    rendered: Rendered
    identity: str


def _render(renderer: Renderer, order: Order) -> _Done:
    rendered = renderer.render(order)
    try:
        return _Done(rendered, order.photo.identity if order.photo and not rendered.error else "")
    except FileError as error:
        return _Done(Rendered(error=str(error)), "")


def _failed(job: Job, message: str) -> Outcome:
    """The message names the photo just once."""
    named = job.source is None or str(job.source.absolute()) in message
    return Outcome(job, "failed", error=message if named else f"{job.source}: {message}")
