"""What a node that does not learn can say of its own result."""

from dataclasses import dataclass
from typing import SupportsFloat

from photograft.values.base import Value

_ROUNDING = 1e-3


@dataclass(frozen=True)
class Assessment(Value, tag="photograft.assessment"):
    """How far a result can be trusted. As an output of any node, it counts in the photo's review.

    Examples
    --------
    >>> Assessment(0.3, "the fill may show").flag
    'the fill may show'
    """

    confidence: float | None = None
    """An estimate from 0 to 1, or None where nothing was estimated."""
    flag: str = ""
    """Why a person should look at this photo."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "confidence", as_confidence(self.confidence))


def as_confidence(estimate: SupportsFloat | None) -> float | None:
    """As Python's own number, since NumPy's cannot be written as JSON."""
    if estimate is None:
        return None
    if not -_ROUNDING <= (confidence := float(estimate)) <= 1 + _ROUNDING:
        raise ValueError(f"a confidence is from 0 to 1, not {confidence:g}")
    return min(max(confidence, 0.0), 1.0)
