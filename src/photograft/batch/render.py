"""One photo's work in a batch, wherever it is done: from the photo to its result's bytes."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from threading import Event, local
from typing import Any

import numpy as np

from photograft.batch.steps import layers_of
from photograft.batch.targets import Target
from photograft.engine.cancel import cancellable
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Socket
from photograft.engine.task import Task
from photograft.errors import PhotograftError, describe
from photograft.imaging.resample import same_proportions
from photograft.io.folders import BATCH_MEMORY, default_evaluator
from photograft.io.graphs.reader import unpack_document
from photograft.io.graphs.writer import pack_document
from photograft.io.photos.layers import LAYERED_SUFFIXES, encode_layers
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import LOSSLESS_SUFFIX, encode_value
from photograft.io.weights import ModelError
from photograft.teaching.at_work import idle_nodes
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review
from photograft.teaching.teach import with_models
from photograft.values import Image, Mask, Strokes

_MOST_CORRECTIONS = 3


@dataclass(frozen=True)
class Order:
    index: int
    photo: PhotoFile | None
    suffixes: tuple[str, ...]
    """One for each target."""


@dataclass(frozen=True)
class Rendered:
    contents: tuple[bytes | None, ...] = ()
    """For each target its file, then those of its masks. None in a branch that was not taken."""
    review: Review = Review()
    error: str = ""


class Renderer:
    """Sent to a worker, it travels with fitted models and without the lessons' photos."""

    def __init__(
        self,
        document: Document,
        output: Socket,
        targets: Sequence[Target],
        evaluator: Evaluator,
        cancel: Event | None = None,
    ) -> None:
        self._document, self._output, self._targets = document, output, targets
        self._evaluator, self._cancel = evaluator, cancel
        self._packed = b""
        self._thread = local()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._packed:
            fitted = with_models(self._document, self._evaluator, self._output)
            self._packed = pack_document(fitted)
        return _WorkersRenderer, (self._packed, self._output, self._targets)

    def render(self, order: Order) -> Rendered:
        """What is wrong with one photo is returned. What would fail every photo is raised."""
        if not hasattr(self._thread, "planner"):  # A Dask worker calls from several threads.
            self._thread.planner = DocumentPlanner(self._document)
        planner, photo = self._thread.planner, order.photo
        try:
            with cancellable(self._cancel):  # A large picture is drawn while it is being encoded.
                contents = tuple(self._all_contents(planner, order))
                seen = review(planner, self._output, photo, self._evaluator, self._cancel)
                return Rendered(contents, seen)
        except PhotograftError as error:
            if isinstance(error.__cause__, ModelError):
                raise error.__cause__ from None
            if isinstance(error, NodeError) and photo and str(photo.path) in error.reason:
                return Rendered(error=error.reason)
            return Rendered(error=str(error))
        except Exception as error:
            return Rendered(error=describe(error))
        finally:
            self._forget(planner)

    def _forget(self, planner: DocumentPlanner) -> None:
        planner.forget()

    def _all_contents(self, planner: DocumentPlanner, order: Order) -> Iterator[bytes | None]:
        idle = idle_nodes(planner, self._output, order.photo, self._evaluator, self._cancel)
        for target, suffix in zip(self._targets, order.suffixes, strict=True):
            if target.source.node in idle:
                yield from [None] * (1 + len(target.masks))
            else:
                yield from self._contents(planner, order.photo, target, suffix, idle)

    def _contents(
        self,
        planner: DocumentPlanner,
        photo: PhotoFile | None,
        target: Target,
        suffix: str,
        idle: Container[str],
    ) -> tuple[bytes | None, ...]:
        delivery, in_layers = target.delivery, suffix in LAYERED_SUFFIXES
        used = [each for each in target.masks.values() if each.mask.node not in idle]

        def evaluate(context: Context) -> list[Any]:
            masks = [_in_all_turns(planner, each.mask, context) for each in used]
            on = (
                each.picture if each.picture and each.picture.node not in idle else target.source
                for each in used
            )
            pictures = [planner.task(source, context) for source in (target.source, *on)]
            value, *rest = self._evaluator.values([*pictures, *masks], None, self._cancel)
            return [value, *map(partial(_in_frame_of, value), rest[len(used) :], rest)]

        # The graph runs on the photo at about the delivered size, so a small export is cheap.
        value, *masks = evaluate(context := Context(photo, delivery.size))
        for _ in range(_MOST_CORRECTIONS):
            side = _corrected_side(value, photo, context.size, delivery.size, not in_layers)
            if not side:
                break
            value, *masks = evaluate(context := Context(photo, side))
        if in_layers:
            layers = layers_of(
                self._document, target.source, context, self._evaluator, self._cancel, idle
            )
            layers = [layer._replace(image=delivery.tagged(layer.image)) for layer in layers]
            content = encode_layers(layers, value := delivery.tagged(value), suffix)
        else:
            shape = photo.shape_at() if photo and isinstance(value, Strokes) else None
            content = encode_value(value := delivery.finish(value), suffix, shape, delivery.quality)
        files = {
            source: encode_value(_fitted(delivery.finish(mask), value), LOSSLESS_SUFFIX)
            for source, mask in zip(used, masks, strict=True)
        }
        return content, *map(files.get, target.masks.values())


