"""Making the catalogue's photos findable, by a new edition of the derived files."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from photograft.sdk import checkpoint
from photograft.values import Array
from photograft_nodes.index import _neighbours, _postings
from photograft_nodes.index._catalogue import Catalogue, Edition
from photograft_nodes.index._files import mapped_array, remove_all_but, store_array, verified
from photograft_nodes.search import shog
from photograft_nodes.search.describe import DamagedError, Description

_TRAINING_PHOTOS = 20_000
_FEWEST_SAMPLES = 40_000


def publish(folder: Path, catalogue: Catalogue, advance: Callable[..., object]) -> None:
    """Only what changed is worked on, unless the photos have doubled since the last training."""
    ids, old = catalogue.ids(), catalogue.edition
    if len(ids) >= 2 * old.trained_on or not _is_whole(folder, old):
        old = Edition()
    kept, added = ids[ids <= old.last_id], ids[ids > old.last_id]

    def read(some: Array) -> Iterator[tuple[int, Description]]:
        advance(0, more=len(some))
        for number, _, seen in catalogue.read(some):
            checkpoint()
            advance()
            yield number, seen

    if not len(ids):
        catalogue.edition = Edition()
    elif len(added) or len(kept) != old.photos:
        sample = np.sort(np.random.default_rng(0).permutation(ids)[:_TRAINING_PHOTOS])
        each = max(shog.TRAINING_SAMPLES // _TRAINING_PHOTOS, _FEWEST_SAMPLES // len(sample))
        vocabulary = old.vocabulary or store_array(
            folder,
            "vocabulary",
            shog.Vocabulary.learn((seen.lines for _, seen in read(sample)), each).as_array(),
        )
        catalogue.edition = Edition(
            last_id=int(ids[-1]),
            photos=len(ids),
            trained_on=old.trained_on or len(ids),
            vocabulary=vocabulary,
            postings=_new_postings(folder, old, vocabulary, kept, added, read),
            neighbours=_new_neighbours(folder, old, sample, kept, added, read),
        )
    catalogue.commit()
    remove_all_but(folder, catalogue.edition.files)


Reader = Callable[[Array], Iterator[tuple[int, Description]]]


def _new_postings(
    folder: Path, old: Edition, vocabulary: str, kept: Array, added: Array, read: Reader
) -> tuple[str, ...]:
    words, names = shog.Vocabulary.from_array(mapped_array(folder, vocabulary)), []
    for number in range(np.r_[kept, added][-1] // _postings.BLOCK + 1):
        name = old.postings[number] if number < len(old.postings) else ""
        block = mapped_array(folder, name) if name else _postings.EMPTY
        staying, new = (ids[ids // _postings.BLOCK == number] for ids in (kept, added))
        if not name or len(new) or not np.isin(block[1], staying % _postings.BLOCK).all():
            weighed = ((n, words.weights(seen.lines)) for n, seen in read(new))
            name = store_array(folder, "postings", _postings.updated(block, staying, weighed))
        names.append(name)
    return tuple(names)


def _new_neighbours(
    folder: Path, old: Edition, sample: Array, kept: Array, added: Array, read: Reader
) -> str:
    if old.neighbours:
        index = _neighbours.load(folder, old.neighbours, mapped=False)
        _neighbours.remove(index, np.setdiff1d(np.arange(old.last_id + 1), kept))
    elif len(vectors := np.vstack([seen.vectors for _, seen in read(sample)])):
        index, added = _neighbours.trained(vectors, len(kept) + len(added)), np.r_[kept, added]
    else:
        return ""
    _neighbours.add(index, ((number, seen.vectors) for number, seen in read(added)))
    return _neighbours.save(index, folder)


def _is_whole(folder: Path, edition: Edition) -> bool:
    try:
        return all(verified(folder, name) for name in edition.files)
    except DamagedError:
        return False
