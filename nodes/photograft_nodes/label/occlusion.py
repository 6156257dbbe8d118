"""Telling whether the eyes or the mouth are covered, as by sunglasses or a mask.

The mesh network places a part whether it shows or not. So the part and the skin beside it are
compared with the rest of the face, by a logistic regression that scripts/fit_occlusion.py fits.
Colours are logarithms, in which neither the complexion nor the light matters.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.imaging.resample import sample
from photograft.values import Array
from photograft_nodes.label.face_finder import Face, Pyramid

WEIGHTS = Path(__file__).with_name("occlusion.json")
SIDE = 96
"""Of the view of a face, in pixels."""

_TONE_AND_CHROMA = np.array([[0.3, 0.6, 0.1], [1, -1, 0], [0.5, 0.5, -1]], np.float32).T


class Site(NamedTuple):
    """Where to look, in indices of the mesh."""

    corners: tuple[int, int]
    edges: tuple[int, int]
    """The middle of its upper edge and of its lower one."""
    skin: tuple[int, ...]
    """Places that usually stay bare when it is covered."""


_NOSE_AND_CHEEKS, _BROW_AND_BRIDGE = (4, 5, 195, 205, 425, 206, 426), (9, 8, 168, 151, 107, 336)
SITES = {
    "eyes": [
        Site((33, 133), (159, 145), _NOSE_AND_CHEEKS),
        Site((263, 362), (386, 374), _NOSE_AND_CHEEKS),
    ],
    "mouth": [Site((61, 291), (0, 17), _BROW_AND_BRIDGE)],
}


def covered_parts(photo: Pyramid, face: Face) -> list[str]:
    """Those of `SITES` that are covered."""
    view, mesh = view_of(photo, face)
    return [name for name in SITES if describe(view, mesh, name) @ _weights()[name] > 0]


def view_of(photo: Pyramid, face: Face) -> tuple[Array, Array]:
    """The upright face, and the mesh as positions in that view."""
    window = face.window
    mesh = (face.mesh - window.centre) / window.side
    return photo.view(window, SIDE), np.c_[mesh.real, mesh.imag] + 0.5


def describe(view: Array, mesh: Array, name: str) -> Array:
    """The features of a part, and a constant. What lies outside the photo does not count."""
    shown = [s for s in SITES[name] if sample(view, mesh[list(s.corners)]).any(axis=1).all()]
    features: Array = np.mean([_features(view, mesh, s) for s in shown or SITES[name]], axis=0)
    return np.append(features, 1)


def _features(view: Array, mesh: Array, site: Site) -> Array:
    skin = np.median(sample(view, mesh[list(site.skin)]), axis=0)
    floor = 0.1 * skin.mean() + 1 / 255
    (start, end), (top, bottom) = mesh[list(site.corners)], mesh[list(site.edges)]

    def strip(middle: Array, downs: Array) -> Array:
        """Tone and chroma beside the skin's, in rows that are parallel to the part."""
        across = np.linspace(-0.4, 0.4, 9)[:, None] * (end - start)
        colours = sample(view, middle + across + downs[:, None, None] * (0, 1))
        logs: Array = np.log((colours + floor) / (skin + floor)) @ _TONE_AND_CHROMA
        return logs.reshape(-1, 3)

    own = strip((top + bottom) / 2, np.linspace(-0.5, 0.5, 7) * (bottom - top)[1])
    above, below, beyond = (
        np.median(strip(edge, np.linspace(*reach, 3)), axis=0)
        for edge, reach in ((top, (-0.03, -0.015)), (bottom, (0.015, 0.04)), (bottom, (0.11, 0.14)))
    )
    middle, darkest = np.median(own, axis=0), np.quantile(own[:, 0], 0.15)
    return np.array(
        [
            min(below[0], 0),
            max(below[0], 0),
            np.hypot(*below[1:]),
            np.hypot(*middle[1:]),
            max(beyond[0] - below[0], 0),
            *np.tanh(3 * (darkest - np.array([above[0], below[0]]))),
            np.tanh(6 * (middle[1] - below[1])),
            np.log(own[:, 0].std() + 0.03),
        ]
    )


@cache
def _weights() -> dict[str, list[float]]:
    weights: dict[str, list[float]] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
