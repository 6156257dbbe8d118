"""The first half of fit_segmentation.py: the models that give a likelihood for each patch."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import segmentation_data as data_sets
from fit_mlp import FOLDS, fit, save
from segmentation_data import Marked, Trial, image_of, patches_of

from photograft.imaging.resample import resize
from photograft.values import Array
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.segmentation import evidence, salience, words
from photograft_nodes.segmentation.evidence import PatchGraph
from photograft_nodes.segmentation.mlp import sigmoid
from photograft_nodes.segmentation.prototype import BACKGROUNDS, Patches, Prototype, background_of

_HEAD_DECAY = 1.5


class Case(NamedTuple):
    """A trial, with the likelihood that its source of evidence gave."""

    source: str
    trial: Trial
    likelihood: Array

    @property
    def fold(self) -> int:
        return fold_of(self.trial)


def fold_of(trial: Trial) -> int:
    return zlib.crc32(trial.name.encode()) % FOLDS


def fit_background(data: Path) -> None:
    """The mean and covariance of patches in photos at large. No labels are used."""
    means, products = [], []
    for folder in ("instances", "subjects/fit"):
        for photo in data_sets.photos_in(data / folder)[:: 1 if folder == "instances" else 3]:
            patches = normalised(patches_of(image_of(photo)).reshape(-1, DINOV2_SMALL.width))
            means.append(patches.mean(axis=0, dtype=np.float64))
            products.append(patches.T @ patches / len(patches))
    mean = np.mean(means, axis=0)
    covariance = np.mean(products, axis=0, dtype=np.float64) - np.outer(mean, mean)
    # Scaled so that the variances are about 1, where float16 is precise.
    table = np.vstack([mean, covariance * len(mean)]).astype(np.float16)
    np.save(BACKGROUNDS / f"{DINOV2_SMALL.identity}.npy", table)


def fit_person(data: Path) -> None:
    people = {each.photo: each for each in data_sets.by_class(data)["person"]}
    rows, targets = [], []
    for photo in data_sets.photos_in(data / "instances"):
        patches = normalised(patches_of(image_of(photo)))
        rows.append(patches.reshape(-1, patches.shape[2]).astype(np.float16))
        targets.append(resize(people.get(photo, Marked(photo, ())).coverage(), patches.shape[:2]))
    save("person", fit(np.vstack(rows), np.concatenate(targets, None), units=8, decay=1))


def fit_subject(data: Path) -> list[Case]:
    """Each photo's likelihood is that of a head which was fitted without it."""
    rows, targets, folds, judged = [], [], [], []
    for trial, is_judged, patches, coverage in _subjects(data):
        features = salience.subject_features(patches).astype(np.float16)
        rows.append(features.reshape(-1, features.shape[2]))
        targets.append(resize(coverage, patches.shape[:2]).ravel())
        folds.append(np.full(len(rows[-1]), fold_of(trial)))
        judged += [(trial, features)] * is_judged
    x, y, fold = map(np.concatenate, (rows, targets, folds))
    heads = [fit(x, y, fold != held, 48, decay=_HEAD_DECAY, members=1) for held in range(FOLDS)]
    save("subject", fit(x, y, units=48, decay=_HEAD_DECAY, members=3))
    save("layout", fit(x[:, 2 * DINOV2_SMALL.width :], y))
    return [Case("subject", t, sigmoid(heads[fold_of(t)](f)[..., 0])) for t, f in judged]


def _subjects(data: Path) -> Iterator[tuple[Trial, bool, Array, Array]]:
    """ECSSD's photos, a changed copy of each, some of COCO's, and scenery without a subject.

    Only the first and the last have masks that are exact enough to judge an outline by.
    """

    def plain(truth: Marked, is_judged: bool) -> tuple[Trial, bool, Array, Array]:
        patches = patches_of(image_of(truth.photo))
        return Trial(truth, truth.photo.stem), is_judged, patches, truth.coverage()

    for number, photo in enumerate(data_sets.photos_in(data / "subjects/fit")):
        yield (original := plain(Marked(photo, (1,)), True))
        change = data_sets.on_a_backdrop if number % 5 == 0 else data_sets.another_view
        changed, coverage = change(image_of(photo), original[3], number)
        yield original[0], False, patches_of(changed), coverage
    yield from (plain(truth, False) for truth in data_sets.plain_subjects(data))
    lines = Path(__file__).with_name("subjectless.txt").read_text("utf-8").splitlines()
    yield from (plain(Marked(data / line, ()), True) for line in lines if line[0] != "#")


def fit_words(data: Path) -> list[Case]:
    vector = cache(lambda name: words.vector_of(data_sets.words_for(name), SIGLIP))
    tiles = lru_cache(1)(lambda photo, graph: words.tiles_of(image_of(photo), graph, SIGLIP))

    def cues(trial: Trial, graph: PatchGraph) -> Array:
        return words.word_cues(vector(trial.name), tiles(trial.truth.photo, graph), graph)

    return _fit_stages("words", list(data_sets.word_trials(data)), cues)


def fit_lessons(data: Path) -> list[Case]:
    @cache
    def prototype(lessons: tuple[Marked, ...], is_burst: bool) -> Prototype | None:
        views = [(image_of(each.photo), each.coverage()) for each in lessons]
        if is_burst:
            views = [data_sets.another_view(*views[0], int(lessons[0].photo.stem))]
        looks = [Patches.of(normalised(patches_of(image)), truth) for image, truth in views]
        return Prototype.fitted(looks, background_of(DINOV2_SMALL.identity))

    def cues(trial: Trial, graph: PatchGraph) -> Array:
        fitted = prototype(trial.lessons, trial.lessons == (trial.truth,))
        assert fitted
        return fitted.cues(graph)

    return _fit_stages("lessons", list(data_sets.lesson_trials(data)), cues)


def _fit_stages(
    source: str, trials: list[Trial], cues: Callable[[Trial, PatchGraph], Array]
) -> list[Case]:
    """The two models of `evidence.likelihood_from`. They are too small to remember a trial."""
    trials.sort()
    firsts, targets, shapes = [], [], []
    for trial, graph in _with_graphs(trials):
        firsts.append(evidence.first_features(cues(trial, graph), graph))
        targets.append(resize(trial.truth.coverage(), graph.shape).ravel())
        shapes.append(graph.shape)
    y = np.concatenate(targets)
    # IoU weighs a small thing as much as a large one, and gains from a place that is only half
    # likely. Where the thing is absent, a later model has the last word.
    weights = np.concatenate(
        [(t + (1 - t) / 4) / (t.mean() + 0.01 if t.any() else 0.3) for t in targets]
    )
    first = save(f"{source}_first", fit(np.vstack(firsts), y, weights, decay=0.3))
    seconds = [
        evidence.second_features(features, first(features)[:, 0], graph)
        for features, (_, graph) in zip(firsts, _with_graphs(trials), strict=True)
    ]
    second = save(f"{source}_second", fit(np.vstack(seconds), y, weights, decay=1))
    return [
        Case(source, trial, sigmoid(second(features)).reshape(shape))
        for trial, features, shape in zip(trials, seconds, shapes, strict=True)
    ]


def _with_graphs(trials: Sequence[Trial]) -> Iterator[tuple[Trial, PatchGraph]]:
    for photo, of_photo in groupby(trials, lambda trial: trial.truth.photo):
        graph = PatchGraph(patches_of(image_of(photo)))
        yield from ((trial, graph) for trial in of_photo)
