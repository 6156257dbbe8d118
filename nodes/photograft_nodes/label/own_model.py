"""Labels from a user's own ONNX segmentation model."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.sdk import FileError, Range, WorkingImage, file_digest, node
from photograft.values import Array, Labels, Region
from photograft_nodes.backbones.onnx_file import (
    MAX_SIDE,
    Channels,
    PictureNetwork,
    Scaling,
    read_model,
)
from photograft_nodes.label.heads import firmed

_STRIDE = 32
"""Most networks that take any size halve it five times, and need it to divide evenly."""
_OVERSHOOT = 0.3
"""How far rounding, or a cubic resize at a network's end, may take a chance beyond 0 and 1."""


@node("label.onnx", advanced=True)
def onnx_labels(
    image: WorkingImage,
    model: Path,
    classes: str = "",
    scaling: Scaling = "imagenet",
    channels: Channels = "rgb",
    size: Annotated[int, Range(32, MAX_SIDE, slider=(128, 1024))] = 512,
) -> Labels:
    """Label the photo with your own ONNX segmentation model.

    `classes` names the model's classes in order, separated by commas; a blank one is left out.
    `size` is the longer side for a model that takes any size.
    """
    names = [name.strip() for name in classes.split(",")] if classes.strip() else []
    rows, columns = (
        max(1, round(side * size / max(image.shape) / _STRIDE)) * _STRIDE for side in image.shape
    )
    try:
        network = _network(model, file_digest(model))
        output = network.run(image.srgb(), (rows, columns), scaling, channels)
        if (planes := network.as_planes(output, (rows, columns), len(names))) is None:
            raise ValueError(
                f"its first output, {list(output.shape)}, is not a map of the picture."
            )
        usual = _usual_range(network, max(rows, columns), scaling, channels)
        coverages = _coverages(planes, usual, len(names))
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot use the model {model}: {error}") from error
    named: dict[str, Array] = {}
    for index, coverage in coverages.items():
        if name := names[index] if names else f"class {index}":
            named[name] = np.minimum(named.get(name, 0) + coverage, 1)
    return Labels(tuple(Region(name, coverage) for name, coverage in named.items()))


@lru_cache(maxsize=2)
def _network(path: Path, digest: str) -> PictureNetwork:
    return PictureNetwork.opened(read_model(path))


@lru_cache(maxsize=2)
def _usual_range(
    network: PictureNetwork, side: int, scaling: Scaling, channels: Channels
) -> tuple[float, float]:
    """Of its output for patches of colour. One photo's scores may all look like chances."""
    colours = np.random.default_rng(0).random((8, 8, 3), np.float32)
    output = network.run(colours, (side, side), scaling, channels)
    return float(output.min()), float(output.max())


def _coverages(planes: Array, usual: tuple[float, float], named: int) -> dict[int, Array]:
    """The classes that are there, from a map of class numbers, of scores, or of chances."""
    top = int(planes.max())
    whole = planes.dtype.kind != "f" or (planes == np.rint(planes)).all()
    if len(planes) == 1 and whole and (named > 1 or top > 1) and planes.min() >= 0:
        if 0 < named <= top:
            raise ValueError(f"it found class {top}, but `classes` names only 0 to {named - 1}.")
        return {int(n): (planes[0] == n).astype(np.float32) for n in np.unique(planes)}
    if named not in (0, len(planes)):
        raise ValueError(f"it has {len(planes)} classes, but `classes` names {named}.")
    planes = planes.astype(np.float32)
    lowest, highest = min(planes.min(), usual[0]), max(planes.max(), usual[1])
    # As scores, one map that is never negative would select all of every photo.
    white = 255 if len(planes) == 1 and highest > 1 + _OVERSHOOT else 1
    if bounded := lowest > -_OVERSHOOT and highest < white + _OVERSHOOT:
        planes = (planes / white).clip(0, 1)
    if bounded and not (len(planes) > 1 and np.allclose(planes.sum(axis=0), 1, atol=0.01)):
        chances = planes
    else:
        scores = np.log(planes + 1e-9) if bounded else planes
        if len(planes) > 1:  # Against the best other class, so that the winner is above a half.
            second, best = np.partition(scores, -2, axis=0)[-2:]
            scores = scores - np.where(scores == best, second, best)
        chances = sigmoid(scores)
    return {n: firmed(chance) for n, chance in enumerate(chances) if chance.max() > 0.5}
