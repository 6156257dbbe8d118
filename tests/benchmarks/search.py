"""Search.

The large index is not 1.5 million different photos. It repeats the real descriptors of 200 photos,
each time mixed with a second photo's and perturbed by noise, with all eight views of each. The
queries are 26 freehand sketches and 10 nouns. Recall is the share of the 36 photos with the nearest
views, by an exact scan, that the look-up proposes. A whole query also embeds the sketch or the
words and ranks the candidates. Times are medians of processor time on one thread, so they leave out
waiting for the disk. Indexing is one process on 1024 x 768 JPEGs, with the vocabulary's training.
`search-dinov2` does the work of release 0.1.0.
"""

import time
from statistics import median

import cv2
import faiss
import numpy as np
import threadpoolctl
from msgspec.structs import replace

from photograft.sdk import Workers, load_document
from photograft.values import Edges, Index, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.index import _catalogue, _neighbours, _postings
from photograft_nodes.index._encoding import MOST_VIEWS, encode_table
from photograft_nodes.index._files import store_array
from photograft_nodes.index._publish import load_vocabulary
from photograft_nodes.index._recipe import Recipe
from photograft_nodes.index.reader import consult
from photograft_nodes.index.update import update
from photograft_nodes.search.find import deep_search, shog_search
from photograft_nodes.search.look_up import CANDIDATES
from photograft_nodes.search.meaning import appearance, meaning
from photograft_nodes.search.sketches import load_sketch
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, table
from tests.benchmarks.scale import make_photos
from tests.support import photos

PHOTOS, REAL, CHUNK = 1_500_000, 200, 2000
NOUNS = "ant butterfly dolphin elephant fish guitar helicopter pizza scissors strawberry"


def one_thread():
    cv2.setNumThreads(1)
    threadpoolctl.threadpool_limits(1)
    faiss.omp_set_num_threads(1)


def milliseconds(call, *arguments, **named):
    start = time.process_time()
    call(*arguments, **named)
    return 1000 * (time.process_time() - start)


def sketches():
    return [load_sketch(path) for path in photos("sketch_search/sketches")[::10]]


def queries():
    return np.vstack([meaning(appearance(sketch, SIGLIP)).rows for sketch in sketches()])


class Simulation:
    """Endless photos from the real vectors (photos, views, width) of one space."""

    def __init__(self, real):
        self.real, self.random = real, np.random.default_rng(0)
        noise = self.random.standard_normal((1000, *real.shape[1:]), np.float32)
        others = self.random.choice(real - real.mean(axis=(0, 1)), len(noise))
        self.changes = 0.4 * others + noise * (0.3 / real.shape[2] ** 0.5)

    def vectors(self, ids):
        first, second = (self.random.choice(self.changes, len(ids)) for _ in range(2))
        return normalised(self.real[(ids - 1) % REAL] + 0.7 * (first + second))


def grow_vectors(index, catalogue, name, asked):
    """What `publish` would make of so many. Gives each photo's best product with each query."""
    real = [vectors for _, vectors in catalogue.read(name, Vectors, np.arange(REAL) + 1)]
    simulation = Simulation(np.array([each.rows for each in real]))
    width, best = simulation.real.shape[2], []
    sample = simulation.vectors(np.arange(20_000)).reshape(-1, width)
    neighbours = _neighbours.trained(sample, PHOTOS)
    boxes = np.array([each.boxes for each in real])
    for ids in np.arange(1, PHOTOS + 1).reshape(-1, CHUNK):
        rows = simulation.vectors(ids)
        _neighbours.add(neighbours, zip(ids, rows, strict=True), MOST_VIEWS)
        if asked is not None:
            best.append((rows.reshape(-1, width) @ asked.T).reshape(CHUNK, -1, len(asked)).max(1))
        for number, each in zip(ids, np.dstack([boxes[(ids - 1) % REAL], rows]), strict=True):
            catalogue.describe(int(number), name, encode_table(each))
        catalogue.mark_published(name)
        catalogue.commit()
    published(catalogue, name, neighbours=_neighbours.save(neighbours, index))
    return best


