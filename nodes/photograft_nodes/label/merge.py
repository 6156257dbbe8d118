"""Several labelers as one, with corrections (macros paper, section 5.2)."""

from dataclasses import replace

from photograft.sdk import Prediction, learner
from photograft.values import Labels, Region


@learner("label.merge")
class Merge:
    """Put the regions of several labelers together, and take your corrections of them.

    Where two labelers find the same region, the later one counts. A correction holds for one
    photo: each of its regions replaces the one of that name and subject, or if empty removes it.
    """

    @staticmethod
    def untaught() -> Prediction[Labels]:
        return Prediction(Labels())

    @staticmethod
    def deliver(
        answer: Labels,
        first: Labels = Labels(),
        second: Labels = Labels(),
        third: Labels = Labels(),
        fourth: Labels = Labels(),
    ) -> Labels:
        found = _by_part(first) | _by_part(second) | _by_part(third) | _by_part(fourth)
        for part, fixes in _by_part(answer).items():
            # Redrawing an outline leaves the landmarks where they were.
            points = found[part][0].points if part in found else None
            found[part] = [
                fix if fix.points is not None else replace(fix, points=points)
                for fix in fixes
                if fix.coverage.any()
            ]
        return Labels(tuple(region for regions in found.values() for region in regions))


def _by_part(labels: Labels) -> dict[tuple[str, int | None], list[Region]]:
    parts: dict[tuple[str, int | None], list[Region]] = {}
    for region in labels.regions:
        parts.setdefault((region.name, region.subject), []).append(region)
    return parts
