"""Fitting the perceptrons of photograft_nodes.segmentation, whose targets lie between 0 and 1.

scikit-learn's take either hard labels or a squared loss, and neither gives honest chances here.
"""

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.values import Array
from photograft_nodes.segmentation.mlp import MODELS, Mlp, fitted

FOLDS = 3
_BATCH, _RATE = 256, 4e-3


def fit(
    rows: Array,
    targets: Array,
    weights: Array | None = None,
    units: int = 32,
    steps: int = 3000,
    decay: float = 0.05,
    members: int = 2,
) -> Mlp:
    """The mean of several, by AdamW on the cross-entropy. Rows are drawn by their weights."""
    mean, spread = rows[::5].mean(axis=0, dtype="f"), rows[::5].std(axis=0, dtype="f")
    spread[spread < 1e-3] = np.inf  # A feature that never varies gets no weight.
    targets = targets.reshape(len(rows), -1).astype("f")
    chances = None if weights is None else weights / weights.sum(dtype=float)
    layers = []
    for random in map(np.random.default_rng, range(members)):
        shapes = (rows.shape[1], units), (units,), (units, targets.shape[1]), (targets.shape[1],)
        values = [random.normal(0, (len(s) - 1) / s[0] ** 0.5, s).astype("f") for s in shapes]
        firsts, seconds = ([np.zeros_like(value) for value in values] for _ in range(2))
        for step, batch in enumerate(random.choice(len(rows), (steps, _BATCH), p=chances), 1):
            x = (rows[batch] - mean) / spread
            hidden = np.maximum(x @ values[0] + values[1], 0)
            error = (sigmoid(hidden @ values[2] + values[3]) - targets[batch]) / _BATCH
            back = (error @ values[2].T) * (hidden > 0)
            gradients = x.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)
            rate = _RATE * min(step / 50, 1 - step / steps)
            for value, gradient, first, second in zip(
                values, gradients, firsts, seconds, strict=True
            ):
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient**2 - second)
                value *= 1 - rate * decay * (value.ndim == 2)
                value -= rate * first / (np.sqrt(second) + 1e-8)
        scaled = values[0] / spread[:, None]
        layers.append((np.vstack([scaled, values[1] - mean @ scaled]), values[2], values[3]))
    hiddens, outputs, biases = zip(*layers, strict=True)
    return Mlp(np.hstack(hiddens), np.vstack([*outputs, np.sum(biases, axis=0)]) / members)


def fit_for_iou(rows: Array, truth: Array, areas: Array, worth: Array) -> Mlp:
    """For the mean IoU of some masks, from samples (masks, cells) that each stand for an area.

    Each mask counts as much as its `worth`. A cell that is missed costs 1 / union, and one that is
    wrongly taken IoU / union. Those weights depend on the model, so it is fitted a few times.
    """
    chosen = truth + 0.05
    for steps in (1000, 1000, 1000, 4000):
        union = (np.maximum(chosen, truth) * areas).sum(axis=1, keepdims=True)
        overlap = (np.minimum(chosen, truth) * areas).sum(axis=1, keepdims=True) / union
        weights = worth[:, None] * areas * (truth + (1 - truth) * np.maximum(overlap, 0.15)) / union
        model = fit(np.vstack(rows), truth.ravel(), weights.ravel(), 12, steps)
        chosen = model(rows)[..., 0] > 0
    return model


def save(name: str, model: Mlp) -> Mlp:
    MODELS.mkdir(exist_ok=True)
    np.savez(MODELS / f"{name}.npz", hidden=model.hidden, output=model.output)
    fitted.cache_clear()
    return model
