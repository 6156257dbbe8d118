"""The files that a run reads, which no result may replace."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from photograft.engine.graph import Graph
from photograft.engine.patterns import STEM, fill_pattern
from photograft.errors import FileError
from photograft.io.same_file import file_id
from photograft.paths import real_path


class Originals:
    """The photos, the files that the graph names, and all else in the photos' folders."""

    def __init__(self, graph: Graph, sources: Sequence[Path], photos: Sequence[Path]) -> None:
        named = [*graph.files()]
        self._readers: defaultdict[Path, list[Path]] = defaultdict(list)
        """For each file that a `{stem}` names, the photos that it is read for."""
        for pattern in (file for file in named if STEM in str(file)):
            for photo in photos:
                self._readers[fill_pattern(pattern, photo)].append(photo)
        self._read = {file_id(file) for file in (*photos, *named, *self._readers)} - {None}
        self._folders = {file_id(source) for source in sources if source.is_dir()}

    def refuse_if_read(self, destination: Path) -> None:
        if file_id(destination) in self._read:
            raise refusal(destination)

    def lies_among_them(self, file: Path) -> bool:
        """An output folder inside a photo folder is not searched, but may hold originals too."""
        return bool(file_id(file) and self._folders & {*map(file_id, _folders_around(file))})

    def shared_files(self) -> dict[Path, str]:
        """A message for each photo that a `{stem}` cannot tell from one in another folder."""
        return {
            photo: f"{file} would stand for both {photo} and {other}. Give each its own file, "
            "in sub-folders named like the photos'."
            for file, photos in self._readers.items()
            if len(photos) > 1 and file_id(file)
            for photo in photos
            if (other := next((p for p in photos if not p.parent.samefile(photo.parent)), None))
        }


def _folders_around(file: Path) -> set[Path]:
    """As it is named, and where it really lies: a photo folder may hold links to others."""
    return {*file.absolute().parents, *real_path(file).parents}


def refusal(destination: Path) -> FileError:
    return FileError(f"{destination} is one of the originals. Choose another output folder.")
