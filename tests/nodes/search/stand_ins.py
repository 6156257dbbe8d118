"""A plug-in's own node for each stage of a search, and inputs for the built-in ones."""

from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import WorkingImage, node
from photograft.values import (
    Backbone,
    Candidates,
    Description,
    Descriptors,
    Edges,
    Embedding,
    Index,
    Match,
    Matches,
    Sketch,
    Vectors,
    Vocabulary,
    Words,
)
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.search.descriptors import layout, shog
from photograft_nodes.search.edges import sketch_lines
from photograft_nodes.search.look_up import describe, look_up
from photograft_nodes.search.meaning import appearance, meaning
from photograft_nodes.search.words import learn_vocabulary


@dataclass(frozen=True, eq=False)
class Thumbnail(Backbone):
    def embed(self, srgb, grid):
        return Embedding(resize(srgb, (2, 2)).ravel() - 0.5, np.tile(resize(srgb, grid), 4))


THUMBNAIL = Thumbnail("thumbnail", width=12, patch_size=8)


@node("mine.backbone")
def backbone() -> Backbone:
    return THUMBNAIL


@node("mine.edges")
def contours(image: WorkingImage) -> Edges:
    bright = np.uint8(image.within(128).srgb().mean(axis=2) > 0.5)
    return Edges(cv2.morphologyEx(bright, cv2.MORPH_GRADIENT, np.ones((2, 2))))


@node("mine.lines")
def mirrored_lines(sketch: Sketch) -> Edges:
    return Edges(sketch_lines(sketch).lines[:, ::-1])


@node("mine.descriptors")
def tiles(edges: Edges) -> Descriptors:
    small = resize(edges.lines.astype("f4"), (32, 32))
    return Descriptors(small.reshape(8, 4, 8, 4).swapaxes(1, 2).reshape(64, 16))


@node("mine.vocabulary")
def first_rows(descriptors: Descriptors) -> Vocabulary:
    return Vocabulary(descriptors.rows[:20], np.ones(20))


@node("mine.words")
def soft_words(descriptors: Descriptors, vocabulary: Vocabulary) -> Words:
    return Words((descriptors.rows @ vocabulary.words.T).clip(0).sum(axis=0) ** 4)


@node("mine.look_up")
def every_other(query: Description, index: Index) -> Candidates:
    return look_up(query, index).subset(np.s_[::2])


@node("mine.rank")
def worst_first(candidates: Candidates) -> Matches:
    order = np.argsort(candidates.scores)
    return Matches(tuple(Match(candidates.digests[n], candidates.paths[n]) for n in order))


@node("mine.colours")
def colours(image: WorkingImage) -> Vectors:
    return Vectors(np.histogramdd(image.srgb().reshape(-1, 3), 3, [(0, 1)] * 3)[0].reshape(1, -1))


PLUG_INS = [
    backbone,
    contours,
    mirrored_lines,
    tiles,
    first_rows,
    soft_words,
    every_other,
    worst_first,
    colours,
]


def search_inputs(sketch):
    """For the conformance checks, by the type of node."""
    edges, index, seen = sketch_lines(sketch), Index(), appearance(sketch, SIGLIP)
    descriptors = shog(edges)
    found = look_up(meaning(seen), index, "siglip", photos=3)
    pose = layout(edges)
    return {
        **{name: {"sketch": sketch} for name in ("search.deep", "search.shog", "search.lines")},
        **{
            name: {"edges": edges} for name in ("search.descriptors", "search.hog", "search.layout")
        },
        **{name: {"backbone": THUMBNAIL} for name in ("search.regions", "search.close_ups")},
        "search.vocabulary": {"descriptors": descriptors, "words": 20},
        "search.quantise": {
            "descriptors": descriptors,
            "vocabulary": learn_vocabulary(descriptors, words=20),
        },
        "search.appearance": {"sketch": sketch, "backbone": THUMBNAIL},
        "search.meaning": {"appearance": seen},
        "search.nouns": {"candidates": found, "appearance": seen},
        "search.describe": {"index": index, "space": "layout"},
        "search.look_up": {
            "query": describe(index, "layout", edges),
            "index": index,
            "space": "layout",
            "photos": 1,
            "also": found.subset(np.arange(0)),  # Only which photos it holds counts.
        },
        "search.pose": {"candidates": found, "layout": pose, "index": index},
        "search.rank": {"candidates": found},
    }
