"""How good predicted strokes are likely to be.

A learner estimates its *miss* from what it sees: the mean distance, both ways and in brush widths,
between its strokes and the right ones. Predicting each lesson from the others shows by what factor
such estimates are off for this macro. The confidence follows from the corrected miss.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from statistics import NormalDist, fmean, pstdev
from typing import Annotated, TypeAlias

import numpy as np

from photograft.sdk import Prediction, Range, Role
from photograft.values import Array, Labels, Strokes
from photograft_nodes.paths import length, resampled

MinConfidence: TypeAlias = Annotated[float, Range(0, 1), Role("min_confidence")]
MIN_CONFIDENCE = 0.6
"""That of a miss of a little over one brush width."""

NOTHING_FOUND = "nothing found to paint on"
UNSURE = "unsure"

WORST_MISS = 5.0
_LEAST_MISS = 0.1  # A hand is no steadier, so smaller misses say nothing about a model.
_MISPLACED = 0.05  # The prior chance that a labeler has put a subject in the wrong place.
_TELLING_MATCH = 0.3
_MOST_TRIALS = 5
_PRIOR_TRIALS = 1.0  # The uncorrected estimate counts as so many lessons.


def points_along(paths: Iterable[Array], spacing: float) -> Array:
    """Points (n, 2) on all the paths, about so far apart, and at most 200 on each."""
    counts = ((path[:, :2], int(length(path) / spacing)) for path in paths)
    return np.vstack([np.zeros((0, 2)), *(resampled(p, min(n + 2, 200)) for p, n in counts)])


def miss_between(found: Array, wanted: Array, width: float) -> float:
    """The mean distance both ways between two sets of points (n, 2), in brush widths."""
    from scipy.spatial import KDTree

    if not (len(found) and len(wanted)):
        return WORST_MISS
    distance = KDTree(found).query(wanted)[0].mean() + KDTree(wanted).query(found)[0].mean()
    return min(float(distance / 2 / width), WORST_MISS)


def held_out(count: int) -> list[int]:
    """Which of so many lessons to predict from the others: a few, evenly spread."""
    trials = min(count, _MOST_TRIALS) if count > 1 else 0
    return [index * count // trials for index in range(trials)]


def miss_factor(trials: Sequence[tuple[float, float]]) -> float:
    """What to multiply an estimated miss by, from pairs of an estimated miss and the real one."""
    estimated, real = np.maximum(np.reshape(trials, (-1, 2)), _LEAST_MISS).T
    # A real miss is capped, so at the cap it does not contradict an estimate beyond it.
    errors = np.where((real >= WORST_MISS) & (estimated > real), 0, np.log(real / estimated))
    return math.exp(errors.sum() / (len(trials) + _PRIOR_TRIALS))


def confidence_from(miss: float, by_landmarks: bool) -> float:
    """The share of a line that is expected within a brush width of the right one.

    The real miss is taken as log-normal about its estimate, less widely where landmarks hold the
    strokes, and the distances along a line as exponential about the real miss.
    """
    deviations, weights = np.polynomial.hermite_e.hermegauss(9)
    misses = max(miss, 1e-6) * np.exp(deviations * (0.4 if by_landmarks else 0.9))
    return float(np.average(1 - np.exp(-1 / misses), weights=weights))


def chance_in_place(match: float | None, in_lessons: Sequence[float]) -> float:
    """How likely it is that a subject's landmarks lie where they should, by Bayes' rule.

    `match` is the correlation of the photo under the strokes with the lessons', and `in_lessons`
    that of each lesson with the others. Under misplaced landmarks it is about 0. Strokes whose
    lessons look unalike, such as blusher, tell nothing.
    """
    if match is None or not in_lessons or (usual := fmean(in_lessons)) < _TELLING_MATCH:
        return 1.0
    # Other photos are usually less like the lessons than these are like each other.
    usual, spread = 0.9 * usual, math.hypot(pstdev(in_lessons), 0.17)
    match = min(max(match, 0), usual)
    in_place = NormalDist(usual, spread).pdf(match) * (1 - _MISPLACED)
    return in_place / (in_place + NormalDist(0, 0.2).pdf(match) * _MISPLACED)


def judged(
    strokes: Strokes,
    confidence: float | None,
    reason: str,
    skipped: str = "",
    min_confidence: float = 0.0,
) -> Prediction[Strokes]:
    """A prediction that is flagged if it is empty, leaves out a subject, or is too unsure."""
    if strokes.is_empty:
        return Prediction(strokes, 0.0, skipped or NOTHING_FOUND, reason)
    flag = skipped or (UNSURE if confidence is not None and confidence < min_confidence else "")
    return Prediction(strokes, confidence, flag, reason)


def skipped_flag(labels: Labels, painted: Collection[int | None]) -> str:
    """The flag for the subjects that got no strokes, such as "1 of 3 faces was skipped"."""
    skipped = [subject for subject in labels.subjects if subject not in painted]
    unfitted = len(labels.named("unfitted_face"))
    count, total = len(skipped) + unfitted, len(labels.subjects) + unfitted
    if not count:
        return ""
    noun = "face" if all(labels.of(each).named("face") for each in skipped) else "subject"
    if total == 1:
        return f"the {noun} was skipped"
    verb = "was" if count == 1 else "were"
    return f"{count} of {total} {noun}s {verb} skipped"
