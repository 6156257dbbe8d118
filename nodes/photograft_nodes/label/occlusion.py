"""Telling whether the eyes or the mouth are covered, as by sunglasses or a mask.

The mesh network places a part whether it shows or not. So a linear head, from
scripts/fit_occlusion.py, judges what the backbone sees there.
"""

from pathlib import Path

import numpy as np

from photograft.imaging.resample import sample
from photograft.values import Array, Backbone, Image
from photograft_nodes.label.face_finder import Face, Pyramid
from photograft_nodes.label.heads import load_head, patches_of

HEAD = Path(__file__).with_name("occlusion_head.txt")
SIDE = 96
"""Of the view of a face, in pixels."""
SITES = {"eyes": [159, 145, 386, 374], "mouth": [0, 17, 61, 291]}
"""Where to look, in indices of the mesh. The head has a column for each."""

_PATCHES = 100


def covered_parts(photo: Pyramid, face: Face, backbone: Backbone) -> list[str]:
    """Those of `SITES` that are covered."""
    head = load_head(HEAD)
    odds = (describe(*view_of(photo, face), backbone) * head[:-1].T).sum(axis=1) + head[-1]
    return [name for name, is_covered in zip(SITES, odds > 0, strict=True) if is_covered]


def view_of(photo: Pyramid, face: Face) -> tuple[Array, Array]:
    """The upright face, and the mesh as positions in that view."""
    window = face.window
    mesh = (face.mesh - window.centre) / window.side
    return photo.view(window, SIDE), np.c_[mesh.real, mesh.imag] + 0.5


def describe(view: Array, mesh: Array, backbone: Backbone) -> Array:
    """A row of features for each of `SITES`."""
    patches = patches_of(Image(view), backbone, _PATCHES)
    return np.array([sample(patches, mesh[site]).mean(axis=0) for site in SITES.values()])
