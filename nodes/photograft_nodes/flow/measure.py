"""Numbers and text that describe a photo, for formulas and switches."""

import re
from typing import Annotated, NamedTuple

import numpy as np

from photograft.imaging.colour_space import LUMA
from photograft.imaging.resample import centres, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, WorkingImage, exif_of, node
from photograft.values import Box, Image, Labels, Mask
from photograft_nodes.flow.things import things_in_labels
from photograft_nodes.ranges import LabelNames

_SIDE = 512
_WHITE, _BLACK = 0.99, 0.01


class Facts(NamedTuple):
    width: float
    height: float
    iso: float
    aperture: float
    seconds: float
    focal_length: float
    camera: str
    lens: str
    date: str


@node("measure.photo")
def photo(image: Annotated[Image, AtSize(None)]) -> Facts:
    """A picture's size in pixels, and what its EXIF says of the camera and the exposure.

    The size is the full one, also in a preview. What the file does not say is 0, or empty text.
    The date has the form 2024-12-31 23:59:59.
    """
    exif = exif_of(image.metadata)

    def number(*tags: str) -> float:
        found = (re.match(r"(\d+\.?\d*)(?:/(\d+))?", exif.get(tag, "")) for tag in tags)
        values = (float(each[1]) / max(int(each[2] or 1), 1) for each in found if each)
        return next((value for value in values if 0 < value != 65535), 0.0)  # That means "more".

    make, model, lens = (exif.get(tag, "").strip() for tag in ("Make", "Model", "LensModel"))
    names_maker = model.lower().startswith(make.lower().partition(" ")[0])
    return Facts(
        float(image.shape[1]),
        float(image.shape[0]),
        number("ISOSpeedRatings", "RecommendedExposureIndex", "ISOSpeed"),
        number("FNumber"),
        number("ExposureTime"),
        number("FocalLength"),
        model if names_maker else f"{make} {model}".strip(),
        lens,
        exif.get("DateTimeOriginal", "").strip().replace(":", "-", 2),
    )


class Tones(NamedTuple):
    brightness: float
    contrast: float
    saturation: float
    blown: float
    crushed: float


@node("measure.tones")
def tones(image: WorkingImage, mask: Annotated[Mask | None, AtSize(WORKING_SIZE)] = None) -> Tones:
    """The mean brightness, its standard deviation and the mean saturation, inside a mask if wired.

    All run from 0 to 1. `blown` and `crushed` are the shares of pure white and pure black.
    """
    small = image.within(_SIDE)
    weights = np.ones(small.shape, np.float32) if mask is None else mask.at(small.shape)
    weights = weights if small.alpha is None else weights * small.alpha
    if not weights.any():
        return Tones(0.0, 0.0, 0.0, 0.0, 0.0)
    pixels = small.srgb()
    luma, high, low = pixels @ LUMA, pixels.max(axis=2), pixels.min(axis=2)
    brightness, square, saturation, blown, crushed = (
        float(np.average(plane.astype(float), weights=weights))
        for plane in (luma, luma**2, 1 - (low + 1e-6) / (high + 1e-6), low > _WHITE, high < _BLACK)
    )
    return Tones(brightness, max(square - brightness**2, 0) ** 0.5, saturation, blown, crushed)


class Extent(NamedTuple):
    area: float
    x: float
    y: float
    width: float
    height: float


@node("measure.mask")
def extent(mask: Mask) -> Extent:
    """The share of the picture that is selected, with its centre and the size of its bounds.

    All are fractions of the picture. An empty mask has the area 0 and lies in the middle.
    """
    coverage = mask.at(shape_within(mask.shape, _SIDE))
    if not coverage.any():
        return Extent(0.0, 0.5, 0.5, 0.0, 0.0)
    x, y = np.average(centres(coverage.shape).reshape(-1, 2), 0, coverage.ravel()).tolist()
    width, height = Box.around(coverage >= coverage.max() / 2).size.tolist()
    return Extent(float(coverage.mean(dtype=float)), x, y, width, height)


@node("measure.count")
def count(labels: Labels, names: LabelNames = "face") -> float:
    """How many faces or other things bear one of some names, separated by commas."""
    return float(len(things_in_labels(labels, names)))
