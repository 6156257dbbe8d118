"""Branching, looping, and bending a wire."""

from typing import Annotated, NamedTuple, TypeVar

from photograft.sdk import (
    WORKING_SIZE,
    AtSize,
    ForEach,
    PhotograftError,
    PreparedBy,
    Range,
    Role,
    When,
    node,
)
from photograft.values import Array, Assessment, Image, Labels, Mask, Window
from photograft_nodes.composite.apply import apply
from photograft_nodes.flow.things import Thing, things_in_labels, things_in_mask
from photograft_nodes.ranges import LabelNames
from photograft_nodes.segmentation.confidence import NOTHING_FOUND

Anything = TypeVar("Anything")

MOST_TURNS = 200


@node("flow.switch")
def switch(
    then: Annotated[Anything, When("condition", True)],
    otherwise: Annotated[Anything, When("condition", False)],
    condition: Annotated[float, AtSize(WORKING_SIZE)] = 1.0,
) -> Anything:
    """Give `then`, or `otherwise` if the condition is 0. The other branch does not run."""
    return then if condition else otherwise


class Turn(NamedTuple):
    mask: Mask
    labels: Labels
    number: float
    turns: int


def _things(
    labels: Labels | None = None, names: LabelNames = "face", mask: Mask | None = None
) -> tuple[Thing, ...]:
    if labels is None and mask is None:
        raise PhotograftError("Wire labels or a mask to it, to say what it runs on.")
    things = (
        things_in_mask(mask) if mask and not labels else things_in_labels(labels or Labels(), names)
    )
    if len(things) > MOST_TURNS:
        raise PhotograftError(f"It found {len(things):,} things, and can run on {MOST_TURNS}.")
    return tuple(things)


@node("flow.each")
def each(
    image: Image,
    labels: Labels | None = None,
    names: LabelNames = "face",
    mask: Mask | None = None,
    number: Annotated[int, Range(1, MOST_TURNS, slider=(1, 10)), Role("turn")] = 1,
    things: Annotated[tuple[Thing, ...] | None, PreparedBy(_things), AtSize(WORKING_SIZE)] = None,
) -> Turn:
    """Begin a loop: all up to `flow.gather` runs once for each face or thing, from left to right.

    The things are the labels of some names, or else the separate pieces of the mask. It gives the
    labels of one, and its part of the mask. `number` is the one that you see in the loop's nodes.
    """
    things = _things(labels, names, mask) if things is None else things
    if number > len(things):
        return Turn(Mask.empty(image.shape), Labels(), float(number), len(things))
    thing = things[number - 1]
    own = Labels(thing.regions) if thing.subject is None else (labels or Labels()).of(thing.subject)
    selected = thing.mask(image.shape)
    if mask:
        selected = _within(mask.resized(image.shape), selected, is_own_piece=labels is None)
    return Turn(selected, own, float(number), len(things))


def _within(mask: Mask, thing: Mask, is_own_piece: bool) -> Mask:
    """A mask's own pieces are found at a small size, so they only bound its fine edges."""

    def draw(window: Window) -> Array:
        share = thing.region(window)
        part: Array = mask.region(window) * (share > 0 if is_own_piece else share)
        return part

    return Mask.deferred(mask.shape, draw, thing.bounds)


class Gathered(NamedTuple):
    result: Image
    assessment: Assessment = Assessment()


@node("flow.gather")
def gather(
    image: Image,
    edit: Annotated[list[Image], ForEach()],
    mask: Annotated[list[Mask], ForEach()],
) -> Gathered:
    """End a loop: show the edit of each turn on the image, inside that turn's mask.

    A photo on which the loop had nothing to run on is flagged.
    """
    for edited, selected in zip(edit, mask, strict=True):
        image = apply(image, edited, selected)
    return Gathered(image, Assessment(flag="" if edit else NOTHING_FOUND))


@node("flow.reroute")
def reroute(value: Annotated[Anything, Role("through")]) -> Anything:
    """A dot that passes on whatever is wired to it, to lead a wire around other nodes."""
    return value
