"""The features of each pixel, as in section 4.1 of the macros paper (Berthouzoz et al., 2011)."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.sdk import DerivedBy, Range, WorkingImage, node
from photograft.values import Array, Box, Features, Labels, Mask, Shape


@node("features.pixel")
def pixel_features(
    image: WorkingImage,
    labels: Labels = Labels(),
    region: Mask | None = None,
    size: Annotated[int, Range(32, 1024)] = 512,
) -> Features:
    """The paper's features of each pixel: colour, contrast, labels and offsets from landmarks.

    Its groups are "colour", "contrast", "label" and "offset". Offsets are taken from the corners
    of the photo, of `region` if one is wired, and from every label's landmarks.
    """
    small = image.within(size)
    lab = small.lab()
    maps = {"colour": lab, "contrast": contrast(lab[..., 0])}
    maps |= {f"label/{n}": labels.mask(small.shape, n).coverage[..., None] for n in labels.names}
    maps |= offsets("photo", Box().corners, Box(), small.shape)
    if region and not region.is_empty:
        box = Box.around(region.coverage >= region.coverage.max() / 2)
        maps |= offsets("region", box.corners, box, small.shape)
    for part in labels.regions:
        suffix = "" if part.subject is None else f"@{part.subject}"
        maps |= offsets(part.name, part.landmarks, part.box, small.shape, suffix)
    return Features(maps)


PixelFeatures: TypeAlias = Annotated[Features, DerivedBy(pixel_features)]
"""An input that, unwired, is the paper's features of the node's `image` and `labels`."""


def contrast(lightness: Array) -> Array:
    """The size of the gradient across and down, in L* for each pixel's step."""
    steps = ((1, 0), (0, 1))
    slopes = [cv2.Sobel(lightness, cv2.CV_32F, *step, scale=1 / 8) for step in steps]
    return np.dstack([np.abs(slope) for slope in slopes])


def offsets(name: str, points: Array, box: Box, shape: Shape, suffix: str = "") -> dict[str, Array]:
    """Each pixel's offset from each landmark, in widths and heights of the landmarks' region.

    An offset across does not change down the photo, so its map is a single row, and vice versa.
    """
    across, down = (
        (((np.arange(count) + 0.5) / count)[:, None] - points[:, axis]) / max(box.size[axis], 1e-6)
        for axis, count in enumerate(shape[::-1])
    )
    return {
        f"offset/{name}/x{suffix}": across[None].astype(np.float32),
        f"offset/{name}/y{suffix}": down[:, None].astype(np.float32),
    }
