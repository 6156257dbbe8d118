"""One photo's work in a batch, wherever it is done: from the photo to its result's bytes."""

from dataclasses import dataclass
from threading import Event, local
from typing import Any

from photograft.batch.steps import layers_of
from photograft.engine.cancel import cancellable
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator, NodeError
from photograft.engine.graph import Socket
from photograft.errors import PhotograftError, describe
from photograft.io.folders import BATCH_MEMORY, default_evaluator
from photograft.io.graphs.reader import unpack_document
from photograft.io.graphs.writer import pack_document
from photograft.io.photos.layers import LAYERED_SUFFIXES, encode_layers
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import encode_value
from photograft.io.weights import ModelError
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review
from photograft.teaching.teach import with_models
from photograft.values import Strokes


@dataclass(frozen=True)
class Order:
    index: int
    photo: PhotoFile | None
    suffix: str


@dataclass(frozen=True)
class Rendered:
    content: bytes = b""
    review: Review = Review()
    error: str = ""


class Renderer:
    """Sent to a worker, it travels with fitted models and without the lessons' photos."""

    def __init__(
        self, document: Document, output: Socket, evaluator: Evaluator, cancel: Event | None = None
    ) -> None:
        self._document, self._output = document, output
        self._evaluator, self._cancel = evaluator, cancel
        self._packed = b""
        self._thread = local()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._packed:
            fitted = with_models(self._document, self._evaluator, self._output)
            self._packed = pack_document(fitted)
        return _received, (self._packed, self._output)

    def render(self, order: Order) -> Rendered:
        """What is wrong with one photo is returned. What would fail every photo is raised."""
        if not hasattr(self._thread, "planner"):  # A Dask worker calls from several threads.
            self._thread.planner = DocumentPlanner(self._document)
        planner, photo, evaluator = self._thread.planner, order.photo, self._evaluator
        try:
            with cancellable(self._cancel):  # A large picture is drawn while it is being encoded.
                [value] = evaluator.values(
                    [planner.task(self._output, Context(photo))], None, self._cancel
                )
                seen = review(planner, self._output, photo, evaluator, self._cancel)
                if order.suffix in LAYERED_SUFFIXES:
                    layers = layers_of(
                        self._document, self._output, Context(photo), evaluator, self._cancel
                    )
                    return Rendered(encode_layers(layers, value, order.suffix), seen)
                shape = photo.load().shape if photo and isinstance(value, Strokes) else None
                return Rendered(encode_value(value, order.suffix, shape), seen)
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


def _received(packed: bytes, output: Socket) -> Renderer:
    renderer = Renderer(unpack_document(packed), output, default_evaluator(BATCH_MEMORY))
    renderer._packed = packed
    return renderer
