"""What a photo shows of how well it was exposed, and of the colour of its light.

All is measured against the photo's own mean light, so that it is nearly the same for a photo and
for a darkened or tinted copy. Gains and colours are log2 of linear values, as `opponents`.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.imaging.odds import sigmoid
from photograft.imaging.resample import resize
from photograft.values import Array, Arrays, Shape
from photograft.values.vectors import normalised

SIZE = 168
"""The long side, in pixels, of the copy that is measured."""
_OPPONENTS = np.array([LUMA, [0.5, 0, -0.5], [0.5, -1, 0.5]], np.float32)
_CLIPPED = 0.985
_NEUTRAL = 0.45
"""Where the mean light of an ordinary photo lies."""
_FLOOR = 0.004
"""Added to relative light before the logarithm, since the colour of black is noise."""
_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99, 0.997, 1.0])


def opponents(logs: Array) -> Array:
    """Red, green and blue along the last axis as brightness, temperature and tint."""
    turned: Array = logs @ _OPPONENTS.T
    return turned


def channels(values: Array) -> Array:
    """The inverse of `opponents`."""
    turned: Array = values @ np.linalg.inv(_OPPONENTS).T
    return turned


@dataclass(frozen=True)
class Evidence:
    gains: Array
    """What brings the photo's mean light to neutral grey: the "shades of grey" estimate."""
    balanced: Array
    """The photo with those gains, in sRGB. The backbone is shown this."""
    patches: Array
    """(patches, 3): the colour of each patch of that."""
    statistics: Array
    """Its histograms, and the other classic estimates of the light's colour."""

    @classmethod
    def of(cls, srgb: Array, grid: Shape) -> Self:
        linear = to_linear(srgb)
        # A blown highlight is white whatever the light was, so it says nothing of its colour.
        blown = srgb.max(axis=2) > _CLIPPED
        counted = ~blown if blown.mean() < 0.9 else np.full(blown.shape, True)
        mean = np.mean(np.square(np.square(linear[counted])), axis=0, dtype=float) ** 0.25 + 1e-5
        linear = linear * (_NEUTRAL / mean).astype(np.float32)
        edges = cv2.morphologyEx(linear, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[counted]
        colours = linear[counted]
        ranks = (_QUANTILES * (len(colours) - 1)).astype(int)
        by_light = colours[np.argsort(colours @ LUMA, kind="stable")]
        estimates = [
            *np.sort(colours, axis=0)[ranks],
            *(by_light[rank:].mean(axis=0) for rank in ranks[:-1]),
            *(np.mean(edges**power, axis=0) ** (1 / power) for power in (1, 2, 4)),
        ]
        statistics = np.r_[
            _logs(np.array(estimates)).ravel(), _logs(colours).std(axis=0), np.sqrt(blown.mean())
        ]
        return cls(
            opponents(np.log2(_NEUTRAL / mean)),
            from_linear(linear.clip(0, 1)),
            _logs(resize(linear, grid).reshape(-1, 3)),
            statistics.astype(np.float32),
        )


def _logs(linear: Array) -> Array:
    return opponents(np.log2(linear + _FLOOR))


def predicted(rows: Array, network: Arrays) -> tuple[Array, Array]:
    """The three values that a fitted network gives for rows of features, and their mean error."""
    hidden = np.maximum(rows @ network["first"] + network["first bias"], 0)
    outputs = hidden @ network["second"] + rows @ network["direct"] + network["second bias"]
    return outputs[..., :3], np.exp(outputs[..., 3:].clip(-6, 2))


def offset_from_usual(deep: Array, colours: Array, network: Arrays) -> Array:
    """The gains that would give patches (..., patches, 3) the usual colours of what they show.

    Skin, sky or a wall has a narrower range of colours than a door has, and so counts more.
    """
    expected, errors = predicted(deep, network)
    offset: Array = ((expected - colours) / errors**2).sum(axis=-2) / (errors**-2).sum(axis=0)
    return offset


def chance_of_room(deep: Array, head: Arrays) -> float:
    """That the photo of these patches was taken indoors."""
    return float(sigmoid(normalised(deep.mean(axis=0)) @ head["weights"] + head["bias"][0]))
