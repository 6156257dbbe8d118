"""The folder of photos that sketches search, and keeping its index up to date."""

from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

from photograft.console import count
from photograft.editor.model.edits import node_types
from photograft.editor.model.jobs.controller import Controller, Operation
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.state.session import Change
from photograft.engine.task import key_of


class Library:
    def __init__(self, controller: Controller, indexes: Path) -> None:
        self._controller, self._session, self._indexes = controller, controller.session, indexes
        self._queue = controller.new_queue()
        self.folder: Path | None = None
        """None is the sample photos."""
        self._progress = Operation("")

    @property
    def index(self) -> Path | None:
        return self._index_of(self.folder) if self.folder else None

    @property
    def progress(self) -> Operation | None:
        """Of the indexing that is under way."""
        return self._progress if self._queue.is_busy else None

    def use(self, folder: Path) -> None:
        """Index a folder, or bring its index up to date. It is searched as soon as that can be."""

        def update(deep: bool, job: Job) -> str:
            title = "Learning what they show" if deep else "Reading photos"
            job.report(self._advanced, title, 0, 0)
            self._indexes.mkdir(mode=0o700, parents=True, exist_ok=True)
            report = entry_points(group=node_types.INDEXERS)["builtin"].load()(
                [folder],
                self._index_of(folder),
                deep=deep,
                progress=job.counter(partial(self._advanced, title)),
            )
            failures = report.failures
            skipped = f" {count(len(failures), 'file')} skipped: {failures[0]}" if failures else ""
            return f"Indexed {count(report.photos, 'photo')}.{skipped}"

        def searchable(_message: str) -> None:
            self.folder = folder
            self._session.notify(Change.SKETCH)
            self._queue.submit(partial(update, True), finished)

        def finished(message: str) -> None:
            self._session.show_message(message)
            self._controller.previews.refresh()

        self._queue.cancel()
        self._queue.submit(partial(update, False), searchable)

    def stop(self) -> None:
        self._queue.cancel()
        self._session.show_message("Indexing was stopped. Choose the folder again to go on.")

    def _advanced(self, title: str, done: int, total: int) -> None:
        self._progress = Operation(title, done, total)
        self._session.notify(Change.WORK)

    def _index_of(self, folder: Path) -> Path:
        return self._indexes / key_of(str(folder.absolute()))
