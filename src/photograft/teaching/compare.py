"""Cross-validating alternatives for some of a graph's nodes, on the same lessons."""

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from photograft.engine.declare import NodeType
from photograft.engine.evaluator import Evaluator
from photograft.teaching.check import HeldOut, taught_learners
from photograft.teaching.document import Document
from photograft.teaching.measure import Measure, Score, measure_for

AVERAGED = "averaged macro"
_FOLDS = 5
_SIZES = (1, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    curves: Mapping[str, Mapping[int, Score]]
    """For each alternative, its mean score by the number of lessons that it was taught."""


def compare(
    document: Document,
    swaps: Mapping[str, Sequence[NodeType]],
    evaluator: Evaluator,
    advance: Callable[..., object] = lambda *_, **__: None,
) -> Comparison:
    """The whole macro's learning curve for each combination of types, and for the averaged macro.

    All get the same folds. Features are cached by content, so each photo's are computed once.
    """
    output, paths = document.output(), taught_learners(document)
    alternatives = {}
    for kinds in itertools.product(*swaps.values()):
        swapped = document
        for path, kind in zip(swaps, kinds, strict=True):
            swapped = swapped.swap(path, kind)
        alternatives[" + ".join(kind.name for kind in kinds)] = swapped
    digests = sorted(
        d for d, lesson in document.lessons.items() if set(paths) & set(lesson.answers)
    )
    random.Random(0).shuffle(digests)
    folds = [digests[start::_FOLDS] for start in range(min(_FOLDS, len(digests)))]
    most = len(digests) - len(folds[0])
    sizes = [*(size for size in _SIZES if size < most), most]
    advance(0, more=len(alternatives) * len(sizes) * len(digests))
    shapes = {digest: document.lessons[digest].photo.load().shape for digest in digests}
    curves: dict[str, dict[int, Score]] = {}
    for (name, alternative), size in itertools.product(alternatives.items(), sizes):
        trials = []
        for index, fold in enumerate(folds):
            # Each fold starts at another, so that a small size does not hang on a few lessons.
            others = [*itertools.chain(*folds[index + 1 :], *folds[:index])][:size]
            for digest in fold:
                held_out = HeldOut(alternative, digest, others, shapes, evaluator)
                trials.append(held_out.trial(paths, output))
                advance()
        curves.setdefault(name, {})[size] = Score.mean([trial.learned for trial in trials])
        curves.setdefault(AVERAGED, {})[size] = Score.mean([trial.averaged for trial in trials])
    curves[AVERAGED] = curves.pop(AVERAGED)
    return Comparison(measure_for(document.flat.output_type(output)), curves)
