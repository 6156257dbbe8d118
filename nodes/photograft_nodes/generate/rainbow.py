"""A rainbow along strokes."""

import cv2
import numpy as np

from photograft.imaging.colour_space import convert_profile
from photograft.imaging.resample import resize_part, shape_within
from photograft.sdk import checkpoint, node
from photograft.values import Array, Image, Shape, Stroke, Strokes
from photograft_nodes.generate.patterns import canvas
from photograft_nodes.paths import length, normals, resampled, smoothed
from photograft_nodes.ranges import Fraction, smoothstep

_SIZE = 512
_STEPS = 256

# From the inner edge of the band, at -1, to its outer edge, at 1.
_PLACES = (-1.3, -0.85, -0.5, -0.15, 0.2, 0.45, 0.72, 1.25)
_SPECTRUM = np.array(
    [
        (0, 0, 0),
        (0.4, 0.08, 0.6),
        (0.05, 0.3, 0.8),
        (0.1, 0.8, 0.3),
        (0.9, 0.85, 0.03),
        (1, 0.5, 0),
        (0.95, 0.12, 0.02),
        (0, 0, 0),
    ]
)


@node("generate.rainbow")
def rainbow(
    image: Image, strokes: Strokes = Strokes(), fade: Fraction = 0.3, glow: Fraction = 0.15
) -> Image:
    """The light of a rainbow on black, along each stroke and as wide, to screen over the image.

    Red lies on the outside of the bend. `fade` is the share of each end that fades out, and
    `glow` the brightness of the sky inside the bow.
    """
    shape = shape_within(image.shape, _SIZE)
    light = np.zeros((*shape, 3), np.float32)
    for stroke in strokes.strokes:
        checkpoint()
        if not stroke.erases:
            light = np.maximum(light, _bow(stroke, shape, fade, glow))
    light = convert_profile(light, None, image.profile)
    return canvas(image, lambda window: resize_part(light, image.shape, window))


def _bow(stroke: Stroke, shape: Shape, fade: float, glow: float) -> Array:
    from scipy.spatial import KDTree

    points, diameter = stroke.in_pixels(shape)
    if length(points) < 1:
        return np.zeros((*shape, 3), np.float32)
    path = smoothed(resampled(points, _STEPS), 0.015)
    outwards = normals(path)
    bulge = (outwards * (path - np.linspace(path[0], path[-1], _STEPS))).sum()
    outwards *= np.sign(bulge) if abs(bulge) > _STEPS else -np.sign(outwards[:, 1].sum()) or 1
    pixels = np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), axis=-1)
    nearest = KDTree(path).query(pixels, distance_upper_bound=5 * diameter)[1].clip(0, _STEPS - 1)
    place = ((pixels - path[nearest]) * outwards[nearest]).sum(axis=-1) / (diameter / 2)
    light = np.stack([np.interp(place, _PLACES, channel) for channel in _SPECTRUM.T], axis=-1)
    light += (glow * smoothstep(-place) * smoothstep(1 + place / 9) ** 2)[..., None]
    from_end = np.minimum(nearest, _STEPS - 1 - nearest) / _STEPS
    light *= smoothstep(from_end / max(fade, 0.01))[..., None]
    soft: Array = cv2.GaussianBlur(light.clip(0, 1).astype(np.float32), (0, 0), diameter / 14)
    return soft
