"""Making a part look as if it was photographed with the canvas: its light and grain."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA
from photograft.imaging.resample import blur
from photograft.imaging.threads import side_by_side
from photograft.values import Array, Image, Window
from photograft_nodes.composite.glimpse import glimpse
from photograft_nodes.composite.modes import as_rgb

# What is left of an object's own colours is bounded by these, in gamma-encoded values.
_MOST_TINT, _MOST_DIMMING, _MOST_BRIGHTENING, _MOST_HAZE = 0.16, 0.4, 0.1, 0.2
_MOST_GRAIN = 0.06
_BLOCK, _BLOCKS = 24, 10


class Light(NamedTuple):
    """What a picture shows of the light that it was taken in."""

    tint: Array
    """The log of each channel of the light's colour, less that of its brightness."""
    white: float
    black: float
    certainty: float
    """From 0 to 1. A flat picture may be dark paint as well as dim light."""

    @classmethod
    def of(cls, image: Image) -> Self:
        """The colour is the mean of three estimates: white patch, grey edge and grey world.

        See van de Weijer, Gevers and Gijsenij, "Edge-based color constancy", 2007.
        """
        small = glimpse(image)
        pixels, opacity = small.pixels.clip(0, 1), 1 if small.alpha is None else small.alpha.mean()
        luma = pixels @ LUMA
        black, bright, white = np.percentile(luma, [0.5, 95, 99.5]).tolist()
        smooth = blur(pixels, 1)
        edges = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        estimates = (
            np.array([pixels[luma >= bright].mean(0), edges.mean((0, 1)), pixels.mean((0, 1))])
            + 1e-3
        )
        tint = np.log(estimates / (estimates @ LUMA)[:, None]).mean(0)
        detail = float(edges.mean()) / max(white, 0.1)
        return cls(tint, white, black, float(opacity * np.clip(detail / 0.02 - 0.5, 0, 1)))


def relight(pixels: Array, source: Light, canvas: Light, strength: float) -> None:
    """Move pixels, in place, from the light of their photo towards that of the canvas.

    One gain for each channel and one offset apply to the whole part, so it keeps its own colours.
    """
    strength *= canvas.certainty
    tint = canvas.tint - source.tint * source.certainty
    tint *= _MOST_TINT / np.hypot(_MOST_TINT, np.abs(tint).max())
    exposure = np.log((canvas.white + 0.05) / (source.white + 0.05))
    gain = np.exp(strength * (tint + np.clip(exposure, -_MOST_DIMMING, _MOST_BRIGHTENING)))
    haze = strength * float(np.clip(canvas.black - source.black, 0, _MOST_HAZE))
    change = np.c_[np.diag(gain * (1 - haze)), gain * haze]
    side_by_side(lambda b: cv2.transform(pixels[b], change, pixels[b]), _frame(pixels).bands())


def add_grain(pixels: Array, coverage: Array, canvas: Image, strength: float) -> None:
    """Add, in place, as much noise as the canvas has more than the part."""
    wanted, own = _grain(canvas), _grain(Image(pixels), coverage)
    if (missing := strength * np.sqrt(max(min(wanted, _MOST_GRAIN) ** 2 - own**2, 0))) < 5e-4:
        return

    # Drawing a number for each pixel would take longer than all the rest of the blending.
    rng, bands = np.random.default_rng(0), list(_frame(pixels).bands())
    most = math.prod(bands[0].shape)
    noise = np.float32(missing) * rng.standard_normal(4 * most, np.float32)

    def add(placed: tuple[Window, int]) -> None:
        band, start = placed
        pixels[band] += as_rgb(noise[start : start + math.prod(band.shape)].reshape(band.shape))

    side_by_side(add, zip(bands, rng.integers(3 * most, size=len(bands)).tolist(), strict=True))


def _frame(pixels: Array) -> Window:
    return Window.whole(pixels.shape[:2])


def _grain(image: Image, coverage: Array | None = None) -> float:
    """The deviation of the noise in brightness, in the flattest blocks (Immerkær, 1996)."""
    if min(image.shape) < _BLOCK:
        return 0.0
    kernel = np.outer(*[np.array([1, -2, 1], np.float32)] * 2) / 6
    tops, lefts = (
        np.linspace(0, size - _BLOCK, _BLOCKS).astype(int).tolist() for size in image.shape
    )
    deviations = []
    for top in tops:
        for left in lefts:
            block = Window(slice(top, top + _BLOCK), slice(left, left + _BLOCK))
            if coverage is None or coverage[block].min() > 0.99:
                luma = image.region(block) @ LUMA
                if 0.03 < luma.mean() < 0.97:  # Clipping removes noise.
                    deviations.append(cv2.filter2D(luma, -1, kernel)[1:-1, 1:-1].std())
    return float(np.percentile(deviations, 20)) if deviations else 0.0
