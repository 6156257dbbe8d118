"""The paper's inverted index: for each visual word, the photos that hold it.

It comes in blocks of consecutive ids, so that an update rewrites only the blocks that it touches.
A block is three rows of uint16, sorted by the first: word, photo within the block, and weight.
"""

from collections.abc import Iterable

import numpy as np

from photograft.values import Array

BLOCK = 2**16
EMPTY = np.zeros((3, 0), np.uint16)
_UNIT = 2**16 - 1


def updated(block: Array, kept: Array, added: Iterable[tuple[int, Array]]) -> Array:
    """The postings of the `kept` ids, and those of each added id's tf-idf vector."""
    parts = [block[:, np.isin(block[1], kept % BLOCK)]]
    for number, weights in added:
        words = np.flatnonzero(weights)
        rows = words, np.full(len(words), number % BLOCK), np.rint(weights[words] * _UNIT)
        parts.append(np.array(rows, np.uint16))
    merged = np.hstack(parts)
    return np.ascontiguousarray(merged[:, np.argsort(merged[0], kind="stable")])


def cosines(block: Array, query: Array) -> Array:
    """For each id of a block. Only the lists of the query's words are read."""
    scores = np.zeros(BLOCK, np.float32)
    starts = np.searchsorted(block[0], np.arange(len(query) + 1, dtype=np.uint16))
    for word in np.flatnonzero(query):
        _, photos, weights = block[:, starts[word] : starts[word + 1]]
        np.add.at(scores, photos, weights * np.float32(query[word] / _UNIT))
    return scores
