"""Photos and sketches as edges, the first stage of the paper's search (section 4)."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import resize
from photograft.sdk import AtSize, Range, node
from photograft.values import Array, Edges, Image, Sketch
from photograft_nodes.ranges import Fraction
from photograft_nodes.search.lines import centre_lines, require_lines, shape_at

SIDE = 256
"""The long side of a picture's edges, and of a sketch's lines, in pixels."""

SmallImage: TypeAlias = Annotated[Image, AtSize(SIDE)]
Sigma: TypeAlias = Annotated[float, Range(0.3, 10, slider=(0.5, 4))]


@node("search.edges")
def edges(
    image: SmallImage,
    sigma: Sigma = 1.6,
    quantile: Fraction = 0.9,
    hysteresis: Fraction = 0.5,
    least_gradient: Annotated[float, Range(0, 255, slider=(0, 50))] = 12.0,
) -> Edges:
    """A photo's main edges at 256 pixels, by Canny's method. The thresholds follow its contrast.

    `sigma` is the blur, in pixels. An edge starts where the gradient is above the `quantile` of the
    photo's, and at least `least_gradient`. It goes on down to `hysteresis` times that.
    """
    across, down = cv2.spatialGradient(cv2.GaussianBlur(_grey(image), (0, 0), sigma))
    strength = np.hypot(across[::3, ::3], down[::3, ::3])
    high = max(float(np.quantile(strength, quantile)), least_gradient)
    return Edges(cv2.Canny(across, down, hysteresis * high, high, L2gradient=True) > 0)


@node("search.canny")
def canny(
    image: SmallImage, sigma: Sigma = 1.6, low: Fraction = 0.1, high: Fraction = 0.2
) -> Edges:
    """A photo's edges at 256 pixels, by scikit-image's Canny detector with fixed thresholds."""
    from skimage import feature

    return Edges(feature.canny(_grey(image) / 255, sigma, *sorted((low, high))))


@node("search.lines")
def sketch_lines(sketch: Sketch, normalise: bool = True) -> Edges:
    """A sketch as edges, at 256 pixels.

    With `normalise` it is cropped and thinned, so it does not matter where, how large or with what
    pen it was drawn. The paper takes it as it is.
    """
    if normalise:
        return Edges(centre_lines(sketch, SIDE))
    require_lines(sketch)
    return Edges(resize(sketch.lines.astype(np.float32), shape_at(sketch.shape, SIDE)) > 0.05)


def on_grey(photo: Image) -> Array:
    """As sRGB, without the colours that hide under transparent pixels."""
    if photo.alpha is None:
        return photo.srgb()
    return 0.8 + (photo.srgb() - 0.8) * photo.alpha[..., None]


def _grey(image: Image) -> Array:
    grey = cv2.cvtColor(quantise(on_grey(image)), cv2.COLOR_RGB2GRAY)
    return resize(grey, shape_at(image.shape, SIDE))
