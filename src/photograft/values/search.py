"""What travels between the stages of a search, from a picture's edges to the photos found."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from photograft.imaging.arrays import Array
from photograft.values.base import Value


@dataclass(frozen=True, eq=False)
class Edges(Value, tag="photograft.search.edges"):
    """A photo's edges or a sketch's strokes: (height, width), True on lines one pixel wide."""

    lines: Array

    def __post_init__(self) -> None:
        _require_matrix(self, "lines", bool)
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Descriptors(Value, tag="photograft.search.descriptors"):
    """Local descriptors of one picture, or a sample of those of many.

    Parameters
    ----------
    rows
        (descriptors, width). A blank picture has no rows.
    counts
        In a sample, how many consecutive rows come from each picture.
    """

    rows: Array
    counts: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        _require_matrix(self, "rows", np.float32)
        super().__post_init__()

    def by_picture(self) -> list[Array]:
        """The rows of each picture."""
        return np.split(self.rows, np.cumsum(self.counts[:-1], dtype=int))


@dataclass(frozen=True, eq=False)
class Vocabulary(Value, tag="photograft.search.vocabulary"):
    """Visual words, learned from the descriptors of a whole collection.

    Parameters
    ----------
    words
        (words, width): the descriptor at the centre of each.
    idf
        Each word's inverse document frequency.
    """

    words: Array
    idf: Array

    def __post_init__(self) -> None:
        _require_matrix(self, "words", np.float32)
        object.__setattr__(self, "idf", np.ascontiguousarray(self.idf, np.float32))
        if self.idf.shape != self.words.shape[:1]:
            raise ValueError(f"{len(self.words)} words cannot have IDFs of shape {self.idf.shape}")
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Description(Value, tag="photograft.search.description"):
    """What an index keeps of a photo in one of its spaces, and what is looked up there.

    Parameters
    ----------
    basis
        Names the backbone or vocabulary behind the numbers. A look-up refuses any but its own.
    """

    basis: str = field(default="", kw_only=True)


@dataclass(frozen=True, eq=False)
class Words(Description, tag="photograft.search.words"):
    """A bag of visual words: a weight for each word of a vocabulary, most of them zero."""

    weights: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", np.ascontiguousarray(self.weights, np.float32))
        if self.weights.ndim != 1 or len(self.weights) >= 2**16 or not (self.weights >= 0).all():
            raise ValueError("a bag of words is a row of under 65,536 weights, none negative")
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Vectors(Description, tag="photograft.search.vectors"):
    """A vector for each view of a picture. They are compared by their cosines.

    Parameters
    ----------
    rows
        (views, width). The first is of the whole picture.
    boxes
        (views, 4): left, top, right and bottom of what each shows. The default is the whole.

    Examples
    --------
    >>> Vectors(np.array([[0.2, 0.5, 0.3]])).boxes.tolist()
    [[0.0, 0.0, 1.0, 1.0]]
    """

    rows: Array
    boxes: Array = field(default_factory=lambda: np.array([0, 0, 1, 1]))

    def __post_init__(self) -> None:
        _require_matrix(self, "rows", np.float32)
        if not self.rows.size or not np.isfinite(self.rows).all():
            raise ValueError("vectors need at least one row, of finite numbers")
        boxes = np.broadcast_to(self.boxes, (len(self.rows), 4))
        object.__setattr__(self, "boxes", np.ascontiguousarray(boxes, np.float32))
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Index(Value, tag="photograft.search.index"):
    """An index of photos, by its folder. An empty name stands for that of the sample photos."""

    folder: str = ""


@dataclass(frozen=True, eq=False)
class Candidates(Value, tag="photograft.search.candidates"):
    """The photos that a look-up found, before they are ranked.

    Each array has a row for each view. A photo's views lie together, the whole picture first.

    Parameters
    ----------
    ids
        The photos' numbers in their index.
    digests, paths
        As in a `Match`, as arrays of text.
    scores
        How well each fits the query.
    boxes
        What each view shows.
    vectors
        The views' unit vectors. They have no columns after a look-up of visual words.
    poses
        How well the layout of each photo's edges fits the sketch, from -1 to 1. 0 if unknown.
    """

    ids: Array
    digests: Array
    paths: Array
    scores: Array
    boxes: Array
    vectors: Array
    poses: Array

    def __len__(self) -> int:
        return len(self.ids)

    def subset(self, which: Array) -> Self:
        """Some of them, by their positions or by a mask."""
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)})


def _require_matrix(value: Value, name: str, dtype: type) -> None:
    array: Array = np.ascontiguousarray(getattr(value, name), dtype)
    if array.ndim != 2:
        raise ValueError(f"the {name} of {type(value).__name__} need two axes, not {array.shape}")
    object.__setattr__(value, name, array)
