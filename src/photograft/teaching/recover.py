"""Recovering sliders and selections from a photo that was edited elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from photograft.engine.cancel import checkpoint
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.errors import GraphError
from photograft.imaging.attribution import chance_of_edit, outlined, squared_norm
from photograft.imaging.resample import blur, same_proportions
from photograft.teaching.at_work import idle_nodes
from photograft.teaching.document import Document
from photograft.teaching.edited import aligned_edit, laid_over, turn_of
from photograft.teaching.lessons import Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Array, Image, Mask
from photograft.values.vectors import Slider, from_row, to_rows

_SIZE = 128
_STEP = 0.004
"""For measuring slopes, as a share of a slider's usual range."""
_PULL = 4.0
"""Moving a slider by its whole range must mend this much colour difference to be worth it.

Several settings often give one look. The pull picks the same one each time, so it can be learned.
"""
_VISIBLE = 2.5
"""A colour difference that noise does not reach, after a slight blur."""


def recover_answers(
    document: Document, photo: Photo, after: Photo, evaluator: Evaluator
) -> tuple[dict[str, Slider | Mask], Image]:
    """The answers that bring the result nearest to `after`, and `after` in the result's frame.

    Corrected answers stay as they are. What has no effect on this photo, such as the slider of a
    sky that it lacks, is left out, since the pair says nothing of it.
    """
    fit = _Fit(document, photo, after, evaluator)
    if not fit.selections:
        return {**fit.fit_sliders(), **fit.angles}, fit.edited
    for path in fit.selections:
        if fit.answers[path].is_empty:
            fit.start_from_what_changed(path)
    for _ in range(2):  # Each helps to find the other.
        fit.fit_sliders()
        masks = fit.fit_selections()
    return {**fit.fit_sliders(), **masks, **fit.angles}, fit.edited


class _Fit:
    """One pair, and the answers that explain it best so far."""

    def __init__(
        self, document: Document, photo: Photo, after: Photo, evaluator: Evaluator
    ) -> None:
        self.photo, self.evaluator = photo, evaluator
        planner, output, context = DocumentPlanner(document), document.output(), Context(photo)
        idle = idle_nodes(planner, output, photo, evaluator)
        used = [path for path in planner.learners_for(output) if path not in idle]
        fix = document.corrections.get(document.key_for(photo))
        learning = [path for path in used if document.learners[path].learns]
        free = [path for path in learning if not (fix and path in fix.answers)]
        sliders = [path for path in free if document.is_slider(path)]
        self.angles = _angles(document, sliders, photo, after)
        sliders = [path for path in sliders if path not in self.angles]
        self.selections = [path for path in free if document.learners[path].answer_type is Mask]
        if (
            not (sliders or self.angles or self.selections)
            or document.flat.output_type(output) is not Image
        ):
            raise GraphError(
                "This graph has no slider or selection that an edited photo could set."
            )
        # Sliders start from their guesses, so that the order of teaching cannot matter to them.
        untaught = DocumentPlanner(replace(document, lessons={}, models={}))
        tasks = [
            (untaught if document.is_slider(p) else planner).prediction(p, context) for p in used
        ]
        said = {p: each.answer for p, each in zip(used, evaluator.values(tasks), strict=True)}
        self.answers: dict[str, Any] = {path: said.pop(path) for path in sliders + self.selections}
        self.priors = {path: self.answers[path] for path in self.selections}
        self.space = _Space(document, {path: self.answers[path] for path in sliders})
        self.moves = np.zeros(len(self.space.start))
        self.document = self._answering(document, said | self.angles)

        original, result = photo.load(WORKING_SIZE), self._render(self.answers, 4 * _SIZE)
        if any(self.angles.values()) or not same_proportions(original.shape, result.shape):
            # The graph straightens, crops or extends.
            original, self.selections = self._render(self.answers, WORKING_SIZE), []
        self.edited = aligned_edit(after, original, photo.name)
        self.original = original.resized(self.edited.shape)

    def fit_sliders(self) -> dict[str, Slider]:
        """Fit them all, and give those that have any effect."""
        from scipy.optimize import least_squares
        from skimage.color import rgb2lab  # OpenCV's moves in steps, which would spoil the slopes.

        if not self.moves.size:
            return {}
        space, masks = self.space, {p: a for p, a in self.answers.items() if isinstance(a, Mask)}
        pinned, small = self._answering(self.document, masks), self.edited.within(_SIZE)
        known = np.full(small.shape, True) if small.alpha is None else small.alpha > 0.99
        wanted = rgb2lab(small.srgb())[known]
        # A small region's sliders are as free to move as the whole photo's.
        changed = squared_norm(wanted - rgb2lab(self.original.resized(small.shape).srgb())[known])
        count = max((changed > _VISIBLE**2).sum(), 0.01 * len(wanted)) if masks else len(wanted)

        def residuals(moves: Array) -> Array:
            checkpoint()
            result = self._render(space.sliders(moves), _SIZE, pinned).resized(small.shape)
            off = rgb2lab(result.srgb())[known] - wanted
            # Scaled so that their squares sum to the mean distance: a retouched spot counts little.
            robust = off / np.sqrt(count * (np.linalg.norm(off, axis=1, keepdims=True) + 0.5))
            return np.concatenate([robust.ravel(), np.sqrt(_PULL) * moves])

        def slopes(moves: Array) -> Array:
            here, steps = residuals(moves), np.where(moves + _STEP > space.high, -_STEP, _STEP)
            return np.transpose(
                [(residuals(moves + step) - here) / step.sum() for step in np.diag(steps)]
            )

        bounds = space.low - 1e-6, space.high + 1e-6
        best = least_squares(residuals, self.moves, slopes, bounds, ftol=3e-3, max_nfev=25)
        self.moves, effects = best.x, np.abs(best.jac[: wanted.size]).max(axis=0)
        self.answers |= space.sliders(self.moves)
        idle = [p for p, part in space.parts.items() if masks and effects[part].max() < 1e-5]
        return {path: self.answers[path] for path in space.parts if path not in idle}

    def fit_selections(self) -> dict[str, Mask]:
        """Fit each in turn, and give those that have any effect."""
        seen, shape, found = self.edited.lab(), self.edited.shape, {}
        known = np.full(shape, True) if self.edited.alpha is None else self.edited.alpha > 0.5
        for path in self.selections:
            without, everywhere = (
                self._lab(self.answers | {path: Mask(np.full(shape, level))}) for level in (0, 1)
            )
            if squared_norm(everywhere - without).max() > 1:
                said = self.priors[path]
                prior = np.full(shape, 0.4) if said.is_empty else 0.15 + 0.7 * said.at(shape)
                chance = chance_of_edit(without, everywhere, seen, known, prior)
                found[path] = self.answers[path] = Mask(outlined(chance))
        return found

    def start_from_what_changed(self, path: str) -> None:
        """Select what the edit changed most, or else the rest: the graph may invert its mask."""
        from skimage.filters import threshold_otsu

        change = np.sqrt(squared_norm(blur(self.edited.lab() - self.original.lab(), 2)))
        change *= 1 if self.edited.alpha is None else self.edited.alpha
        changed = outlined((change > max(threshold_otsu(change), _VISIBLE)).astype(np.float32))
        start, trials = self.moves, []
        for coverage in (changed, 1 - changed):
            self.moves, self.answers[path] = start, Mask(coverage)
            self.fit_sliders()
            error = np.sqrt(squared_norm(self._lab(self.answers) - self.edited.lab()))
            trials.append(
                (np.average(error, weights=self.edited.alpha), self.moves, dict(self.answers))
            )
        _, self.moves, self.answers = min(trials, key=lambda trial: trial[0])

    def _lab(self, answers: Mapping[str, Any]) -> Array:
        """The result, at the size of the edited photo."""
        return self._render(answers, max(self.edited.shape)).resized(self.edited.shape).lab()

    def _render(self, answers: Mapping[str, Any], size: int, base: Document | None = None) -> Image:
        document = self._answering(base or self.document, answers)
        task = DocumentPlanner(document).task(document.output(), Context(self.photo, size))
        image: Image = self.evaluator.value(task)
        return image

    def _answering(self, document: Document, answers: Mapping[str, Any]) -> Document:
        for path, answer in answers.items():
            document = document.correct(self.photo, path, Packed.of(answer))
        return document


