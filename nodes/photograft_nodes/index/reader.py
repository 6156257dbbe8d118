"""Looking a sketch up in an index."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from photograft.sdk import FileError, checkpoint
from photograft.values import Array, Match, Matches
from photograft_nodes.index import _neighbours, _postings
from photograft_nodes.index._catalogue import Catalogue, Edition, holds_nothing, opened
from photograft_nodes.index._files import mapped_array
from photograft_nodes.search import shog
from photograft_nodes.search.describe import MOST_VIEWS
from photograft_nodes.search.lines import layout_likeness
from photograft_nodes.search.meaning import evened_out

CANDIDATES = 600
"""So many of the nearest views are ranked with care."""

_LAYOUT_WEIGHT, _LAYOUT_OF_A_TRACING = 0.3, 0.2
_CLOSE_UP_HANDICAP = 0.03
"""Of several views, one is bound to fit a little by chance."""


def by_words(folder: Path, lines: Array, count: int) -> Matches:
    with opened(folder) as catalogue:
        edition = _edition(folder, catalogue)
        query = shog.Vocabulary.from_array(_array(folder, edition.vocabulary)).weights(lines)
        blocks = (_array(folder, name) for name in edition.postings)
        scores = np.concatenate([_postings.cosines(block, query) for block in blocks])
        sharing = np.flatnonzero(scores)
        best = sharing[np.argsort(-scores[sharing], kind="stable")[:count]]
        rows = catalogue.read(best)
        return Matches(tuple(Match(seen.digest, path, float(scores[n])) for n, path, seen in rows))


def by_meaning(folder: Path, query: Array, layout: Array, count: int) -> Matches:
    with opened(folder) as catalogue:
        if not (name := _edition(folder, catalogue).neighbours):
            raise FileError(
                f"The index {folder} is only for the method shog. "
                "Run `photograft index` on it again without `--method shog`."
            )
        wanted = max(CANDIDATES, MOST_VIEWS * count)
        near = _neighbours.nearest(_vectors(folder, name), query, wanted)
        rows = [(path, seen) for _, path, seen in catalogue.read(near) if len(seen.vectors)]
        if not rows:
            return Matches()
        checkpoint()
        handicaps = np.r_[0, [_CLOSE_UP_HANDICAP] * (MOST_VIEWS - 1)]
        fits = [seen.vectors @ query - handicaps[: len(seen.vectors)] for _, seen in rows]
        views = [int(fit.argmax()) for fit in fits]
        vectors = np.array(
            [seen.vectors[v] for (_, seen), v in zip(rows, views, strict=True)], "f4"
        )
        alike = layout_likeness(np.array([seen.layout for _, seen in rows]), layout)
        scores = evened_out(np.array([fit.max() for fit in fits]) + _LAYOUT_WEIGHT * alike, vectors)
        # Lines that fit this well single out one photo, whatever its neighbours say.
        scores += _LAYOUT_WEIGHT * np.maximum(alike - _LAYOUT_OF_A_TRACING, 0)
        found = []
        for at in np.argsort(-scores, kind="stable")[:count]:
            path, seen = rows[at]
            left, top, right, bottom = seen.boxes[views[at]].astype(float).round(3).tolist()
            found.append(Match(seen.digest, path, float(scores[at]), (left, top, right, bottom)))
        return Matches(tuple(found))


def _edition(folder: Path, catalogue: Catalogue) -> Edition:
    if not (edition := catalogue.edition).photos:
        raise holds_nothing(folder)
    return edition


# A file's name stands for its content, so what was opened once stays right.
_array = lru_cache(128)(mapped_array)


@lru_cache(2)
def _vectors(folder: Path, name: str) -> Any:
    return _neighbours.load(folder, name, mapped=True)
