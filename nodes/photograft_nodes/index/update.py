"""Bringing an index up to date with folders of photos."""

import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from photograft.errors import suggestion
from photograft.sdk import Document, FileError, Workers, find_photos, load_document
from photograft_nodes.index import _catalogue, _lock
from photograft_nodes.index._catalogue import Catalogue
from photograft_nodes.index._files import is_intact, mapped_array
from photograft_nodes.index._filling import Filling
from photograft_nodes.index._publish import load_vocabulary, publish, words_are_current
from photograft_nodes.index._recipe import Recipe, agree, recipes_in
from photograft_nodes.index._reconcile import Report, reconcile
from photograft_nodes.index._schema import Edition, Space

DEFAULT_GRAPH = "search"


def update(
    sources: Sequence[Path],
    folder: Path,
    *,
    graph: Document | None = None,
    deep: bool = True,
    drop: Collection[str] = (),
    prune: bool = False,
    workers: Workers = Workers(None),
    progress: Callable[..., object] = lambda *_, **__: None,
    patience: float | None = None,
) -> Report:
    """Index photos. Those that were indexed from elsewhere stay.

    The spaces that need no backbone are filled first, so that every photo can soon be found.

    Parameters
    ----------
    sources
        Photos and folders.
    folder
        The index, which is made if need be.
    graph
        Its named outputs become spaces, in place of any of the same names that differ. Without
        it the index keeps its spaces, and gains those of the default graph that it lacks.
    deep
        False adds no space that needs a backbone.
    drop
        The names of spaces to remove.
    prune
        Drop every photo that is missing from the sources, even if it may only be offline.
    workers
        Where the photos are described.
    progress
        Called as a progress bar is: after each step, or with `more=` new steps.
    patience
        How many seconds to wait for another update of the same index.
    """
    if not (folder / _catalogue.NAME).exists() and not find_photos(sources):
        raise FileError(f"There are no photos in {', '.join(map(str, sources))}.")
    offered = recipes_in(graph or load_document(DEFAULT_GRAPH))
    offered = {name: recipe for name, recipe in offered.items() if deep or not recipe.is_deep}
    report = Report()
    with (
        _lock.locked(folder, _lock.PATIENCE if patience is None else patience),
        _catalogue.opened(folder, writing=True) as catalogue,
    ):
        held = {
            name: Recipe(s.recipe) for name, s in catalogue.spaces().items() if name not in drop
        }
        wanted = held | offered if graph else offered | held
        _drop(folder, catalogue, drop)
        if not (wanted := {name: recipe for name, recipe in wanted.items() if name not in drop}):
            raise FileError(f"The index {folder} needs at least one space.")
        fresh = reconcile(catalogue, sources, prune, report)
        catalogue.commit()
        filling = Filling(folder, catalogue, fresh, workers, progress, report)
        for is_deep in (False, True):
            if recipes := {name: each for name, each in wanted.items() if each.is_deep == is_deep}:
                for name, recipe in recipes.items():
                    _adopt(folder, catalogue, name, recipe)
                filling.fill(recipes)
        report.photos = len(catalogue)
    return report


def repair(folder: Path) -> None:
    """Make the derived files again that are missing or damaged. It needs no photo."""
    with _lock.locked(folder, _lock.PATIENCE), _catalogue.opened(folder, writing=True) as catalogue:
        publish(folder, catalogue, catalogue.spaces(), lambda *_, **__: None)


def _drop(folder: Path, catalogue: Catalogue, names: Collection[str]) -> None:
    spaces = catalogue.spaces()
    for name in names:
        if name not in spaces:
            raise FileError(f"The index {folder} has no space '{name}'.{suggestion(name, spaces)}")
        catalogue.drop_space(name)


def _adopt(folder: Path, catalogue: Catalogue, name: str, recipe: Recipe) -> None:
    """Make this the recipe of a space, and discard what it would not give again."""
    fingerprint, basis = recipe.fingerprint()
    space, new = catalogue.spaces().get(name), Space(recipe.packed, fingerprint, basis)
    old = Recipe(space.recipe) if space else recipe
    if space is None:
        catalogue.set_space(name, new)
    elif not (
        _same(old, recipe, stored=True)
        and space.basis == basis
        and agree(space.fingerprint, fingerprint)
    ):
        logging.getLogger(__name__).warning(
            "The features of the space '%s' have changed, so its photos are described again.", name
        )
        catalogue.drop_space(name)
        catalogue.set_space(name, new)
    elif not (_same(old, recipe) and _is_current(folder, catalogue, name, recipe, space.edition)):
        catalogue.set_space(name, replace(space, recipe=recipe.packed, edition=Edition()))
    catalogue.commit()


def _same(old: Recipe, new: Recipe, stored: bool = False) -> bool:
    if old.packed == new.packed:
        return True
    return old.key(old.stored) == new.key(new.stored) if stored else old.key() == new.key()


def _is_current(
    folder: Path, catalogue: Catalogue, name: str, recipe: Recipe, edition: Edition
) -> bool:
    if not edition.vocabulary:
        return True
    if not all(is_intact(folder, file) for file in edition.files):
        return False
    blocks = [mapped_array(folder, file) for file in edition.postings]
    vocabulary = load_vocabulary(folder, edition.vocabulary)
    return words_are_current(catalogue, name, recipe, vocabulary, blocks)
