"""What a stroke learner sees of a photo, and a compact copy of it for `fit` to look at again."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import cv2
import numpy as np

from photograft.sdk import PhotograftError
from photograft.values import Array, Features, Image, Labels, Shape, Strokes, Value
from photograft.values.backbone import require_backbone


class Inputs(NamedTuple):
    image: Image
    labels: Labels = Labels()
    guess: Strokes = Strokes()
    features: Features | None = None


@dataclass(frozen=True, eq=False)
class StoredLesson(Value, tag="photograft.strokes.stored_lesson"):
    """A lesson's inputs and answer. It lives in examples only: no model or export holds one."""

    encoded_image: Array
    shape: Shape
    labels: Labels
    guess: Strokes
    features: Features | None
    answer: Strokes

    @classmethod
    def of(cls, inputs: Inputs, answer: Strokes, *, lossless: bool) -> Self:
        _, encoded = cv2.imencode(".png" if lossless else ".jpg", inputs.image.srgb_bytes())
        features = inputs.features and _converted(inputs.features, np.float16)
        shape = inputs.image.shape
        return cls(np.asarray(encoded), shape, inputs.labels, inputs.guess, features, answer)

    def inputs(self) -> Inputs:
        levels = np.asarray(cv2.imdecode(self.encoded_image, cv2.IMREAD_COLOR))
        features = self.features and _converted(self.features, np.float32)
        return Inputs(Image.from_array(levels), self.labels, self.guess, features)


@dataclass(frozen=True, eq=False)
class FeatureKinds(Value, tag="photograft.strokes.feature_kinds"):
    """Which wired features a model was fitted on, so that it can refuse others."""

    widths: Mapping[str, int] = field(default_factory=dict)
    """The number of channels of each map."""
    backbone: str = ""

    @classmethod
    def of(cls, *seen: Features | None) -> Self:
        given = [features for features in seen if features]
        widths = {n.partition("@")[0]: m.shape[2] for each in given for n, m in each.maps.items()}
        return cls(dict(sorted(widths.items())), given[0].backbone if given else "")

    def require(self, features: Features | None) -> None:
        """Raise unless these are of the same kind. A photo may lack some, such as a label."""
        given = self.of(features)
        if self.widths and given.widths:
            require_backbone(given.backbone, self.backbone, "Its model")
        shared = self.widths.keys() & given.widths.keys()
        is_alike = shared or not (self.widths or given.widths)
        if not is_alike or any(self.widths[name] != given.widths[name] for name in shared):
            raise PhotograftError(
                f"Its model was fitted on {self}, and cannot use {given}. "
                "Wire what it was fitted on."
            )

    def __str__(self) -> str:
        groups = Counter[str]()
        for name, width in self.widths.items():
            groups[group_of(name)] += width
        listed = ", ".join(f"'{group}' ({width} wide)" for group, width in groups.items())
        return f"the features {listed}" if listed else "no wired features"


def group_of(name: str) -> str:
    """The group of a feature, such as "label" for "label/sky"."""
    return re.split("[/@]", name)[0]


def _converted(features: Features, kind: type[np.floating]) -> Features:
    """In another precision. Numbers that half precision cannot hold stay as they are."""
    maps = {
        name: values.astype(kind if 1e-2 < np.abs(values).max() < 1e4 else np.float32)
        for name, values in features.maps.items()
    }
    return Features(maps, features.backbone)
