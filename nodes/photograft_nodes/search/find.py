"""Whole searches in one node. The graphs `search` and `search-dinov2` show their stages."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from photograft.sdk import PhotograftError, Unless, WorkingImage, node
from photograft.values import (
    Backbone,
    Candidates,
    Description,
    Edges,
    Image,
    Index,
    Match,
    Matches,
    Sketch,
    Vectors,
)
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.index.reader import Reader, consult
from photograft_nodes.search.choose import pick
from photograft_nodes.search.edges import sketch_lines
from photograft_nodes.search.look_up import CANDIDATES, candidates_in, with_poses
from photograft_nodes.search.meaning import appearance, meaning
from photograft_nodes.search.nouns import score_by_nouns
from photograft_nodes.search.rank import Count, rank

SHOG, LAYOUT = "shog", "layout"

# The nodes' defaults suit SigLIP. These suit DINOv2, and serve for other backbones too.
DINOV2_DRAWING: dict[str, Any] = {"grid": 16, "pen": 5, "fill": 0.4}
DINOV2_RANKING: dict[str, Any] = {
    "handicap": 0.03,
    "pose_weight": 0.3,
    "tracing_pose": 0.2,
    "tracing_weight": 0.3,
    "pull": 10.0,
    "unrelated": 0.3,
    "smoothed": 2 * CANDIDATES,
    "locate": False,
}
_PLAIN_RANKING: dict[str, Any] = {**DINOV2_RANKING, "pull": 0.0, "pose_weight": 1.0}
_TRACED_CANDIDATES = 30
_TEXT_BESIDE_A_PHOTO = 5.0
"""The weight of words that narrow a search by example."""


@node("search.deep")
def deep_search(
    sketch: Sketch | None = None,
    index: Path | None = None,
    count: Count = 36,
    text: str = "",
    like: Match | None = None,
    example: Annotated[WorkingImage | None, Unless("like")] = None,
    backbone: Backbone | None = None,
    space: str = "",
) -> Matches:
    """Find photos of what a sketch shows or some words say, and where in each it lies.

    It also finds more `like` a match, or like an `example` photo. A sketch then gives only the
    pose. Words in English narrow any of these. With no index, the sample photos are searched. It
    uses the best spaces that the index has, unless you name a `space` or wire the `backbone` of
    one. Photos that are still waiting for their deep vectors are found by their edges.
    """
    if sketch is not None and sketch.is_empty and (text.strip() or like or example):
        sketch = None
    query = _Query(sketch, text.strip(), like, example, count)
    if not (query.sketch or query.text or like or example):
        raise PhotograftError("It needs a sketch, a photo or some words to look for.")
    return consult(Index(str(index or "")), lambda reader: query.matches(reader, backbone, space))


@node("search.shog")
def shog_search(sketch: Sketch, index: Path | None = None, count: Count = 36) -> Matches:
    """Find photos whose edges resemble a sketch's lines, by the paper's visual words (section 4).

    With no index, the sample photos are searched. The graph `paper-search` shows the stages.
    """
    lines = sketch_lines(sketch)

    def search(reader: Reader) -> Candidates:
        reader.require_photos()
        return candidates_in(reader, reader.describe(SHOG, lines), SHOG, count)

    return rank(consult(Index(str(index or "")), search), count)


@dataclass
class _Query:
    sketch: Sketch | None
    text: str
    like: Match | None
    example: Image | None
    count: int

    def matches(self, reader: Reader, backbone: Backbone | None, space: str) -> Matches:
        """Each photo is judged in the best space that it is in."""
        reader.require_photos()
        places: dict[str, tuple[float, Match]] = {}
        used: list[str] = []
        for name in self._spaces(reader, backbone, space):
            # Scores of two spaces cannot be compared, but places in proportion to their sizes can.
            size = reader.sizes.get(name, 0) - max(map(reader.sizes.__getitem__, used), default=0)
            for place, match in enumerate(self._in_space(reader, name, backbone, used).found, 1):
                places.setdefault(match.path, (place / max(size, 1), match))
            used.append(name)
            if reader.sizes[name] >= max(reader.sizes.values()):
                break
        merged = [match for _, match in sorted(places.values(), key=itemgetter(0))[: self.count]]
        scores = np.minimum.accumulate([match.score for match in merged]).tolist() if merged else []
        return Matches(tuple(replace(m, score=s) for m, s in zip(merged, scores, strict=True)))

    def _spaces(self, reader: Reader, backbone: Backbone | None, space: str) -> list[str]:
        """Those that can answer, the best first."""
        if space:
            if backbone:
                backbone.require(reader.basis(space), f"The space '{space}'")
            return [space]
        filled = [name for name, size in reader.sizes.items() if size]
        deep = [name for name in filled if reader.basis(name)]
        deep.sort(key=lambda name: (reader.basis(name) != SIGLIP.identity, -reader.sizes[name]))
        if needed := backbone or (SIGLIP if self.text else None):
            spaces = [name for name in deep if reader.basis(name) == needed.identity][:1]
        else:
            spaces = deep + [name for name in (SHOG, LAYOUT) if name in filled] or filled
        if not spaces:
            advice = "a graph that uses it" if backbone else "the default graph, to search by words"
            raise PhotograftError(
                f"The index {reader.folder} holds no vectors of {needed and needed.identity} yet. "
                f"Run `photograft index` on it with {advice}."
            )
        return spaces

    def _in_space(
        self, reader: Reader, space: str, backbone: Backbone | None, better: list[str]
    ) -> Matches:
        backbone = backbone or _backbone_of(reader, space)
        is_siglip = reader.basis(space) == SIGLIP.identity
        seen = None
        if self.sketch and backbone and not (self.like or self.example):
            seen = appearance(self.sketch, backbone, **({} if is_siglip else DINOV2_DRAWING))
            query: Description = meaning(
                seen, self.text, **({} if is_siglip else {"noun_weight": 0})
            )
        else:
            query = self._described(reader, space)
        layout = reader.describe(LAYOUT, self._lines) if self._has_pose(reader, space) else None
        traced = candidates_in(reader, layout, LAYOUT, _TRACED_CANDIDATES) if layout else None
        photos = max(CANDIDATES if is_siglip else DINOV2_RANKING["smoothed"], self.count)
        found = candidates_in(reader, query, space, photos, traced)
        if seen and is_siglip:
            found = score_by_nouns(found, seen)
        if layout:
            found = with_poses(reader, found, layout)
        for name in better:
            found = found.subset(~np.isin(found.ids, reader.published(name)))
        ranking = {} if is_siglip else DINOV2_RANKING if backbone else _PLAIN_RANKING
        return rank(found, self.count, **ranking)

    def _has_pose(self, reader: Reader, space: str) -> bool:
        return self.sketch is not None and LAYOUT in reader.sizes and space != LAYOUT

    def _described(self, reader: Reader, space: str) -> Description:
        """The query, where it is no sketch for a backbone to look at."""
        picture: Description | None = None
        if self.like:
            picture = _stored_view(reader, space, self.like) or reader.describe(
                space, pick(chosen=self.like, size=1024)
            )
        elif self.example or self.sketch:
            picture = reader.describe(space, self.example or self._lines)
        if picture is None:
            return meaning(text=self.text)
        if not self.text:
            return picture
        if not isinstance(picture, Vectors):
            raise PhotograftError(f"Words cannot narrow a search in the space '{space}'.")
        return meaning(picture, self.text, _TEXT_BESIDE_A_PHOTO, noun_weight=0)

    @cached_property
    def _lines(self) -> Edges:
        assert self.sketch
        return sketch_lines(self.sketch)


def _backbone_of(reader: Reader, space: str) -> Backbone | None:
    usual = {backbone.identity: backbone for backbone in (SIGLIP, DINOV2_SMALL)}
    basis = reader.basis(space)
    return (usual.get(basis) or reader.backbone(space)) if basis else None


def _stored_view(reader: Reader, space: str, match: Match) -> Vectors | None:
    """Halfway between the whole photo and the view that fits the match's box. It needs no file."""
    if stored := reader.views_of(space, match.digest):
        part = np.abs(stored.boxes - match.box).sum(axis=1).argmin()
        row = normalised(stored.vectors[0] + stored.vectors[part])
        return Vectors(row[None], basis=reader.basis(space))
    return None
