"""Giving a photo the tone and colour of another."""

from typing import Annotated, NamedTuple

import numpy as np

from photograft.imaging.colour_space import LUMA, to_linear
from photograft.imaging.resample import resize
from photograft.sdk import AtSize, PreparedBy, node
from photograft.values import Array, Assessment, Curve, Image
from photograft.values.vectors import normalised
from photograft_nodes.adjust.channels import colour_curves, saturation
from photograft_nodes.adjust.light import exposure, white_balance
from photograft_nodes.adjust.light_estimate import GRID, deep_rows
from photograft_nodes.adjust.light_evidence import SIZE, Evidence, opponents
from photograft_nodes.composite.toning import colourfulness

_QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
_TONES = np.linspace(0, 1, 9)
_SLOPES = 0.5, 1.8
"""A curve that is flatter or steeper shows a difference of subject, not of look."""
_PAIRS = 160
_MONOCHROME = 0.5
"""The most colourfulness, in L*a*b*, of a grey or a toned photo."""
_UNRELATED = 0.3
"""Below this likeness most results are ugly. Two views of one scene have about 0.6 or more."""


class Matched(NamedTuple):
    result: Image
    assessment: Assessment = Assessment()


def _alike_pixels(image: Image, reference: Image) -> tuple[Array, float]:
    """(2, pixels, 3) of the patches that are most alike in the two pictures, and their likeness."""
    pictures = [resize(each.srgb(), (SIZE, SIZE)) for each in (image, reference)]
    ours, theirs = (normalised(deep_rows(Evidence.of(each, GRID))) for each in pictures)
    likeness, every = ours @ theirs.T, np.arange(len(ours))
    matches = np.c_[[every, likeness.argmax(axis=1)], [likeness.argmax(axis=0), every]]
    best = matches[:, np.argsort(-likeness[*matches], kind="stable")[:_PAIRS]]
    patches = (
        each.reshape(GRID[0], -1, GRID[1], SIZE // GRID[1], 3).swapaxes(1, 2) for each in pictures
    )
    pixels = [
        p.reshape(len(every), -1, 3)[own].reshape(-1, 3)
        for p, own in zip(patches, best, strict=True)
    ]
    return np.stack(pixels), float(likeness[*best].mean())


@node("adjust.match_look")
def match_look(
    image: Image,
    reference: Image,
    pairs: Annotated[tuple[Array, float], PreparedBy(_alike_pixels), AtSize(512)],
) -> Matched:
    """Give a photo the exposure, white balance, saturation and curves of a reference.

    Like is compared with like, such as skin with skin, so a photo need not show as much sky as the
    reference does. It is meant for photos of one shoot, and flags one that has little in common.
    A monochrome photo takes only the tones of a reference in colour.
    """
    alike, likeness = pairs
    ours, theirs = (Image(pixels[None]) for pixels in alike)
    if colourfulness(ours) < _MONOCHROME < colourfulness(theirs):
        theirs = saturation(theirs, -1)  # Or the mean colour of its subject would become a tint.
    own, wanted = (to_linear(each.pixels[0]).mean(axis=0) + 1e-4 for each in (ours, theirs))
    _, temperature, tint = opponents(np.log2(wanted / own)).tolist()
    stops = float(np.log2((wanted @ LUMA) / (own @ LUMA)))
    ours, image = (
        exposure(white_balance(each, temperature, tint), stops) for each in (ours, image)
    )
    # Curves change the saturation too, so it is measured on what they would make.
    curved = colour_curves(ours, *_curves(ours, theirs))
    ratio = colourfulness(theirs) / max(colourfulness(curved), 0.1)
    ours, image = (saturation(each, min(ratio, 2) - 1) for each in (ours, image))
    flag = "it shows little that the reference shows" if likeness < _UNRELATED else ""
    return Matched(colour_curves(image, *_curves(ours, theirs)), Assessment(flag=flag))


def _curves(ours: Image, theirs: Image) -> list[Curve]:
    """For each channel, from the quantiles of the one to those of the other."""
    curves = []
    quantiles = (np.quantile(each.srgb()[0], _QUANTILES, axis=0).T for each in (ours, theirs))
    for own, wanted in zip(*quantiles, strict=True):
        outputs = _TONES + np.interp(_TONES, own, wanted - own)
        outputs = np.r_[0, np.cumsum(np.diff(outputs).clip(*np.multiply(_SLOPES, _TONES[1])))]
        outputs += np.mean(wanted - np.interp(own, _TONES, outputs))
        curves.append(Curve(tuple(zip(_TONES.tolist(), outputs.clip(0, 1).tolist(), strict=True))))
    return curves
