"""Small pictures of files, read when a view asks for them. The latest request comes first."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from photograft.editor.model.display.pictures import Picture, picture_of
from photograft.editor.model.jobs.queues import Job, JobQueue
from photograft.editor.model.jobs.snapshot import photo_at
from photograft.editor.model.state.session import Change, Session
from photograft.engine.planner import photo_key

_SIZE = 400
_MOST_KEPT = 400
_MOST_WAITING = 200


class Thumbnail(NamedTuple):
    picture: Picture | None = None
    key: str = ""
    error: str = ""


class Thumbnails:
    def __init__(self, session: Session, queue: JobQueue) -> None:
        self._session, self._queue = session, queue
        self._known: dict[Path, Thumbnail] = {}
        self._stale: set[Path] = set()
        self._waiting: dict[Path, None] = {}
        self._reading: Path | None = None

    def __getitem__(self, path: Path) -> Thumbnail:
        """Empty until it has been read. The session then tells of it."""
        if (path not in self._known or path in self._stale) and path != self._reading:
            self._waiting.pop(path, None)
            self._waiting[path] = None
            if len(self._waiting) > _MOST_WAITING:  # It has long been scrolled past.
                del self._waiting[next(iter(self._waiting))]
            self._read_next()
        return self.known(path)

    def known(self, path: Path) -> Thumbnail:
        """What there is, without asking for it to be read."""
        return self._known.get(path, Thumbnail())

    def reload(self) -> None:
        """Files may have been replaced."""
        self._stale = set(self._known)
        self._session.notify(Change.THUMBNAILS)

    def _read_next(self) -> None:
        if self._waiting and self._reading is None:
            path = self._reading = self._waiting.popitem()[0]
            self._stale.discard(path)
            self._queue.submit(partial(_read, path, self.known(path)), partial(self._arrived, path))

    def _arrived(self, path: Path, thumbnail: Thumbnail) -> None:
        self._known[path], self._reading = thumbnail, None
        while len(self._known) > _MOST_KEPT:
            del self._known[next(iter(self._known))]
        self._read_next()
        self._session.notify(Change.THUMBNAILS)


def _read(path: Path, known: Thumbnail, _job: Job) -> Thumbnail:
    try:
        photo = photo_at(path)
        if photo_key(photo) == known.key:
            return known
        return Thumbnail(picture_of(photo.load(_SIZE)), photo_key(photo))
    except Exception as error:  # Whatever one file does, the others must still be read.
        return Thumbnail(error=str(error))
