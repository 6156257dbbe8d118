"""Running the recipes of some spaces on the photos that lack them, in workers."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from photograft.sdk import (
    ModelError,
    PhotoFile,
    PhotograftError,
    Stamp,
    Workers,
    checkpoint,
    evaluate,
    spread,
)
from photograft_nodes.index._catalogue import Catalogue, Entry
from photograft_nodes.index._encoding import encode
from photograft_nodes.index._publish import publish
from photograft_nodes.index._recipe import Recipe
from photograft_nodes.index._reconcile import Report, stamp_of

_SECONDS_BETWEEN_COMMITS = 2
_TIME_FOR_PUBLISHING = 0.03
"""The share of a long update that goes into making its vectors findable on the way."""
_FIRST_VOCABULARY = 5000
"""Words take long to publish, so that is done after so many photos, and each time they double."""


class Order(NamedTuple):
    path: str
    stamp: Stamp
    spaces: tuple[str, ...]
    identity: str | None


class Described(NamedTuple):
    digest: str
    identity: str
    data: dict[str, bytes]


def describe(recipes: dict[str, Recipe], order: Order) -> Described | str:
    """What is wrong with one photo is returned. What would fail every photo is raised."""
    try:
        photo = PhotoFile.at(Path(order.path))
        values = evaluate(
            [recipes[name].task(photo, recipes[name].stored) for name in order.spaces]
        )
        data = dict(zip(order.spaces, map(encode, values), strict=True))
        described = Described(photo.digest, order.identity or photo.identity, data)
        if stamp_of(photo.path) != order.stamp:
            return "It changed while it was being indexed. Try again."
    except ModelError:
        raise
    except (PhotograftError, OSError) as error:
        return str(error)
    return described


@dataclass
class Filling:
    folder: Path
    catalogue: Catalogue
    fresh: dict[str, Stamp]
    """The files that are new or changed, and not in the catalogue as such yet."""
    workers: Workers
    advance: Callable[..., object]
    report: Report
    _seen: set[str] = field(default_factory=set)
    _failed: set[str] = field(default_factory=set)

    def fill(self, recipes: dict[str, Recipe]) -> None:
        """Describe every photo within reach in these spaces, and publish them."""
        known = self.catalogue.entries()
        orders = self._orders(recipes, known)
        self.advance(0, more=len(orders))
        words = [name for name, recipe in recipes.items() if recipe.has_words]
        vectors = [name for name in recipes if name not in words]
        committed = vectors_due = time.monotonic()
        words_due = max(2 * len(known), _FIRST_VOCABULARY)
        try:
            for order, result in self._described(recipes, orders):
                self._record(order, result, known.get(order.path))
                if (now := time.monotonic()) > committed + _SECONDS_BETWEEN_COMMITS:
                    self.catalogue.commit()
                    if now > vectors_due:
                        publish(self.folder, self.catalogue, vectors, self.advance)
                        vectors_due = now + (time.monotonic() - now) / _TIME_FOR_PUBLISHING
                    committed = time.monotonic()
                if len(known) + self.report.added >= words_due:
                    publish(self.folder, self.catalogue, words, self.advance)
                    words_due *= 2
                self.advance()
                checkpoint()
        finally:
            self.catalogue.commit()
        publish(self.folder, self.catalogue, [*vectors, *words], self.advance)

    def _described(
        self, recipes: dict[str, Recipe], orders: list[Order]
    ) -> Iterator[tuple[Order, object]]:
        # Edges take milliseconds, so it takes far more photos for a worker to be worth starting.
        is_quick = self.workers.count is None and not any(r.is_deep for r in recipes.values())
        work = len(orders) // 50 if is_quick else len(orders)
        return spread(describe, recipes, orders, work, self.workers) if orders else iter(())

    def _orders(self, recipes: dict[str, Recipe], known: dict[str, Entry]) -> list[Order]:
        described = {name: set(self.catalogue.described(name).tolist()) for name in recipes}
        orders = [Order(path, stamp, (*recipes,), None) for path, stamp in self.fresh.items()]
        for path, entry in known.items():
            lacking = tuple(name for name in recipes if entry.id not in described[name])
            if lacking and path not in self.fresh and _is_unchanged(path, entry.stamp):
                orders.append(Order(path, entry.stamp, lacking, entry.identity))
        return [order for order in orders if order.path not in self._failed]

    def _record(self, order: Order, result: object, entry: Entry | None) -> None:
        path, report = order.path, self.report
        is_fresh = self.fresh.pop(path, None) is not None
        if not isinstance(result, Described):
            self._failed.add(path)
            report.failures.append(str(result) if path in str(result) else f"{path}: {result}")
            # If it is out of reach now, its drive may have been unplugged.
            if entry and is_fresh and _is_unchanged(path, order.stamp):
                self.catalogue.remove(entry.id)
            return
        if entry is None or is_fresh:
            number = self.catalogue.add(path, order.stamp, result.digest, result.identity)
            report.changed += entry is not None
            report.added += entry is None
        else:
            self.catalogue.identify(number := entry.id, result.identity)
            report.described += path not in self._seen
        self._seen.add(path)
        for space, data in result.data.items():
            self.catalogue.describe(number, space, data)


def _is_unchanged(path: str, stamp: Stamp) -> bool:
    try:
        return stamp_of(Path(path)) == stamp
    except OSError:
        return False
