"""What a macro gives a Python program for one photo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from photograft.batch.targets import options_of, with_options
from photograft.engine.context import Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.groups import origin
from photograft.engine.patterns import fill_pattern
from photograft.errors import FileError
from photograft.io.atomic import write_atomically
from photograft.io.photos.export_presets import delivery_of
from photograft.io.photos.layers import LAYERED_SUFFIXES
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import encode_value
from photograft.io.same_file import require_free
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.review import Review, review
from photograft.values import Array, Image, Mask, Strokes, Value


@dataclass(frozen=True)
class Result:
    """What a macro gives for one photo. `np.asarray` makes an array of an image or a mask.

    Attributes
    ----------
    confidence
        From 0 to 1: the lowest that a learner estimated. None if nothing was estimated.
    flags
        Why a person should look at this result.
    photo
        What it was made from.

    Examples
    --------
    >>> import photograft
    >>> result = photograft.load("convert").run(np.zeros((4, 6, 3), np.uint8))
    >>> np.asarray(result).shape, result.confidence, result.flags
    ((4, 6, 3), None, ())
    """

    value: Any
    """An Image, a Mask, or whatever else the node gives."""
    confidence: float | None
    flags: tuple[str, ...]
    photo: Photo | None
    _read: tuple[Path, ...] = field(default=(), repr=False)
    """The files that it was made from."""
    _options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Those of its node, if that saves."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """An image as float32 sRGB, unclipped and with alpha if it has any, or a mask."""
        content = self.value.coverage if isinstance(self.value, Mask) else self.value
        if isinstance(content, Image):
            content = (
                content.pixels
                if content.alpha is None
                else np.dstack([content.pixels, content.alpha])
            )
        return np.array(content, dtype, copy=copy)

    def _repr_png_(self) -> bytes | None:
        return self.value._repr_png_() if isinstance(self.value, Value) else None

    def save(
        self, path: str | Path, overwrite: bool = False, preset: str | None = None, **options: Any
    ) -> None:
        """Write the value in the format that the suffix names. No original is replaced.

        If it comes from a `save.image` node, that node's options hold too, as they do in a batch.

        Parameters
        ----------
        path
            Such as "dark.jpg" for an image, "sky.png" for a mask or "brows.json" for strokes.
        overwrite
            Whether another file of that name may be replaced.
        preset
            The name of an export preset, such as "web". The path decides format and name.
        options
            `size`, `quality`, `depth`, `profile`, `sharpen`, `location` and `keep_date`, as in
            `Delivery`.
        """
        path = Path(path)
        if for_batches := options.keys() & {"format", "name", "masks"}:
            raise TypeError(f"'{min(for_batches)}' is an option of `Macro.run_all`")
        if path.suffix.lower() in LAYERED_SUFFIXES:
            raise FileError(f"Cannot write {path}: only `Macro.run_all` writes layers.")
        is_picture = isinstance(self.value, Image | Mask)
        delivery = delivery_of(preset, format=path.suffix if is_picture else None, **options)
        delivery = with_options(delivery, self._options)
        require_free(path, self._read, overwrite)
        shape = self.photo.load().shape if self.photo and isinstance(self.value, Strokes) else None
        value = delivery.finish(self.value)
        original = self.photo.path if isinstance(self.photo, PhotoFile) else None
        content = encode_value(value, path.suffix, shape, delivery.quality)
        write_atomically(path, content, original if delivery.keep_date else None)


class Run:
    """A document on one photo. It is planned and reviewed once, however often it is asked."""

    def __init__(self, document: Document, photo: Photo | None) -> None:
        self._planner, self._photo = DocumentPlanner(document), photo
        self._reviews: dict[Socket, Review] = {}
        self._read = tuple(document.flat.files())
        if isinstance(photo, PhotoFile):
            self._read = (photo.path, *(fill_pattern(file, photo.path) for file in self._read))

    def holds_for(self, document: Document, photo: Photo | None) -> bool:
        is_same = self._planner.document is document and self._photo == photo
        return is_same and self._planner.files_are_unchanged()

    def result(self, output: Socket, size: int | None, evaluator: Evaluator) -> Result:
        [value] = evaluator.values([self._planner.task(output, Context(self._photo, size))])
        if output not in self._reviews:
            self._reviews[output] = review(self._planner, output, self._photo, evaluator)
        seen = self._reviews[output]
        node = origin(self._planner.graph, output).node
        options = options_of(self._planner, node) if node in self._planner.document.saves else {}
        options.pop("format", None)  # The path that it is saved to decides.
        return Result(value, seen.confidence, seen.flags, self._photo, self._read, options)
