"""A space's vectors in a faiss index: clustered lists of short codes, mapped for a search.

It only proposes photos, which are then scored by their stored vectors. A vector's id is its
photo's times a stride, plus the number of its view.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from photograft.values import Array
from photograft_nodes.index._files import store, verified

_SCANNED_WHOLE = 20_000
"""Up to so many photos, a search reads every vector."""
_LISTS_SCANNED = 40
"""A sketch lies far from every photo, so its neighbours are spread over many lists."""
_MOST_LISTS = 2048
_MOST_DIMENSIONS = 256
"""In a large index. At four bits each, a million vectors take 136 MB with their ids."""


def trained(sample: Array, photos: int) -> Any:
    """An empty index that suits so many photos, of which these are some unit vectors."""
    import faiss

    width = sample.shape[1]
    if photos <= _SCANNED_WHOLE:
        index = _clustered(width, 1, "SQ8")
        # The codes span the sample's range, which a few photos would leave too narrow for the next.
        bound = min(1, 5 / width**0.5)
        sample = np.vstack([sample, np.full((2, width), [[-bound], [bound]], np.float32)])
    else:
        # Principal axes with no centring, so that inner products with any query are kept.
        axes = np.linalg.eigh(sample.T @ sample)[1].T[::-1][:_MOST_DIMENSIONS]
        projection = faiss.LinearTransform(width, len(axes), False)
        faiss.copy_array_to_vector(axes.astype(np.float32).ravel(), projection.A)
        projection.is_trained = True
        lists = min(int(photos**0.5), _MOST_LISTS)
        index = faiss.IndexPreTransform(projection, _clustered(len(axes), lists, "SQ4"))
    index.train(sample)
    return index


def add(index: Any, photos: Iterable[tuple[int, Array]], stride: int) -> None:
    waiting = iter(photos)
    while batch := list(islice(waiting, 4096)):
        ids = np.concatenate([n * stride + np.arange(len(views[:stride])) for n, views in batch])
        index.add_with_ids(np.vstack([views[:stride] for _, views in batch]), ids)


def keep_only(index: Any, photos: Array, stride: int) -> None:
    import faiss

    lists = faiss.extract_index_ivf(index).invlists
    sizes = {number: lists.list_size(number) for number in range(lists.nlist)}
    held = [faiss.rev_swig_ptr(lists.get_ids(n), size) for n, size in sizes.items() if size]
    ids = np.concatenate([np.zeros(0, np.int64), *held])
    index.remove_ids(ids[~np.isin(ids // stride, photos)])


def nearest(index: Any, query: Array, count: int, stride: int) -> Array:
    """The ids of up to so many photos, whose views lie nearest to the query."""
    views = count * max(1, min(stride, 4))  # The views of one photo tend to come together.
    [found] = index.search(query[None].astype(np.float32), views)[1]
    photos, first = np.unique(found[found >= 0] // stride, return_index=True)
    return np.sort(photos[np.argsort(first)[:count]])


def save(index: Any, folder: Path) -> str:
    import faiss

    return store(
        folder,
        "neighbours",
        ".faiss",
        lambda file: faiss.write_index(index, faiss.PyCallbackIOWriter(file.write)),
    )


def load(folder: Path, name: str) -> Any:
    """Into memory, where it can be changed."""
    import faiss

    with verified(folder, name).open("rb") as file:
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))


def mapped(folder: Path, name: str) -> Any:
    """Only to be searched. NumPy maps the file, as faiss's own ways differ between systems."""
    import faiss

    content = np.asarray(np.memmap(verified(folder, name), mode="r"))
    index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), len(content)))
    index.referenced_objects = [content]
    return index


def _clustered(width: int, lists: int, codes: str) -> Any:
    import faiss

    index = faiss.index_factory(width, f"IVF{lists},{codes}", faiss.METRIC_INNER_PRODUCT)
    index.by_residual, index.cp.min_points_per_centroid = False, 1
    index.nprobe = min(lists, _LISTS_SCANNED)
    return index