def _in_all_turns(planner: DocumentPlanner, source: Socket, context: Context) -> Task:
    """A mask in a loop is written as all that it selects in any turn."""
    mask = planner.task(source, context)
    for loop in reversed(planner.loops.get(source.node, ())):
        mask = planner.for_each(loop, mask, context).then(_union)
    return mask


def _union(masks: list[Mask]) -> Mask:
    shape = max((mask.shape for mask in masks), default=(1, 1))
    return Mask(reduce(np.maximum, (m.at(shape) for m in masks), Mask.empty(shape).coverage))


def _corrected_side(
    value: Any, photo: PhotoFile | None, side: int | None, wanted: int | None, may_shrink: bool
) -> int | None:
    """If the graph crops or extends, a better size of photo for a result of the wanted size."""
    if not (wanted and side and isinstance(value, Image | Mask)):
        return None
    if (longest := max(value.shape)) > wanted:
        return None if may_shrink else max(side * wanted // longest, 1)
    if longest >= wanted - (0 if may_shrink else 2):
        return None
    if photo and max(photo.shape_at(side)) < side:
        return None  # The photo has no more pixels to give.
    # Sizes are rounded, so the aim is a little high wherever the excess can be scaled away.
    return math.ceil(side * wanted / (max(longest - 1, 1) if may_shrink else longest))


def _in_frame_of(result: Any, mask: Mask, picture: Any) -> Mask:
    """Cropped and turned as the picture that it was used on has been since."""
    if not (isinstance(result, Image) and isinstance(picture, Image)):
        return mask
    made = mask.laid_on(picture.photo_map, picture.shape).resized(picture.shape)
    return made.changed(made_on=picture.photo_map).laid_on(result.photo_map, result.shape)


def _fitted(mask: Mask, result: Any) -> Mask:
    """Pixel for pixel with the result, unless that has another frame."""
    fits = isinstance(result, Image) and same_proportions(mask.shape, result.shape)
    return Mask(mask.at(result.shape)) if fits else mask


class _WorkersRenderer(Renderer):
    """It has a memory cache to itself, and never sees a photo again."""

    def __init__(self, packed: bytes, output: Socket, targets: Sequence[Target]) -> None:
        super().__init__(unpack_document(packed), output, targets, default_evaluator(BATCH_MEMORY))
        self._packed = packed

    def _forget(self, planner: DocumentPlanner) -> None:
        """Also the results that only the photo before had, since used memory fills fastest."""
        keys = planner.planned_keys()
        self._evaluator.cache.memory.forget(getattr(self._thread, "keys", keys) - keys)
        self._thread.keys = keys
        super()._forget(planner)
