"""Fit the networks behind `measure.light`, on good photos that are spoiled at random.

python scripts/fit_light.py DATA

It takes about five minutes, and needs SigLIP to tell which photos were taken indoors.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.imaging.resample import blur, resize
from photograft.sdk import read_photo
from photograft.values import Array, Arrays
from photograft.values.vectors import normalised
from photograft_nodes.adjust.light_estimate import GRID, NETWORKS, deep_rows
from photograft_nodes.adjust.light_evidence import (
    SIZE,
    Evidence,
    channels,
    offset_from_usual,
    predicted,
)
from photograft_nodes.backbones.siglip import SIGLIP

SCENES = "instances/images/*", "subjects/fit/images/*", "natural_photos/photos/*"
OBJECTS = "sketch_search/photos/*"
"""Many of these are drawings or cut out on white. They teach, but nothing is calibrated on them."""
_INDOORS = "a room indoors", "people indoors", "food on a table", "a thing in a room"
_ELSEWHERE = (
    *("a place outdoors", "an animal outdoors", "people outdoors", "a plant", "a street"),
    *("a drawing", "a product on a plain background", "an underwater scene"),
)
_COPIES, _COPIES_OF_A_ROOM = 6, 12
"""Rooms are few in these sets, and so get more."""
_FOLDS, _STEPS, _ENSEMBLE = 3, 5000, 4


class Copies(NamedTuple):
    """A row for each spoiled copy of a photo."""

    patches: Array
    statistics: Array
    wanted: Array
    """The gains that mend the copy, beyond those of its evidence."""

    @classmethod
    def of(cls, copies: Sequence[tuple[Array, Array]]) -> "Copies":
        seen = [(Evidence.of(copy, GRID), gains) for copy, gains in copies]
        rows = [(each.patches, each.statistics, gains - each.gains) for each, gains in seen]
        return cls(*(np.array(field, np.float32) for field in zip(*rows, strict=True)))


class Example(NamedTuple):
    """A good photo."""

    is_room: bool
    deep: Array
    colours: Array
    """Those that its patches have."""
    copies: dict[str, Copies]
    """With the faults that happen "indoors", and "outdoors"."""


def spoiled(srgb: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A copy with the wrong exposure and colour, and the gains that would mend it."""
    stops = random.choice(
        [0, random.uniform(-2.5, 0.5), random.uniform(-6, -2.5)], p=[0.3, 0.6, 0.1]
    )
    gains = np.r_[stops, random.normal(0, (0.4, 0.15)) * (random.random() < 0.7)]
    linear = to_linear(srgb)
    if random.random() < 0.5:  # As in a camera: what was blown had more light than it shows.
        linear = linear * (1 + 3 * (20 * srgb.min(axis=2, keepdims=True) - 19).clip(0, 1))
    return in_8_bits(linear * np.exp2(channels(gains))), -gains


