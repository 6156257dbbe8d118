"""Comparing a catalogue with the folders: which photos are new, moved, gone or out of reach."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from photograft.sdk import FileError, PhotoFile, Stamp, checkpoint, find_photos, sidecar_orientation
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
    inside = {path for each in below.values() for path in each}
    occupied = _folders_of(paths)
    catalogue.add_mounts(filter(os.path.ismount, occupied))
    unplugged = {folder for folder in catalogue.mounts() if not os.path.ismount(folder)}
    unplugged |= {root for root in roots if Path(root) not in reachable}

    fresh = _compare(catalogue, known, paths, report)
    new = {path: stamp for path, stamp in fresh.items() if path not in known}
    moves = _moves(new, {path: known[path] for path in absent}, unplugged)
    for old, path in moves.items():
        entry = known[old]
        is_same = _orientation(entry.stamp) == _orientation(fresh[path])
        catalogue.move(entry.id, path, fresh.pop(path) if is_same else entry.stamp)
    report.moved, absent = len(moves), absent - moves.keys()
    # What is missing from a folder that was renamed is missing from its new name.
    renamed = {folder for folder in {Path(old).parent for old in moves} if not folder.exists()}
    inside |= {path for path in known if Path(path).parent in renamed} if renamed else set()

    gone = missing = absent & inside
    if not prune:
        missing = {path for path in missing if not os.path.exists(path)}  # noqa: PTH110
        gone = {path for path in missing if not _is_offline(Path(path), occupied, unplugged)}
        gone = gone if 2 * len(gone) <= len(inside) else set()
    for path in gone:
        catalogue.remove(known[path].id)
    report.removed, report.offline = len(gone), len(missing - gone)
    return fresh


def stamp_of(photo: Path) -> Stamp:
    """Its times are followed by any orientation from a sidecar, which changes what is described."""
    (size, times), orientation = Stamp.of(photo), sidecar_orientation(photo)
    return Stamp(size, f"{times} {orientation}" if orientation else times)


def _orientation(stamp: Stamp) -> list[str]:
    return stamp.times.split()[2:]


def _compare(
    catalogue: Catalogue, known: dict[str, Entry], paths: list[str], report: Report
) -> dict[str, Stamp]:
    """The files that hold another picture than the catalogue has at their path."""
    fresh = {}
    for path in paths:
        checkpoint()
        try:
            stamp, entry = stamp_of(Path(path)), known.get(path)
            if entry and entry.stamp == stamp:
                continue
            if (
                entry
                and _orientation(entry.stamp) == _orientation(stamp)
                and any(name in (entry.digest, entry.identity) for name in _names(path))
            ):
                catalogue.move(entry.id, path, stamp)
            else:
                fresh[path] = stamp
        except OSError as error:
            report.failures.append(f"Cannot read {path}: {error.strerror}.")
        except FileError as error:
            report.failures.append(str(error))
    return fresh


def _moves(new: dict[str, Stamp], absent: dict[str, Entry], unplugged: set[str]) -> dict[str, str]:
    """The new path of each photo that has moved. A copy of one that is offline is no move."""
    lost = {path: absent[path] for path in sorted(absent) if not os.path.exists(path)}  # noqa: PTH110
    lost = {path: entry for path, entry in lost.items() if not _lies_in(Path(path), unplugged)}
    by_name = defaultdict[tuple[int, str | None], deque[str]](deque)
    for path, entry in lost.items():
        for name in {entry.digest, entry.identity}:
            by_name[entry.stamp.size, name].append(path)
    sizes, moves = {size for size, _ in by_name}, dict[str, str]()
    for path, stamp in new.items():
        checkpoint()
        with suppress(FileError):  # It is reported when it is described.
            for name in _names(path) if stamp.size in sizes else ():
                twins = by_name[stamp.size, name]
                while twins and twins[0] in moves:
                    twins.popleft()
                if twins:
                    moves[twins[0]] = path
                    break
    # An unplugged drive leaves an empty folder or a dangling link. So does moving photos away, but
    # then every one of them turns up elsewhere, and with its date.
    places = {path: _nearest(Path(path)) for path in lost}
    unexplained = {
        places[path]
        for path, entry in lost.items()
        if path not in moves or new[moves[path]].date != entry.stamp.date
    }
    offline = set(filter(_is_empty, unexplained))
    return {old: path for old, path in moves.items() if places[old] not in offline}


def _names(path: str) -> Iterator[str]:
    """What a photo is known by: its bytes, and then its picture, which takes decoding."""
    photo = PhotoFile.at(Path(path))
    yield photo.digest
    yield photo.identity


def _below(root: str, known: dict[str, Entry]) -> list[str]:
    prefix = root.rstrip(os.sep) + os.sep
    return [path for path in known if path == root or path.startswith(prefix)]


def _folders_of(paths: list[str]) -> set[str]:
    """All that hold one of the files, at any depth."""
    folders = {Path(folder) for folder in set(map(os.path.dirname, paths))}
    return {str(each) for folder in folders for each in (folder, *folder.parents)}


def _is_offline(path: Path, occupied: set[str], unplugged: set[str]) -> bool:
    """An unplugged drive leaves a dangling link, an empty folder, or no folder at its mount."""
    return str(_nearest(path)) not in occupied or _lies_in(path, unplugged)


def _nearest(path: Path) -> Path:
    """The last step on the way to a missing file that is still there."""
    return next(filter(os.path.lexists, (path, *path.parents)), path)


def _lies_in(path: Path, folders: set[str]) -> bool:
    return any(str(each) in folders for each in (path, *path.parents))


def _is_empty(folder: Path) -> bool:
    return not any(folder.glob("[!.]*"))
