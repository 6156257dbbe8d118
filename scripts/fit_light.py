"""Fit the networks behind `measure.light`, on good photos that are spoiled at random.

python scripts/fit_light.py DATA
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.imaging.resample import blur, resize
from photograft.sdk import read_photo
from photograft.values import Array, Arrays
from photograft_nodes.adjust.light_estimate import GRID, NETWORKS, deep_rows
from photograft_nodes.adjust.light_evidence import (
    SIZE,
    Evidence,
    channels,
    predicted,
    pull_of_scene,
)

SCENES = "instances/images/*", "subjects/fit/images/*", "natural_photos/photos/*"
OBJECTS = "sketch_search/photos/*"
"""Many of these are drawings or cut out on white. They teach, but nothing is calibrated on them."""
_COPIES, _FOLDS, _STEPS, _ENSEMBLE = 6, 3, 5000, 4


class Examples(NamedTuple):
    """Each field is by photo, and all but the first then by spoiled copy."""

    deep: Array
    patches: Array
    statistics: Array
    wanted: Array
    """The gains that mend the copy, beyond those of its evidence."""


def spoiled(srgb: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A copy with the wrong exposure and colour, and the gains that would mend it."""
    stops = random.choice(
        [0, random.uniform(-2.5, 0.5), random.uniform(-6, -2.5)], p=[0.3, 0.6, 0.1]
    )
    gains = np.r_[stops, random.normal(0, (0.4, 0.15)) * (random.random() < 0.7)]
    linear = to_linear(srgb)
    if random.random() < 0.5:  # As in a camera: what was blown had more light than it shows.
        linear = linear * (1 + 3 * (20 * srgb.min(axis=2, keepdims=True) - 19).clip(0, 1))
    levels = 255 * from_linear((linear * np.exp2(channels(gains))).clip(0, 1).astype(np.float32))
    return (levels.round() / 255).astype(np.float32), -gains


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


def examples_of(paths: list[Path]) -> Examples:
    """The backbone sees only one copy, since they all look alike once they are balanced."""
    random, evenings, rows = np.random.default_rng(0), np.random.default_rng(1), []
    for path in paths:
        photo = resize(read_photo(path, 2 * SIZE).srgb(), (SIZE, SIZE))
        good = [photo] * (_COPIES - 1) + [at_sunset(photo, evenings) if len(rows) % 2 else photo]
        copies = [spoiled(each, random) for each in good]
        seen = [Evidence.of(copy, GRID) for copy, _ in copies]
        wanted = [gains - each.gains for (_, gains), each in zip(copies, seen, strict=True)]
        patches, statistics = [e.patches for e in seen], [e.statistics for e in seen]
        rows.append((deep_rows(seen[0]), patches, statistics, wanted))
    return Examples(*(np.array(field, np.float32) for field in zip(*rows, strict=True)))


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


def patch_network(examples: Examples) -> Arrays:
    """It gives the colour that a patch has in the good photo."""
    colours = (examples.patches + examples.wanted[:, :, None])[:, :-1].mean(axis=1)
    return fitted(np.vstack(examples.deep), np.vstack(colours), 64, 2.0)


def photo_network(examples: Examples) -> Arrays:
    """The mean of several, which is one network with all of their hidden units."""
    rows, wanted = np.vstack(examples.statistics), np.vstack(examples.wanted)
    members = [fitted(rows, wanted, 48, 0.5, seed) for seed in range(_ENSEMBLE)]
    parts = {name: [each[name] for each in members] for name in members[0]}
    return {
        **{name: np.hstack(parts[name]) for name in ("first", "first bias")},
        **{name: np.mean(parts[name], axis=0) for name in ("direct", "second bias")},
        "second": np.vstack(parts["second"]) / _ENSEMBLE,
    }


def blend(examples: Examples, scenes: int) -> Arrays:
    """How far to heed the scene, and how much larger errors are than said, on photos held out."""
    folds, misses, pulls = np.arange(len(examples.deep)) % _FOLDS, [], []
    for fold in range(_FOLDS):
        is_held = (folds == fold) & (np.arange(len(folds)) < scenes)
        rest, held = (Examples(*(f[is_held == side] for f in examples)) for side in (0, 1))
        gains, errors = predicted(held.statistics, photo_network(rest))
        colours = held.patches + gains[:, :, None]
        pulls += list(pull_of_scene(held.deep[:, None], colours, patch_network(rest)))
        misses += list((held.wanted - gains) / errors)
    factors = np.linspace(0, 3, 61)
    left = np.abs(np.vstack(misses) - factors[:, None, None] * np.vstack(pulls)).mean(axis=1)
    print("Error in the three gains, without and with the scene:", left[0], left.min(axis=0))
    return {"pull": factors[left.argmin(axis=0)], "doubt": left.min(axis=0)}


def save(examples: Examples, scenes: int) -> None:
    """The first of the examples are `scenes`."""
    found = {
        "patch": patch_network(examples),
        "photo": photo_network(examples),
        "blend": blend(examples, scenes),
    }
    arrays = {f"{name}/{part}": w for name, own in found.items() for part, w in own.items()}
    np.savez(NETWORKS, **{name: each.astype(np.float32) for name, each in arrays.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    scenes = [path for each in SCENES for path in sorted(data.glob(each))]
    save(examples_of(scenes + sorted(data.glob(OBJECTS))), len(scenes))


if __name__ == "__main__":
    main()
