"""A record, in the output folder, of the files that runs have written there."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from photograft.engine.task import file_digest, key_of
from photograft.errors import FileError

LEDGER = ".photograft-ledger"


@dataclass(frozen=True)
class Record:
    """Files and photos are named by digests, so the ledger tells nothing of where they lie."""

    file: str
    key: str
    source_content: str
    source_identity: str = ""
    content: str = ""
    confidence: float | None = None
    flags: tuple[str, ...] = ()
    review_key: str = ""
    """Names all that the confidence and the flags come from."""
    made_by: tuple[str, ...] = ()
    """The graph, as `Maker.digests` gives it. Releases up to 0.2.0 recorded none."""
    number: int = 0
    """The photo's `{number}` in the batch."""


class Ledger:
    """It tells finished work from missing, and our own files from those of someone else."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / LEDGER
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        self._identities: dict[str, str] = {}
        self._numbers: defaultdict[str, set[int]] = defaultdict(set)
        self._places: dict[str, int] = {}
        self._names: dict[Path, str] = {}
        self._bytes_read = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Read what has been added since, as by another run into the same folder."""
        with suppress(OSError), self._path.open("rb", buffering=0) as file:
            file.seek(self._bytes_read)
            added = file.read()
            self._bytes_read += max(added.rfind(b"\n"), 0)  # The last line may still be growing.
            for line in added.splitlines():
                with suppress(msgspec.DecodeError):  # A kill may have cut a line short.
                    record = msgspec.json.decode(line, type=Record)
                    self._records[record.file].append(record)
                    if record.source_identity:
                        self._identities[record.source_content] = record.source_identity
                    if record.number:
                        self._numbers[record.source_content].add(record.number)
                        self._numbers[record.source_identity].add(record.number)
                    else:
                        self._places.setdefault(record.source_content, len(self._places) + 1)

    @property
    def is_empty(self) -> bool:
        return not self._records

    @property
    def numbers(self) -> set[int]:
        """All that photos have had."""
        return set().union(*self._numbers.values())

    def name_of(self, path: Path) -> str:
        """What its records call a file in the folder."""
        if path not in self._names:  # It is asked for several times, and pathlib is slow.
            self._names[path] = key_of(path.relative_to(self._folder).as_posix())
        return self._names[path]

    def records_of(self, path: Path) -> list[Record]:
        """The records of writing just what a file in the folder holds now."""
        records = self._records.get(self.name_of(path), [])
        content = file_digest(path) if records and path.is_file() else None
        return [record for record in records if record.content == content]

    def skips_of(self, path: Path) -> list[Record]:
        """The records of leaving a file unwritten, since its branch was not taken."""
        return [each for each in self._records.get(self.name_of(path), []) if not each.content]

    def has_written(self, path: Path) -> bool:
        """Whether a file anywhere is one of this folder's results."""
        with suppress(FileError):  # One that cannot be read is left to fail as a photo.
            return path.is_relative_to(self._folder) and bool(self.records_of(path))
        return False

    def identity_of(self, digest: str) -> str | None:
        """That of a photo which was run before, so that it need not be decoded to be known."""
        return self._identities.get(digest)

    def numbers_of(self, digest: str) -> list[int]:
        """Those that a photo has had in earlier runs, by its digest or its identity."""
        return sorted(self._numbers.get(digest, ()))

    def likely_numbers_of(self, digest: str) -> Iterator[int]:
        """Releases up to 0.2.0 recorded none, but finished their photos nearly in order."""
        place = self._places.get(digest, 0)
        for distance in range(len(self._places) if place else 0):
            yield from (n for n in (place + distance, place - distance - 1) if n > 0)

    def add(self, record: Record) -> None:
        """Call this before writing the file, so that a kill between the two disowns nothing."""
        try:
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                file.write(b"\n" + msgspec.json.encode(record))
        except OSError as error:
            raise FileError(f"Cannot write to {self._path.parent}: {error.strerror}.") from error
