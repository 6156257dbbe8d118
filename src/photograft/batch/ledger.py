"""A record, in the output folder, of the files that runs have written there."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from photograft.engine.task import file_digest
from photograft.errors import FileError


@dataclass(frozen=True)
class Record:
    """All but the review are digests, so the ledger tells nothing of where the photos lie."""

    file: str
    key: str
    source_path: str
    source_content: str
    content: str = ""
    confidence: float | None = None
    flags: tuple[str, ...] = ()

    def same_source(self, other: "Record") -> bool:
        """The photo may have been edited since, or moved, but not both."""
        return self.source_path == other.source_path or self.source_content == other.source_content


class Ledger:
    """It tells finished work from missing, and our own files from those of someone else."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / ".photograft-ledger"
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self._path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):  # A kill may have cut a line short.
                    record = msgspec.json.decode(line, type=Record)
                    self._records[record.file].append(record)

    def records_of(self, file: str, path: Path) -> list[Record]:
        """The records of writing just what `path` holds now."""
        records = self._records.get(file, [])
        content = file_digest(path) if records and path.is_file() else None
        return [record for record in records if record.content == content]

    def add(self, record: Record) -> None:
        """Call this before writing the file, so that a kill between the two disowns nothing."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                file.write(b"\n" + msgspec.json.encode(record))
        except OSError as error:
            raise FileError(f"Cannot write to {self._path.parent}: {error.strerror}.") from error
