"""Recovering sliders from a photo that was edited elsewhere, by fitting the graph to the pair."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from photograft.engine.context import Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.errors import FileError, GraphError
from photograft.teaching.document import Document
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Image
from photograft.values.vectors import Slider, from_row, to_rows

_SIZE = 128
_STEP = 0.004
"""For measuring slopes, as a share of a slider's usual range."""
_PULL = 4.0
"""Moving a slider by its whole range must mend this much colour difference to be worth it.

Several settings often give one look. The pull picks the same one each time, so it can be learned.
"""


def recover_sliders(
    document: Document, photo: Photo, after: Photo, evaluator: Evaluator
) -> dict[str, Slider]:
    """The sliders that bring the result nearest to `after`. Corrected ones stay as they are."""
    from scipy.optimize import least_squares
    from skimage.color import rgb2lab  # OpenCV's moves in steps, which would spoil the slopes.

    output, context = document.output(), Context(photo, _SIZE)
    document, guesses = _prepared(document, photo, evaluator)
    space = _Space(document, guesses)

    def render(moves: Array) -> Image:
        trial = document
        for path, value in space.sliders(moves).items():
            trial = trial.correct(photo, path, value)
        image: Image = evaluator.value(DocumentPlanner(trial).task(output, context))
        return image

    start = np.zeros(len(space.start))
    shape, edited = render(start).shape, after.load(4 * _SIZE)
    if abs(np.log(edited.shape[1] / edited.shape[0] * shape[0] / shape[1])) > 0.03:
        raise FileError(f"{after.name} does not have the shape of {photo.name}: was it cropped?")
    wanted = rgb2lab(edited.resized(shape).srgb())

    def residuals(moves: Array) -> Array:
        off = (rgb2lab(render(moves).resized(shape).srgb()) - wanted).reshape(-1, 3)
        # Scaled so that their squares sum to the mean distance: a retouched spot has little say.
        robust = off / np.sqrt(len(off) * (np.linalg.norm(off, axis=1, keepdims=True) + 0.5))
        return np.concatenate([robust.ravel(), np.sqrt(_PULL) * moves])

    def slopes(moves: Array) -> Array:
        here, steps = residuals(moves), np.where(moves + _STEP > space.high, -_STEP, _STEP)
        return np.transpose(
            [(residuals(moves + step) - here) / step.sum() for step in np.diag(steps)]
        )

    bounds = space.low - 1e-6, space.high + 1e-6
    best = least_squares(residuals, start, slopes, bounds, ftol=3e-3, max_nfev=25).x
    return space.sliders(best)


def _prepared(
    document: Document, photo: Photo, evaluator: Evaluator
) -> tuple[Document, dict[str, Slider]]:
    """The free sliders' guesses, and the document with the other learners' answers pinned."""
    planner, output, context = DocumentPlanner(document), document.output(), Context(photo)
    used = planner.learners_for(output)
    fix = document.corrections.get(photo.digest)
    free = [path for path in used if document.is_slider(path) and not (fix and path in fix.answers)]
    if not free or document.flat.output_type(output) is not Image:
        raise GraphError("This graph has no learned slider that an edited photo could set.")
    untaught = DocumentPlanner(replace(document, lessons={}, models={}))
    tasks = [(untaught if path in free else planner).prediction(path, context) for path in used]
    answers = {path: each.answer for path, each in zip(used, evaluator.values(tasks), strict=True)}
    for path in set(used) - set(free):
        document = document.correct(photo, path, answers[path])
    return document, {path: answers[path] for path in free}


class _Space:
    """All free sliders as one vector of moves from their guesses, in units of their usual range."""

    def __init__(self, document: Document, guesses: Mapping[str, Slider]) -> None:
        self._parts: dict[str, tuple[slice, Slider]] = {}
        numbers: list[tuple[float, float, float, float]] = []
        for path, guess in guesses.items():
            [row], pattern = to_rows([guess])
            self._parts[path] = slice(len(numbers), len(numbers) + len(row)), pattern
            if limits := document.answer_port(path).limits:
                extent = limits.low, limits.high, limits.usual[1] - limits.usual[0]
            else:
                extent = (-np.inf, np.inf, 1.0) if isinstance(pattern, float) else (0.0, 1.0, 1.0)
            numbers += [(value, *extent) for value in row]
        self.start, self._low, self._high, self._unit = np.transpose(numbers)
        self.low, self.high = ((end - self.start) / self._unit for end in (self._low, self._high))

    def sliders(self, moves: Array) -> dict[str, Slider]:
        numbers = np.clip(self.start + moves * self._unit, self._low, self._high)
        return {path: from_row(numbers[part], like) for path, (part, like) in self._parts.items()}
