"""From the candidates of a look-up to the matches, best first."""

from typing import Annotated, TypeAlias

import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Candidates, Match, Matches
from photograft_nodes.ranges import Fraction

MOST_MATCHES = 1000
Count: TypeAlias = Annotated[int, Range(1, MOST_MATCHES, slider=(1, 100))]
Weight: TypeAlias = Annotated[float, Range(0, 100, slider=(0, 5))]

_NEAR_THE_BEST = {False: 0.8, True: 0.5}
"""How far up its photo's range a region must score to be in the box, by whether the whole won."""


@node("search.rank")
def rank(
    candidates: Candidates,
    count: Count = 36,
    handicap: Fraction = 0.1,
    pose_weight: Weight = 0.2,
    tracing_pose: Fraction = 0.35,
    tracing_weight: Weight = 1.5,
    pull: Weight = 3.0,
    neighbours: Annotated[int, Range(1, 100)] = 10,
    unrelated: Fraction = 0.7,
    smoothed: Annotated[int, Range(2, 5000, slider=(36, 1000))] = 100,
    locate: bool = True,
) -> Matches:
    """The best photos, each by its best view. With no poses and no vectors, that is all it does.

    A view of a part loses `handicap`, since one of several is bound to fit by chance. The pose
    counts with `pose_weight`. Then each of the `smoothed` best photos is drawn, with the strength
    `pull`, towards the scores of its `neighbours` whose cosine is above `unrelated`. A pose beyond
    `tracing_pose` singles out one photo, and adds `tracing_weight` times the excess. With `locate`
    a match's box spans the parts that score best, and otherwise it is that of the best view.
    """
    if not len(candidates):
        return Matches()
    starts = np.flatnonzero(np.r_[True, np.diff(candidates.ids) != 0])
    ends = np.r_[starts[1:], len(candidates)]
    fits = candidates.scores - np.float32(handicap)
    fits[starts] = candidates.scores[starts]
    views = np.lexsort((-fits, np.repeat(starts, ends - starts)))[starts]
    poses = candidates.poses[views]
    scores = fits[views] + pose_weight * poses
    if pull and candidates.vectors.shape[1]:
        best = np.argsort(-scores, kind="stable")[:smoothed]
        vectors = candidates.vectors[views[best]]
        scores[best] = smooth(scores[best], vectors, pull, neighbours, unrelated)
    scores += tracing_weight * np.maximum(poses - tracing_pose, 0)
    found = []
    for at in np.argsort(-scores, kind="stable")[:count]:
        view, parts = views[at], np.s_[starts[at] + 1 : ends[at]]
        box = candidates.boxes[view]
        if locate and ends[at] - starts[at] > 1:
            box = _located(fits[parts], candidates.boxes[parts], view == starts[at])
        left, top, right, bottom = box.astype(float).round(3).tolist()
        digest, path = str(candidates.digests[view]), str(candidates.paths[view])
        found.append(Match(digest, path, float(scores[at]), (left, top, right, bottom)))
    return Matches(tuple(found))


def smooth(scores: Array, vectors: Array, pull: float, neighbours: int, unrelated: float) -> Array:
    """Each photo's score pulled towards those of the photos most like it.

    A sketch of an elephant matches photos of elephants only roughly, but those match each other
    well. A photo like no other keeps its score.
    """
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, -1)
    least = np.sort(likeness, axis=1)[:, -neighbours:][:, :1]
    pulls = pull * np.maximum(likeness - unrelated, 0) * (likeness >= least)
    evened: Array = np.linalg.solve(np.diag(1 + pulls.sum(axis=1)) - pulls, scores)
    return evened


def _located(scores: Array, boxes: Array, whole_won: bool) -> Array:
    least = scores.max() - (1 - _NEAR_THE_BEST[bool(whole_won)]) * np.ptp(scores)
    chosen = boxes[scores >= least]
    return np.concatenate([chosen[:, :2].min(axis=0), chosen[:, 2:].max(axis=0)])
