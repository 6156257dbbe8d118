"""Sketch search.

The large index is not 1.5 million different photos. It repeats the real descriptors of 200 photos,
each time mixed with a second photo's and perturbed by noise, one view for each. The queries are 26
freehand sketches. The exact scan is faiss's flat index on the same vectors, held in memory; recall
is the share of its top 36 that the look-up finds. A whole query also embeds the sketch and ranks
the candidates. Indexing is one process on 1024 x 768 JPEGs, with the vocabulary's training.
"""

from statistics import median

import cv2
import faiss
import numpy as np
from photograft_nodes.search.describe import describe

from photograft.sdk import Workers
from photograft.values.vectors import normalised
from photograft_nodes.index import _catalogue, _neighbours, _postings
from photograft_nodes.index import reader as _query
from photograft_nodes.index._files import store_array
from photograft_nodes.index.update import update
from photograft_nodes.search import shog
from photograft_nodes.search.find import deep_search, shog_search
from photograft_nodes.search.meaning import meaning
from photograft_nodes.search.sketches import load_sketch
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, seconds, table
from tests.benchmarks.scale import make_photos
from tests.support import photos

PHOTOS, CHUNK = 1_500_000, 50_000


def sketches():
    return [load_sketch(path) for path in photos("sketch_search/sketches")[::10]]


def perturbed(real, start):
    random = np.random.default_rng(start)
    first, second = real[(start + np.arange(CHUNK)) % len(real)], random.choice(real, CHUNK)
    noise = random.standard_normal(first.shape, np.float32) * 0.025
    return normalised(first + 0.4 * second + noise).astype(np.float16)


def build(index):
    """What `publish` would make, without finding the same words again for each repetition."""
    seen = [describe(True, str(path)) for path in photos("sketch_search/photos")[::5][:200]]
    real = np.array([each.vectors[0] for each in seen], np.float32)
    vocabulary = shog.Vocabulary.learn((each.lines for each in seen), 200)
    weights = [vocabulary.weights(each.lines) for each in seen]
    repeated = ((n, weights[n % len(seen)]) for n in range(_postings.BLOCK))
    block = _postings.updated(_postings.EMPTY, np.arange(0), repeated)
    faster = _neighbours.trained(perturbed(real, 0), PHOTOS)
    index.mkdir()
    with _catalogue.opened(index, writing=True) as catalogue:
        for start in range(0, PHOTOS, CHUNK):
            numbered = list(enumerate(perturbed(real, start)[:, None], start + 1))
            _neighbours.add(faster, numbered)
            for number, view in numbered:
                like = seen[number % len(seen)]
                row = like._replace(edges=b"", vectors=view, boxes=like.boxes[:1])
                catalogue.add(f"{number}.jpg", _catalogue.Stamp(0, ""), row)
        # Each block lacks another word, so that they are different files.
        blocks = (block[:, block[0] != n].copy() for n in range(PHOTOS // _postings.BLOCK + 1))
        catalogue.edition = _catalogue.Edition(
            PHOTOS,
            PHOTOS,
            PHOTOS,
            store_array(index, "vocabulary", vocabulary.as_array()),
            tuple(store_array(index, "postings", each) for each in blocks),
            _neighbours.save(faster, index),
        )
        catalogue.commit()
    return real


def whole_queries(index):
    drawn = sketches()
    times = [
        [seconds(find, sketch, index) for sketch in drawn] for find in (deep_search, shog_search)
    ]
    return *(1000 * median(each) for each in times), peak_gigabytes()


def look_ups(index, real):
    exact = faiss.IndexFlatIP(real.shape[1])
    for start in range(0, PHOTOS, CHUNK):
        exact.add(perturbed(real, start))
    with _catalogue.opened(index) as catalogue:
        ours = _neighbours.load(index, catalogue.edition.neighbours, mapped=True)
    times, recalls = [], []
    for query in map(meaning, sketches()):
        found = _neighbours.nearest(ours, query, _query.CANDIDATES)
        recalls.append(np.isin(exact.search(query[None], 36)[1] + 1, found).mean())
        looked_up = seconds(_neighbours.nearest, ours, query, _query.CANDIDATES)
        times.append((looked_up, seconds(exact.search, query[None], 36)))
    return *1000 * np.median(times, axis=0), np.mean(recalls)


def indexing(folder):
    paths = make_photos(folder / "photos", 1000)
    decoding = seconds(lambda: [cv2.imread(str(path)).shape for path in paths])
    ours = seconds(
        lambda: update([folder / "photos"], folder / "shog", deep=False, workers=Workers(0))
    )
    return ours, decoding


if __name__ == "__main__":
    with scratch() as folder:
        real = alone(build, index := folder / "index")
        deep, words, peak = alone(whole_queries, index)
        ours, exact, recall = alone(look_ups, index, real)
        indexed, decoded = alone(indexing, folder)
    table(
        ("Work", "Figure", "Peer", "Target"),
        [
            (
                "Look-up in 1.5 million",
                f"{ours:.0f} ms, {exact / ours:.1f}x faster",
                f"exact scan, {exact:.0f} ms",
                "3x faster",
            ),
            ("Its recall", f"{recall:.1%}", "", "95%"),
            ("A whole query", f"{deep:.0f} ms; by SHoG {words:.0f} ms", "the paper, 300 ms", ""),
            ("Peak memory of those queries", f"{peak:.2f} GB", "", "4 GB"),
            (
                "SHoG indexing, a photo",
                f"{indexed:.1f} ms, {indexed / decoded:.1f}x",
                f"decoding, {decoded:.1f} ms",
                "at most 5x",
            ),
        ],
    )
