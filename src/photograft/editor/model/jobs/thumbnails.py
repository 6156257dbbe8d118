"""Small pictures of files, read when a view first asks for them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from photograft.editor.model.display.pictures import Picture, picture_of
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import photo_at
from photograft.editor.model.state.session import Change, Session
from photograft.errors import PhotograftError

_SIZE = 400
_MOST_KEPT = 400


class Thumbnail(NamedTuple):
    picture: Picture | None = None
    digest: str = ""
    error: str = ""


class Thumbnails:
    def __init__(self, session: Session, queue: JobQueue) -> None:
        self._session, self._queue = session, queue
        self._known: dict[Path, Thumbnail] = {}
        self._stale: set[Path] = set()

    def __getitem__(self, path: Path) -> Thumbnail:
        """Empty until it has been read. The session then tells of it."""
        if path not in self._known or path in self._stale:
            self._stale.discard(path)
            known = self._known.setdefault(path, Thumbnail())
            self._queue.submit(partial(_read, path, known), partial(self._arrived, path))
        return self._known[path]

    def reload(self) -> None:
        """Files may have been replaced."""
        self._stale = set(self._known)
        self._session.notify(Change.THUMBNAILS)

    def _arrived(self, path: Path, thumbnail: Thumbnail) -> None:
        self._known[path] = thumbnail
        while len(self._known) > _MOST_KEPT:
            del self._known[next(iter(self._known))]
        self._session.notify(Change.THUMBNAILS)


def _read(path: Path, known: Thumbnail, _job: Job) -> Thumbnail:
    try:
        photo = photo_at(path)
        if photo.digest == known.digest:
            return known
        return Thumbnail(picture_of(photo.load(_SIZE)), photo.digest)
    except PhotograftError as error:
        return Thumbnail(error=str(error))
