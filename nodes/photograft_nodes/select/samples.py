"""What a lesson teaches a selector that works on views: the features of a few telling places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.regions import border_share
from photograft.imaging.resample import blur, centres, resize, shape_within
from photograft.values import Array, Arrays, Mask, Value
from photograft.values.backbone import require_backbone
from photograft_nodes.segmentation.prototype import Patches
from photograft_nodes.select.views import Inputs, View, share_in_windows, subject_view, whole_view

_PLACES = 1200
_MOST_ROWS = 20_000
_MOST_SUBJECTS = 6
_PICTURE_SIDE = 448
_DETAIL = 0.04
"""One that fills less of a face's close-up, as lips do, is left to the landmarks."""


@dataclass(frozen=True, eq=False)
class Samples(Value, tag="photograft.select.samples", formerly="Samples"):
    """In random order, so that the first few stand for all."""

    features: Arrays
    selected: Array
    areas: Array
    """How much of the view each stands for."""


@dataclass(frozen=True, eq=False)
class Thing(Value, tag="photograft.select.thing"):
    """What a lesson shows of something that can be recognised by its looks and outlined."""

    looks: tuple[Patches, ...]
    """The whole photo, and then any close-ups of subjects. Empty without deep features."""
    border: float
    """The share of the photo's border that it lies along."""
    picture: Array
    """Small, as uint8 sRGB, for trying a segmenter on."""
    answer: Array


@dataclass(frozen=True, eq=False)
class Example(Value, tag="photograft.select.example", formerly="Example"):
    whole: Samples
    subjects: tuple[Samples, ...]
    """From close-ups, if the selection is a part of the photo's subjects."""
    is_empty: bool
    backbone: str
    thing: Thing | None
    """None if the selection is a detail of a face."""

    def seen(self, on_subjects: bool) -> tuple[Samples, ...]:
        return self.subjects if on_subjects else (self.whole,)


@dataclass(frozen=True, eq=False)
class Layout(Value, tag="photograft.select.layout", formerly="Layout"):
    """Which features make up a row, and which kind of view they come from."""

    widths: Mapping[str, int]
    on_subjects: bool
    backbone: str | None = None
    """The identity of the backbone behind the features. The first release did not record it."""

    def rows(self, features: Arrays, count: int) -> Array:
        """The first `count` rows. What a photo lacks, such as a label, is zero."""
        blocks = [
            features[name][:count] if self.has(features, name) else np.zeros((count, width))
            for name, width in self.widths.items()
        ]
        return np.hstack(blocks, dtype=np.float32)

    def columns(self) -> dict[str, slice]:
        ends = np.cumsum(list(self.widths.values())).tolist()
        return {
            n: slice(end - self.widths[n], end) for n, end in zip(self.widths, ends, strict=True)
        }

    def has(self, features: Arrays, name: str) -> bool:
        return name in features and features[name].shape[-1] == self.widths[name]

    def views(self, inputs: Inputs) -> list[View]:
        """Raises if the features come from another backbone than those of the lessons."""
        given, fitted_on = inputs.features.backbone, self.backbone
        if fitted_on is None:  # The first release had one backbone, which made all close-ups.
            fitted_on = "dinov2-small" if given or self.on_subjects else ""
        require_backbone(given, fitted_on, "This selector")
        if self.on_subjects:
            return [subject_view(inputs, subject) for subject in inputs.labels.subjects]
        return [whole_view(inputs)]


def example_of(answer: Mask, inputs: Inputs) -> Example:
    whole, subjects = whole_view(inputs), inputs.labels.subjects[:_MOST_SUBJECTS]
    is_counterexample = answer.is_empty
    if not is_counterexample and share_in_windows(answer, inputs.labels, inputs.image.shape) <= 0.8:
        subjects = []
    views = (subject_view(inputs, subject) for subject in subjects)
    sampled = [(view, _sampled(view, answer)) for view in views]
    sampled = [pair for pair in sampled if is_counterexample or pair[1].selected.any()]
    close_ups = [view for view, _ in sampled]
    is_thing = answer.is_empty or not _is_detail(answer, close_ups)
    return Example(
        _sampled(whole, answer),
        tuple(samples for _, samples in sampled),
        answer.is_empty,
        inputs.features.backbone,
        _thing(answer, whole, close_ups) if is_thing else None,
    )


def training_set(
    examples: Sequence[Example], most_rows: int = _MOST_ROWS
) -> tuple[Layout, Array, Array]:
    """Rows and their answers: from close-ups if nearly all lessons select a part of a subject."""
    marked = [example for example in examples if not example.is_empty]
    on_subjects = sum(bool(example.subjects) for example in marked) > 0.7 * len(marked)
    chosen = [s for e in examples for s in e.seen(on_subjects)]
    widths = {
        name: values.shape[1] for samples in chosen for name, values in samples.features.items()
    }
    layout = Layout(dict(sorted(widths.items())), on_subjects, examples[0].backbone)
    count = int(np.clip(most_rows // len(chosen), 1, _PLACES))
    rows = np.vstack([layout.rows(samples.features, count) for samples in chosen])
    return layout, rows, np.concatenate([samples.selected[:count] for samples in chosen])


def _sampled(view: View, answer: Mask) -> Samples:
    """Places from all over, and more from a small selection and around the outline."""
    shape = shape_within(view.image.shape, 400)
    coverage = resize(view.take(answer.coverage), shape)
    inside = coverage > min(0.5, max(answer.coverage.max(), 1e-3) / 2)
    soft = blur(inside.astype(np.float32), view.reach * shape[0] / view.image.shape[0])
    odds = np.full(shape, 1 / inside.size)
    for weight, where in ((0.2, inside), (0.4, soft * (1 - soft))):
        odds += weight * where.clip(0) / max(where.sum(), 1e-9)
    places = np.random.default_rng(0).choice(inside.size, _PLACES, p=odds.ravel() / odds.sum())
    features = view.features.at(centres(shape).reshape(-1, 2)[places])
    compact = {name: values.astype(np.float16) for name, values in features.items()}
    return Samples(compact, inside.ravel()[places], 1 / odds.ravel()[places])


def _is_detail(answer: Mask, close_ups: Sequence[View]) -> bool:
    return bool(close_ups) and all(v.take(answer.coverage).mean() < _DETAIL for v in close_ups)


def _thing(answer: Mask, whole: View, close_ups: Sequence[View]) -> Thing:
    looks = tuple(
        Patches.of(view.features.maps["deep"], view.take(answer.coverage))
        for view in (whole, *close_ups)
        if "deep" in view.features.maps
    )
    small = whole.image.within(_PICTURE_SIDE)
    coverage = answer.at(shape_within(small.shape, _PICTURE_SIDE // 2))
    return Thing(looks, border_share(coverage), quantise(small.srgb()), coverage.astype(np.float16))
