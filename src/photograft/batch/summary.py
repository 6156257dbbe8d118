"""What became of a batch, as JSON for programs and as a page for people."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from photograft.batch.run import Outcome
from photograft.errors import FileError
from photograft.io.photos.read import read_photo
from photograft.io.reports.pages import inline_picture, write_page

MOST_PICTURED = 300


def summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    photos = [
        {
            "photo": outcome.job.source and str(outcome.job.source),
            "result": str(outcome.job.destination),
            "masks": [*map(str, outcome.job.masks)],
            "others": [*map(str, outcome.job.others)],
            "state": outcome.state,
            "confidence": outcome.review.confidence,
            "flags": outcome.review.flags,
            "error": outcome.error or None,
        }
        for outcome in sorted(outcomes, key=lambda each: each.job.destination)
    ]
    return {"counts": tally(outcomes), "photos": photos}


def tally(outcomes: Sequence[Outcome]) -> dict[str, int]:
    counts = Counter[str](outcome.state for outcome in outcomes)
    counts["flagged"] = sum(bool(outcome.review.flags) for outcome in outcomes)
    return {name: counts[name] for name in ("written", "pending", "unchanged", "flagged", "failed")}


def write_review_page(path: Path, graph: str, outcomes: Sequence[Outcome]) -> None:
    """Failures first, then the flagged, then the least confident."""

    def urgency(outcome: Outcome) -> tuple[bool, float, Path]:
        return not outcome.review.flags, outcome.review.rank, outcome.job.destination

    def picture(file: Path | None) -> str | None:
        try:
            return inline_picture(read_photo(file, 512)) if file else None
        except FileError:  # The result is strokes or numbers, or the file has gone since.
            return None

    done = sorted(
        (each for each in outcomes if each.state in ("written", "unchanged")), key=urgency
    )
    write_page(
        path,
        "review.html",
        title=f"Results of {graph}",
        counts=tally(outcomes),
        failed=[outcome for outcome in outcomes if outcome.error],
        pictured=done[:MOST_PICTURED],
        listed=done[MOST_PICTURED:],
        picture=picture,
    )
