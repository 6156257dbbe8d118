"""What a node that does not learn can say of its own result."""

from dataclasses import dataclass

from photograft.values.base import Value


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
