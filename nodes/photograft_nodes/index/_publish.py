"""Making a space's descriptions findable, by a new edition of its derived files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from photograft.sdk import checkpoint
from photograft.values import Array, Descriptors, Vocabulary
from photograft.values.vectors import normalised
from photograft_nodes.index import _neighbours, _postings
from photograft_nodes.index._catalogue import Catalogue
from photograft_nodes.index._files import is_intact, mapped_array, remove_all_but, store_array
from photograft_nodes.index._recipe import SAME_FEATURES, Recipe
from photograft_nodes.index._schema import Edition

_TRAINING_PHOTOS = 20_000
_TRAINING_DESCRIPTORS = 1_000_000


def publish(
    folder: Path, catalogue: Catalogue, names: Iterable[str], advance: Callable[..., object]
) -> None:
    """Only what changed is worked on, unless the photos have doubled since the last training."""
    for name in names:
        space = catalogue.spaces()[name]
        publisher = _Publisher(folder, catalogue, name, Recipe(space.recipe), advance)
        edition = publisher.after(space.edition)
        if edition != space.edition:
            catalogue.set_space(name, replace(space, edition=edition))
        if len(catalogue.unpublished(name)):
            catalogue.mark_published(name)
        catalogue.commit()
    remove_all_but(folder, {f for s in catalogue.spaces().values() for f in s.edition.files})


def load_vocabulary(folder: Path, name: str) -> Vocabulary:
    table = mapped_array(folder, name)
    return Vocabulary(table[:, :-1], table[:, -1])


def words_are_current(
    catalogue: Catalogue, name: str, recipe: Recipe, vocabulary: Vocabulary, blocks: list[Array]
) -> bool:
    """Whether the recipe still makes, of a stored photo, the words that were published for it."""
    for number, block in enumerate(blocks):
        ids = np.unique(block[1, :64]).astype(int) + number * _postings.BLOCK
        for photo, stored in catalogue.read(name, recipe.stored_type, ids):
            words = recipe.words(stored, vocabulary)
            fit = _postings.cosines(block, normalised(words.weights))[photo % _postings.BLOCK]
            return bool(fit > SAME_FEATURES)
    return True


@dataclass
class _Publisher:
    folder: Path
    catalogue: Catalogue
    name: str
    recipe: Recipe
    advance: Callable[..., object]

    def after(self, old: Edition) -> Edition:
        ids = self.catalogue.described(self.name)
        if not len(ids):
            return Edition()
        if len(ids) >= 2 * old.trained_on or not all(is_intact(self.folder, f) for f in old.files):
            old, added = Edition(trained_on=len(ids)), ids
        else:
            added = np.intersect1d(self.catalogue.unpublished(self.name), ids)
        kept = np.setdiff1d(ids, added, assume_unique=True)
        if not len(added) and len(kept) == old.photos:
            return old
        sample = np.sort(np.random.default_rng(0).permutation(ids)[:_TRAINING_PHOTOS])
        update = self._with_words if self.recipe.has_words else self._with_vectors
        return replace(update(old, sample, kept, added), photos=len(ids))

    def _with_words(self, old: Edition, sample: Array, kept: Array, added: Array) -> Edition:
        vocabulary_file = old.vocabulary or self._learned_vocabulary(sample)
        vocabulary, names = load_vocabulary(self.folder, vocabulary_file), []
        for number in range(np.r_[kept, added].max() // _postings.BLOCK + 1):
            name = old.postings[number] if number < len(old.postings) else ""
            block = mapped_array(self.folder, name) if name else _postings.EMPTY
            staying, new = (ids[ids // _postings.BLOCK == number] for ids in (kept, added))
            if not name or len(new) or not np.isin(block[1], staying % _postings.BLOCK).all():
                weighted = (
                    (photo, normalised(self.recipe.words(stored, vocabulary).weights))
                    for photo, stored in self._read(new)
                )
                block = _postings.updated(block, staying, weighted)
                name = store_array(self.folder, "postings", block)
            names.append(name)
        return replace(old, vocabulary=vocabulary_file, postings=tuple(names))

    def _learned_vocabulary(self, photos: Array) -> str:
        random, each = np.random.default_rng(0), _TRAINING_DESCRIPTORS // len(photos)
        drawn = [
            random.permutation(self.recipe.descriptors(stored).rows)[:each].copy()
            for _, stored in self._read(photos)
        ]
        sample = Descriptors(np.vstack(drawn), tuple(map(len, drawn)))
        drawn.clear()
        learned = self.recipe.learn(sample)
        return store_array(self.folder, "vocabulary", np.column_stack([learned.words, learned.idf]))

    def _with_vectors(self, old: Edition, sample: Array, kept: Array, added: Array) -> Edition:
        if old.neighbours:
            index = _neighbours.load(self.folder, old.neighbours)
            _neighbours.keep_only(index, kept, old.stride)
        else:
            rows = np.vstack([vectors.rows for _, vectors in self._read(sample)])
            index = _neighbours.trained(rows, len(added))
        _neighbours.add(index, ((n, vectors.rows) for n, vectors in self._read(added)), old.stride)
        return replace(old, neighbours=_neighbours.save(index, self.folder))

    def _read(self, ids: Array) -> Iterator[tuple[int, Any]]:
        self.advance(0, more=len(ids))
        for row in self.catalogue.read(self.name, self.recipe.stored_type, ids):
            checkpoint()
            self.advance()
            yield row
