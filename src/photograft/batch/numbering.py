"""The `{number}` of each photo, which stays when photos are added to a batch or leave it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from photograft.batch.discover import Found
from photograft.batch.ledger import Ledger
from photograft.batch.ownership import Ownership
from photograft.errors import FileError
from photograft.io.photos.read import PhotoFile


def lasting_numbers(
    photos: Sequence[Found],
    files_of: Callable[[int, Found], list[Path]],
    ledger: Ledger,
    ownership: Ownership,
) -> list[int]:
    """A photo keeps the number of its earlier result, and the others take the first free ones."""

    def is_result_for(photo: PhotoFile, file: Path) -> bool:
        with suppress(FileError):
            ownership.require_own(file, ledger.records_of(file), photo)
            return True
        return False

    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for index, found in enumerate(photos):
        with suppress(FileError):  # One that cannot be read is left to fail as a photo.
            photo = PhotoFile.at(found.path.absolute())
            # Its place comes last: it finds a photo whose bytes have changed, as by a new rating.
            for number in (*ledger.numbers_of(photo.digest), index + 1):
                files = files_of(number, found)
                if number not in taken and any(is_result_for(photo, file) for file in files):
                    taken.add(numbers.setdefault(index, number))
                    break
    free = (number for number in count(1) if number not in taken)
    return [
        numbers.get(index)
        or next(n for n in free if not any(map(ledger.records_of, files_of(n, found))))
        for index, found in enumerate(photos)
    ]
