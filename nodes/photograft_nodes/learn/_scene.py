"""What the labelers and the backbone see in an original."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Features, Labels, Shape
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import deep_map
from photograft_nodes.segmentation.salience import subject_likelihood

_RIDGE = 3e-4


class Name(NamedTuple):
    """What a labeler can call a region."""

    labeler: str
    labels: str

    @property
    def is_of_face(self) -> bool:
        """Such labels are finer than the backbone's patches, and seldom the wrong thing."""
        return self.labeler in ("label.face", "label.skin")


NAMES = {
    "Sky": Name("label.scene", "sky"),
    "Skin": Name("label.skin", "skin"),
    "Face": Name("label.face", "face"),
    "Hair": Name("label.skin", "hair"),
    "Lips": Name("label.face", "upper_lip, lower_lip"),
    "Eyes": Name("label.face", "left_eye, right_eye"),
    "Brows": Name("label.face", "left_brow, right_brow"),
    "Teeth": Name("label.face", "inner_mouth"),
    "Water": Name("label.scene", "water"),
    "Vegetation": Name("label.scene", "vegetation"),
    "Ground": Name("label.scene", "ground"),
    "Car": Name("label.scene", "car"),
    "Subject": Name("label.subject", "subject"),
}


@dataclass(frozen=True)
class Scene:
    labels: Labels
    features: Features

    @property
    def patches(self) -> Array:
        """Deep features, as (rows, columns, n)."""
        return deep_map(self.features)

    def named(self, name: str, shape: Shape) -> Array:
        if name == "Subject":  # To name a region and seed it, patches will do without an outline.
            return resize(self._subject, shape)
        return self.labels.mask(shape, *NAMES[name].labels.split(", ")).coverage

    @cached_property
    def _subject(self) -> Array:
        return subject_likelihood(self.features)

    @property
    def rows(self) -> Array:
        """(patches, n + 1), for a regression with an intercept."""
        unit = normalised(self.patches.reshape(-1, self.patches.shape[2]))
        return np.pad(unit, ((0, 0), (0, 1)), constant_values=1).astype(np.float32)

    def per_patch(self, plane: Array) -> Array:
        return resize(plane.astype(np.float32), self.patches.shape[:2]).ravel()


class Probe:
    """A ridge regression from deep features to a mask: the region as a kind of thing."""

    def __init__(
        self, scenes: Sequence[Scene], masks: Sequence[Array], certainty: Sequence[Array]
    ) -> None:
        """`certainty` is from 0 to 1, and low where the pairs do not show if a pixel is inside."""
        self._scenes = scenes
        self._targets = [
            s.per_patch(m * t) / (s.per_patch(t) + 1e-6)
            for s, m, t in zip(scenes, masks, certainty, strict=True)
        ]
        self._certainty = [
            scene.per_patch(each) for scene, each in zip(scenes, certainty, strict=True)
        ]
        self._equations = []
        for scene, target, weight in zip(scenes, self._targets, self._certainty, strict=True):
            rows = scene.rows
            weighted = rows.T * (weight / len(weight))
            self._equations.append(np.c_[weighted @ rows, weighted @ target])
        self.weights = self._solved(range(len(scenes)))

    def chance(self, scene: Scene, shape: Shape) -> Array:
        by_patch = (scene.rows @ self.weights).reshape(scene.patches.shape[:2])
        return resize(by_patch, shape).clip(0, 1)

    def held_out_correlation(self) -> float:
        """Between the masks and what the other photos predict of them."""
        pairs = range(len(self._scenes))
        predicted = [
            self._scenes[held].rows @ self._solved([p for p in pairs if p != held] or pairs)
            for held in pairs
        ]
        covariance = np.cov(
            np.concatenate(predicted),
            np.concatenate(self._targets),
            aweights=np.concatenate(self._certainty) + 1e-6,
        )
        return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1] + 1e-12))

    def _solved(self, pairs: Sequence[int]) -> Array:
        total = np.mean([self._equations[pair] for pair in pairs], axis=0, dtype=float)
        weights = np.linalg.solve(total[:, :-1] + _RIDGE * np.eye(len(total)), total[:, -1])
        return weights.astype(np.float32)
