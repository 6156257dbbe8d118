"""The first half of fit_segmentation.py: the models that give a likelihood for each patch."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import segmentation_data as data_sets
from fit_mlp import FOLDS, fit, save
from segmentation_data import Marked, Trial, image_of, patches_of

from photograft.imaging.odds import sigmoid
from photograft.imaging.resample import resize
from photograft.values import Array, Image
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.features.deep import deep_features, deep_map
from photograft_nodes.segmentation import evidence, salience, words
from photograft_nodes.segmentation.evidence import PatchGraph
from photograft_nodes.segmentation.prototype import BACKGROUNDS, Patches, Prototype, background_of

_HEAD_DECAY = 1.5
_WITHIN = 0.7
"""The weight of how patches vary on one thing, against how they vary at all."""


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
    """The mean of patches in photos at large, and how patches vary, above all on one thing.

    Measured against that, a head and a leg come out alike, and two kinds of animal unlike.
    """
    things = defaultdict(list)
    for name, shown in data_sets.by_class(data).items():
        for each in [] if data_sets.is_stuff(name) else shown:
            things[each.photo].append(each)
    everywhere, on_things = [], []
    for photo in data_sets.photos_in(data / "instances"):
        patches = normalised(patches_of(image_of(photo)))
        everywhere.append(patches.reshape(-1, patches.shape[2])[::3])
        for thing in things[photo]:
            if len(own := patches[resize(thing.coverage(), patches.shape[:2]) > 0.7]) > 2:
                on_things.append((own - own.mean(axis=0)) / len(own) ** 0.5)
    mean, total = np.vstack(everywhere).mean(axis=0), np.cov(np.vstack(everywhere).T)
    within = np.vstack(on_things).T @ np.vstack(on_things)
    covariance = total + _WITHIN * (within * total.trace() / within.trace() - total)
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
    for trial, is_judged, image, coverage in _subjects(data):
        seen = deep_features(image)
        assert seen.midway is not None
        patches = deep_map(seen)
        features = salience.subject_features(PatchGraph(patches), seen.midway).astype(np.float16)
        rows.append(features.reshape(-1, features.shape[2]))
        targets.append(resize(coverage, patches.shape[:2]).ravel())
        folds.append(np.full(len(rows[-1]), fold_of(trial)))
        judged += [(trial, features, PatchGraph(patches))] * is_judged
    x, y, fold = map(np.concatenate, (rows, targets, folds))
    heads = [fit(x, y, fold != held, 48, decay=_HEAD_DECAY, members=1) for held in range(FOLDS)]
    save("subject_first", fit(x, y, units=48, decay=_HEAD_DECAY, members=3))
    save("layout", fit(x[:, 2 * DINOV2_SMALL.width :], y))
    odds = ((trial, heads[fold_of(trial)](f).ravel(), graph) for trial, f, graph in judged)
    return _fit_second("subject", odds, np.ones_like)


def _subjects(data: Path) -> Iterator[tuple[Trial, bool, Image, Array]]:
    """ECSSD's photos, a changed copy of each, some of COCO's, and scenery without a subject.

    Only the first and the last have masks that are exact enough to judge an outline by.
    """

    def plain(truth: Marked, is_judged: bool) -> tuple[Trial, bool, Image, Array]:
        return Trial(truth, truth.photo.stem), is_judged, image_of(truth.photo), truth.coverage()

    for number, photo in enumerate(data_sets.photos_in(data / "subjects/fit")):
        yield (original := plain(Marked(photo, (1,)), True))
        change = data_sets.on_a_backdrop if number % 5 == 0 else data_sets.another_view
        changed, coverage = change(image_of(photo), original[3], number)
        yield original[0], False, changed, coverage
    yield from (plain(truth, False) for truth in data_sets.plain_subjects(data))
    lines = Path(__file__).with_name("subjectless.txt").read_text("utf-8").splitlines()
    yield from (plain(Marked(data / line, ()), True) for line in lines if line[0] != "#")


def fit_words(data: Path) -> list[Case]:
    """Close-ups teach these two models alone, and not the later stages, which lessons share."""
    vector = cache(lambda name: words.vector_of(data_sets.words_for(name), SIGLIP))
    tiles = lru_cache(1)(lambda photo, graph: words.tiles_of(image_of(photo), graph, SIGLIP))

    def cues(trial: Trial, graph: PatchGraph) -> Array:
        return words.word_cues(vector(trial.name), tiles(trial.truth.photo, graph), graph)

    with TemporaryDirectory() as scratch:
        close_ups = set(data_sets.close_up_trials(data, Path(scratch)))
        cases = _fit_stages("words", [*data_sets.word_trials(data), *close_ups], cues)
    return [case for case in cases if case.trial not in close_ups]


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
    firsts, targets = [], []
    for trial, graph in _with_graphs(trials):
        firsts.append(evidence.first_features(cues(trial, graph), graph))
        targets.append(resize(trial.truth.coverage(), graph.shape).ravel())
    weights = np.concatenate([_for_iou(truth) for truth in targets])
    first = fit(np.vstack(firsts), np.concatenate(targets), weights, decay=0.3)
    save(f"{source}_first", first)
    odds = (
        (trial, first(features)[:, 0], graph)
        for features, (trial, graph) in zip(firsts, _with_graphs(trials), strict=True)
    )
    return _fit_second(source, odds, _for_iou)


def _fit_second(
    source: str, judged: Iterable[tuple[Trial, Array, PatchGraph]], weigh: Callable[[Array], Array]
) -> list[Case]:
    """The model of `evidence.reconsidered`, from each trial's first log odds."""
    seen = [
        (trial, evidence.second_features(odds, graph), resize(trial.truth.coverage(), graph.shape))
        for trial, odds, graph in judged
    ]
    _, rows, truths = zip(*seen, strict=True)
    weights = np.concatenate([weigh(truth) for truth in truths], None)
    second = fit(np.vstack(rows), np.concatenate(truths, None), weights, decay=1)
    save(f"{source}_second", second)
    return [Case(source, trial, sigmoid(second(x)).reshape(y.shape)) for trial, x, y in seen]


def _for_iou(truth: Array) -> Array:
    """Each patch's weight. IoU weighs a small thing as much as a large one, and gains from a place
    that is only half likely. Where the thing is absent, a later model has the last word.
    """
    weights: Array = (truth + (1 - truth) / 4) / (truth.mean() + 0.01 if truth.any() else 0.3)
    return weights


def _with_graphs(trials: Sequence[Trial]) -> Iterator[tuple[Trial, PatchGraph]]:
    for photo, of_photo in groupby(trials, lambda trial: trial.truth.photo):
        graph = PatchGraph(patches_of(image_of(photo)))
        yield from ((trial, graph) for trial in of_photo)
