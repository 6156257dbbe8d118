"""Smoothing skin by frequency separation, at the scale of each face."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from photograft.imaging.arithmetic import exp
from photograft.imaging.resample import blur, centres, resize, resize_part
from photograft.sdk import AtSize, DerivedBy, node
from photograft.values import Array, Image, Labels, Mask, Window
from photograft_nodes.filter.surface import surface_terms
from photograft_nodes.label.close_up import CloseUp, close_ups
from photograft_nodes.label.face import UNFITTED, label_faces
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.ranges import Fraction, ramp

_SIZE = 110
_MARGIN = 1.3
_PORES, _BLOTCHES = 0.011, 0.07
"""The blurs, in face sizes, between which lies what is evened out: about 0.7 and 4.5 mm."""
_GRAIN, _PLAIN = 0.018, (0.005, 0.008)
"""A blur in face sizes, and the detail at it of skin with no texture and with the usual one."""
_SHADING = 0.1
_FINEST = 0.8
"""In pixels. A small face has no pores to keep, but must stay as crisp as the rest of the photo."""
_EDGE = 0.075
"""Variation in the logarithm of the tone beyond this is the face's shape, and stays."""


@node("filter.smooth_skin")
def smooth_skin(
    image: Image,
    skin: Annotated[Mask, AtSize(3072)],
    labels: Annotated[Labels, DerivedBy(label_faces)],
    amount: Fraction = 0.6,
) -> Image:
    """Even out blotches and fine lines in the skin of each face and neck, and keep its pores.

    Only the details between the size of pores and that of features are weakened, so near and far
    faces get the same look. Tones are compared as ratios, so dark and light skin do too. Skin that
    shows little texture, as in a soft photo, is smoothed less until `amount` nears 1.
    """
    faces = close_ups(image, _with_profiles(labels), ("face",), _MARGIN, _SIZE) if amount else ()
    gains = [(face.window, _evening(face, skin, amount)) for face in faces]
    if not gains:
        return image

    def draw(window: Window) -> Array:
        pixels = image.region(window).copy()
        for around, logs in gains:
            if not (part := window & around).is_empty:
                gain = resize_part(logs, around.shape, part.inside(around))
                pixels[part.inside(window)] *= exp(gain)
        return pixels

    return image.redrawn(draw)


def _with_profiles(labels: Labels) -> Labels:
    """Each face that no mesh fits as a subject too, of the size that its landmarks would give."""
    profiles, first = [], max(labels.subjects, default=0) + 1
    for subject, disc in enumerate(labels.named(UNFITTED), first):
        points = 0.6 * disc.landmarks + 0.4 * disc.landmarks.mean(axis=0)
        profiles.append(replace(disc, name="face", points=points, subject=subject))
    return Labels((*labels.regions, *profiles))


def _evening(face: CloseUp, skin: Mask, amount: float) -> Array:
    """The logarithm of the gain that takes the blotches out of a close-up."""
    size, pixels = face.marks.size, np.maximum(face.image.pixels, 0)
    near = Window.around(face.frame.corners * skin.shape[::-1] - 0.5, 0, skin.shape)
    selected = resize(skin.region(near), face.image.shape)
    if selected.max() < 0.5:
        return np.zeros_like(pixels)
    floor = 0.15 * np.median(pixels[selected >= 0.5], axis=0) + 1 / 255
    logs = np.log(pixels + floor)
    poreless = blur(logs, max(_PORES * size, _FINEST))
    # Without the face's broad shading, which would pass for an edge.
    sums = blur(np.dstack([poreless * selected[..., None], selected + 1e-4]), _SHADING * size)
    relief = poreless - sums[..., :3] / sums[..., 3:]
    gain, offset = surface_terms(relief, selected, _BLOTCHES * size, _EDGE)
    blotches = relief - (gain * relief + offset)
    # What stands out far more than a blotch does is a hair, a rim of glasses or a glint.
    blotches /= 1 + (np.abs(blotches).mean(axis=2, keepdims=True) / (1.5 * _EDGE)) ** 2
    roughness, usual = _roughness(logs - poreless, face)
    weight = blur(selected, 0.02 * size) * _own_share(face)
    # Fine detail that is far stronger than the face's usual is a beard.
    weight *= 1 - ramp(roughness / (usual + 0.004), 1.8, 3.5)
    # In a soft photo the blotches are all the texture that there is, and without them it is wax.
    # That is judged above the size of pores, so that a preview and its export agree.
    texture = _roughness(blur(logs, _GRAIN * size) - blur(logs, 2 * _GRAIN * size), face)[1]
    weight *= amount ** np.interp(texture, _PLAIN, (2.5, 1))
    weight *= ramp(face.distance_from("left_eye", "right_eye"), 0.03, 0.12)
    weight *= ramp(face.distance_from("left_brow", "right_brow", "upper_lip", "lower_lip"), 0, 0.06)
    # Its soft shading is all that draws a nose.
    weight *= 0.55 + 0.45 * ramp(face.distance_from("nose"), 0.03, 0.2)
    evening: Array = (-blotches * weight[..., None]).astype(np.float32)
    return evening


def _own_share(face: CloseUp) -> Array:
    """1 on the face and its neck, fading out before the window ends and towards other faces."""
    shape = face.image.shape
    places = centres(shape) * np.array(shape[::-1], np.float32)
    nearness = {
        subject: (0.1 + (((places - marks.centre) / marks.size) ** 2).sum(axis=2)) ** -4
        for subject, marks in Landmarks.of(face.labels, shape).items()
    }
    share: Array = nearness[face.subject] / sum(nearness.values())
    share *= 1 - ramp(face.distance_from("face"), 0.5 * _MARGIN, 0.9 * _MARGIN)
    return share


def _roughness(fine: Array, face: CloseUp) -> tuple[Array, float]:
    """The strength of the finest detail around each pixel, and on the face's plain skin."""
    roughness = blur(np.abs(fine).mean(axis=2), 0.04 * face.marks.size)
    on_face = roughness[face.part("face") > 0.5]
    return roughness, float(np.quantile(on_face, 0.3)) if on_face.size else 0.0
