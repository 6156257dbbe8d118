"""A comparison as a table with a row for each photo, as JSON, and as a plot."""

import csv
import io
import math
import re
from collections.abc import Mapping
from textwrap import fill
from typing import Any

import numpy as np

from photograft.teaching.compare import Comparison

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def as_csv(comparison: Comparison) -> bytes:
    """After the figures come the photo, and a column for each node or setting that was varied."""
    varied = [*dict.fromkeys(name for each in comparison.choices.values() for name in each)]
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(
        ["alternative", "lessons", comparison.measure.name, "mse", "photo", *map(_inert, varied)]
    )
    for row in comparison.rows:
        choices = comparison.choices.get(row.alternative, {})
        texts = [row.photo, *(choices.get(name, "") for name in varied)]
        figures = row.lessons, row.score.value, _number(row.score.mse)
        table.writerow([_inert(row.alternative), *figures, *map(_inert, texts)])
    return text.getvalue().encode(errors="backslashreplace")


def as_json(comparison: Comparison) -> dict[str, Any]:
    spreads = comparison.spreads
    summary = [
        {
            "alternative": name,
            "choices": comparison.choices.get(name, {}),
            "lessons": lessons,
            "photos": len(comparison.scores[name][lessons]),
            "mean": mean.value,
            "sd": spreads[name][lessons],
            "mse": _number(mean.mse),
        }
        for name, curve in comparison.curves.items()
        for lessons, mean in curve.items()
    ]
    return {"measure": comparison.measure.name, "scores": summary}


def as_plot(panels: Mapping[str, Comparison], suffix: str) -> bytes:
    """A panel for each title: learning curves, or boxes where nothing is learned."""
    import matplotlib
    from matplotlib.figure import Figure

    most = max(len(comparison.scores) for comparison in panels.values())
    with matplotlib.rc_context({"text.parse_math": False}):  # Names may have dollar signs.
        figure = Figure((6 * len(panels), 3.8 + 0.2 * most), layout="constrained")
        for index, (title, comparison) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), index, title=title)
            values = {
                name: {lessons: [score.value for score in each] for lessons, each in curve.items()}
                for name, curve in comparison.scores.items()
            }
            draw = _draw_curves if len(next(iter(values.values()))) > 1 else _draw_boxes
            draw(axes, values)
            axes.grid(alpha=0.3)
        picture = io.BytesIO()
        figure.savefig(picture, format=suffix[1:], dpi=110)
    return picture.getvalue()


def _draw_curves(axes: Any, values: Mapping[str, Mapping[int, list[float]]]) -> None:
    for name, curve in values.items():
        places, scores = np.log1p([*curve]), [*curve.values()]
        [line] = axes.plot(places, np.mean(scores, axis=1), "o-", label=fill(name, 70))
        quartiles = np.quantile(scores, (0.25, 0.75), axis=1)
        axes.fill_between(places, *quartiles, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_xticks(places, map(str, curve))
    axes.set_xlabel("lessons (lines: means; bands: the middle half of the photos)")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), frameon=False)


def _draw_boxes(axes: Any, values: Mapping[str, Mapping[int, list[float]]]) -> None:
    scores = [each for curve in values.values() for each in curve.values()]
    labels = [fill(name, 30) for name in values]
    axes.boxplot(scores, orientation="horizontal", tick_labels=labels, showmeans=True, sym="")
    for place, each in enumerate(scores, 1):
        axes.plot(each, place + np.linspace(-0.1, 0.1, len(each)), "k.", alpha=0.35)
    axes.invert_yaxis()
    axes.set_xlabel("dots: photos; boxes: quartiles; triangles: means")


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{text}" if re.match(r"[=+@\t\r]|-(?![\d.]+$)", text) else text
