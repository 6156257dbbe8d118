"""Learning curves, as a table and as a plot."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from photograft.teaching.compare import Comparison

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def as_csv(comparison: Comparison) -> bytes:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["alternative", "lessons", comparison.measure.name, "mse"])
    for name, curve in comparison.curves.items():
        table.writerows([name, size, score.value, score.mse] for size, score in curve.items())
    return text.getvalue().encode()


def as_plot(panels: Mapping[str, Mapping[str, Mapping[int, float]]], suffix: str) -> bytes:
    """A panel for each title, with a line for each alternative over the number of lessons."""
    from matplotlib.figure import Figure

    figure = Figure((5 * len(panels), 3.8), layout="constrained")
    for index, (title, curves) in enumerate(panels.items(), 1):
        axes: Any = figure.add_subplot(1, len(panels), index, xscale="log", xlabel="lessons")
        for name, curve in curves.items():
            axes.plot([*curve], [*curve.values()], "o-", label=name)
        sizes = sorted({size for curve in curves.values() for size in curve})
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.set_title(title)
        axes.grid(alpha=0.3)
        axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:], dpi=110)
    return picture.getvalue()
