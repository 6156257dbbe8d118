"""The `{number}` of each photo, which stays when photos are added to a batch or leave it."""

from collections.abc import Callable, Container, Iterator, Sequence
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
    only: Container[Path] | None = None,
) -> list[int]:
    """A photo keeps the number of its earlier result, and the others take the first free ones.

    With `only`, the rest are not read, and no number that was ever given counts as free.
    """
    due = {index: each for index, each in enumerate(photos) if only is None or each.path in only}
    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for index, found in due.items():
        with suppress(FileError):  # One that cannot be read is left to fail as a photo.
            photo = PhotoFile.at(found.path.absolute())
            for number in _earlier_numbers(photo, index + 1, ledger):
                files = files_of(number, found) if number not in taken else []
                if any(ownership.is_result_for(photo, file, ledger) for file in files):
                    taken.add(numbers.setdefault(index, number))
                    break
    taken |= set() if only is None else ledger.numbers
    free = (number for number in count(1) if number not in taken)
    for index, found in due.items():
        if index not in numbers:
            numbers[index] = next(
                n for n in free if not any(map(ledger.records_of, files_of(n, found)))
            )
    return [numbers.get(index) or next(free) for index in range(len(photos))]


def _earlier_numbers(photo: PhotoFile, place: int, ledger: Ledger) -> Iterator[int]:
    yield from ledger.numbers_of(photo.digest)
    yield from ledger.numbers_of(photo.identity)  # A new rating changes only its bytes.
    yield place
    yield from ledger.likely_numbers_of(photo.digest)
