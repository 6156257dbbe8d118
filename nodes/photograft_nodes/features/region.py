"""The features of a whole region, as in sections 4.1 and 4.4 of the macros paper."""

from typing import Annotated, TypeAlias

import numpy as np

from photograft.sdk import DerivedBy, WorkingImage, node
from photograft.values import Array, Features, Labels, Mask
from photograft_nodes.features.pixel import contrast

_SIZE = 384
_LEAST_OVERLAP = 0.05


@node("features.region")
def region_features(
    image: WorkingImage, mask: Mask | None = None, labels: Labels = Labels()
) -> Features:
    """Numbers that describe the selected region and its complement, for learning sliders.

    The paper's groups are "colour", "contrast", "histogram" and "size". "tone" is ours. Each but
    "size" comes as "inside" and "outside". Wire this to a learner's `extra` to show it another
    region, such as the hair when it picks the colour of a mustache.
    """
    small = image.within(_SIZE)
    lab = small.lab()
    gradients = contrast(lab[..., 0])
    coverage = mask.at(small.shape) if mask else np.ones(small.shape)
    inside = coverage > coverage.max() / 2
    visible = np.ones_like(inside) if small.alpha is None else small.alpha > 0.5
    numbers: dict[str, float] = {}
    for side, pixels in (("inside", inside & visible), ("outside", ~inside & visible)):
        if pixels.any():
            described = describe(lab[pixels], gradients[pixels])
            numbers |= {f"{side}/{name}": value for name, value in described.items()}
    for name in labels.names:
        part = labels.mask(small.shape, name).coverage > 0.5
        if (part & inside).sum() > _LEAST_OVERLAP * min(part.sum(), inside.sum()):
            width, height = np.mean([region.box.size for region in labels.named(name)], axis=0)
            numbers[f"size/{name}/width"] = width * small.shape[1] / small.diagonal
            numbers[f"size/{name}/height"] = height * small.shape[0] / small.diagonal
    return Features({name: np.full((1, 1, 1), v, np.float32) for name, v in numbers.items()})


RegionFeatures: TypeAlias = Annotated[Features, DerivedBy(region_features)]
"""An input that, unwired, describes the node's `image` inside and outside its `mask`."""


def describe(lab: Array, gradients: Array) -> dict[str, float]:
    """Statistics of some pixels' colours (n, 3) and gradients (n, 2)."""
    lightness, colour, steepness = lab[:, 0], np.median(lab, axis=0), np.median(gradients, axis=0)
    darkest, dark, median, light, lightest = np.percentile(lightness, (0.5, 10, 50, 90, 99.5))
    highlights, chroma = lab[lightness >= light], np.hypot(lab[:, 1], lab[:, 2])
    return {
        "colour/lightness": colour[0],
        "colour/green-red": colour[1],
        "colour/blue-yellow": colour[2],
        "contrast/across": steepness[0],
        "contrast/down": steepness[1],
        "histogram/darkest": darkest,
        "histogram/lightest": lightest,
        "histogram/peak": 4.0 * np.histogram(lightness, 25, (0, 100))[0].argmax() + 2,
        "histogram/median": median,
        "tone/shadows": dark,
        "tone/highlights": light,
        "tone/stops": np.log2(lightness.mean() + 5),
        "tone/spread": lightness.std(),
        "tone/chroma": chroma.mean(),
        "tone/highlight green-red": highlights[:, 1].mean(),
        "tone/highlight blue-yellow": highlights[:, 2].mean(),
    }
