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
    picture_identity,
    read_photo,
)
from photograft.values import Image, Index, Match, Matches


@node("search.match")
def match_at(matches: Matches, rank: Annotated[int, Range(1, 1000, slider=(1, 36))] = 1) -> Match:
    """The match at a rank: for `search.pick` to open, and with the box in which its thing lies."""
    if rank > len(matches.found):
        raise PhotograftError(
            f"There is no match number {rank}: it was given {len(matches.found)}."
        )
    return matches.found[rank - 1]


@node("search.pick")
def pick(
    matches: Annotated[Matches | None, Unless("chosen")] = None,
    rank: Annotated[int, Range(1, 1000, slider=(1, 36))] = 1,
    chosen: Match | None = None,
    index: Path | None = None,
    size: RenderSize = None,
) -> Image:
    """The photo of one match: the chosen one, or else the one at this rank.

    A choice holds whatever happens to the sketch, the index or the photo's metadata, and no
    search runs for it. If the photo has moved, set `index` to one that knows where it is now.
    """
    if chosen is None:
        chosen = match_at(matches or Matches(), rank)
    for path, digest in _places(chosen, index):
        if path.is_file() and digest in _digests(path):
            return read_photo(path, size, sidecars=False).in_working_space()
    raise FileError(
        f"The photo {chosen.path or chosen.digest} has changed or is gone. If its drive is "
        "unplugged, connect it. If it has moved, index its new folder and set this node's `index`."
    )


def _places(match: Match, index: Path | None) -> Iterator[tuple[Path, str]]:
    """Where the photo may be, and what it would be known by there."""
    yield Path(match.path), match.digest
    samples = sample_photos().values()
    yield from ((path, match.digest) for path in samples if file_digest(path) == match.digest)
    if index:
        from photograft_nodes.index.reader import consult

        known = consult(Index(str(index)), lambda reader: reader.places_of(match.digest))
        yield from ((Path(path), digest) for path, digest in known)
    yield from ((path, match.digest) for path in samples)


def _digests(path: Path) -> Iterator[str]:
    """A choice names the picture, or the file's bytes if an index of format 1 gave it."""
    yield file_digest(path)
    yield picture_identity(path)
