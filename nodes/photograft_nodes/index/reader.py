"""Looking things up in an index."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from photograft.errors import suggestion
from photograft.samples import sample_photos
from photograft.sdk import Document, FileError, Workers, cache_folder, evaluate
from photograft.values import (
    Array,
    Backbone,
    Description,
    Edges,
    Image,
    Index,
    Vectors,
    Vocabulary,
    Words,
    codec,
)
from photograft.values.vectors import normalised
from photograft_nodes.index import _neighbours, _postings
from photograft_nodes.index._catalogue import Catalogue, holds_nothing, opened
from photograft_nodes.index._damage import DerivedFileError
from photograft_nodes.index._encoding import Views
from photograft_nodes.index._files import mapped_array
from photograft_nodes.index._publish import load_vocabulary, words_are_current
from photograft_nodes.index._recipe import Recipe, agree, recipes_in
from photograft_nodes.index._schema import Space
from photograft_nodes.index.update import repair, update

T = TypeVar("T")

_verified: set[tuple[Any, ...]] = set()
"""The spaces whose features this process has found to be unchanged."""


class Reader:
    """One state of an index. Get it from `consult`."""

    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self.folder, self._catalogue, self._spaces = folder, catalogue, catalogue.spaces()
        self.sizes = {name: space.edition.photos for name, space in self._spaces.items()}
        """How many photos can be found in each space."""
        self._recipes: dict[str, Recipe] = {}

    def __len__(self) -> int:
        return len(self._catalogue)

    def require_photos(self) -> None:
        if not any(self.sizes.values()):
            raise holds_nothing(self.folder)

    def basis(self, space: str) -> str:
        """The identity of the backbone behind a space, if any."""
        return self._space(space).basis

    def backbone(self, space: str) -> Backbone | None:
        """The backbone that is wired in a space's recipe."""
        recipe = self._recipe(space)
        wired = evaluate([recipe.task(output=socket) for socket in recipe.sockets(Backbone)[:1]])
        return next(iter(wired), None)

    def require_made_with(self, graph: Document) -> None:
        """Raise unless each of a graph's spaces, if it has any, is in the index as it says."""
        for name, recipe in recipes_in(graph).items() if graph.graph.outputs else ():
            if name not in self._spaces or self._recipe(name).key() != recipe.key():
                raise FileError(
                    f"The index {self.folder} does not hold the space '{name}' as this graph "
                    "describes it. Run `photograft index` on it with the same --graph."
                )

    def describe(self, space: str, picture: Edges | Image) -> Description:
        """A query, described as the photos of a space were."""
        recipe = self._recipe(space)
        query = recipe.describe(picture, self._vocabulary(space) if recipe.has_words else None)
        return replace(query, rows=normalised(query.rows)) if isinstance(query, Vectors) else query

    def word_scores(self, space: str, query: Words) -> Array:
        """The cosine of each photo's words with the query's, by the photo's id."""
        if not self._recipe(space).has_words:
            raise FileError(f"The space '{space}' of {self.folder} holds vectors, not words.")
        vocabulary = self._vocabulary(space)
        is_foreign = query.basis not in ("", codec.digest(vocabulary))
        if is_foreign or len(query.weights) != len(vocabulary.words):
            raise FileError(
                f"These words are not of the vocabulary of the space '{space}' in {self.folder}. "
                "Get them from `search.describe`, and search again."
            )
        unit = normalised(query.weights)
        return np.concatenate([_postings.cosines(block, unit) for block in self._blocks(space)])

    def nearest(self, space: str, query: Vectors, count: int) -> Array:
        """The ids of up to so many photos that have a view near the query's first."""
        recorded = self._space(space)
        self._require_vectors(space)
        if query.basis != recorded.basis:
            raise FileError(
                f"The space '{space}' of {self.folder} holds vectors of "
                f"{recorded.basis or 'no backbone'}, which cannot be compared with those of "
                f"{query.basis or 'no backbone'}."
            )
        if not (edition := recorded.edition).neighbours:
            return np.zeros(0, np.int64)
        index = self._file(_neighbours.mapped, edition.neighbours)
        if index.d != query.rows.shape[1]:
            raise FileError(
                f"The space '{space}' of {self.folder} holds vectors of {index.d} numbers, "
                f"not {query.rows.shape[1]}."
            )
        return _neighbours.nearest(index, query.rows[0], count, edition.stride)

    def views(self, space: str, ids: Array) -> Views:
        """The unit vectors and boxes of those photos that have any in a space."""
        self._require_vectors(space)
        return self._catalogue.views(space, ids)

    def views_of(self, space: str, digest: str) -> Views | None:
        """Those of a match, if the space has any for it."""
        if self._recipe(space).has_words:
            return None
        found = self.views(space, self._catalogue.ids_of(digest)[:1])
        return found if len(found.photos) else None

    def published(self, space: str) -> Array:
        """The ids of the photos that can be found in a space."""
        return np.setdiff1d(self._catalogue.described(space), self._catalogue.unpublished(space))

    def named(self, ids: Array) -> dict[int, tuple[str, str]]:
        """Each photo's digest and path. Those that have been removed are left out."""
        return self._catalogue.named(ids)

    def places_of(self, digest: str) -> list[tuple[str, str]]:
        """The path and the present digest of each photo that is or was known by a digest."""
        return self._catalogue.places_of(digest)

    def _require_vectors(self, space: str) -> None:
        if self._recipe(space).has_words:
            raise FileError(f"The space '{space}' of {self.folder} holds words, not vectors.")

    def _space(self, name: str) -> Space:
        if name not in self._spaces:
            hint = suggestion(name, self._spaces) or f" It has {', '.join(self._spaces)}."
            raise FileError(
                f"The index {self.folder} has no space '{name}'.{hint} "
                "`photograft index` adds the spaces of a graph."
            )
        return self._spaces[name]

    def _recipe(self, name: str) -> Recipe:
        if name not in self._recipes:
            self._recipes[name] = self._verified_recipe(name)
        return self._recipes[name]

    def _verified_recipe(self, name: str) -> Recipe:
        """It is refused if it no longer gives what the photos were described with."""
        space = self._space(name)
        recipe = _opened_recipe(space.recipe)
        state = self.folder, recipe.key(), tuple(space.fingerprint), space.edition
        if state not in _verified:
            fingerprint, basis = recipe.fingerprint(cached=True)
            same = basis == space.basis and agree(fingerprint, space.fingerprint)
            if same and space.edition.vocabulary:
                vocabulary, blocks = self._vocabulary(name), self._blocks(name)
                same = words_are_current(self._catalogue, name, recipe, vocabulary, blocks)
            if not same:
                raise FileError(
                    f"The space '{name}' of the index {self.folder} was made with other features "
                    "than photograft or its plug-ins give now. Run `photograft index` to redo it."
                )
            _verified.add(state)
        return recipe

    def _vocabulary(self, space: str) -> Vocabulary:
        if not (name := self._space(space).edition.vocabulary):
            raise FileError(
                f"The space '{space}' of the index {self.folder} holds no photos yet. "
                "Let `photograft index` go on, or run it again."
            )
        return self._file(load_vocabulary, name)

    def _blocks(self, space: str) -> list[Array]:
        return [self._file(mapped_array, name) for name in self._space(space).edition.postings]

    def _file(self, load: Callable[[Path, str], T], name: str) -> T:
        state = None
        with suppress(OSError, ValueError):
            status = (self.folder / name).stat()
            state = status.st_size, status.st_mtime_ns, status.st_ino
        loaded: T = _loaded(load, self.folder, name, state)
        return loaded


def consult(index: Index, question: Callable[[Reader], T]) -> T:
    """Call a function on one state of an index. Damaged derived files are made again first."""
    folder = Path(index.folder) if index.folder else _sample_index()

    def ask() -> T:
        with opened(folder) as catalogue:
            return question(Reader(folder, catalogue))

    try:
        return ask()
    except DerivedFileError as damage:
        try:
            repair(folder)
            return ask()
        except (FileError, DerivedFileError) as error:
            raise FileError(f"The index {folder} needs repair, as {damage}. {error}") from error


_opened_recipe = lru_cache(16)(Recipe)


@lru_cache(64)
def _loaded(load: Callable[[Path, str], Any], folder: Path, name: str, state: object) -> Any:
    """A file is verified when it is loaded, which is again only once its `state` has changed."""
    return load(folder, name)


def _sample_index() -> Path:
    folder = cache_folder() / "sample-index"
    if not (folder in _sample_indexes and folder.exists()):
        update([*sample_photos().values()], folder, workers=Workers(0), patience=3600)
        _sample_indexes.add(folder)
    return folder


_sample_indexes: set[Path] = set()
"""Those that this process has brought up to date."""
