"""Learning a whole edit from folders of originals and edited photos."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from photograft.batch.discover import find_photos
from photograft.editor.model.jobs.controller import Controller, ProgressCallback
from photograft.editor.model.jobs.queues import Job
from photograft.teaching.document import Document

if TYPE_CHECKING:
    from photograft.learning import LearnedEdit


def learn_from_edits(
    controller: Controller,
    originals: Path,
    edited: Path,
    progress: Callable[[str, float], object],
    done: Callable[["LearnedEdit"], object],
) -> None:
    """Open the learned macro, on the originals that have no edited version if there are any."""
    session = controller.session

    def work(job: Job, _advance: ProgressCallback) -> tuple["LearnedEdit", list[Path]]:
        from photograft.learning import learn_edit  # Its imports would slow the editor's start.

        report = partial(job.report, progress)
        learned = learn_edit([originals], edited, controller.evaluator, report, job.cancel)
        photos = learned.unedited or [found.path for found in find_photos([originals], skip=edited)]
        return learned, [path.absolute() for path in photos]

    def show(found: tuple["LearnedEdit", list[Path]]) -> None:
        learned, photos = found
        session.set_photos([])
        session.open(learned.macro.document, f"{edited.name} style", None, saved=Document())
        session.sources, session.taken_out = [], set()
        session.add_photos(photos)
        done(learned)

    controller.start_operation("Learning", work, show)
