"""A comparison on a test set, from the files that a user names."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from photograft.batch.discover import find_photos
from photograft.batch.pairing import pair_photos
from photograft.batch.truth import judge_for, photos_alike, relevant_photos
from photograft.batch.workers import Workers
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.patterns import STEM
from photograft.errors import FileError, GraphError
from photograft.io.photos.read import PhotoFile
from photograft.paths import expand_home
from photograft.teaching.alternatives import Alternative
from photograft.teaching.compare import Advance, Case, Comparison, score_on_test_set
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Matches

_INDEXERS, _INDEX_FOLDER = "photograft.indexers", "index.path"


class Known(NamedTuple):
    """A test photo, and its right result as a file, an array or a value."""

    name: str
    photo: Photo
    truth: Any


def read_test_set(sources: Iterable[Path], truth: str) -> list[Known]:
    """`truth` is a pattern or a folder of files named like the photos, or a CSV of categories."""
    if STEM not in truth and truth.lower().endswith(".csv"):
        files = [found.path for found in find_photos(sources)]
        truths: Sequence[Any] = photos_alike(expand_home(truth), files)
    else:
        pairs = [pair.checked() for pair in pair_photos(sources, {}, truth)]
        files, truths = [pair.photo for pair in pairs], [pair.after for pair in pairs]
        for file, wanted in zip(files, truths, strict=True):
            if not (wanted and wanted.exists()):
                raise FileError(f"There is no truth for {file}: {wanted} does not exist.")
    return [Known(str(f), PhotoFile.at(f), each) for f, each in zip(files, truths, strict=True)]


def compare_on_test_set(
    document: Document,
    alternatives: Sequence[Alternative],
    output: Socket,
    test_set: Sequence[Known],
    library: Sequence[Path],
    evaluator: Evaluator,
    advance: Advance,
) -> Comparison:
    """With a `library`, each alternative searches an index that it has made of those photos."""
    kind = document.flat.output_type(output)
    if not test_set:
        raise FileError("The test set has no photos.")
    if library and kind is not Matches:
        raise GraphError("A library is for a graph that searches, and this one does not.")
    if kind is Matches:
        test_set = [known._replace(truth=relevant_photos(known.truth)) for known in test_set]
    if library:
        indexed = relevant_photos(library)
        for known in test_set:
            if missing := known.truth - indexed:
                raise FileError(
                    f"{min(missing)} is right for {known.name}, but not in the library."
                )
    is_cutout = kind is Image and _cuts_out(alternatives[0], output, test_set[0].photo, evaluator)
    judge = judge_for(kind, is_cutout)
    cases = [
        Case(name, photo, partial(judge.score, truth, photo)) for name, photo, truth in test_set
    ]
    with TemporaryDirectory(prefix="photograft-", ignore_cleanup_errors=True) as folder:
        prepare = partial(_with_index, library, Path(folder, "index"))
        return score_on_test_set(
            document, alternatives, output, cases, judge.measure, evaluator, advance, prepare
        )


def _cuts_out(alternative: Alternative, output: Socket, photo: Photo, evaluator: Evaluator) -> bool:
    """Whether the graph gives the photo an alpha channel, and leaves its frame alone."""
    task = DocumentPlanner(alternative.document).task(output, Context(photo, WORKING_SIZE))
    result, original = evaluator.value(task), photo.load(WORKING_SIZE)
    return result.alpha is not None and original.alpha is None and result.shape == original.shape


def _with_index(library: Sequence[Path], folder: Path, document: Document) -> Document:
    """The indexer redoes only what differs from the alternative before."""
    if not library:
        return document
    update: Callable[..., Any] = entry_points(group=_INDEXERS)["builtin"].load()
    report = update(library, folder, graph=document, workers=Workers(0))
    if report.failures:
        raise FileError(f"The library could not be indexed in full: {report.failures[0]}")
    return document.set(_INDEX_FOLDER, folder)
