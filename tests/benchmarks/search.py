"""Search.

The large index is not 1.5 million different photos. It repeats the real descriptors of 200 photos,
each time mixed with a second photo's and perturbed by noise, with all eight views of each. The
queries are 26 freehand sketches and 10 nouns. Recall is the share of the 36 photos with the nearest
views, by an exact scan, that the look-up proposes. A whole query also embeds the sketch or the
words and ranks the candidates. Times are medians of processor time on one thread, or by the clock
on all cores. The look-up's files are whole, but the catalogue holds full vectors only of the photos
that these queries read. So no time includes waiting for the disk, and the size is worked out from
the real photos'. Indexing is one process on 1024 x 768 JPEGs, with the vocabulary's training.
"""

import time
from statistics import median
from unittest.mock import patch

import cv2
import faiss
import numpy as np
import threadpoolctl
from msgspec.structs import replace

from photograft.sdk import Stamp, Workers, load_document
from photograft.values import Edges, Index, Vectors
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.index import _catalogue, _neighbours, _postings
from photograft_nodes.index._encoding import MOST_VIEWS, encode_table
from photograft_nodes.index._files import store_array
from photograft_nodes.index._publish import load_vocabulary
from photograft_nodes.index._recipe import Recipe
from photograft_nodes.index.reader import Reader, consult
from photograft_nodes.index.update import update
from photograft_nodes.search.find import deep_search, shog_search
from photograft_nodes.search.look_up import CANDIDATES
from photograft_nodes.search.meaning import appearance, meaning
from photograft_nodes.search.sketches import load_sketch
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, seconds, table
from tests.benchmarks.scale import make_photos
from tests.support import photos

PHOTOS, REAL, CHANGES, CHUNK = 1_500_000, 200, 1000, 2000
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
    """Endless photos from the real vectors (photos, views, width) of one space.

    Each is the sum of a real photo and two changes, scaled to length 1. So whatever is linear in
    the vectors is worked out once for those few `parts`, and then mixed like them.
    """

    def __init__(self, catalogue, name):
        stored = [vectors for _, vectors in catalogue.read(name, Vectors, np.arange(REAL) + 1)]
        real, random = np.array([each.rows for each in stored]), np.random.default_rng(0)
        noise = random.standard_normal((CHANGES, *real.shape[1:]), np.float32)
        others = random.choice(real - real.mean(axis=(0, 1)), CHANGES)
        changes = 0.4 * others + noise * (0.3 / real.shape[2] ** 0.5)
        self.parts, self.boxes = np.vstack([real, 0.7 * changes]), [each.boxes for each in stored]
        self.picks = np.c_[
            np.arange(PHOTOS) % REAL, REAL + random.integers(0, CHANGES, (PHOTOS, 2))
        ]
        by_view = self.parts.transpose(1, 0, 2)
        self.products = (by_view @ by_view.mT).transpose(1, 2, 0).copy()

    def mixed(self, parts, ids):
        picks = self.picks[ids - 1]
        lengths = np.sqrt(self.products[picks[:, :, None], picks[:, None]].sum(axis=(1, 2)))
        return sum(parts[each] for each in picks.T) / lengths[..., None]

    def stored(self, number):
        [rows] = self.mixed(self.parts, np.array([number]))
        return encode_table(np.hstack([self.boxes[(number - 1) % REAL], rows]))


def chunks():
    return np.arange(1, PHOTOS + 1).reshape(-1, CHUNK)


def grow_vectors(index, catalogue, name):
    """What `publish` would make of so many."""
    simulation = Simulation(catalogue, name)
    parts, width = simulation.parts, simulation.parts.shape[2]
    sample = simulation.mixed(parts, np.arange(1, 20_001)).reshape(-1, width)
    neighbours = _neighbours.trained(sample, PHOTOS)
    projected = neighbours.chain.at(0).apply(parts.reshape(-1, width)).reshape(*parts.shape[:2], -1)
    for ids in chunks():
        rows = simulation.mixed(projected, ids)
        _neighbours.add(neighbours.index, zip(ids, rows, strict=True), MOST_VIEWS)
    neighbours.ntotal = neighbours.index.ntotal
    published(catalogue, name, neighbours=_neighbours.save(neighbours, index))
    return simulation


def photos_read(index):
    """The ids of all whose full vectors the queries ask for."""
    with patch.object(Reader, "views", autospec=True, side_effect=Reader.views) as views:
        for sketch in sketches():
            deep_search(sketch, index)
        for noun in NOUNS.split():
            deep_search(index=index, text=noun)
    return np.unique(np.concatenate([call.args[2] for call in views.call_args_list])).tolist()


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
    """Gives the 36 photos that an exact scan finds for each sketch, and the gigabytes."""
    update(photos("sketch_search/photos")[::5][:REAL], index, workers=Workers(0))
    size = (index / _catalogue.NAME).stat().st_size * PHOTOS / REAL
    with _catalogue.opened(index, writing=True) as catalogue:
        for number in range(REAL, PHOTOS):
            catalogue.add(f"{number}.jpg", Stamp(0, ""), f"{number}", f"{number}")
        grow_words(index, catalogue)
        spaces = {name: grow_vectors(index, catalogue, name) for name in ("layout", "siglip")}
    read = photos_read(index)
    with _catalogue.opened(index, writing=True) as catalogue:
        for name, simulation in spaces.items():
            for number in read:
                catalogue.describe(number, name, simulation.stored(number))
            catalogue.mark_published(name)
        catalogue.commit()
    products = spaces["siglip"].parts @ queries().T
    best = np.vstack([spaces["siglip"].mixed(products, ids).max(axis=1) for ids in chunks()])
    size += sum(file.stat().st_size for file in index.iterdir() if file.name != _catalogue.NAME)
    return np.argpartition(-best, 36, axis=0)[:36].T + 1, size / 1e9


def by_the_clock(index):
    return 1000 * median(seconds(deep_search, sketch, index) for sketch in sketches())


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


def report(index, exact, size, folder):
    clock = alone(by_the_clock, index)
    sketch, memory, words, loading, more_memory = alone(whole_queries, index)
    shog, shog_memory = alone(shog_queries, index)
    look_up, recall = alone(look_ups, index, exact)
    ours, dinov2, cheap, decoding = alone(indexing, folder)
    table(
        ("Work", "Figure", "Peer"),
        [
            ("A sketch in 1.5 million, by the clock", f"{clock:.0f} ms", "the paper, 300 ms"),
            ("The same on one thread", f"{sketch:.0f} ms, {memory:.1f} GB", "the paper, 4 GB"),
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
        report(folder / "index", *alone(build, folder / "index"), folder)
