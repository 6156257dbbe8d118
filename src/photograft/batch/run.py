"""A batch: one graph on many photos, where a bad photo never stops the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Literal, NamedTuple

from photograft.batch.destinations import destinations, mask_file
from photograft.batch.discover import Found, find_photos
from photograft.batch.ledger import Ledger, Record
from photograft.batch.maker import Maker
from photograft.batch.originals import Originals, refusal
from photograft.batch.outputs import fixed_suffix, makes_transparent, masks_of
from photograft.batch.ownership import Ownership
from photograft.batch.render import Order, Rendered, Renderer
from photograft.batch.workers import Workers, spread
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.task import content_digest, key_of
from photograft.errors import FileError, PhotograftError, WorkerCrashError
from photograft.io.atomic import remove_abandoned, write_atomically
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.naming import filled, tells_photos_apart
from photograft.io.photos.read import PhotoFile
from photograft.io.same_file import require_switch
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review, review_key
from photograft.teaching.teach import fit_all


@dataclass(frozen=True)
class Job:
    """One photo of a batch, and the file that its result goes to."""

    source: Path | None
    """None for a graph that needs no photo."""
    destination: Path
    masks: tuple[Path, ...] = ()
    """The files of the masks that are written beside it."""

    @property
    def files(self) -> tuple[Path, ...]:
        return self.destination, *self.masks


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


class _Keys(NamedTuple):
    result: str
    review: str


class Batch:
    """Making one raises if the graph or the call is wrong, before any work is done."""

    def __init__(
        self,
        document: Document,
        sources: Sequence[Path],
        folder: Path,
        delivery: Delivery = Delivery(),
        *,
        node: str | None = None,
        overwrite: bool = False,
        maker: Maker | None = None,
    ) -> None:
        require_undamaged(document)
        require_switch("overwrite", overwrite)
        self._planner = DocumentPlanner(document)
        self._output = document.output(node)
        self._planner.check_runnable(self._output, has_photo=bool(sources))
        self._folder, self._overwrite, self._maker = folder, overwrite, maker or Maker()
        self._ownership = Ownership(self._maker, folder)
        self._delivery, self._delivery_key = delivery, delivery.key
        self._masks = masks_of(document.flat, self._output) if delivery.masks else {}
        if folder.exists() and not folder.is_dir():
            raise FileError(f"The output folder {folder} is a file.")
        ledger, found = Ledger(folder), find_photos(sources, skip=folder)
        # A shell's `*.jpg` also names the results that this graph wrote beside the photos.
        photos = [f for f in found if not self._ownership.is_own_result(f.path, ledger)] or found
        if sources and not photos:
            raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")
        self.jobs = self._jobs(photos)
        self._originals = Originals(
            document.flat, sources, [j.source for j in self.jobs if j.source]
        )
        for job in self.jobs:
            for file in job.files:
                self._originals.refuse_if_read(file)
                if (
                    overwrite
                    and self._originals.lies_among_them(file)
                    and not ledger.records_of(file)
                ):
                    raise refusal(file)

    def fit(self, evaluator: Evaluator, listener: Listener | None = None) -> None:
        """Fit the learners that the result needs, so that a fault in them shows once."""
        fit_all(self._planner.document, evaluator, listener, output=self._output)

    def plan(self, evaluator: Evaluator) -> Iterator[Outcome]:
        """What a run would do, without doing it."""
        ledger = Ledger(self._folder)
        for job in self.jobs:
            found = self._examine(job, ledger, evaluator)
            yield found if isinstance(found, Outcome) else Outcome(job, "pending")

    def run(
        self, evaluator: Evaluator, cancel: Event | None = None, workers: Workers = Workers()
    ) -> Iterator[Outcome]:
        """Do each job that an earlier run has not done in just the same way.

        Workers only compute. Every file is written here, so a killed worker leaves nothing behind.
        """
        ledger, document, masks = Ledger(self._folder), self._planner.document, self._masks.values()
        renderer = Renderer(document, self._output, [*masks], self._delivery, evaluator, cancel)
        settled: deque[Outcome] = deque()
        keys: dict[int, _Keys] = {}

        def orders() -> Iterator[Order]:
            for index, job in enumerate(self.jobs):
                if isinstance(
                    found := self._examine(job, ledger, evaluator, may_write=True), Outcome
                ):
                    settled.append(found)
                else:
                    photo, keys[index] = found
                    yield Order(index, photo, job.destination.suffix)

        for folder in {job.destination.parent for job in self.jobs}:
            remove_abandoned(folder)
        for order, done in spread(_render, renderer, orders(), len(self.jobs), workers):
            job, planned = self.jobs[order.index], keys.pop(order.index)
            if isinstance(done, WorkerCrashError):
                settled.append(_failed(job, str(done)))
            else:
                photo = order.photo and order.photo.known_as(done.identity)
                settled.append(self._write(job, photo, planned, done.rendered, ledger))
            while settled:
                yield settled.popleft()
        yield from settled

    def _jobs(self, photos: Sequence[Found]) -> list[Job]:
        flat, template = self._planner.graph, self._delivery.name
        if len(photos) > 1 and not tells_photos_apart(template):
            raise FileError(
                f"Every result would be named '{template}'. Add {{stem}} or {{number}}."
            )
        suffix = fixed_suffix(flat.output_type(self._output), self._delivery)
        transparent = makes_transparent(flat, self._output)

        def wanted(number: int, photo: Found) -> Path:
            ending = suffix or self._delivery.suffix_for(photo.path.suffix, transparent)
            name = filled(template, photo.path, self._maker.name, number)
            return photo.relative.parent / (name + ending)

        stand_in = Path(
            f"{self._maker.name}.png"
        )  # A graph without photos names its result itself.
        named = photos or [Found(stand_in, stand_in)]
        names = [wanted(number, photo) for number, photo in enumerate(named, 1)]
        files = destinations([photo.path for photo in named], names, self._masks)
        return [
            Job(
                photo.path if photos else None,
                self._folder / file,
                tuple(mask_file(self._folder / file, mask) for mask in self._masks),
            )
            for photo, file in zip(named, files, strict=True)
        ]

    def _examine(
        self, job: Job, ledger: Ledger, evaluator: Evaluator, may_write: bool = False
    ) -> Outcome | tuple[PhotoFile | None, _Keys]:
        """The job's outcome if there is nothing to draw, and else its photo and its keys."""
        if job.source and (problem := self._originals.ambiguous.get(job.source)):
            return Outcome(job, "failed", error=problem)
        try:
            photo = PhotoFile.at(job.source.absolute()) if job.source else None
            if photo and (identity := ledger.identity_of(photo.digest)):
                keys = self._keys(photo := photo.known_as(identity))
            else:  # Decoding is for the workers, so until then it is known by its bytes alone.
                keys = self._keys(photo and photo.known_as(photo.digest))
            earlier = {file: ledger.records_of(file) for file in job.files}
            same = [r for records in earlier.values() for r in records if r.key == keys.result]
            if len({record.file for record in same}) == len(earlier):
                known = next((r for r in same if r.review_key == keys.review), None)
                if known is None:  # The result stands, but a verdict or a threshold is new.
                    known = self._reviewed(same[0], photo, keys, evaluator)
                    if may_write:
                        ledger.add(known)
                return Outcome(job, "unchanged", Review(known.confidence, known.flags))
            for file, records in earlier.items():
                self._require_ours(file, records, photo)
        except PhotograftError as error:
            return _failed(job, str(error))
        except OSError as error:
            return _failed(job, f"Cannot write {job.destination}: {error.strerror}.")
        return photo, keys

    def _keys(self, photo: PhotoFile | None) -> _Keys:
        try:
            task = self._planner.task(self._output, Context(photo))
            result = key_of(task.key, self._delivery_key)
            return _Keys(result, review_key(self._planner, self._output, photo))
        finally:
            self._planner.forget()

    def _reviewed(
        self, record: Record, photo: PhotoFile | None, keys: _Keys, evaluator: Evaluator
    ) -> Record:
        try:
            seen = review(self._planner, self._output, photo, evaluator)
        finally:
            self._planner.forget()
        return replace(record, confidence=seen.confidence, flags=seen.flags, review_key=keys.review)

    def _require_ours(self, file: Path, earlier: list[Record], photo: PhotoFile | None) -> None:
        """Raise unless the file does not exist, or is this graph's result for this picture."""
        if not earlier and self._originals.lies_among_them(file):
            raise refusal(file)
        if not self._overwrite and file.exists():
            self._ownership.require_own(file, earlier, photo)

    def _write(
        self, job: Job, photo: PhotoFile | None, keys: _Keys, rendered: Rendered, ledger: Ledger
    ) -> Outcome:
        if rendered.error:
            return _failed(job, rendered.error)
        document = self._planner.document
        if photo and (
            document.key_for(photo) != photo.digest or photo.identity in document.records
        ):
            keys = self._keys(photo)  # Its picture turned out to have answers or steps of its own.
        try:
            ledger.catch_up()  # Another run may have written there while we computed.
            for file in job.files:
                self._require_ours(file, ledger.records_of(file), photo)
            for file, content in zip(job.files, rendered.contents, strict=True):
                record = Record(
                    file=ledger.name_of(file),
                    key=keys.result,
                    source_content=photo.digest if photo else "",
                    source_identity=photo.identity if photo else "",
                    content=content_digest(content),
                    confidence=rendered.review.confidence,
                    flags=rendered.review.flags,
                    review_key=keys.review,
                    made_by=self._ownership.made_by,
                )
                ledger.add(record)
                write_atomically(file, content, job.source if self._delivery.keep_date else None)
        except FileError as error:
            return _failed(job, str(error))
        return Outcome(job, "written", rendered.review)


class _Done(NamedTuple):
    rendered: Rendered
    identity: str


def _render(renderer: Renderer, order: Order) -> _Done:
    with ThreadPoolExecutor(1) as pool:  # It takes a decoding of its own, which is done meanwhile.
        identity = pool.submit(lambda: order.photo.identity if order.photo else "")
        rendered = renderer.render(order)
    try:
        return _Done(rendered, "" if rendered.error else identity.result())
    except FileError as error:
        return _Done(Rendered(error=str(error)), "")


def _failed(job: Job, message: str) -> Outcome:
    """The message names the photo just once."""
    named = job.source is None or str(job.source.absolute()) in message
    return Outcome(job, "failed", error=message if named else f"{job.source}: {message}")
