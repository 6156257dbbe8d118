"""Preparing a photo for selecting by clicks. It takes seconds, so it has a thread of its own."""

from collections.abc import Callable

from photograft.editor.model.edits import node_types
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.paths import picture_of_marks
from photograft.editor.model.state.session import Change, Session
from photograft.engine.cache import MISSING
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.values.prompts import Prompt, Prompts


class Embeddings:
    def __init__(self, session: Session, evaluator: Evaluator, queue: JobQueue) -> None:
        self._session, self._evaluator, self._queue = session, evaluator, queue
        self.is_computing = False
        self._request: object = None
        self._waiting: list[Callable[[], object]] = []
        session.subscribe(Change.PHOTO | Change.OPENED, self._photo_changed)
        session.subscribe(Change.WORK, self._release)

    @property
    def is_awaited(self) -> bool:
        """Whether the user has made marks that wait for it."""
        return bool(self._waiting)

    def prepare(self, node: str) -> None:
        """Embed the picture that a node's marks are made on, unless that has been asked for."""
        session = self._session
        request = session.photo_path, picture_of_marks(session.document, node)
        if request == self._request or session.lesson:
            return
        self._request = request
        snapshot = Snapshot(session.document, self._evaluator, session.photo_path)

        def work(job: Job) -> None:
            if snapshot.lacks_photo(Socket(node)):
                return
            image, embedding = snapshot.embedding_tasks(node)
            if self._evaluator.cache.get(embedding.key) is MISSING:
                job.report(self._started)
            small, embedded = (
                snapshot.evaluate(image, job).within(64),
                snapshot.evaluate(embedding, job),
            )
            # The first prompt also loads and compiles code, which would delay the user's.
            prompts = Prompts((Prompt("click", ((0.5, 0.5),)),))
            node_types.call(node_types.PROMPT, image=small, prompts=prompts, embedding=embedded)

        self._queue.cancel()
        self._queue.submit(work)

    def when_ready(self, proceed: Callable[[], object]) -> None:
        """Marks wait here, so that those of other tools need not wait behind them."""
        self._waiting.append(proceed)
        self._release()

    def _started(self) -> None:
        self.is_computing = True
        self._session.notify(Change.WORK)

    def _release(self) -> None:
        if not self._queue.is_busy:
            waiting, self._waiting, self.is_computing = self._waiting, [], False
            for proceed in waiting:
                proceed()

    def _photo_changed(self) -> None:
        if self._waiting:
            self._session.show_hint(
                "The last photo was not ready, so the clicks on it are dropped."
            )
        self._request, self._waiting = None, []
        self._queue.cancel()
