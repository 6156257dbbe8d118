"""Visual words: learning a vocabulary, and counting its words in a picture (section 4)."""

from typing import Annotated

import numpy as np

from photograft.sdk import PhotograftError, Range, node
from photograft.values import Array, Descriptors, Vocabulary, Words, codec
from photograft.values.vectors import normalised

_SAMPLES_OF_A_WORD = 40
"""With fewer, k-means finds poor words. So a small collection gives more of each photo."""


@node("search.vocabulary")
def learn_vocabulary(
    descriptors: Descriptors,
    words: Annotated[int, Range(2, 65_000, slider=(100, 5000))] = 1000,
    samples_per_photo: Annotated[int, Range(1, 10_000, slider=(10, 500))] = 50,
    iterations: Annotated[int, Range(1, 100)] = 6,
) -> Vocabulary:
    """Visual words by k-means, each with its inverse document frequency in the same sample.

    An index runs it once, on up to a million descriptors drawn from all its photos, and again
    whenever they have doubled. On a single photo it learns from that one.
    """
    pictures = descriptors.by_picture()
    each = max(samples_per_photo, _SAMPLES_OF_A_WORD * words // len(pictures))
    pictures = [rows[:each] for rows in pictures]  # The rows come in random order.
    samples = np.vstack(pictures)
    if len(samples) < words:  # A few pictures, or blank ones: each sample is a word.
        centres = np.pad(samples, ((0, words - len(samples)), (0, 0)))
    else:
        import faiss

        limits = {"min_points_per_centroid": 1, "max_points_per_centroid": len(samples)}
        clusters = faiss.Kmeans(samples.shape[1], words, niter=iterations, **limits)
        clusters.train(samples)
        centres = clusters.centroids
    holders = sum(_counts(rows, centres) > 0 for rows in pictures)
    return Vocabulary(centres, np.log((2 + len(pictures)) / (1 + holders)))


@node("search.quantise")
def quantise(descriptors: Descriptors, vocabulary: Vocabulary, roots: bool = True) -> Words:
    """How many descriptors are nearest to each word, weighted by tf-idf.

    `roots` takes the counts' square roots, so that one long line does not outweigh the rest. The
    paper takes them as they are.
    """
    given, learned = descriptors.rows.shape[1], vocabulary.words.shape[1]
    if given != learned:
        raise PhotograftError(f"Its descriptors have {given} numbers, but its words {learned}.")
    counts = _counts(descriptors.rows, vocabulary.words)
    weights = normalised((np.sqrt(counts) if roots else counts) * vocabulary.idf)
    return Words(weights, basis=codec.digest(vocabulary))


def _counts(rows: Array, centres: Array) -> Array:
    nearness = rows @ centres.T
    nearness -= np.einsum("ij,ij->i", centres, centres) / 2
    counts: Array = np.bincount(nearness.argmax(axis=1), minlength=len(centres))
    return counts
