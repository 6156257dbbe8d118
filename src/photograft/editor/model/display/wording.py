"""Findings in an artist's words. The figures behind them are for those who ask."""

from typing import Literal, NamedTuple

from photograft.teaching.check import Step

_SHORT_MEASURES = {"colour difference": "ΔE", "miss in brush widths": "miss"}


class Finding(NamedTuple):
    text: str
    grade: Literal["good", "fair", "poor"]


def reliability(step: Step, details: bool, if_poor: str = "Needs more lessons") -> Finding:
    """How well a step does on lessons that it has not seen."""
    known = {"robust": Finding("Reliable", "good"), "usable": Finding("Mostly right", "fair")}
    found = known.get(step.verdict, Finding(if_poor, "poor"))
    if not details:
        return found
    measure = _SHORT_MEASURES.get(step.measure.name, step.measure.name)
    return found._replace(text=f"{measure} {step.learned.value:.2f} · {found.text.lower()}")


def confidence_in_words(confidence: float | None) -> str:
    return "Confidence not estimated" if confidence is None else f"{confidence:.0%} confident"


def explanation(step: Step, details: bool) -> str:
    tried = f"Each of {len(step.trials)} lessons was predicted from the others"
    if not details:
        return f"{tried}, and compared with what you did."
    return (
        f"{tried}: {step.measure.name} {step.learned.value:.2f}, MSE {step.learned.mse:.4f}. "
        f"The averaged macro gets {step.averaged.value:.2f}."
    )


STATES = {
    "guess": "A first guess",
    "learned": "From the lessons",
    "corrected": "Corrected by you",
    "locked": "Approved, and locked",
    "taught": "Taught here",
}