def grow_words(index, catalogue):
    """Without finding the same words again for each repetition."""
    space = catalogue.spaces()["shog"]
    recipe, vocabulary = Recipe(space.recipe), load_vocabulary(index, space.edition.vocabulary)
    edges = catalogue.read("shog", Edges, np.arange(REAL) + 1)
    weights = [recipe.words(each, vocabulary).weights for _, each in edges]
    repeated = ((n, weights[(n - 1) % REAL]) for n in range(_postings.BLOCK))
    block = _postings.updated(_postings.EMPTY, np.arange(0), repeated)
    # Each block lacks another word, so that they are different files.
    blocks = (block[:, block[0] != 999 - n].copy() for n in range(PHOTOS // _postings.BLOCK + 1))
    published(catalogue, "shog", postings=tuple(store_array(index, "postings", b) for b in blocks))


def published(catalogue, name, **files):
    space = catalogue.spaces()[name]
    edition = replace(space.edition, photos=PHOTOS, trained_on=PHOTOS, **files)
    catalogue.set_space(name, replace(space, edition=edition))
    catalogue.commit()


def build(index):
    """Gives, for each sketch, the ids of the 36 photos that an exact scan finds."""
    update(photos("sketch_search/photos")[::5][:REAL], index, workers=Workers(0))
    with _catalogue.opened(index, writing=True) as catalogue:
        for number in range(REAL, PHOTOS):
            catalogue.add(f"{number}.jpg", _catalogue.Stamp(0, ""), f"{number}", f"{number}")
        grow_words(index, catalogue)
        grow_vectors(index, catalogue, "layout", None)
        best = np.vstack(grow_vectors(index, catalogue, "siglip", queries()))
    return np.argpartition(-best, 36, axis=0)[:36].T + 1


def whole_queries(index):
    one_thread()
    drawn = sketches()
    by_sketch = median(milliseconds(deep_search, sketch, index) for sketch in drawn)
    memory = peak_gigabytes()
    first, *rest = (milliseconds(deep_search, index=index, text=noun) for noun in NOUNS.split())
    return by_sketch, memory, median(rest), first - median(rest), peak_gigabytes() - memory


def shog_queries(index):
    one_thread()
    times = [milliseconds(shog_search, sketch, index) for sketch in sketches()]
    return median(times), peak_gigabytes()


def look_ups(index, exact):
    one_thread()

    def measure(reader):
        asked = [Vectors(row[None], basis=SIGLIP.identity) for row in queries()]
        found = [reader.nearest("siglip", query, CANDIDATES) for query in asked]
        times = [milliseconds(reader.nearest, "siglip", query, CANDIDATES) for query in asked]
        return median(times), np.mean([*map(np.isin, exact, found)])

    return consult(Index(str(index)), measure)


def indexing(folder):
    one_thread()
    paths, options = make_photos(folder / "photos", 400), {"workers": Workers(0)}
    few, dinov2 = paths[:56], load_document("search-dinov2")
    for name, graph in (("warm", None), ("warm too", dinov2)):
        update(paths[:1], folder / name, graph=graph, **options)
    return (
        milliseconds(update, few, folder / "default", **options) / len(few),
        milliseconds(update, few, folder / "dinov2", graph=dinov2, **options) / len(few),
        milliseconds(update, paths, folder / "shog", deep=False, **options) / len(paths),
        milliseconds(lambda: [cv2.imread(str(path)).shape for path in paths]) / len(paths),
    )


def report(index, exact, folder):
    sketch, memory, words, loading, more_memory = alone(whole_queries, index)
    shog, shog_memory = alone(shog_queries, index)
    look_up, recall = alone(look_ups, index, exact)
    ours, dinov2, cheap, decoding = alone(indexing, folder)
    size = sum(file.stat().st_size for file in index.iterdir()) / 1e9
    table(
        ("Work", "Figure", "Peer"),
        [
            ("A sketch in 1.5 million", f"{sketch:.0f} ms, {memory:.1f} GB", "the paper, 300 ms"),
            ("Its look-up alone", f"{look_up:.0f} ms, recall {recall:.1%}", ""),
            ("Words", f"{words:.0f} ms", ""),
            ("Loading the text model, once", f"{loading:.0f} ms, {more_memory:.1f} GB more", ""),
            ("A sketch by SHoG", f"{shog:.0f} ms, {shog_memory:.1f} GB", "the paper, 300 ms"),
            ("That index on disk", f"{size:.0f} GB", ""),
            ("Indexing, a photo", f"{ours:.0f} ms", f"`search-dinov2`, {dinov2:.0f} ms"),
            ("Only its edges", f"{cheap:.1f} ms", f"decoding, {decoding:.1f} ms"),
        ],
    )


if __name__ == "__main__":
    with scratch() as folder:
        report(folder / "index", alone(build, folder / "index"), folder)
