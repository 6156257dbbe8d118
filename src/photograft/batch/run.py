"""A batch: one graph on many photos, where a bad photo never stops the rest."""

from collections import deque
from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, starmap
from pathlib import Path
from threading import Event
from typing import Literal, NamedTuple

from photograft.batch.destinations import destinations, mask_file
from photograft.batch.discover import Found, find_photos
from photograft.batch.ledger import Ledger, Record
from photograft.batch.maker import Maker
from photograft.batch.numbering import lasting_numbers
from photograft.batch.originals import Originals, refusal
from photograft.batch.ownership import Ownership
from photograft.batch.render import Order, Rendered, Renderer
from photograft.batch.targets import targets_of
from photograft.batch.workers import Workers, spread_in_chunks
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, Listener
from photograft.engine.task import content_digest, key_of
from photograft.errors import FileError, PhotograftError, WorkerCrashError
from photograft.io.atomic import Draft, remove_abandoned
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.naming import has_field, tells_photos_apart
from photograft.io.photos.read import PhotoFile, identifying
from photograft.io.same_file import require_switch
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review, review_key
from photograft.teaching.teach import fit_all

_FLUSHES_AT_ONCE = 8


@dataclass(frozen=True)
class Job:
    """One photo of a batch, and the file that its result goes to."""

    source: Path | None
    """None for a graph that needs no photo."""
    destination: Path
    masks: tuple[Path, ...] = ()
    """The files of the masks that are written beside it."""
    others: tuple[Path, ...] = ()
    """The further results of a graph that saves several."""
    number: int = field(default=1, compare=False)
    """What `{number}` stands for in their names."""

    @property
    def files(self) -> tuple[Path, ...]:
        return self.destination, *self.masks, *self.others

    def only(self, files: Container[Path]) -> "Job":
        """Without the files of branches that the photo did not take."""
        first, *others = [f for f in (self.destination, *self.others) if f in files] or self.files
        masks = tuple(f for f in self.masks if f in files)
        return replace(self, destination=first, masks=masks, others=tuple(others))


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


class _Finished(NamedTuple):
    job: Job
    photo: PhotoFile | None
    keys: _Keys
    """As they were planned, before the photo's identity was known."""
    rendered: Rendered

    @property
    def files(self) -> dict[Path, bytes]:
        """Those that there is something to write into."""
        contents = zip(self.job.files, self.rendered.contents, strict=False)  # None if it failed.
        return {file: content for file, content in contents if content is not None}


