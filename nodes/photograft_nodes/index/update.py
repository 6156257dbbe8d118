"""Bringing an index up to date with folders of photos."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from photograft.sdk import (
    FileError,
    Workers,
    checkpoint,
    file_digest,
    find_photos,
    spread,
)
from photograft_nodes.features.deep import DINOV2
from photograft_nodes.index import _catalogue
from photograft_nodes.index._catalogue import Catalogue, Entry, Stamp
from photograft_nodes.index._publish import publish
from photograft_nodes.search.describe import Description, describe

_SECONDS_BETWEEN_COMMITS = 2
_FIRST_EDITION = 5000
"""A long update makes its photos findable after so many, and then each time they have doubled."""


@dataclass
class Report:
    photos: int = 0
    """How many the index holds now."""
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    failures: list[str] = field(default_factory=list)


def update(
    sources: Sequence[Path],
    folder: Path,
    *,
    deep: bool = True,
    workers: Workers = Workers(None),
    progress: Callable[..., object] = lambda *_, **__: None,
    wait: bool = False,
) -> Report:
    """Index these photos and folders. Photos that were indexed from elsewhere stay.

    Without `deep` a new index serves only the paper's search. `progress` is as a progress bar.
    """
    roots = [source.resolve() for source in sources]
    paths = [str(found.path) for found in find_photos(roots)]
    if not paths and not (folder / _catalogue.NAME).exists():
        raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")
    report = Report()
    with _locked(folder, wait), _catalogue.opened(folder, writing=True) as catalogue:
        known = catalogue.entries()
        deep = deep or any(entry.is_deep for entry in known.values())
        waiting = _reconcile(catalogue, known, paths, roots, deep, report)
        catalogue.commit()
        if waiting and deep:
            DINOV2.fetch()
        progress(0, more=len(waiting))
        committed, next_edition = time.monotonic(), max(2 * len(known), _FIRST_EDITION)
        try:
            for path, seen in spread(describe, deep, waiting, len(waiting), workers):
                if isinstance(seen, Description):
                    catalogue.add(path, waiting[path], seen)
                    report.changed += path in known
                    report.added += path not in known
                else:
                    report.failures.append(str(seen) if path in str(seen) else f"{path}: {seen}")
                    if path in known:
                        catalogue.remove(known[path].id)
                if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                    catalogue.commit()
                    committed = time.monotonic()
                if len(known) + report.added >= next_edition:
                    publish(folder, catalogue, progress)
                    next_edition *= 2
                progress()
                checkpoint()
        finally:
            catalogue.commit()
        publish(folder, catalogue, progress)
        report.photos = catalogue.edition.photos
    return report


def _reconcile(
    catalogue: Catalogue,
    known: dict[str, Entry],
    paths: list[str],
    roots: list[Path],
    deep: bool,
    report: Report,
) -> dict[str, Stamp]:
    """Record what was moved, touched or removed, and give the files that need describing."""
    present = set(paths)
    absent = {path: entry for path, entry in known.items() if path not in present}
    by_size, waiting = defaultdict(list), {}
    for path, entry in absent.items():
        by_size[entry.stamp.size].append(path)
    for path in paths:
        checkpoint()
        try:
            stamp = Stamp.of(Path(path))
            if path in known and known[path].stamp == stamp and known[path].is_deep >= deep:
                continue
            twins = [path] if path in known else by_size[stamp.size]
            twins = [p for p in twins if known[p].is_deep >= deep]
            twins = [p for p in twins if p == path or (p in absent and not Path(p).exists())]
            digest = file_digest(Path(path)) if twins else None
        except (OSError, FileError) as error:
            reason = (
                f"Cannot read {path}: {error.strerror}." if isinstance(error, OSError) else error
            )
            report.failures.append(str(reason))
            continue
        if twin := next((p for p in twins if known[p].digest == digest), None):
            catalogue.move(known[twin].id, path, stamp)
            report.moved += absent.pop(twin, None) is not None
        else:
            waiting[path] = stamp
    inside = tuple(str(root).rstrip(os.sep) + os.sep for root in roots)
    for path, entry in absent.items():
        if path.startswith(inside) and not Path(path).exists():
            catalogue.remove(entry.id)
            report.removed += 1
    return waiting


@contextmanager
def _locked(folder: Path, wait: bool) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
        if names and _catalogue.NAME not in names:
            raise FileError(f"{folder} holds other files. Give an index a folder of its own.")
        with FileLock(folder / ".lock", timeout=-1 if wait else 0):
            yield
    except Timeout as error:
        raise FileError(f"Another process is updating the index {folder}.") from error
    except OSError as error:
        raise FileError(f"Cannot write the index {folder}: {error.strerror}.") from error
