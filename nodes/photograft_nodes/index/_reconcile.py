"""Comparing a catalogue with the folders: which photos are new, moved, gone or out of reach."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from photograft.sdk import FileError, PhotoFile, Stamp, checkpoint, find_photos
from photograft_nodes.index._catalogue import Catalogue, Entry


@dataclass
class Report:
    """What an update did, in numbers of photos."""

    photos: int = 0
    """How many the index holds now."""
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    described: int = 0
    """Those that it held already, and that gained a space or were described anew in one."""
    offline: int = 0
    """Those that are missing from the named folders, and stay because they may come back."""
    failures: list[str] = field(default_factory=list)


def reconcile(
    catalogue: Catalogue, sources: Sequence[Path], prune: bool, report: Report
) -> dict[str, Stamp]:
    """Record what was moved, touched or removed, and give the files that are new or changed."""
    known, roots = catalogue.entries(), [os.path.realpath(source) for source in sources]
    below = {root: _below(root, known) for root in roots}
    # A folder that is not there is a mistake, unless the index knows photos in it.
    reachable = [Path(root) for root in roots if os.path.exists(root) or not below[root]]  # noqa: PTH110
    listed = [str(found.path) for found in find_photos(reachable)]
    paths = [path for path in listed if path not in known or os.path.exists(path)]  # noqa: PTH110
    absent = known.keys() - set(paths)
    fresh = _compare(catalogue, known, paths, absent, report)

    inside = {path for each in below.values() for path in each}
    occupied = _folders_of(paths)
    catalogue.add_mounts(filter(os.path.ismount, occupied))
    gone = missing = absent & inside
    if not prune:
        unplugged = {folder for folder in catalogue.mounts() if not os.path.ismount(folder)}
        unplugged |= {root for root in roots if Path(root) not in reachable}
        missing = {path for path in missing if not os.path.exists(path)}  # noqa: PTH110
        gone = {path for path in missing if not _is_offline(Path(path), occupied, unplugged)}
        gone = gone if 2 * len(gone) <= len(inside) else set()
    for path in gone:
        catalogue.remove(known[path].id)
    report.removed, report.offline = len(gone), len(missing - gone)
    return fresh


def _compare(
    catalogue: Catalogue,
    known: dict[str, Entry],
    paths: list[str],
    absent: set[str],
    report: Report,
) -> dict[str, Stamp]:
    """Photos that turn out to have moved are taken out of `absent`."""
    by_size, fresh = defaultdict(list), {}
    for path in sorted(absent):
        by_size[known[path].stamp.size].append(path)
    for path in paths:
        checkpoint()
        try:
            stamp = Stamp.of(Path(path))
            if path in known and known[path].stamp == stamp:
                continue
            left = (p for p in by_size[stamp.size] if p in absent and not os.path.exists(p))  # noqa: PTH110
            twin = _same_picture(Path(path), [path] if path in known else [*left], known)
        except OSError as error:
            report.failures.append(f"Cannot read {path}: {error.strerror}.")
        except FileError as error:
            report.failures.append(str(error))
        else:
            if twin is None:
                fresh[path] = stamp
            else:
                catalogue.move(known[twin].id, path, stamp)
                report.moved += twin in absent
                absent.discard(twin)
    return fresh


def _same_picture(file: Path, others: list[str], known: dict[str, Entry]) -> str | None:
    if not others:
        return None
    photo = PhotoFile.at(file)
    same_bytes = next((path for path in others if known[path].digest == photo.digest), None)
    return same_bytes or next((p for p in others if known[p].identity == photo.identity), None)


def _below(root: str, known: dict[str, Entry]) -> list[str]:
    prefix = root.rstrip(os.sep) + os.sep
    return [path for path in known if path == root or path.startswith(prefix)]


def _folders_of(paths: list[str]) -> set[str]:
    """All that hold one of the files, at any depth."""
    folders = {Path(folder) for folder in set(map(os.path.dirname, paths))}
    return {str(each) for folder in folders for each in (folder, *folder.parents)}


def _is_offline(path: Path, occupied: set[str], unplugged: set[str]) -> bool:
    """An unplugged drive leaves a dangling link, an empty folder, or no folder at its mount."""
    steps = [path, *path.parents]
    nearest = next((each for each in steps if os.path.lexists(each)), path)
    return str(nearest) not in occupied or any(str(each) in unplugged for each in steps)
