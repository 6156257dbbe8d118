"""The files that a run reads, which no result may replace."""

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from photograft.batch.pairing import shared_files
from photograft.engine.graph import Graph
from photograft.engine.patterns import STEM, fill_pattern
from photograft.errors import FileError
from photograft.io.same_file import file_id
from photograft.paths import real_path


class Originals:
    """The photos, the files that the graph names, and all else in the photos' folders."""

    def __init__(self, graph: Graph, sources: Sequence[Path], photos: Sequence[Path]) -> None:
        named = [*graph.files()]
        patterns = [file for file in named if STEM in str(file)]
        own = {photo: [fill_pattern(pattern, photo) for pattern in patterns] for photo in photos}
        # A RAW and its JPEG lie in one folder, and are right to share a mask.
        self.ambiguous = shared_files(own, lambda a, b: a.parent.samefile(b.parent))
        """A message for each photo that a `{stem}` cannot tell from one in another folder."""
        self._read = {*map(file_id, chain(photos, named, *own.values()))} - {None}
        self._folders = {file_id(source) for source in sources if source.is_dir()}
        linked = (real_path(photo) for photo in photos if os.path.islink(photo))  # noqa: PTH114
        beside = {photo.parent for photo in chain(photos, linked)}
        self._parents = {*map(file_id, beside)}

    def refuse_if_read(self, destination: Path) -> None:
        if file_id(destination) in self._read:
            raise refusal(destination)

    def lies_among_them(self, file: Path) -> bool:
        """Whether a file lies beside a photo, or anywhere in a folder that was named.

        An output folder inside a photo folder is not searched, but may hold originals too.
        """
        if not file_id(file):
            return False
        is_beside = self._parents & {file_id(file.parent), file_id(real_path(file).parent)}
        return bool(is_beside or self._folders & {*map(file_id, _folders_around(file))})


def _folders_around(file: Path) -> set[Path]:
    """As it is named, and where it really lies: a photo folder may hold links to others."""
    return {*file.absolute().parents, *real_path(file).parents}


def refusal(destination: Path) -> FileError:
    return FileError(f"{destination} is one of the originals. Choose another output folder.")
