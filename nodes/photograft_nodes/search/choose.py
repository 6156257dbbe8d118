"""Choosing one of the matches."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from photograft.samples import sample_photos
from photograft.sdk import (
    FileError,
    PhotograftError,
    Range,
    RenderSize,
    Unless,
    file_digest,
    node,
    read_photo,
)
from photograft.values import Image, Match, Matches


@node("search.pick")
def pick(
    matches: Annotated[Matches | None, Unless("chosen")] = None,
    rank: Annotated[int, Range(1, 1000, slider=(1, 36))] = 1,
    chosen: Match | None = None,
    index: Path | None = None,
    size: RenderSize = None,
) -> Image:
    """The photo of one match: the chosen one, or else the one at this rank.

    A choice holds whatever happens to the sketch or the index, and no search runs for it. If the
    photo has moved, set `index` to one that knows where it is now.
    """
    if chosen is None:
        found = matches.found if matches else ()
        if rank > len(found):
            raise PhotograftError(f"There is no match number {rank}: it was given {len(found)}.")
        chosen = found[rank - 1]
    for path in _places(chosen, index):
        if path.is_file() and file_digest(path) == chosen.digest:
            return read_photo(path, size)
    raise FileError(
        f"The photo {chosen.path or chosen.digest} has changed or is gone. "
        "If it has moved, index its new folder and set this node's `index`."
    )


def _places(match: Match, index: Path | None) -> Iterator[Path]:
    yield Path(match.path)
    yield from sample_photos().values()
    if index:
        from photograft_nodes.index._catalogue import opened

        with opened(index) as catalogue:
            paths = catalogue.paths_of(match.digest)
        yield from map(Path, paths)
