"""A batch: one graph on many photos, where a bad photo never stops the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal

from photograft.batch.destinations import destinations, result_suffix
from photograft.batch.discover import find_photos
from photograft.batch.ledger import Ledger, Record
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, Listener, NodeError
from photograft.engine.task import content_digest, key_of
from photograft.errors import FileError, PhotograftError
from photograft.files.atomic import write_atomically
from photograft.files.models import ModelError
from photograft.files.read import PhotoFile
from photograft.files.write import LOSSLESS_SUFFIX, encode_value
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review
from photograft.values import Strokes


@dataclass(frozen=True)
class Job:
    source: Path | None
    """None for a graph that needs no photo."""
    destination: Path


@dataclass(frozen=True)
class Outcome:
    job: Job
    state: Literal["written", "unchanged", "failed"]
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
        self._folder, self._overwrite = folder, overwrite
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
        used = self._planner.learners_for(self._output)
        evaluator.values([*filter(None, map(self._planner.model, used))], listener)

    def run(self, evaluator: Evaluator, cancel: Event | None = None) -> Iterator[Outcome]:
        """Do each job that an earlier run has not done in just the same way."""
        ledger = Ledger(self._folder)
        for job in self.jobs:
            try:
                yield self._do(job, ledger, evaluator, cancel)
            except PhotograftError as error:
                if isinstance(error.__cause__, ModelError):  # It would fail every photo alike.
                    raise error.__cause__ from None
                yield Outcome(job, "failed", error=_explained(error, job))
            self._planner.forget()

    def _do(self, job: Job, ledger: Ledger, evaluator: Evaluator, cancel: Event | None) -> Outcome:
        photo = PhotoFile.at(job.source) if job.source else None
        task = self._planner.task(self._output, Context(photo))
        file = key_of(job.destination.relative_to(self._folder).as_posix())
        source_path = key_of(str(job.source and job.source.resolve()))
        source_content = photo.digest if photo else ""
        records = ledger.records_of(file, job.destination)
        if same := next((record for record in records if record.key == task.key), None):
            return Outcome(job, "unchanged", Review(same.confidence, same.flags))
        ours = any(
            source_path == r.source_path or source_content == r.source_content for r in records
        )
        if job.destination.exists() and not (ours or self._overwrite):
            raise FileError(
                f"{job.destination} exists, and is not an earlier result for this photo. "
                "Use --overwrite to replace it."
            )
        [value] = evaluator.values([task], cancel=cancel)
        seen = review(self._planner, self._output, photo, evaluator, cancel)
        shape = photo.load().shape if photo and isinstance(value, Strokes) else None
        content = encode_value(value, job.destination.suffix, shape)
        digests = file, content_digest(content), task.key, source_path, source_content
        ledger.add(Record(*digests, seen.confidence, seen.flags))
        write_atomically(job.destination, content)
        return Outcome(job, "written", seen)


def _explained(error: PhotograftError, job: Job) -> str:
    """The message, naming the photo just once."""
    if isinstance(error, NodeError) and str(job.source) in error.reason:
        return error.reason
    named = job.source is None or str(job.source) in str(error)
    return str(error) if named else f"{job.source}: {error}"