class Batch:
    """Making one raises if the graph or the call is wrong, before any work is done.

    With `only`, just those of the photos are done, if any, under names that none of the rest has.
    """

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
        only: Container[Path] | None = None,
    ) -> None:
        require_undamaged(document)
        require_switch("overwrite", overwrite)
        self._planner = DocumentPlanner(document)
        self._output = document.output(node)
        self._ends = [self._output] if node else document.ends(self._output)
        for end in self._ends:
            self._planner.check_runnable(end, has_photo=bool(sources))
        self._folder, self._overwrite, self._maker = folder, overwrite, maker or Maker()
        self._ownership = Ownership(self._maker, folder)
        self._targets = targets_of(self._planner, node, delivery)
        self._delivery_keys = [target.delivery.key for target in self._targets]
        if folder.exists() and not folder.is_dir():
            raise FileError(f"The output folder {folder} is a file.")
        ledger, found = Ledger(folder), find_photos(sources, skip=folder)
        # A shell's `*.jpg` also names the results that this graph wrote beside the photos.
        photos = [f for f in found if not self._ownership.is_own_result(f.path, ledger)]
        if only is None and sources and not (photos := photos or found):
            raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")
        jobs = self._jobs(photos, ledger, only)
        self.jobs = [job for job in jobs if only is None or job.source in only]
        self._originals = Originals(document.flat, sources, [photo.path for photo in photos])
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
        ledger, document = Ledger(self._folder), self._planner.document
        renderer = Renderer(document, self._output, self._targets, evaluator, cancel)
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
                    results = job.destination, *job.others
                    yield Order(index, photo, tuple(file.suffix for file in results))

        def finished(order: Order, done: _Done | WorkerCrashError) -> _Finished:
            if isinstance(done, WorkerCrashError):
                done = _Done(Rendered(error=str(done)), "")
            photo = order.photo and order.photo.known_as(done.identity)
            return _Finished(self.jobs[order.index], photo, keys.pop(order.index), done.rendered)

        for folder in {file.parent for job in self.jobs for file in job.files}:
            remove_abandoned(folder)
        for chunk in spread_in_chunks(_render, renderer, orders(), len(self.jobs), workers):
            settled += self._write([*starmap(finished, chunk)], ledger)
            while settled:
                yield settled.popleft()
        yield from settled

    def _jobs(
        self, photos: Sequence[Found], ledger: Ledger, only: Container[Path] | None
    ) -> list[Job]:
        targets, graph = self._targets, self._maker.name
        for template in (target.delivery.name for target in targets):
            if len(photos) > 1 and not tells_photos_apart(template):
                raise FileError(
                    f"Every result would be named '{template}'. Add {{stem}} or {{number}}."
                )

        def wanted(number: int, photo: Found) -> list[Path]:
            return [photo.relative.parent / t.name_for(photo.path, graph, number) for t in targets]

        def files_of(number: int, photo: Found) -> list[Path]:
            return [self._folder / name for name in wanted(number, photo)]

        def holds_result(name: Path, path: Path) -> bool:
            with suppress(FileError):  # One that cannot be read is left to fail as a photo.
                return names_last and self._ownership.is_result_for(
                    PhotoFile.at(path.absolute()), self._folder / name, ledger
                )
            return False

        # Naming a part of a batch afresh would replace the results of the rest.
        is_afresh = self._overwrite and only is None
        names_last = bool(photos) and not (ledger.is_empty or is_afresh)
        stand_in = Path(f"{graph}.png")  # A graph without photos names its result itself.
        named, masks = photos or [Found(stand_in, stand_in)], targets[0].masks
        numbers = [*range(1, len(named) + 1)]
        is_numbered = any(has_field(target.delivery.name, "number") for target in targets)
        if is_numbered and (names_last or only):
            numbers = lasting_numbers(photos, files_of, ledger, self._ownership, only)
        names = [*chain.from_iterable(map(wanted, numbers, named))]
        paths = [photo.path for photo in named for _ in targets]
        files = iter(destinations(paths, names, masks, holds_result, only))
        jobs = []
        for number, photo in zip(numbers, named, strict=True):
            first, *others = (self._folder / next(files) for _ in targets)
            beside = tuple(mask_file(first, mask) for mask in masks)
            jobs.append(Job(photo.path if photos else None, first, beside, tuple(others), number))
        return jobs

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
            skipped = {f for f in earlier if any(r.key == keys.result for r in ledger.skips_of(f))}
            if same and len({record.file for record in same}) + len(skipped) == len(earlier):
                known = next((r for r in same if r.review_key == keys.review), None)
                if known is None:  # The result stands, but a verdict or a threshold is new.
                    known = self._reviewed(same[0], photo, keys, evaluator)
                    if may_write:
                        ledger.add(known)
                written = job.only(earlier.keys() - skipped)
                return Outcome(written, "unchanged", Review(known.confidence, known.flags))
            for file, records in earlier.items():
                self._require_ours(file, records, photo)
        except PhotograftError as error:
            return _failed(job, str(error))
        except OSError as error:
            return _failed(job, f"Cannot write {job.destination}: {error.strerror}.")
        return photo, keys

    def _keys(self, photo: PhotoFile | None) -> _Keys:
        try:
            # The ends are there because they decide which of the targets are written.
            sources = [*(t.source for t in self._targets), *self._ends]
            tasks = (self._planner.task(source, Context(photo)) for source in sources)
            result = key_of(*(task.key for task in tasks), *self._delivery_keys)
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

    def _write(self, chunk: Sequence[_Finished], ledger: Ledger) -> list[Outcome]:
        """Files are drafted in turn, since a folder takes one at a time, and flushed together."""
        drafts: dict[Path, Draft] = {}
        faults: dict[Path, BaseException | None] = {}
        with ExitStack() as unpublished:
            for each in chunk:
                dated = self._dated(each.job)
                for file, content in each.files.items():
                    draft = unpublished.enter_context(Draft(file))
                    try:
                        draft.write(content, each.job.source if file in dated else None)
                        drafts[file] = draft
                    except FileError as error:
                        faults[file] = error
            with ThreadPoolExecutor(_FLUSHES_AT_ONCE, "photograft-writer") as pool:
                flushes = {file: pool.submit(draft.flush) for file, draft in drafts.items()}
            faults |= {file: flush.exception() for file, flush in flushes.items()}
            return [self._publish(each, drafts, faults, ledger) for each in chunk]

    def _dated(self, job: Job) -> set[Path]:
        """The files that get the date of their photo's."""
        results = zip((job.destination, *job.others), self._targets, strict=True)
        dated = {file for file, target in results if target.delivery.keep_date}
        return dated | {*job.masks} if job.destination in dated else dated

    def _publish(
        self,
        finished: _Finished,
        drafts: Mapping[Path, Draft],
        faults: Mapping[Path, BaseException | None],
        ledger: Ledger,
    ) -> Outcome:
        job, photo, _, rendered = finished
        if rendered.error:
            return _failed(job, rendered.error)
        written = job.only(files := finished.files)
        try:
            ledger.catch_up()  # Another run may have written there while we computed.
            for file in written.files:
                self._require_ours(file, ledger.records_of(file), photo)
            self._record(finished, ledger)
            for file in files:
                if fault := faults[file]:
                    raise fault
                drafts[file].publish()
        except FileError as error:
            return _failed(job, str(error))
        return Outcome(written, "written", rendered.review)

    def _record(self, finished: _Finished, ledger: Ledger) -> None:
        job, photo, keys, rendered = finished
        document = self._planner.document
        if photo and (
            document.key_for(photo) != photo.digest or photo.identity in document.records
        ):
            keys = self._keys(photo)  # Its picture turned out to have answers or steps of its own.
        for file, content in zip(job.files, rendered.contents, strict=True):
            record = Record(
                file=ledger.name_of(file),
                key=keys.result,
                source_content=photo.digest if photo else "",
                source_identity=photo.identity if photo else "",
                content="" if content is None else content_digest(content),
                confidence=rendered.review.confidence,
                flags=rendered.review.flags,
                review_key=keys.review,
                made_by=self._ownership.made_by,
                number=job.number,
            )
            ledger.add(record)


class _Done(NamedTuple):
    rendered: Rendered
    identity: str


def _render(renderer: Renderer, order: Order) -> _Done:
    try:
        with identifying(order.photo):
            rendered = renderer.render(order)
        return _Done(rendered, order.photo.identity if order.photo and not rendered.error else "")
    except FileError as error:
        return _Done(Rendered(error=str(error)), "")


def _failed(job: Job, message: str) -> Outcome:
    """The message names the photo just once."""
    named = job.source is None or str(job.source.absolute()) in message
    return Outcome(job, "failed", error=message if named else f"{job.source}: {message}")
