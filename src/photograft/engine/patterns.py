"""File names in which `{stem}` stands for a photo's name without its extension."""

import os
from collections.abc import Iterator
from pathlib import Path

from photograft.paths import as_spelled

STEM = "{stem}"


def fill_pattern(pattern: str | Path, photo: Path) -> Path:
    """The photo's own file: the most particular one that exists, or else the plainest name."""
    *particular, plain = candidate_files(pattern, photo)
    return next(filter(os.path.exists, particular), plain)


def candidate_files(pattern: str | Path, photo: Path) -> Iterator[Path]:
    """For mon/1.jpg and "masks/{stem}.png": masks/mon/1.png, and last masks/1.png."""
    parts = Path(pattern).parts
    first = next((index for index, part in enumerate(parts) if STEM in part), None)
    folders = () if first is None else photo.absolute().parent.parts[1:]
    for start in range(len(folders) + 1):
        rest = [part.replace(STEM, photo.stem) for part in parts[first or 0 :]]
        yield as_spelled(Path(*parts[: first or 0], *folders[start:], *rest))
