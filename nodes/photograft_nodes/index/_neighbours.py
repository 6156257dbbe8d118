"""The deep vectors in a faiss index: clustered lists of 8-bit codes, memory-mapped for a search.

A vector's id is its photo's times MOST_VIEWS, plus the number of its view.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from photograft.values import Array
from photograft_nodes.index._files import store, verified
from photograft_nodes.search.describe import MOST_VIEWS, WIDTH, DamagedError

_SCANNED_WHOLE = 20_000
"""Up to so many photos, a search reads every vector."""
_SHARE_SCANNED = 0.125
"""A sketch lies far from every photo, so its neighbours are spread over many lists."""
_MOST_LISTS = 2048


def trained(sample: Array, photos: int) -> Any:
    """An empty index that suits so many photos, of which these are some vectors."""
    lists = 1 if photos <= _SCANNED_WHOLE else min(int(photos**0.5), _MOST_LISTS)
    index = faiss.index_factory(WIDTH, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.by_residual, index.cp.min_points_per_centroid = False, 1
    # The codes span the sample's range, which a few photos would leave too narrow for the next.
    bounds = np.full((2, WIDTH), [[-0.25], [0.25]])
    index.train(np.vstack([sample, bounds]).astype(np.float32))
    index.nprobe = max(1, round(lists * _SHARE_SCANNED))
    return index


def add(index: Any, photos: Iterable[tuple[int, Array]]) -> None:
    waiting = iter(photos)
    while batch := list(islice(waiting, 4096)):
        ids = np.concatenate([n * MOST_VIEWS + np.arange(len(views)) for n, views in batch])
        index.add_with_ids(np.vstack([views for _, views in batch]).astype(np.float32), ids)


def remove(index: Any, photos: Array) -> None:
    index.remove_ids((photos[:, None] * MOST_VIEWS + np.arange(MOST_VIEWS)).ravel())


def nearest(index: Any, query: Array, count: int) -> Array:
    """The ids of the photos that the nearest vectors belong to."""
    [found] = index.search(query[None].astype(np.float32), count)[1]
    return np.unique(found[found >= 0] // MOST_VIEWS)


def save(index: Any, folder: Path) -> str:
    return store(
        folder,
        "neighbours",
        ".faiss",
        lambda file: faiss.write_index(index, faiss.PyCallbackIOWriter(file.write)),
    )


def load(folder: Path, name: str, mapped: bool) -> Any:
    try:
        flags = faiss.IO_FLAG_MMAP | faiss.IO_FLAG_READ_ONLY if mapped else 0
        return faiss.read_index(str(verified(folder, name)), flags)
    except RuntimeError as error:
        raise DamagedError(f"faiss cannot read {name}") from error
