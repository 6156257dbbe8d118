"""Which files of an output folder are a graph's own results, and so may be replaced."""

from contextlib import suppress
from pathlib import Path

from photograft.batch.ledger import Ledger, Record
from photograft.batch.maker import Maker
from photograft.errors import FileError
from photograft.io.photos.read import PhotoFile
from photograft.paths import real_path


class Ownership:
    def __init__(self, maker: Maker, folder: Path) -> None:
        self._maker, self._folder, self._real_folder = maker, folder, real_path(folder)
        self.made_by = maker.digests(folder)

    def is_own_result(self, path: Path, ledger: Ledger) -> bool:
        """Whether a file, under any of its names, is one that this graph wrote to the folder."""
        if ledger.is_empty or not (path := real_path(path)).is_relative_to(self._real_folder):
            return False
        file = self._folder / path.relative_to(self._real_folder)
        return ledger.has_written(file) and any(map(self._is_own, ledger.records_of(file)))

    def is_result_for(self, photo: PhotoFile, file: Path, ledger: Ledger) -> bool:
        """Whether a file of the folder is what this graph made of this picture."""
        with suppress(FileError):
            self.require_own(file, ledger.records_of(file), photo)
            return True
        return False

    def require_own(self, file: Path, records: list[Record], photo: PhotoFile | None) -> None:
        """Raise unless a file, of which these are the records, is its result for this picture."""
        same_photo = [record for record in records if _is_made_from(record, photo)]
        if not records:
            raise _refusal(file, "is not an earlier result, or was changed since")
        if not same_photo:
            raise _refusal(file, "is from another picture, or from this one before it was edited")
        if not any(map(self._is_own, same_photo)):
            raise _refusal(file, "is the result of another graph")

    def _is_own(self, record: Record) -> bool:
        if record.made_by:
            return not set(record.made_by).isdisjoint(self.made_by)
        # Release 0.2.0 wrote it, and recorded a graph's name only for a result without a photo.
        is_named = self._maker.file and record.source_content == self._maker.name
        return bool(record.source_identity or is_named)


def _is_made_from(record: Record, photo: PhotoFile | None) -> bool:
    if photo is None:
        return not record.source_identity
    return record.source_content == photo.digest or record.source_identity == photo.identity


def _refusal(file: Path, reason: str) -> FileError:
    return FileError(f"{file} exists, and {reason}. Move it away, or use --overwrite.")
