"""One photo's work in a batch, wherever it is done: from the photo to its result's bytes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from threading import Event, local
from typing import Any

from photograft.batch.outputs import UsedMask
from photograft.batch.steps import layers_of
from photograft.engine.cancel import cancellable
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Socket
from photograft.errors import PhotograftError, describe
from photograft.imaging.resample import same_proportions
from photograft.io.folders import BATCH_MEMORY, default_evaluator
from photograft.io.graphs.reader import unpack_document
from photograft.io.graphs.writer import pack_document
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.layers import LAYERED_SUFFIXES, encode_layers
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import LOSSLESS_SUFFIX, encode_value
from photograft.io.weights import ModelError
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
    suffix: str


@dataclass(frozen=True)
class Rendered:
    contents: tuple[bytes, ...] = ()
    """The result's file, then those of its masks."""
    review: Review = Review()
    error: str = ""


class Renderer:
    """Sent to a worker, it travels with fitted models and without the lessons' photos."""

    def __init__(
        self,
        document: Document,
        output: Socket,
        masks: Sequence[UsedMask],
        delivery: Delivery,
        evaluator: Evaluator,
        cancel: Event | None = None,
    ) -> None:
        self._document, self._output, self._masks = document, output, masks
        self._delivery = delivery
        self._evaluator, self._cancel = evaluator, cancel
        self._packed = b""
        self._thread = local()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._packed:
            fitted = with_models(self._document, self._evaluator, self._output)
            self._packed = pack_document(fitted)
        return _received, (self._packed, self._output, self._masks, self._delivery)

    def render(self, order: Order) -> Rendered:
        """What is wrong with one photo is returned. What would fail every photo is raised."""
        if not hasattr(self._thread, "planner"):  # A Dask worker calls from several threads.
            self._thread.planner = DocumentPlanner(self._document)
        planner, photo = self._thread.planner, order.photo
        try:
            with cancellable(self._cancel):  # A large picture is drawn while it is being encoded.
                contents = self._contents(planner, photo, order.suffix)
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
            planner.forget()

    def _contents(
        self, planner: DocumentPlanner, photo: PhotoFile | None, suffix: str
    ) -> tuple[bytes, ...]:
        delivery, in_layers = self._delivery, suffix in LAYERED_SUFFIXES

        def evaluate(context: Context) -> list[Any]:
            pairs = ((used.mask, used.picture or self._output) for used in self._masks)
            tasks = [planner.task(source, context) for source in (self._output, *chain(*pairs))]
            value, *rest = self._evaluator.values(tasks, None, self._cancel)
            return [value, *map(partial(_in_frame_of, value), rest[::2], rest[1::2])]

        # The graph runs on the photo at about the delivered size, so a small export is cheap.
        value, *masks = evaluate(context := Context(photo, delivery.size))
        for _ in range(_MOST_CORRECTIONS):
            side = _corrected_side(value, photo, context.size, delivery.size, not in_layers)
            if not side:
                break
            value, *masks = evaluate(context := Context(photo, side))
        if in_layers:
            layers = layers_of(self._document, self._output, context, self._evaluator, self._cancel)
            layers = [layer._replace(image=delivery.tagged(layer.image)) for layer in layers]
            content = encode_layers(layers, value := delivery.tagged(value), suffix)
        else:
            shape = photo.shape_at() if photo and isinstance(value, Strokes) else None
            content = encode_value(value := delivery.finish(value), suffix, shape, delivery.quality)
        fitted = (_fitted(delivery.finish(mask), value) for mask in masks)
        return content, *(encode_value(mask, LOSSLESS_SUFFIX) for mask in fitted)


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


def _received(
    packed: bytes, output: Socket, masks: Sequence[UsedMask], delivery: Delivery
) -> Renderer:
    evaluator = default_evaluator(BATCH_MEMORY)
    renderer = Renderer(unpack_document(packed), output, masks, delivery, evaluator)
    renderer._packed = packed
    return renderer
