"""How likely each place in a view is to be selected."""

from dataclasses import dataclass

import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Value
from photograft.values.vectors import normalised
from photograft_nodes.select.samples import Layout
from photograft_nodes.select.views import View

_ODDS_PER_COSINE = 6
_FAMILIAR = 0.28
"""How much less like the lessons than the photo's best patches a patch may be without penalty."""
_WEIGHT_OF_LIKE_PATCHES = 0.6
_LIKE_COSINE, _LIKE_COLOUR = 0.1, 15
"""The differences, in deep features and in Lab, over which two patches cease to be alike."""


@dataclass(frozen=True, eq=False)
class Scorer(Value, tag="photograft.select.scorer", formerly="Scorer"):
    """Logistic regression on all features, and a comparison with remembered patches."""

    layout: Layout
    weights: Array
    bias: float
    inside: Array
    """The deep features of some selected patches, as `outside` has of others."""
    outside: Array

    @classmethod
    def fitted(cls, layout: Layout, rows: Array, answers: Array) -> "Scorer":
        from sklearn.linear_model import LogisticRegression

        deep = rows[:, layout.columns().get("deep", slice(0))]
        order = np.random.default_rng(0).permutation(len(rows))
        inside, outside = (
            normalised(deep[order[answers[order] == side][:count]]).astype(np.float16)
            for side, count in ((True, 400), (False, 1000))
        )
        if answers.min() == answers.max():
            return cls(
                layout, np.zeros(rows.shape[1]), 30.0 if answers[0] else -30.0, inside, outside
            )
        # A close-up has hundreds more features, on which a hand's slips would be learned too.
        # The penalty is set through the rows' weight, since scikit-learn 1.10 renames its argument.
        weights = np.full(len(rows), 1.0 if layout.on_subjects else 10.0)
        fit = LogisticRegression(max_iter=300).fit(rows, answers, weights)
        return cls(
            layout, fit.coef_[0].astype(np.float32), float(fit.intercept_[0]), inside, outside
        )

    def odds_of_rows(self, rows: Array) -> Array:
        """The log odds of separate places, which cannot agree with their neighbours."""
        deep = rows[:, self.layout.columns().get("deep", slice(0))]
        odds: Array = rows @ self.weights + self.bias + self._resemblance(deep)
        return odds

    def odds(self, view: View) -> Array:
        """The log odds of each pixel. They are linear, so each map is scored at its own size."""
        odds = np.full(view.image.shape, self.bias, np.float32)
        for name, columns in self.layout.columns().items():
            if self.layout.has(view.features.maps, name):
                values = view.features.maps[name]
                scores = values @ self.weights[columns]
                if name == "deep":
                    patches = values.reshape(scores.size, -1)
                    colours = view.image.resized(scores.shape).lab().reshape(-1, 3)
                    together = _agreed(
                        scores.ravel() + self._resemblance(patches), patches, colours
                    )
                    scores = together.reshape(scores.shape)
                odds += resize(scores.astype(np.float32), view.image.shape)
        return odds

    def _resemblance(self, patches: Array) -> Array:
        """Log odds from the nearest remembered patches.

        A regression knows nothing of things that no lesson showed. Such a thing is far less like
        the selected patches than this photo's best ones are, whatever the light, and loses odds.
        """
        if not (self.inside.size and self.outside.size):
            return np.zeros(len(patches))
        like, unlike = (
            np.sort(patches @ known.T.astype(np.float32), axis=1)[:, -3:].mean(axis=1)
            for known in (self.inside, self.outside)
        )
        behind = np.sort(like)[-10:].mean() - like
        odds: Array = _ODDS_PER_COSINE * (like - unlike - np.maximum(behind - _FAMILIAR, 0))
        return odds


def _agreed(scores: Array, patches: Array, colours: Array) -> Array:
    """Patches' scores, drawn towards those of like patches in the same photo.

    A cloud unlike any in the lessons is still more like the sky beside it than like the ground.
    """
    squares = (colours**2).sum(axis=1)
    colour_distance = squares[:, None] + squares - 2 * colours @ colours.T
    affinity = np.exp(
        (patches @ patches.T - 1) / _LIKE_COSINE - colour_distance / (2 * _LIKE_COLOUR**2)
    )
    np.fill_diagonal(affinity, 1e-4)  # A patch that is like no other keeps its own score.
    affinity /= affinity.sum(axis=1, keepdims=True)
    spread = scores
    for _ in range(4):
        spread = scores + _WEIGHT_OF_LIKE_PATCHES * (affinity @ spread - scores)
    return spread
