"""Ranking matches by how well they would blend in (the paper's future work, section 7)."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from photograft.imaging.resample import blur, sample
from photograft.sdk import FileError, WorkingImage, checkpoint, node, read_photo
from photograft.values import Array, Box, Image, Matches, Sketch
from photograft_nodes.ranges import Fraction

_SIDE, _MARGIN = 128, 0.15
_ROUND = np.exp(2j * np.pi * np.arange(16) / 16)
_CLASH = 50
"""The colour difference at which surroundings have nothing in common."""


@node("search.rerank")
def rerank(
    matches: Matches,
    image: WorkingImage,
    sketch: Sketch,
    weight: Fraction = 0.5,
) -> Matches:
    """Move up the matches whose surroundings resemble the canvas around the sketch.

    They had like light and ground, so their seams hide. At a weight of 1 nothing else counts.
    """
    if not matches.found:
        return matches
    wanted = surroundings(image, sketch.box)
    likeness = np.array([match.score for match in matches.found])
    likeness = (likeness - likeness.min()) / max(np.ptp(likeness), 1e-9)
    ranked = []
    for match, like in zip(matches.found, likeness.tolist(), strict=True):
        checkpoint()
        difference = float(_CLASH)
        with suppress(FileError):  # A photo that is gone counts as a clash.
            around = surroundings(read_photo(Path(match.path), _SIDE), Box(*match.box))
            difference = float(np.linalg.norm(around - wanted, axis=1).mean())
        ranked.append(
            replace(match, score=(1 - weight) * like + weight * (1 - difference / _CLASH))
        )
    return Matches(tuple(sorted(ranked, key=lambda match: -match.score)))


def surroundings(image: Image, box: Box) -> Array:
    """The Lab colours at places all round a box, just outside it."""
    directions = np.c_[_ROUND.real, _ROUND.imag]
    on_box = directions / np.abs(directions).max(axis=1, keepdims=True)
    places = box.corners.mean(axis=0) + on_box * box.size * (0.5 + _MARGIN)
    return sample(blur(image.within(_SIDE).lab(), 3), places)
