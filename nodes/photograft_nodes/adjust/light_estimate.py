"""Estimating the exposure and the white balance that a photo lacks.

The networks are fitted by scripts/fit_light.py. One knows what colour each thing usually has. Two
others weigh that with the photo's statistics: a warm light is a fault indoors and a sunset outside.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.imaging.colour_space import LUMA, to_linear
from photograft.imaging.resample import resize
from photograft.sdk import WorkingImage, node
from photograft.values import Array, Arrays, Assessment, Features, Image
from photograft_nodes.adjust.light_evidence import (
    SIZE,
    Evidence,
    chance_of_room,
    channels,
    offset_from_usual,
    opponents,
    predicted,
)
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.ranges import Fraction

GRID = 12, 12
NETWORKS = Path(__file__).with_name("light_networks.npz")
_PRIOR_SCALES = np.array([1.5, 0.35, 0.13])
"""The mean size of the corrections that faulty photos need, outdoors."""
_ODDS_OF_FAULT = {"outdoors": 1, "indoors": 8}
"""As among the photos that were fitted on."""
_SIZE_OF_FAULT = {"outdoors": 1, "indoors": 2}
_BLACK = 3e-4
"""The light of the darkest level of 8 bits."""
_CORRECTIONS = np.linspace(-6, 6, 2401)[:, None] * _PRIOR_SCALES
_NEAR_ENOUGH = np.array([2 / 3, 0.3, 0.2])


class Light(NamedTuple):
    stops: float
    temperature: float
    tint: float
    levels: Features
    assessment: Assessment = Assessment()


@node("measure.light")
def measure_light(
    image: WorkingImage, restraint: Fraction = 0.6, min_confidence: Fraction = 0.0
) -> Light:
    """The exposure and white balance that would mend a photo, from its tones and what it shows.

    `restraint` is the chance, before looking, that a photo taken outdoors needs no change. The
    greater it is, the plainer a fault has to be. `levels` tells a slider's learner how light the
    photo is. With a `min_confidence`, a photo is flagged if the chance is lower that it comes out
    within two thirds of a stop and with no plain cast.
    """
    posterior = _posterior_of(image, restraint)
    gains = _CORRECTIONS[(posterior.cumsum(axis=0) < 0.5).sum(axis=0), range(3)]  # The medians.
    stops = np.log2(np.exp2(channels(gains)) @ LUMA) if gains[0] else 0
    stops, temperature, tint = np.round([stops, *gains[1:]], 3).tolist()
    assessment = _assessed(gains, posterior, min_confidence) if min_confidence else Assessment()
    return Light(stops, temperature, tint, _levels(image), assessment)


def _assessed(gains: Array, posterior: Array, min_confidence: float) -> Assessment:
    chances = (posterior * (np.abs(_CORRECTIONS - gains) < _NEAR_ENOUGH)).sum(axis=0)
    confidence = min(float(chances.prod()), 1.0)
    doubted = "exposure" if chances[0] < chances[1:].prod() else "white balance"
    return Assessment(confidence, f"unsure of the {doubted}" if confidence < min_confidence else "")


def _levels(image: Image) -> Features:
    """What a light meter and a grey card would read. A gain moves each by just that many stops."""
    small = image.within(SIZE)
    light = to_linear(small.srgb()).reshape(-1, 3) + _BLACK
    if small.alpha is not None and (solid := small.alpha.ravel() > 0.5).any():
        light = light[solid]
    shadows, highlights = np.log2(np.quantile(light @ LUMA, (0.1, 0.95)))
    mean, temperature, tint = opponents(np.log2(light.mean(axis=0)))
    colourfulness = np.log2(light.max(axis=1) / light.min(axis=1)).mean()
    numbers = {
        "chroma": colourfulness,
        "shadows": shadows,
        "mean light": mean,
        "highlights": highlights,
        "mean temperature": temperature,
        "mean tint": tint,
    }
    return Features({name: np.full((1, 1, 1), n, np.float32) for name, n in numbers.items()})


def _posterior_of(image: Image, restraint: float) -> Array:
    """The chance of each of `_CORRECTIONS`, which are `opponents`."""
    networks, srgb = _networks(), resize(image.srgb(), (SIZE, SIZE)).copy()
    if image.alpha is not None and (solid := resize(image.alpha, (SIZE, SIZE)) > 0.5).any():
        srgb[~solid] = np.resize(srgb[solid], ((~solid).sum(), 3))
    if np.ptp(srgb, axis=(0, 1)).max() < 2 / 255:  # A blank picture has nothing to go by.
        return _posterior(np.zeros(3), np.ones(3), _prior("outdoors", restraint))
    evidence = Evidence.of(srgb, GRID)
    deep = deep_rows(evidence)
    row = np.r_[evidence.statistics, offset_from_usual(deep, evidence.patches, networks["patch"])]

    def if_taken(place: str) -> Array:
        gains, errors = predicted(row, networks[place])
        errors = errors * networks[place]["doubt"]
        return _posterior(evidence.gains + gains, errors, _prior(place, restraint))

    room = chance_of_room(deep, networks["room"])
    return room * if_taken("indoors") + (1 - room) * if_taken("outdoors")


def deep_rows(evidence: Evidence) -> Array:
    return DINOV2_SMALL.embed(evidence.balanced, GRID).patches.reshape(-1, DINOV2_SMALL.width)


def _prior(place: str, restraint: float) -> Array:
    """A spike at no correction, and Laplace's tails."""
    prior = np.exp(-np.abs(_CORRECTIONS) / (_SIZE_OF_FAULT[place] * _PRIOR_SCALES))
    prior *= (1 - restraint) * _ODDS_OF_FAULT[place] / prior.sum(axis=0)
    prior[len(prior) // 2] += restraint
    return np.asarray(prior)


def _posterior(gains: Array, errors: Array, prior: Array) -> Array:
    distances = np.abs(_CORRECTIONS - gains) / errors
    posterior: Array = prior * np.exp(-np.minimum(distances - distances.min(axis=0), 600))
    posterior /= posterior.sum(axis=0)
    return posterior


@cache
def _networks() -> dict[str, Arrays]:
    networks: dict[str, dict[str, Array]] = {}
    with np.load(NETWORKS) as file:
        for key in file:
            name, part = key.split("/")
            networks.setdefault(name, {})[part] = file[key]
    return dict(networks)
