"""A batch: one graph on many photos, where a bad photo never stops the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Literal

from photograft.batch.destinations import destinations, result_suffix
from photograft.batch.discover import find_photos
from photograft.batch.ledger import Ledger, Record
from photograft.batch.render import Order, Rendered, Renderer
from photograft.batch.workers import WorkerCrashError, Workers, spread
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.task import content_digest, key_of
from photograft.errors import FileError
from photograft.io.atomic import remove_abandoned, write_atomically
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import LOSSLESS_SUFFIX
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review
from photograft.teaching.teach import fit_all


@dataclass(frozen=True)
class Job:
    source: Path | None
    """None for a graph that needs no photo."""
    destination: Path


@dataclass(frozen=True)
class Outcome:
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
        records: dict[int, Record] = {}

        def orders() -> Iterator[Order]:
            for index, job in enumerate(self.jobs):
                if isinstance(found := self._examine(job, ledger), Outcome):
                    settled.append(found)
                else:
                    photo, records[index] = found
                    yield Order(index, photo, job.destination.suffix)

        for folder in {job.destination.parent for job in self.jobs}:
            remove_abandoned(folder)
        for order, rendered in spread(Renderer.render, renderer, orders(), len(self.jobs), workers):
            settled.append(
                self._write(self.jobs[order.index], rendered, records.pop(order.index), ledger)
            )
            while settled:
                yield settled.popleft()
        yield from settled

    def _examine(self, job: Job, ledger: Ledger) -> Outcome | tuple[PhotoFile | None, Record]:
        """The job's outcome if there is nothing to compute, and else its photo and its record."""
        try:
            photo = PhotoFile.at(job.source.absolute()) if job.source else None
            wanted = Record(
                file=key_of(job.destination.relative_to(self._folder).as_posix()),
                key=self._planner.task(self._output, Context(photo)).key,
                source_path=key_of(str(photo.path.resolve()) if photo else self._name),
                source_content=photo.digest if photo else self._name,
            )
            earlier = ledger.records_of(wanted.file, job.destination)
        except FileError as error:
            return _failed(job, str(error))
        finally:
            self._planner.forget()
        if same := next((record for record in earlier if record.key == wanted.key), None):
            return Outcome(job, "unchanged", Review(same.confidence, same.flags))
        if job.destination.exists() and not (
            self._overwrite or any(map(wanted.same_source, earlier))
        ):
            return _failed(
                job,
                f"{job.destination} exists, and is not an earlier result for this photo. "
                "Use --overwrite to replace it.",
            )
        return photo, wanted

    def _write(
        self, job: Job, rendered: Rendered | WorkerCrashError, record: Record, ledger: Ledger
    ) -> Outcome:
        if isinstance(rendered, WorkerCrashError):
            return _failed(job, str(rendered))
        if rendered.error:
            return _failed(job, rendered.error)
        try:
            ledger.add(
                replace(record, content=content_digest(rendered.content), **vars(rendered.review))
            )
            write_atomically(job.destination, rendered.content)
        except FileError as error:
            return _failed(job, str(error))
        return Outcome(job, "written", rendered.review)


def _failed(job: Job, message: str) -> Outcome:
    """The message names the photo just once."""
    named = job.source is None or str(job.source.absolute()) in message
    return Outcome(job, "failed", error=message if named else f"{job.source}: {message}")
