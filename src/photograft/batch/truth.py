"""The right results for a test set, and how a result of each type is scored against them."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from photograft.batch.discover import find_photos
from photograft.engine.context import WORKING_SIZE, Photo
from photograft.engine.ports import type_name
from photograft.errors import FileError, GraphError
from photograft.imaging.resample import same_proportions
from photograft.io.graphs.answers import read_answer
from photograft.io.photos.read import read_array, read_bytes, read_photo
from photograft.paths import real_path
from photograft.teaching.measure import (
    Measure,
    Score,
    footprint,
    measure_for,
    score_against_answer,
    score_against_edit,
)
from photograft.values import Image, Labels, Mask, Matches, Strokes

RANKS = 20
"""How many of a search's results count."""


class Judge(NamedTuple):
    measure: Measure
    score: Callable[[Any, Photo, Any], Score]
    """Takes the truth as it was given, the photo, and the result."""


def judge_for(kind: Any, is_cutout: bool = False) -> Judge:
    """For results of a type. A picture that is a cut-out is scored by its alpha, as a mask."""
    if kind in (Mask, Labels) or is_cutout:
        return Judge(measure_for(Mask), _score_selection)
    if kind is Image:
        return Judge(measure_for(Image), _score_picture)
    if kind is Strokes:
        return Judge(measure_for(Strokes), _score_strokes)
    if kind is Matches:
        precision = Measure(f"AP@{RANKS}", lambda a, b, _: average_precision(a, b), 0.8, 0.5)
        return Judge(precision, _score_search)
    raise GraphError(
        f"A result of the type {type_name(kind)} cannot be tested. With --node, choose a node "
        "that gives a picture, a mask, labels, strokes or the matches of a search."
    )


def average_precision(found: Matches, relevant: Collection[Path]) -> float:
    """The mean of the precision at each relevant photo, where one that is missed counts as 0.

    Only the first `RANKS` results count, and so at most that many relevant photos.
    """
    hits = np.array([real_path(match.path) in relevant for match in found.found[:RANKS]], bool)
    precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(precisions[hits].sum() / min(len(relevant), RANKS))


def photos_alike(table: Path, sketches: Sequence[Path]) -> list[list[Path]]:
    """For each sketch, the photos that share a category with it in a CSV of `file,category`.

    Files count from the table's folder. A header row is passed over, since it matches nothing.
    """
    members: defaultdict[str, set[Path]] = defaultdict(set)
    for row in csv.reader(read_bytes(table).decode("utf-8-sig", "replace").splitlines()):
        if len(row) == 1:
            raise FileError(f"Each row of {table} is `file,category`, and one is only '{row[0]}'.")
        if row:
            members[row[1].strip()].add(real_path(table.parent / row[0].strip()))
    queries, found = [*map(real_path, sketches)], []
    for sketch, query in zip(sketches, queries, strict=True):
        alike = {file for files in members.values() if query in files for file in files}
        if not (photos := sorted(alike.difference(queries))):
            raise FileError(f"{table} has no photo in a category of {sketch}.")
        found.append(photos)
    return found


def relevant_photos(truth: Any) -> set[Path]:
    """From a photo, a folder, or several of those."""
    sources = [truth] if isinstance(truth, str | Path) else truth
    if not (found := find_photos(map(Path, sources))):
        raise FileError(f"There are no photos in {truth}.")
    return {real_path(each.path) for each in found}


def _score_search(truth: Collection[Path], _: Photo, found: Matches) -> Score:
    return Score(average_precision(found, truth), math.nan)


def _score_selection(truth: Any, photo: Photo, found: Image | Mask | Labels) -> Score:
    """Middle grey in the truth is unlabelled, and does not count."""
    original = photo.load(WORKING_SIZE)
    if isinstance(found, Image):
        found = Mask(np.ones(found.shape) if found.alpha is None else found.alpha)
    wanted = read_answer(truth, Mask, photo)
    known = Mask(np.abs(wanted.coverage - 0.5) > 0.004).at(original.shape) > 0.5
    ours, theirs = (Mask(footprint(each, original.shape) * known) for each in (found, wanted))
    return score_against_answer(ours, theirs, original)


def _score_strokes(truth: Any, photo: Photo, found: Strokes) -> Score:
    return score_against_answer(found, read_answer(truth, Strokes, photo), photo.load(WORKING_SIZE))


def _score_picture(truth: Any, photo: Photo, found: Image) -> Score:
    if isinstance(truth, np.ndarray):
        truth = read_array(truth)
    edited = truth if isinstance(truth, Image) else read_photo(Path(truth), WORKING_SIZE)
    if not same_proportions(edited.shape, found.shape):
        raise FileError(f"The truth for {photo.name} does not have the proportions of its result.")
    return score_against_edit(found, edited, photo.load(WORKING_SIZE))
