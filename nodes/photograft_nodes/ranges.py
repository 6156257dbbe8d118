"""The kinds of number that many nodes take, and soft steps between two of them."""

from typing import Annotated, Literal, TypeAlias

from photograft.imaging.arithmetic import smoothstep as smoothstep
from photograft.sdk import Length, Range, Role
from photograft.values import Array, Strokes

Fraction: TypeAlias = Annotated[float, Range(0, 1)]
Signed: TypeAlias = Annotated[float, Range(-1, 1)]
Angle: TypeAlias = Annotated[float, Range(-360, 360, slider=(-180, 180))]
"""In degrees, clockwise."""
Position: TypeAlias = Annotated[float, Range(-10, 10, slider=(0, 1))]
"""A fraction of the picture's width or height."""
Radius: TypeAlias = Annotated[float, Length(0, 0.5, slider=(0, 0.05))]
Offset: TypeAlias = Annotated[float, Length(-1, 1, slider=(-0.2, 0.2))]
Seed: TypeAlias = Annotated[int, Range(0, 2**31 - 1, slider=(0, 100))]
Tones: TypeAlias = Literal["shadows", "midtones", "highlights"]

# With these roles the editor gives a node handles, or lets its tools draw for it.
CentreX: TypeAlias = Annotated[Position, Role("x")]
CentreY: TypeAlias = Annotated[Position, Role("y")]
Rotation: TypeAlias = Annotated[Angle, Role("angle")]
PivotX: TypeAlias = Annotated[Position, Role("pivot_x")]
PivotY: TypeAlias = Annotated[Position, Role("pivot_y")]
StartX: TypeAlias = Annotated[Position, Role("start_x")]
StartY: TypeAlias = Annotated[Position, Role("start_y")]
EndX: TypeAlias = Annotated[Position, Role("end_x")]
EndY: TypeAlias = Annotated[Position, Role("end_y")]
Outline: TypeAlias = Annotated[Strokes, Role("outline")]
Scribbles: TypeAlias = Annotated[Strokes, Role("scribbles")]
LabelNames: TypeAlias = Annotated[str, Role("label_names")]


def ramp(values: Array, low: float, high: float) -> Array:
    """Smoothly from 0 at `low` to 1 at `high`. If they are equal, a step that includes them."""
    if high - low < 1e-6:
        return (values >= high - 1e-6).astype(values.dtype)
    share = values - low
    share /= high - low
    return smoothstep(share)