def under_lamps(srgb: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """As `spoiled`, but yellow or orange, and as a camera would have recorded that.

    Its tone curve keeps lamps and windows white. Plain gains would tint them, and a network that
    saw only such copies would go by the highlights alone, and miss every real cast.
    """
    warmth, stops = random.uniform(0.2, 1), random.uniform(-1.5, 0) * (random.random() < 0.6)
    gains = np.array([stops, warmth, warmth * random.normal(-0.2, 0.2)])
    linear, factors = to_linear(srgb), np.exp2(channels(gains))
    shoulder = random.uniform(0.9, 1) * linear ** random.uniform(1, 4)
    return in_8_bits(linear * factors / (1 + (factors - 1) * shoulder)), -gains


def in_8_bits(linear: Array) -> Array:
    levels = 255 * from_linear(linear.clip(0, 1).astype(np.float32))
    return (levels.round() / 255).astype(np.float32)


def at_sunset(srgb: Array, random: np.random.Generator) -> Array:
    """The photo under a low sun and a blue sky. The sets have few such, and they are no fault."""
    linear = to_linear(srgb)
    light = blur(linear @ LUMA, 2)
    in_sun = (light / (np.quantile(light, 0.995) + 1e-6)).clip(0, 1)[..., None] ** random.uniform(
        0.5, 1.5
    )
    sun, sky = (
        random.uniform((0, 0.4, 0), (0, 1.5, 0.6)),
        random.uniform((-1, -0.8, -0.2), (0, 0, 0.3)),
    )
    gains = channels(in_sun * sun + (1 - in_sun) * sky)
    gains -= max(channels(sun)) * random.uniform(0.5, 1)
    return from_linear((linear * np.exp2(gains)).clip(0, 1).astype(np.float32))


def examples_of(paths: list[Path]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    places = normalised(
        np.array([SIGLIP.embed_text(f"a photo of {each}") for each in _INDOORS + _ELSEWHERE])
    )
    for number, path in enumerate(paths):
        photo = resize(read_photo(path, 2 * SIZE).srgb(), (SIZE, SIZE))
        is_room = (places @ SIGLIP.embed(photo, (10, 10)).whole).argmax() < len(_INDOORS)
        good = [photo] * (_COPIES - 1) + [at_sunset(photo, random) if number % 2 else photo]
        faults = (spoiled, under_lamps) * (_COPIES_OF_A_ROOM if is_room else 1)
        copies = {
            "outdoors": Copies.of([spoiled(each, random) for each in good]),
            "indoors": Copies.of([fault(photo, random) for fault in faults]),
        }
        seen = Evidence.of(photo, GRID)  # Once balanced, all copies look alike to the backbone.
        yield Example(is_room, deep_rows(seen), seen.patches - seen.gains, copies)


def fitted(rows: Array, wanted: Array, width: int, decay: float, seed: int = 0) -> Arrays:
    """A network with one hidden layer, by AdamW on the likelihood of Laplace errors."""
    random, centre, spread = np.random.default_rng(seed), rows.mean(axis=0), rows.std(axis=0) + 0.05
    weights = {
        "first": random.normal(0, rows.shape[1] ** -0.5, (rows.shape[1], width)),
        "first bias": np.zeros(width),
        "second": np.zeros((width, 6)),
        "direct": np.zeros((rows.shape[1], 6)),
        "second bias": np.r_[np.median(wanted, axis=0), np.log(wanted.std(axis=0))],
    }
    weights = {name: each.astype(np.float32) for name, each in weights.items()}
    moments = {name: np.zeros((2, *each.shape), np.float32) for name, each in weights.items()}
    for step in range(_STEPS):
        batch = random.integers(len(rows), size=256)
        x = (rows[batch] - centre) / spread
        gains, errors = predicted(x, weights)
        hidden = np.maximum(x @ weights["first"] + weights["first bias"], 0)
        off, sureness = gains - wanted[batch], 1 / errors
        distance = np.hypot(off, 0.03)
        outer = np.c_[sureness * off / distance, 1 - sureness * distance] / len(batch)
        inner = outer @ weights["second"].T * (hidden > 0)
        slopes = x.T @ inner, inner.sum(axis=0), hidden.T @ outer, x.T @ outer, outer.sum(axis=0)
        rate = 2e-3 * min(step / 100, 1 - step / _STEPS)
        for (name, (mean, square)), slope in zip(moments.items(), slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            weights[name] -= rate * (mean / (np.sqrt(square) + 1e-8))
            weights[name] *= 1 - rate * decay * ("bias" not in name)
    for matrix, bias in (("first", "first bias"), ("direct", "second bias")):
        weights[matrix] /= spread[:, None]
        weights[bias] -= centre @ weights[matrix]
    return weights


def patch_network(examples: Sequence[Example]) -> Arrays:
    """It gives the colour that a patch has in a good photo."""
    colours = np.vstack([each.colours for each in examples], dtype=np.float32)
    return fitted(np.vstack([each.deep for each in examples]), colours, 64, 2.0)


def room_head(examples: Sequence[Example]) -> Arrays:
    looks = normalised(np.array([each.deep.mean(axis=0) for each in examples]))
    head = LogisticRegression(C=30, max_iter=500).fit(looks, [each.is_room for each in examples])
    return {"weights": head.coef_[0], "bias": head.intercept_}


def photo_network(rows: Array, wanted: Array) -> Arrays:
    """The mean of several, which is one network with all of their hidden units."""
    members = [fitted(rows, wanted, 16, 1.2, seed) for seed in range(_ENSEMBLE)]
    parts = {name: [each[name] for each in members] for name in members[0]}
    return {
        **{name: np.hstack(parts[name]) for name in ("first", "first bias")},
        **{name: np.mean(parts[name], axis=0) for name in ("direct", "second bias")},
        "second": np.vstack(parts["second"]) / _ENSEMBLE,
    }


def calibrated_network(rows: Array, wanted: Array, photos: Array, scenes: int) -> Arrays:
    """With its "doubt": how much larger its errors are than it says, on scenes held out."""
    misses = []
    for fold in range(_FOLDS):
        held = (photos % _FOLDS == fold) & (photos < scenes)
        gains, errors = predicted(rows[held], photo_network(rows[~held], wanted[~held]))
        misses.append(np.abs(wanted[held] - gains) / errors)
    return {**photo_network(rows, wanted), "doubt": np.vstack(misses).mean(axis=0)}


def save(examples: Sequence[Example], scenes: int) -> None:
    """The first of the examples are `scenes`."""
    found = {"patch": patch_network(examples), "room": room_head(examples)}
    # A photo's usual colours come from a network that has not seen it, as a user's would.
    usual = [
        patch_network([each for n, each in enumerate(examples) if n % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    for place in ("indoors", "outdoors"):
        copies = [each.copies[place] for each in examples]
        offsets = [
            offset_from_usual(each.deep, each.copies[place].patches, usual[number % _FOLDS])
            for number, each in enumerate(examples)
        ]
        rows = np.c_[np.vstack([each.statistics for each in copies]), np.vstack(offsets)]
        wanted = np.vstack([each.wanted for each in copies])
        photos = np.repeat(range(len(copies)), [len(each.wanted) for each in copies])
        found[place] = calibrated_network(rows, wanted, photos, scenes)
    arrays = {f"{name}/{part}": w for name, own in found.items() for part, w in own.items()}
    np.savez(NETWORKS, **{name: each.astype(np.float32) for name, each in arrays.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines = Path(__file__).with_name("badly_lit.txt").read_text("utf-8").splitlines()
    bad = {data / line for line in lines}
    scenes = [path for each in SCENES for path in sorted({*data.glob(each)} - bad)]
    save(list(examples_of(scenes + sorted({*data.glob(OBJECTS)} - bad))), len(scenes))


if __name__ == "__main__":
    main()
