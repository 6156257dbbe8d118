"""Writing results, and macros to share, as operations with progress."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from photograft.batch.run import Batch, Outcome
from photograft.console import count
from photograft.editor.model.jobs.controller import Controller, ProgressCallback
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import photo_at
from photograft.errors import PhotograftError
from photograft.io.graphs.writer import export_document
from photograft.io.photos.delivery import Delivery
from photograft.teaching.lessons import Verdict
from photograft.teaching.teach import freeze


def export_photos(
    controller: Controller,
    folder: Path,
    photos: Sequence[Path],
    done: Callable[[list[Outcome]], object],
    delivery: Delivery = Delivery(),
    overwrite: bool = False,
    verdicts: Collection[Verdict] | None = None,
    checked: Callable[[str], object] = lambda _: None,
) -> None:
    """Run the graph on some photos, just as `photograft run` does.

    With a `verdicts` filter, only those photos are written that have one of these verdicts.
    Before anything is written, `checked` is told why the export is refused, or else nothing.
    """
    session = controller.session
    document, maker, sources = session.document, session.maker, session.sources

    def is_wanted(path: Path) -> bool:
        if verdicts is None or not document.records:
            return verdicts is None or "" in verdicts
        try:
            return document.record_of(photo_at(path)).verdict in verdicts
        except PhotograftError:
            return True  # The batch reports it.

    def work(job: Job, advance: ProgressCallback) -> list[Outcome]:
        # Whole folders are named where they can be, so that their sub-folders are kept.
        folders = [s for s in sources if s.is_dir() and any(s in p.parents for p in photos)]
        named = [*folders, *photos]
        try:
            batch = Batch(document, named, folder, delivery, overwrite=overwrite, maker=maker)
        except Exception as error:
            job.report(checked, str(error))
            raise
        job.report(checked, "")
        wanted, outcomes = {None, *filter(is_wanted, photos)}, []
        batch.jobs = [each for each in batch.jobs if each.source in wanted]
        advance(0, more=len(batch.jobs))
        for outcome in batch.run(controller.evaluator, job.cancel):
            outcomes.append(outcome)
            advance()
        return outcomes

    def finished(outcomes: list[Outcome]) -> None:
        tally = Counter(outcome.state for outcome in outcomes)
        others = [f"{tally[state]:,} {state}" for state in ("unchanged", "failed") if tally[state]]
        if flagged := sum(bool(each.review.flags) for each in outcomes if not each.error):
            others.append(f"{flagged:,} flagged")
        wrote = f"Wrote {count(tally['written'], 'file')} to {folder}"
        session.show_message(", ".join([wrote, *others]) + ".", is_error=bool(tally["failed"]))
        done(outcomes)

    controller.start_operation("Exporting", work, finished)


def export_macro(controller: Controller, path: Path) -> None:
    document = controller.session.document
    controller.start_operation(
        "Exporting the macro",
        lambda *_: export_document(freeze(document, controller.evaluator), path),
        lambda _: controller.session.show_message(
            f"Wrote {path}, with what it has learned and no photos."
        ),
    )
