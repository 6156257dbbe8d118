"""A comparison as a table with a row for each photo, and as JSON."""

import csv
import io
import math
import re
from typing import Any

from photograft.teaching.compare import Comparison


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


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _inert(text: str) -> str:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{text}" if re.match(r"[=+@\t\r]|-(?![\d.]+$)", text) else text
