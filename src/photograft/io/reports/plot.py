"""A comparison as learning curves, or as box plots where nothing is learned."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle
from textwrap import wrap

import numpy as np

from photograft.io.reports.drawing import Drawing, Point
from photograft.teaching.compare import Comparison
from photograft.values import Array

_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#7f7f7f", "#6a3d9a",
    "#8c510a", "#a6a600",
)  # fmt: skip
_INK, _GRID = "#222222", "#e3e3e3"
_PANEL_WIDTH, _TOP, _BOTTOM, _LINE = 560, 36, 336, 18
_LETTERS_OF_A_LINE = 64

Scores = Mapping[str, Mapping[int, Array]]
"""For each alternative and number of lessons, the photos' scores."""


def as_plot(panels: Mapping[str, Comparison], suffix: str) -> bytes:
    """A panel for each title, side by side, in one of `drawing.SUFFIXES`."""
    legend = max(sum(len(_wrapped(name)) for name in each.scores) for each in panels.values())
    drawing = Drawing(_PANEL_WIDTH * len(panels), _BOTTOM + 56 + _LINE * legend)
    for index, (title, comparison) in enumerate(panels.items()):
        left, right = index * _PANEL_WIDTH + 56, (index + 1) * _PANEL_WIDTH - 16
        scores = {
            name: {n: _finite(score.value for score in each) for n, each in curve.items()}
            for name, curve in comparison.scores.items()
        }
        is_learned = any(len(curve) > 1 for curve in scores.values())
        caption = (_draw_curves if is_learned else _draw_boxes)(drawing, scores, left, right)
        drawing.text(((left + right) / 2, _TOP / 2), title, "middle")
        drawing.text(((left + right) / 2, _BOTTOM + 34), caption, "middle")
        _draw_legend(drawing, scores, left, is_numbered=not is_learned)
    return drawing.encoded(suffix)


@dataclass
class _Axes:
    """A frame with a grid, which places the data."""

    left: float
    right: float
    x_labels: Mapping[float, str]
    x_margin: float
    y_ticks: Array

    def place(self, xs: Iterable[float], ys: Iterable[float]) -> list[Point]:
        x_range = min(self.x_labels) - self.x_margin, max(self.x_labels) + self.x_margin
        across = np.interp([*xs], x_range, (self.left, self.right))
        down = np.interp([*ys], self.y_ticks[[0, -1]], (_BOTTOM, _TOP))
        return [*zip(across.tolist(), down.tolist(), strict=True)]

    def draw(self, drawing: Drawing) -> None:
        for tick in self.y_ticks:
            [(_, y)] = self.place([0], [tick])
            drawing.line([(self.left, y), (self.right, y)], _GRID)
            drawing.text((self.left - 6, y), f"{tick:g}", "end")
        for position, label in self.x_labels.items():
            [(x, _)] = self.place([position], [0])
            drawing.line([(x, _TOP), (x, _BOTTOM)], _GRID)
            drawing.text((x, _BOTTOM + 13), label, "middle")
        drawing.line([(self.left, _TOP), (self.left, _BOTTOM), (self.right, _BOTTOM)], _INK)


def _draw_curves(drawing: Drawing, scores: Scores, left: float, right: float) -> str:
    summaries = [
        np.array([(np.log1p(n), *_summary(each)) for n, each in curve.items() if len(each)])
        for curve in scores.values()
    ]
    labels = {np.log1p(n): str(n) for curve in scores.values() for n in curve}
    shown = (value for summary in summaries for row in summary for value in row[1:])
    axes = _Axes(left, right, labels, 0.1, _ticks(shown))
    axes.draw(drawing)
    for summary, colour in zip(summaries, cycle(_COLOURS)):
        x, mean, lower, _, upper = summary.reshape(-1, 5).T
        if len(x) > 1:
            drawing.area(axes.place(x, lower) + axes.place(x, upper)[::-1], colour, 0.15)
            drawing.line(axes.place(x, mean), colour, 2)
        for point in axes.place(x, mean):
            drawing.dot(point, 4, colour)
    return "lessons (lines: means; bands: the middle half of the photos)"


def _draw_boxes(drawing: Drawing, scores: Scores, left: float, right: float) -> str:
    groups = [each for curve in scores.values() for each in curve.values()]
    labels = {float(number): str(number) for number in range(1, len(groups) + 1)}
    axes = _Axes(left, right, labels, 0.6, _ticks(np.concatenate(groups)))
    axes.draw(drawing)
    for x, each, colour in zip(labels, groups, cycle(_COLOURS)):
        if not len(each):
            continue
        mean, lower, median, upper = _summary(each)
        box = axes.place(x + np.array([-0.3, 0.3, 0.3, -0.3]), [lower, lower, upper, upper])
        drawing.area(box, colour, 0.25)
        drawing.line(axes.place([x - 0.3, x + 0.3], [median, median]), colour, 2)
        for point in axes.place(x + np.linspace(-0.15, 0.15, len(each)), each):
            drawing.dot(point, 2, _INK, 0.4)
        drawing.dot(axes.place([x], [mean])[0], 5, colour)
    return "boxes: quartiles; small dots: photos; large dots: means"


def _draw_legend(drawing: Drawing, names: Iterable[str], left: float, is_numbered: bool) -> None:
    y = _BOTTOM + 58
    for number, (name, colour) in enumerate(zip(names, cycle(_COLOURS)), 1):
        drawing.dot((left + 5, y), 5, colour)
        if is_numbered:
            drawing.text((left - 6, y), str(number), "end")
        for line in _wrapped(name):
            drawing.text((left + 18, y), line, "start")
            y += _LINE


def _summary(scores: Array) -> tuple[float, ...]:
    """The mean, and the three quartiles."""
    return scores.mean(), *np.quantile(scores, (0.25, 0.5, 0.75))


def _ticks(values: Iterable[float]) -> Array:
    """Round numbers, at most eight steps of them, that enclose the values."""
    shown = [*values] or [0.0]
    low, high = min(shown), max(shown)
    if high - low < 1e-3:
        low, high = low - 0.05, high + 0.05
    steps = 10 ** np.floor(np.log10((high - low) / 6)) * np.array([1, 2, 5, 10])
    step = steps[steps >= (high - low) / 6][0]
    ticks: Array = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step
    return ticks


def _finite(values: Iterable[float]) -> Array:
    return np.array([value for value in values if np.isfinite(value)])


def _wrapped(name: str) -> list[str]:
    return wrap(name, _LETTERS_OF_A_LINE) or [""]
