"""Fit the models by which a thing is selected. It takes about half an hour on one core.

    python scripts/fit_segmentation.py DATA

Each stage is fitted on what the stage before it gives. docs/selecting.md describes the data.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import fit_evidence
import numpy as np
import segmentation_data as data_sets
from fit_evidence import Case
from fit_mlp import FOLDS, fit, fit_for_iou, save
from segmentation_data import Marked

from photograft.imaging.odds import sigmoid
from photograft.imaging.regions import depth_in, iou, signed_distance
from photograft.imaging.resample import centres, resize
from photograft.values import Array
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal
from photograft_nodes.segmentation import pipeline, ranking
from photograft_nodes.segmentation.confidence import outline_features
from photograft_nodes.segmentation.pipeline import with_source
from photograft_nodes.segmentation.proposals import GRID, Pool, proposed
from photograft_nodes.segmentation.ranking import Ranks

Kept = tuple[Case, list[Proposal], Array]
"""A case with the segmenter's answers, kept small, and their votes."""

_PIXELS = 500
"""How many of each trial's cells the join is fitted on."""


@lru_cache(1)
def embedding_of(photo: Path) -> PhotoEmbedding:
    return Sam().embed(data_sets.image_of(photo).srgb())


def with_proposals(cases: Sequence[Case]) -> Iterator[Kept]:
    """Those in which the segmenter is asked."""
    for case in sorted(cases, key=lambda case: case.trial):
        if case.likelihood.max() >= pipeline.WORTH_A_LOOK:
            pool = proposed(case.likelihood, embedding_of(case.trial.truth.photo))
            small = [Proposal(resize(p.logits, GRID).astype("f2"), p.score) for p in pool.proposals]
            yield from [(case, small, pool.votes)] * bool(small)


def pools(kept: Sequence[Kept]) -> Iterator[tuple[Case, Pool]]:
    for case, small, votes in kept:
        proposals = [Proposal(each.logits.astype("f"), each.score) for each in small]
        yield case._replace(likelihood=resize(case.likelihood, GRID)), Pool(proposals, votes)


def overlaps_with(pool: Pool, truth: Marked) -> Array:
    """Each proposal's precision, and its best IoU with one instance."""
    numbered = truth.instances()
    things = [resize((numbered == n).astype("f"), GRID).ravel() for n in truth.numbers]
    areas, things = pool.shared.diagonal()[:, None], np.reshape(things, (-1, pool.masks.shape[1]))
    shared = pool.masks @ things.T
    best = (shared / (areas + things.sum(axis=1) - shared + 1e-6)).max(axis=1, initial=0)
    return np.c_[shared.sum(axis=1) / areas[:, 0].clip(1), best]


def fit_rank(kept: Sequence[Kept]) -> list[Ranks]:
    """Gives each trial's ranks by a model that was fitted without it.

    A ranker remembers some of its photos, and the stages after it must not come to rely on that.
    """
    rows, targets, folds = [], [], []
    for case, pool in pools(kept):
        weighed = pipeline.for_outlining(case.likelihood, case.source)
        rows.append(with_source(ranking.rank_features(pool, weighed), case.source))
        targets.append(overlaps_with(pool, case.trial.truth))
        folds.append(case.fold)
    # There are fewer trials of subjects, so their model is held back more.
    decay = 6 if case.source == "subject" else 0.2
    x, y, fold = np.vstack(rows), np.vstack(targets), np.repeat(folds, [*map(len, rows)])
    save(pipeline.model_for("rank", case.source), fit(x, y, decay=decay, members=3))
    models = [fit(x, y, fold != held, decay=decay, members=3) for held in range(FOLDS)]
    return [Ranks(*sigmoid(models[held](x)).T) for held, x in zip(folds, rows, strict=True)]


def with_pixels(kept: Sequence[Kept], ranks: Sequence[Ranks]) -> Iterator[tuple[Case, Pool, Array]]:
    for (case, pool), own in zip(pools(kept), ranks, strict=True):
        weighed = pipeline.for_outlining(case.likelihood, case.source)
        yield case, pool, ranking.pixel_features(pool, own, weighed)


