"""The nodes that read an index."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np

from photograft.sdk import PhotograftError, Range, WorkingImage, checkpoint, node
from photograft.values import Array, Candidates, Description, Edges, Index, Vectors, Words
from photograft_nodes.index.reader import Reader, consult

CANDIDATES = 300


@node("search.index")
def open_index(path: Path | None = None) -> Index:
    """An index that `photograft index` made. With no path, it is that of the sample photos."""
    return Index(str(path or ""))


@node("search.describe")
def describe(
    index: Index,
    space: str = "shog",
    edges: Edges | None = None,
    image: WorkingImage | None = None,
) -> Description:
    """Pass a sketch's lines, or a photo, through the nodes that the photos of a space went through.

    Those are the nodes behind the output of that name, in the graph that the index was made with.
    """
    picture = image if edges is None else edges
    if picture is None or (image is not None and edges is not None):
        raise PhotograftError("Wire either its `edges` or its `image`.")
    return consult(index, lambda reader: reader.describe(space, picture))


@node("search.look_up")
def look_up(
    query: Description,
    index: Index,
    space: str = "shog",
    photos: Annotated[int, Range(1, 5000, slider=(36, 1000))] = CANDIDATES,
    also: Candidates | None = None,
) -> Candidates:
    """So many photos that lie nearest to a query in a space, and `also` those of another look-up.

    Words go through the inverted index, and score their cosine. Each view of a photo scores its
    inner product with a query's first vector.
    """
    return consult(index, lambda reader: candidates_in(reader, query, space, photos, also))


@node("search.pose")
def pose(
    candidates: Candidates, layout: Description, index: Index, space: str = "layout"
) -> Candidates:
    """Note how well each candidate's edges lie where the sketch has its lines."""
    return consult(index, lambda reader: with_poses(reader, candidates, layout, space))


def candidates_in(
    reader: Reader, query: Description, space: str, photos: int, also: Candidates | None = None
) -> Candidates:
    """`search.look_up` on an index that is open."""
    reader.require_photos()
    others = np.zeros(0, np.int64) if also is None else also.ids
    if isinstance(query, Words):
        scores = reader.word_scores(space, query)
        ids = np.flatnonzero(scores)
        if len(ids) > photos:
            ids = ids[np.argpartition(-scores[ids], photos)[:photos]]
        ids = np.union1d(ids, others[others < len(scores)])
        whole = np.tile(np.array([0, 0, 1, 1], np.float32), (len(ids), 1))
        return _named(reader, ids, scores[ids], whole, np.zeros((len(ids), 0), np.float32))
    query = _as_vectors(query)
    views = reader.views(space, np.union1d(reader.nearest(space, query, photos), others))
    checkpoint()
    scores = _products(views.vectors, query, space)
    return _named(reader, views.photos, scores, views.boxes, views.vectors)


def with_poses(
    reader: Reader, candidates: Candidates, layout: Description, space: str = "layout"
) -> Candidates:
    """`search.pose` on an index that is open."""
    views = reader.views(space, np.unique(candidates.ids))
    products = _products(views.vectors, _as_vectors(layout), space)
    fits = dict(zip(views.photos[::-1].tolist(), products[::-1], strict=True))  # The first views.
    poses = np.array([fits.get(photo, 0) for photo in candidates.ids.tolist()], np.float32)
    return replace(candidates, poses=poses)


def _products(rows: Array, query: Vectors, space: str) -> Array:
    if len(rows) and rows.shape[1] != query.rows.shape[1]:
        raise PhotograftError(f"Its query is not of the width of the space '{space}'.")
    products: Array = rows.reshape(-1, query.rows.shape[1]) @ query.rows[0]
    return products


def _as_vectors(description: Description) -> Vectors:
    if not isinstance(description, Vectors):
        raise PhotograftError(f"It needs Vectors here, not {type(description).__name__}.")
    return description


def _named(reader: Reader, ids: Array, scores: Array, boxes: Array, vectors: Array) -> Candidates:
    """The derived files may still hold photos that have left the catalogue."""
    photos, photo_of_view = np.unique(ids, return_inverse=True)
    names = reader.named(photos)
    rows = [names.get(photo, ("", "")) for photo in photos.tolist()]
    digests, paths = (np.array([row[part] for row in rows], str)[photo_of_view] for part in (0, 1))
    found = Candidates(ids, digests, paths, scores, boxes, vectors, np.zeros_like(scores))
    return found if len(names) == len(photos) else found.subset(paths != "")
