"""Pairing photos with the files that a pattern names for them: masks, strokes, edited versions."""

import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from photograft.batch.discover import find_photos
from photograft.engine.patterns import STEM
from photograft.errors import FileError
from photograft.io.patterns import FilePattern, located
from photograft.paths import real_path


@dataclass(frozen=True)
class Paired:
    """A photo, and what was given for it."""

    photo: Path
    answers: Mapping[str, str | Path]
    """By learner: a file where a pattern was given, and otherwise the value as it was typed."""
    after: Path | None = None
    """Its edited version. The file may not exist."""
    problem: str = ""

    def checked(self) -> "Paired":
        """Itself, unless one of its files is another photo's too."""
        if self.problem:
            raise FileError(self.problem)
        return self


def pair_photos(
    sources: Iterable[Path], answers: Mapping[str, str], after: str | Path | None = None
) -> list[Paired]:
    """The photos among some files and folders, each with its own answers.

    `{stem}` follows sub-folders: for mon/IMG_1.jpg, "masks/{stem}.png" is masks/mon/IMG_1.png if
    that exists, and otherwise masks/IMG_1.png. The files that the patterns name are not photos.

    Parameters
    ----------
    sources
        Photos, and folders of them.
    answers
        By learner, a value or a pattern.
    after
        A pattern for the edited photos, or their folder. Any format will do, and in a folder a
        name may have an addition, as in IMG_1-Edit.tif.
    """
    sources = list(sources)
    found = [each.path for each in find_photos(sources)]
    patterns = {name: FilePattern(text) for name, text in answers.items() if STEM in text}
    edited = None if after is None else FilePattern.for_edited(str(after))
    every = [*patterns.values(), *([edited] if edited else [])]
    folders = [real_path(source) for source in sources if source.is_dir()]
    photos = [photo for photo in found if not any(p.covers(photo, folders) for p in every)]
    files = {photo: [pattern.file_for(photo) for pattern in every] for photo in photos}
    taken = {located(f) for photo in photos for f in files[photo] if f != photo}
    photos = [photo for photo in photos if located(photo) not in taken]
    if not photos:
        cause = ", other than those that the patterns name" if found else ""
        raise FileError(f"There are no photos in {', '.join(map(str, sources))}{cause}.")

    problems = shared_files(files)
    return [
        Paired(
            photo,
            {**answers, **dict(zip(patterns, files[photo], strict=False))},
            files[photo][-1] if edited else None,
            problems.get(photo, ""),
        )
        for photo in photos
    ]


def shared_files(
    files: Mapping[Path, Iterable[Path]], may_share: Callable[[Path, Path], bool] = operator.eq
) -> dict[Path, str]:
    """A message for each photo that a `{stem}` cannot tell from another.

    Parameters
    ----------
    files
        For each photo, the files that patterns name for it.
    may_share
        Whether it is right for two photos to have one file.
    """
    users: defaultdict[Path, list[Path]] = defaultdict(list)
    for photo, own in files.items():
        for file in filter(os.path.exists, own):
            users[located(file)].append(photo)
    return {
        photo: f"{file} would stand for both {photo} and {other}. Give each its own file, "
        "in sub-folders named like the photos'."
        for file, photos in users.items()
        for photo in photos
        if (other := next((each for each in photos if not may_share(photo, each)), None))
    }
