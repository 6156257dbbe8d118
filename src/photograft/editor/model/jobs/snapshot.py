"""The session at one moment, as a worker thread evaluates it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from photograft.editor.model.display.pictures import (
    USUAL_STYLE,
    Style,
    caption_of,
    histogram,
    is_drawn_on_photo,
    layer_of,
    picture_of,
)
from photograft.editor.model.display.results import Frame, Summary
from photograft.editor.model.display.wording import confidence_in_words
from photograft.editor.model.edits import node_types
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.state.paths import picture_of_marks, picture_under
from photograft.editor.model.state.session import NotYetError, correctable
from photograft.engine.cache import MISSING
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator, Listener, NodeError
from photograft.engine.graph import Socket
from photograft.engine.planner import photo_key
from photograft.engine.ports import Port
from photograft.engine.task import Keep, Task, key_of
from photograft.errors import FileError
from photograft.imaging.raw.development import Development
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.sidecars import sidecars_of
from photograft.io.stamp import Stamp
from photograft.teaching.clicks import embedding_task
from photograft.teaching.document import Document
from photograft.teaching.learner import CONFIDENCE, Prediction
from photograft.teaching.planner import DocumentPlanner, recall
from photograft.values import Image, Mask, PhotoMap, Strokes, codec
from photograft.values.prompts import Prompts

PREVIEW_SIZE = WORKING_SIZE
"""The same, so that a preview and the analysis share their results."""
THUMBNAIL_SIZE = 320
_NODES_AT_ONCE = 12


@dataclass(frozen=True)
class Snapshot:
    document: Document
    evaluator: Evaluator
    photo_path: Path | None = None
    lesson: str | None = None

    @cached_property
    def planner(self) -> DocumentPlanner:
        return DocumentPlanner(self.document)

    @cached_property
    def photo(self) -> Photo | None:
        if self.lesson:
            return self.document.lessons[self.lesson].photo
        if self.photo_path is None:
            return None
        photo = photo_at(self.photo_path)
        _ = photo.identity, photo.orientation  # Slow, so the UI thread must find them done.
        return photo

    def lacks_photo(self, source: Socket) -> bool:
        """Whether an output needs a photo and there is none. That is no fault of its nodes."""
        flat = self.document.flat
        return self.photo is None and any(
            flat[name].type.name == node_types.PHOTO for name in flat.upstream(source.node)
        )

    def require_photo(self) -> Photo:
        return correctable(self.photo, self.lesson)

    def context(self, size: int | None = PREVIEW_SIZE) -> Context:
        if self.lesson:
            return recall(self.document.lessons[self.lesson])
        return Context(self.photo, size)

    def value(self, source: Socket | str, job: Job) -> Any:
        return self.evaluate(self.planner.task(source, self.context()), job)

    def answer(self, learner: str, job: Job) -> Any:
        return self.evaluate(self.planner.prediction(learner, self.context()), job).answer

    def picture_of(self, node: str, job: Job) -> Image:
        """The image that a node's mask or strokes belong to."""
        under = picture_under(self.document, Socket(node))
        image: Image = self.value(under, job) if under else self.require_photo().load(PREVIEW_SIZE)
        return image

    def anchored_answer(self, learner: str, job: Job) -> Any:
        """A learner's answer, made to stay on the same things whatever is cropped later."""
        answer = self.answer(learner, job)
        if not isinstance(answer, Mask | Strokes):
            return answer
        image = self.picture_of(learner, job)
        if isinstance(answer, Strokes):
            return answer.anchored(image.photo_map, image.shape)
        return answer.changed(made_on=answer.made_on or image.photo_map)

    def embedding_tasks(self, node: str) -> tuple[Task, Task]:
        """For the picture that a node's marks are made on, and for its embedding."""
        context, source = self.context(), picture_of_marks(self.document, node)
        image = self.planner.task(source, context) if source else self._original(context)
        if image is None:
            raise NotYetError("Add a photo first.")
        return image, embedding_task(self.planner, node, image, context)

    def evaluate(self, task: Task, job: Job) -> Any:
        return self.evaluator.values([task], cancel=job.cancel)[0]

    def frame_key(self, source: Socket | None, *options: object) -> str:
        tasks = self._frame_tasks(source, self.context(), compare=True)
        return key_of(str(options), *(task.key for task in tasks if task))

    def frame(
        self,
        source: Socket | None,
        size: int | None,
        job: Job,
        listener: Listener | None = None,
        style: Style = USUAL_STYLE,
        compare: bool = False,
    ) -> Frame:
        """The view of an output. What has no picture of its own is a caption on the result."""
        source = source or self.document.graph.output
        if source is None:
            return Frame(picture_of(Image(np.ones((768, 1024, 3)))), caption="no result yet")
        tasks = self._frame_tasks(source, self.context(size), compare)
        value, backdrop, before = self._outcomes(tasks, job, listener)
        if isinstance(value, NodeError):
            if self.lacks_photo(source):
                return Frame(error="Add photos or a folder, or drop them on this window.")
            [photo] = self._outcomes([self._original(self.context())], job)
            return Frame(picture_of(_image(photo)), error=str(value))
        shown = _image(value) or _image(backdrop)
        picture = picture_of(value := _laid_on(shown, value), _image(backdrop), style=style)
        if shown and isinstance(before, Image):
            before = before.laid_on(shown)
        caption = confidence_in_words(value) if source.port == CONFIDENCE else caption_of(value)
        return Frame(
            picture,
            value,
            caption,
            before=layer_of(before) if isinstance(before, Image) else (),
            histogram=histogram(picture.base) if picture.base else None,
            is_full_size=size is None or self.lesson is not None,
            key=self.frame_key(source, style, compare),
            source=source,
            prompts=self._prompts_behind(source, shown) if isinstance(value, Mask) else Prompts(),
            photo_map=shown.photo_map if shown else PhotoMap(),
        )

    def summaries(self, job: Job, listener: Listener) -> Iterator[dict[str, Summary]]:
        """Every node's, upstream first, and a few at a time so that memory stays level."""
        paths = iter(nx.topological_sort(self.document.flat.dag))
        while some := list(islice(paths, _NODES_AT_ONCE)):
            yield self.summarise(some, job, listener)

    def summarise(
        self, paths: Sequence[str], job: Job, listener: Listener | None = None
    ) -> dict[str, Summary]:
        context, memory = self.context(), self.evaluator.cache.memory
        found: dict[str, Summary] = {}
        missing: dict[str, tuple[str, list[Task | None]]] = {}
        for path in paths:
            learns = path in self.document.learners
            tasks = [
                self.planner.task(path, context),
                self._under(Socket(path), context),
                self.planner.prediction(path, context) if learns else None,
            ]
            key = key_of("summary", *(task.key for task in tasks if task))
            if (known := memory.get(key)) is MISSING:
                missing[path] = key, tasks
            else:
                found[path] = known
        wanted = [task for _, tasks in missing.values() for task in tasks]
        outcomes = iter(self._outcomes(wanted, job, listener))
        for path, (key, _) in missing.items():
            job.pause()
            found[path] = _summary(*islice(outcomes, 3))
            if not found[path].error:
                memory.put(key, found[path], 8 * THUMBNAIL_SIZE**2)
            elif self.lacks_photo(Socket(path)):
                found[path] = Summary()
        return found

    def _prompts_behind(self, source: Socket, shown: Image | None) -> Prompts:
        given = self.document.given(None if self.lesson else self.photo, source.node)
        if not isinstance(answer := given and given.unpack(), Mask):
            return Prompts()
        found = answer.found or answer
        if not (found.made_on and shown):
            return found.prompts
        return found.prompts.moved(found.made_on.inverse.then(shown.photo_map))

    def _frame_tasks(
        self, source: Socket | None, context: Context, compare: bool
    ) -> list[Task | None]:
        """For the value, the image under it, and the original."""
        result = self.document.graph.output
        if (source := source or result) is None:
            return []
        under = self._under(source, context)
        if self.document.flat.output_type(source) is not Image and not under and result:
            under = self.planner.task(result, context)
        original = self._original(context) if compare else None
        return [self.planner.task(source, context), under, original]

    def _under(self, source: Socket, context: Context) -> Task | None:
        if not is_drawn_on_photo(self.document.flat.output_type(source)):
            return None
        image = picture_under(self.document, source)
        return self.planner.task(image, context) if image else self._original(context)

    def _original(self, context: Context) -> Task | None:
        if (photo := context.photo) is None:
            return None
        key = key_of("original", photo_key(photo), str(context.size))
        return Task(key, photo.name, lambda: photo.load(context.size), keep=Keep.IF_SLOW)

    def _outcomes(
        self, tasks: Sequence[Task | None], job: Job, listener: Listener | None = None
    ) -> list[Any]:
        outcomes = iter(self.evaluator.outcomes([*filter(None, tasks)], listener, job.cancel))
        return [task and next(outcomes) for task in tasks]


def photo_at(path: Path) -> PhotoFile:
    """The photo as it is now. Its digest is remembered until it or a sidecar changes."""
    try:
        stamp = Stamp.of(path)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    return _photo_at(path, stamp, hash(sidecars_of(path)))


@lru_cache(100_000)
def _photo_at(path: Path, _stamp: Stamp, _sidecars: int) -> PhotoFile:
    return PhotoFile.at(path)


def _image(outcome: Any) -> Image | None:
    return outcome if isinstance(outcome, Image) else None


def _laid_on(image: Image | None, value: Any) -> Any:
    is_drawn = isinstance(value, Mask | Strokes)
    return value.laid_on(image.photo_map, image.shape) if image and is_drawn else value


def _summary(value: Any, under: Any, prediction: Any) -> Summary:
    if isinstance(value, NodeError):
        return Summary(error=value)
    return Summary(
        picture_of(_laid_on(_image(under), value), _image(under), THUMBNAIL_SIZE),
        caption_of(value),
        value if Port("", type(value)).is_setting else None,
        replace(prediction, answer=None) if isinstance(prediction, Prediction) else None,
        fingerprint=codec.digest(value.coverage) if isinstance(value, Mask) else "",
        development=Development.of(value.metadata) if _image(value) else None,
    )
