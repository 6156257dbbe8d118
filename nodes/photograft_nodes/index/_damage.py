"""The ways in which an index can differ from what was written."""

from collections.abc import Iterator
from contextlib import contextmanager


class DamagedError(Exception):
    """The catalogue is not as it was written."""


class DerivedFileError(DamagedError):
    """A file that can be made again from the catalogue is missing or has changed."""


@contextmanager
def decoding() -> Iterator[None]:
    """SQLite gives whatever a cell holds, so damage shows only when that is used."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DamagedError(error) from error