def fit_join(trials: Iterator[tuple[Case, Pool, Array]]) -> None:
    """On the trials that show the thing. Whether it is there is left to the confidence."""
    rows, targets, areas, worth, random = [], [], [], [], np.random.default_rng(0)
    for case, pool, pixels in trials:
        if not (truth := resize(case.trial.truth.coverage(), GRID)).any():
            continue
        near = pool.masks.mean(axis=0) ** 0.5 + (truth.ravel() > 0) + 0.02
        cells = random.choice(truth.size, _PIXELS, p=near / near.sum())
        rows.append(with_source(pixels.reshape(truth.size, -1)[cells], case.source))
        targets.append(truth.ravel()[cells])
        # COCO's outlines are too coarse to say where an edge is, above all of a small thing.
        is_coarse = (np.abs(signed_distance(truth > 0.5)) < 1.2) & (case.source != "subject")
        areas.append(np.where(is_coarse.ravel()[cells], 0.3, 1) / near[cells])
        worth.append(min(truth.mean() / 0.05, 1))
    save(
        pipeline.model_for("join", case.source),
        fit_for_iou(*map(np.array, (rows, targets, areas, worth))),
    )


def outlines(trials: Iterator[tuple[Case, Pool, Array]]) -> Iterator[tuple[Case, Array, float]]:
    """The features of each outline that is not empty, and its IoU."""
    for case, pool, pixels in trials:
        truth = case.trial.truth.coverage()
        chance = pipeline.chance_from(pixels, pool, case.source)
        if (chance > 0.5).any():
            features = with_source(outline_features(chance, case.likelihood, pixels), case.source)
            yield case, features, iou(resize(chance, truth.shape) > 0.5, truth > 0.5)


def fit_outlining(kept: Sequence[Kept]) -> list[tuple[Case, Array, float]]:
    ranks = fit_rank(kept)
    fit_join(with_pixels(kept, ranks))
    return list(outlines(with_pixels(kept, ranks)))


def fit_confidence(found: Sequence[tuple[Case, Array, float]]) -> None:
    targets = np.array([(score, bool(case.trial.truth.numbers)) for case, _, score in found])
    rows = np.array([features for _, features, _ in found])
    save("confidence", fit(rows, targets, units=16, steps=1500, decay=1, members=5))


def fit_click(data: Path) -> None:
    """A click falls anywhere on a thing, more often deep inside it."""
    things = [Marked(photo, (1,)) for photo in data_sets.photos_in(data / "subjects/fit")] * 2
    for name, shown in data_sets.by_class(data).items():
        singles = (Marked(each.photo, (n,)) for each in shown for n in each.numbers)
        things += [
            one for one in singles if data_sets.share(one) > 0.02 + 0.2 * data_sets.is_stuff(name)
        ]
    rows, targets, random = [], [], np.random.default_rng(0)
    for thing in sorted(things):
        depth = depth_in(resize(thing.coverage(), GRID) > 0.5).ravel().astype(float) ** 3
        click = random.choice(centres(GRID).reshape(-1, 2), p=depth / depth.sum())
        readings = embedding_of(thing.photo).propose([click])
        rows.append(ranking.click_features(readings))
        targets.append(overlaps_with(Pool(readings, np.ones(len(readings))), thing)[:, 1])
    save("click", fit(np.vstack(rows), np.concatenate(targets), units=16, decay=0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    fit_evidence.fit_background(data)
    fit_evidence.fit_person(data)
    subjects = list(with_proposals(fit_evidence.fit_subject(data)))
    things = list(with_proposals(fit_evidence.fit_words(data) + fit_evidence.fit_lessons(data)))
    fit_confidence([*fit_outlining(subjects), *fit_outlining(things)])
    fit_click(data)


if __name__ == "__main__":
    main()
