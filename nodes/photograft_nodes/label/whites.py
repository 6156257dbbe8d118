"""Teeth and the whites of the eyes, told from their surroundings by the face's own colours.

Colours are compared with the skin's as logarithms, so neither its tone nor the light matters.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur
from photograft.sdk import AtSize, DerivedBy, node
from photograft.values import Array, Image, Labels, Region
from photograft_nodes.label.close_up import CloseUp, close_ups
from photograft_nodes.label.face import label_faces
from photograft_nodes.ranges import ramp

_SIZE = 200
_EYES = ("left_eye", "right_eye")
_LIPS = ("upper_lip", "lower_lip")
_TONE = np.array([0.3, 0.6, 0.1], np.float32)
_PINKNESS = np.array([1, -1.5, 0.5], np.float32)
"""High for lips, gums and tongue, and low for white and for yellow."""
_AJAR = {"inner_mouth": 0.018, "left_eye": 0.03, "right_eye": 0.03}
"""Half the height, in face sizes, under which a mouth or an eye counts as shut."""


@node("label.teeth_and_eyes")
def teeth_and_eyes(
    image: Annotated[Image, AtSize(3072)], labels: Annotated[Labels, DerivedBy(label_faces)]
) -> Labels:
    """Add the labels "teeth", "eye_whites" and "irises" for each face that shows them.

    Teeth leave out the gums and the tongue. A shut mouth or eye gets no label.
    """
    found = (
        *(_teeth(mouth) for mouth in close_ups(image, labels, _LIPS, 0.25, _SIZE)),
        *(_eyes(eyes) for eyes in close_ups(image, labels, _EYES, 0.25, _SIZE)),
    )
    shown = (region for regions in found for region in regions if region.coverage.max() > 0.3)
    return Labels((*labels.regions, *shown))


def _teeth(mouth: CloseUp) -> Iterator[Region]:
    inside = _opening(mouth, "inner_mouth")
    skin = (mouth.distance_from(*_LIPS, "inner_mouth") > 0.05) & (mouth.part("face") > 0.5)
    if inside.max() < 0.5 or not skin.any():
        return
    tone, pinkness, is_grey = _against(skin, mouth)
    # Without colour, only being lighter than the skin tells a tooth from a tongue.
    lips = np.clip(np.average(pinkness, weights=mouth.part(*_LIPS) + 1e-9), 0.04, 0.2)
    pale = ramp(tone, -0.1, 0.1) if is_grey else 1 - ramp(pinkness, lips / 2 - 0.1, lips / 2)
    lightest = np.quantile(tone[inside > 0.5], 0.9)
    lit = ramp(tone, -0.9, -0.5) * ramp(tone - lightest, -0.9, -0.4)
    if not is_grey:  # The mesh may put a lip's edge across the teeth.
        beside = 1 - ramp(mouth.distance_from("inner_mouth"), 0.04, 0.08)
        depth = distance_from(mouth.part(*_LIPS, "inner_mouth") < 0.5) / mouth.marks.size
        inside = np.maximum(inside, inside.max() * beside * ramp(depth, 0.04, 0.07))
    yield mouth.region("teeth", blur(inside * pale * lit, 0.004 * mouth.marks.size))


def _eyes(eyes: CloseUp) -> Iterator[Region]:
    skin = (eyes.distance_from(*_EYES) > 0.1) & (eyes.part("face") > 0.5)
    if not skin.any():
        return
    tone, pinkness, _ = _against(skin, eyes)
    whites, irises = np.zeros((2, *tone.shape), np.float32)
    for name in _EYES:
        inside = _opening(eyes, name)
        if inside.max() > 0.5:
            darkest, lightest = np.quantile(tone[inside > 0.5], (0.15, 0.9))
            light = ramp((tone - darkest) / max(lightest - darkest, 0.3), 0.45, 0.8)
            inside *= 1 - ramp(pinkness, 0, 0.12)  # Neither the lids nor a red pupil.
            whites += inside * light
            # The lashes hang over the rim, and should stay dark.
            depth = distance_from(inside < 0.5) / eyes.marks.size
            irises += inside * (1 - light) * ramp(depth, 0.008, 0.035)
    for name, coverage in (("eye_whites", whites), ("irises", irises)):
        yield eyes.region(name, blur(coverage, 0.006 * eyes.marks.size))


def _opening(close: CloseUp, name: str) -> Array:
    """The coverage of a mouth or an eye, fading to nothing as it shuts."""
    coverage = close.part(name)
    half_height = (distance_from(coverage < 0.5).max() - 0.5) / close.marks.size
    opening: Array = coverage * ramp(np.array(half_height), _AJAR[name] / 2, 1.5 * _AJAR[name])
    return opening


def _against(skin: Array, close: CloseUp) -> tuple[Array, Array, bool]:
    """Tone and pinkness, as logarithms over the skin's; and whether the face has no colour."""
    pixels = close.image.srgb()
    logs = np.log(pixels + 0.1 * np.median(pixels[skin], axis=0) + 1 / 255)
    logs -= np.median(logs[skin], axis=0)
    pinkness = blur(logs @ _PINKNESS, 0.006 * close.marks.size)
    return logs @ _TONE, pinkness, bool(pinkness.std() < 0.02)
