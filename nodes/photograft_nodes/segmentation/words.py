"""Evidence from words: where SigLIP sees what they name.

SigLIP knows what a thing is called, but each of its patches alone is noisy. The backbone knows
which patches belong together, so SigLIP's are pooled over those, much as in CLIP-DINOiser
(Wysoczańska et al., 2024).
"""

import re
from typing import NamedTuple

import numpy as np

from photograft.imaging.resample import centres, resize, sample
from photograft.values import Array, Backbone, Image, Shape, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SigLip
from photograft_nodes.segmentation.evidence import PatchGraph, likelihood_from
from photograft_nodes.segmentation.salience import odds_by_layout
from photograft_nodes.segmentation.vocabulary import known

PATCHES = 196
"""As many as SigLIP was trained on. Small things are seen in tiles, not in more patches."""
_SAME_THING = 0.6
"""The least cosine of two of the backbone's centred patches that are pooled."""
_SHARPNESS = 60.0
"""Nats for a cosine of 1, when words and nouns compete for a patch."""
_IN_DOUBT, _SMALL, _ZOOM = (0.1, 0.7), 0.1, 3
"""With such a likelihood, in so small a share of the patches, a thing is seen so much closer."""
_SURER = 0.25
_PHRASES = "{}", "a photo of a {}.", "a close-up of the {}"


class Tile(NamedTuple):
    whole: Array
    patches: Array
    """Unit vectors that can be compared with words: (rows, columns, width)."""


def vector_of(text: str, siglip: SigLip) -> Array:
    """The unit vector of some words, as a caption might put them."""
    captions = (phrase.format(_bare(text)) for phrase in _PHRASES)
    return normalised(np.sum([normalised(siglip.embed_text(each)) for each in captions], axis=0))


def means_people(text: str) -> bool:
    """SigLIP learned from captions, which name the skier or the bride and seldom say "person"."""
    return _bare(text).lower() in ("person", "persons", "people", "humans", "everyone", "everybody")


def likelihood_of_words(
    words: Array, image: Image, patches: Array, backbone: Backbone | None, siglip: SigLip
) -> Array:
    """The chance that each place shows what a unit vector of SigLIP's means.

    What is small and in doubt is looked at again, if there is a backbone to do so.
    """

    def seen_in(part: Image, patches: Array) -> Array:
        graph = PatchGraph(patches)
        return likelihood_from(
            word_cues(words, tiles_of(part, graph, siglip), graph), graph, "words"
        )

    coarse = seen_in(image, patches)
    top = coarse.max()
    if (
        backbone is None
        or not _IN_DOUBT[0] < top < _IN_DOUBT[1]
        or (coarse > top / 2).mean() > _SMALL
    ):
        return coarse
    fine = np.array(resize(coarse, (_ZOOM * len(coarse), _ZOOM * coarse.shape[1])))
    middle = np.unravel_index(fine.argmax(), fine.shape)
    row, column = np.clip(
        np.subtract(middle, np.array(coarse.shape) // 2), 0, np.subtract(fine.shape, coarse.shape)
    ).tolist()
    window = Window.whole(coarse.shape).moved(column, row)
    corners = (
        np.array([window.origin, np.add(window.origin, coarse.shape[::-1])]) / fine.shape[::-1]
    )
    close = image.cropped(Window.around(corners * image.shape[::-1], 0, image.shape))
    closer = seen_in(close, backbone.embed(close.srgb(), coarse.shape).patches)
    fine[window] = closer
    # A close-up lacks the surroundings, and is the worse for it unless it shows the thing plainly.
    return fine if closer.max() > top + _SURER else coarse


def tiles_of(image: Image, graph: PatchGraph, siglip: SigLip) -> list[Tile]:
    """What SigLIP sees in the whole photo, and in nine overlapping quarters."""
    centred = (graph.vectors - graph.vectors.mean(axis=0)).reshape(*graph.shape, -1)
    grid, tiles = patch_grid(image.shape, PATCHES), []
    for window in _windows(image.shape):
        seen = siglip.embed(image.cropped(window).srgb(), grid)
        places = (centres(grid) * window.shape[::-1] + window.origin) / image.shape[::-1]
        features = normalised(sample(centred, places.reshape(-1, 2)))
        together = (features @ features.T > _SAME_THING) | np.eye(len(features), dtype=bool)
        pooled = normalised(siglip.pool(seen.patches, together))
        tiles.append(Tile(normalised(seen.whole), pooled.reshape(*grid, -1)))
    return tiles


def word_cues(words: Array, tiles: list[Tile], graph: PatchGraph) -> Array:
    """For each patch, how well the words suit it and the tiles around it, at both scales.

    The last cue is how it stands out, since of a large animal only the head suits its name.
    """
    nouns = known().plain

    def suitability(vectors: Array) -> Array:
        """The cosine, and its lead over the mean noun and over the best."""
        own, rivals = vectors @ words, vectors @ nouns.T
        best = np.log(np.exp(_SHARPNESS * rivals).sum(axis=-1)) / _SHARPNESS
        return np.stack([own, own - rivals.mean(axis=-1), own - best], axis=-1)

    maps = np.zeros((2, *graph.shape, 6), np.float32)
    weights = np.zeros((2, *graph.shape, 1), np.float32)
    for number, (window, tile) in enumerate(zip(_windows(graph.shape), tiles, strict=True)):
        places, scale = centres(window.shape), min(number, 1)
        # What lies at a tile's border is cut off, and better seen in the next.
        weight = np.sin(np.pi * places).prod(axis=-1, keepdims=True)
        maps[scale][window][..., :3] += weight * sample(suitability(tile.patches), places)
        maps[scale][window][..., 3:] += weight * suitability(tile.whole)
        weights[scale][window] += weight
    suiting = np.concatenate(maps / weights, axis=-1).reshape(len(graph.vectors), -1)
    return np.column_stack([suiting, odds_by_layout(graph)])


def _bare(text: str) -> str:
    """Without an article, which names nothing and only adds noise."""
    return re.sub(r"(?i)^(all )?((the|an?) )?", "", text.strip())


def _windows(shape: Shape) -> list[Window]:
    def halves(size: int) -> list[slice]:
        return [slice(n * size // 4, max((n + 2) * size // 4, n * size // 4 + 1)) for n in range(3)]

    quarters = [Window(rows, columns) for rows in halves(shape[0]) for columns in halves(shape[1])]
    return [Window.whole(shape), *quarters]