def _angles(
    document: Document, sliders: Sequence[str], photo: Photo, after: Photo
) -> dict[str, float]:
    """The answer of a slider that straightens, which alignment gives far better than colours do."""
    for path in sliders:
        if any(document.flat.port(each).role == "straighten" for each in document.driven_by(path)):
            original, edited = photo.load(WORKING_SIZE), after.load(WORKING_SIZE)
            _, alignment = laid_over(edited, after.name, original, photo.name)
            angle = round(turn_of(alignment, original.shape, edited.shape), 2)
            return {path: document.answer_port(path).clamp(angle)}
    return {}


class _Space:
    """All free sliders as one vector of moves from their guesses, in units of their usual range."""

    def __init__(self, document: Document, guesses: Mapping[str, Slider]) -> None:
        self.parts: dict[str, slice] = {}
        self._patterns: dict[str, Slider] = {}
        numbers: list[tuple[float, float, float, float]] = []
        for path, guess in guesses.items():
            [row], self._patterns[path] = to_rows([guess])
            self.parts[path] = slice(len(numbers), len(numbers) + len(row))
            if limits := document.answer_port(path).limits:
                extent = limits.low, limits.high, limits.usual[1] - limits.usual[0]
            else:
                extent = (-np.inf, np.inf, 1.0) if isinstance(guess, float) else (0.0, 1.0, 1.0)
            numbers += [(value, *extent) for value in row]
        self.start, self._low, self._high, self._unit = np.reshape(numbers, (-1, 4)).T
        self.low, self.high = ((end - self.start) / self._unit for end in (self._low, self._high))

    def sliders(self, moves: Array) -> dict[str, Slider]:
        numbers = np.clip(self.start + moves * self._unit, self._low, self._high)
        return {p: from_row(numbers[part], self._patterns[p]) for p, part in self.parts.items()}
