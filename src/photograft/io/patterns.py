"""Finding a photo's answer or edited version, by a pattern or a folder that the user names."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Self

from photograft.engine.context import Photo
from photograft.engine.patterns import STEM, candidate_files
from photograft.io.photos.decode import PHOTO_SUFFIXES
from photograft.paths import expand_home, folded, real_path

_ANY_FILE = STEM + ".*"


def file_for(given: str | Path, photo: Photo) -> Path:
    """The file that a name or a pattern means for a photo."""
    if os.path.exists(given):  # noqa: PTH110  A real name may have braces in it.
        return Path(given)
    return FilePattern(str(given)).file_for(photo.path)


class FilePattern:
    """A fixed folder, then any of the photo's sub-folders, then a name with its stem in it."""

    def __init__(self, text: str, others: Callable[[Path], list[Path]] = lambda _: []) -> None:
        parts = expand_home(text).parts
        first = next((i for i, part in enumerate(parts) if STEM in part), len(parts) - 1)
        self.folder, self.name = Path(*parts[:first]), "/".join(parts[first:])
        self._others = others
        """Finds files that will do in place of one that does not exist, the best first."""

    @classmethod
    def for_edited(cls, text: str) -> Self:
        """A pattern or a folder. Any format will do, and in a folder an addition to the name."""
        listing = cache(_photos_in)

        def in_any_format(wanted: Path) -> list[Path]:
            return listing(wanted.parent).get(folded(wanted.stem), [])

        @cache
        def by_start(folder: Path) -> dict[str, list[Path]]:
            """A folder's photos, under each start of their stems that an addition follows."""
            photos = defaultdict(list)
            for stem, files in listing(folder).items():
                for addition in re.finditer(r"[-_ ](?=\D)", stem):
                    photos[stem[: addition.start()]].append(files[0])
            return photos

        def with_any_addition(wanted: Path) -> list[Path]:
            longer = by_start(wanted.parent).get(folded(wanted.stem), [])
            return [*in_any_format(wanted), *(longer if len(longer) == 1 else [])]

        if STEM not in text and expand_home(text).is_dir():
            return cls(str(Path(text, _ANY_FILE)), with_any_addition)
        return cls(text, in_any_format) if STEM in text else cls(text)

    def file_for(self, photo: Path) -> Path:
        """The most particular file that exists, or else the plainest name."""
        for place in candidate_files(self.folder / self.name, located(photo)):
            for file in [place] if os.path.exists(place) else self._others(place):  # noqa: PTH110
                if located(file) != located(photo):
                    return file
        return place

    def covers(self, file: Path, folders: Iterable[Path]) -> bool:
        """Whether a file is named as the pattern says, though perhaps for a photo that is gone."""
        file, own = located(file), real_path(self.folder)
        if STEM not in self.name or not file.is_relative_to(own):
            return False
        set_apart = any(own != folder and own.is_relative_to(folder) for folder in folders)
        if self.name == _ANY_FILE and not set_apart:  # The photos themselves lie there.
            return False
        name = re.escape(self.name).replace(re.escape(STEM), "[^/]+").replace(r"\.\*", r"\.\w+")
        below = file.relative_to(own).as_posix()
        return bool(re.fullmatch(f"(.+/)?{name}" if set_apart else name, below))


def _photos_in(folder: Path) -> dict[str, list[Path]]:
    """By their stems, in lower case."""
    photos = defaultdict(list)
    try:
        files = sorted(folder.iterdir())
    except OSError:
        return {}
    for file in files:
        if file.suffix.lower() in PHOTO_SUFFIXES:
            photos[folded(file.stem)].append(file)
    return photos


def located(path: Path) -> Path:
    """With its folders' links followed. A link to a file keeps its own name."""
    return real_path(path.parent) / path.name
