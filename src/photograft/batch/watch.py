"""Editing photos as they arrive in folders.

The folders are polled, since a system's notices of changes do not cross a network share.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from photograft.batch.discover import pictures_in
from photograft.batch.run import Outcome
from photograft.engine.graph import Graph
from photograft.engine.patterns import fill_pattern
from photograft.errors import PhotograftError
from photograft.io.photos.sidecars import possible_sidecars
from photograft.io.stamp import Stamp

POLL_SECONDS = 0.5
QUIET_SECONDS = 1.5
"""A file is taken to be whole once it has not changed for so long."""
PATIENCE_SECONDS = 10.0
"""A copy can stall for longer. So a failure is reported only if the file stays as it is."""

_State = tuple[Stamp | None, ...]


class Watcher:
    """`run` does some of the photos. A photo is done again when it, or a file for it, changes."""

    def __init__(
        self,
        flat: Graph,
        sources: Sequence[Path],
        folder: Path,
        run: Callable[[Collection[Path]], Iterator[Outcome]],
    ) -> None:
        self._read, self._sources, self._folder, self._run = [*flat.files()], sources, folder, run
        self._seen: dict[Path, tuple[_State, float]] = {}
        """How each photo is, and since when."""
        self._done: set[Path] = set()
        self._failed: dict[Path, Outcome] = {}
        self._trouble = ""

    def forever(self) -> Iterator[Outcome]:
        while True:
            yield from self.poll(time.monotonic())
            time.sleep(POLL_SECONDS)

    def poll(self, now: float) -> Iterator[Outcome]:
        """Look once, and do the photos that are ready. `now` is in seconds.

        What would end a run, such as a share that is out of reach, is said once and tried again.
        """
        try:
            yield from self._poll(now)
            self._trouble = ""
        except PhotograftError as error:
            if str(error) != self._trouble:
                logging.getLogger(__name__).warning("%s It is tried again.", error)
            self._trouble = str(error)

    def _poll(self, now: float) -> Iterator[Outcome]:
        self._look(now)
        quiet = {photo: now - since for photo, (_, since) in self._seen.items()}
        for photo in [photo for photo in self._failed if quiet[photo] >= PATIENCE_SECONDS]:
            yield self._failed.pop(photo)
        if ready := {photo for photo in quiet.keys() - self._done if quiet[photo] >= QUIET_SECONDS}:
            for outcome in self._run(ready):
                self._done |= ready & {outcome.job.source}
                if outcome.error and outcome.job.source:
                    self._failed[outcome.job.source] = outcome
                else:
                    yield outcome
            self._done |= ready

    @property
    def unreported(self) -> list[Outcome]:
        """The failures that it is still being patient with."""
        return [*self._failed.values()]

    def _look(self, now: float) -> None:
        photos = [*pictures_in(self._sources, self._folder)]
        before, self._seen = self._seen, {}
        for photo in photos:
            files = photo, *possible_sidecars(photo), *(fill_pattern(f, photo) for f in self._read)
            if (state := tuple(map(_stamp, files)))[0]:
                old, since = before.get(photo, (None, now))
                self._seen[photo] = state, since if state == old else now
        unchanged = {photo for photo, seen in self._seen.items() if seen == before.get(photo)}
        self._done &= unchanged
        self._failed = {photo: each for photo, each in self._failed.items() if photo in unchanged}


def _stamp(file: Path) -> Stamp | None:
    with suppress(OSError):
        return Stamp.of(file)
    return None
