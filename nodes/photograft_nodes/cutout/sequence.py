"""What each prompt of a sequence means, given what those before it have selected."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from photograft.imaging.regions import dilated, iou, opened
from photograft.imaging.resample import resize
from photograft.values import Array, Prompt, Prompts
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.from_marks import marked_thing
from photograft_nodes.cutout.marks import OBJECT, UNKNOWN, drawn_region
from photograft_nodes.cutout.things import (
    GRID,
    Thing,
    at_extent,
    encircled,
    pointed_at,
    spread_points,
)

_TOUCHING = np.ones((5, 5), np.uint8)


def prompted(embedding: PhotoEmbedding, coverage: Array, prompts: Prompts) -> tuple[Array, Prompts]:
    """A rough coverage after the prompts, and the prompts with each extent that was possible."""
    start = resize(coverage, GRID) > 0.5
    selection = _replayed(embedding, start.tobytes(), prompts.items)
    return selection.applied_to(coverage), Prompts(selection.prompts)


@dataclass(frozen=True, eq=False)
class _Selection:
    """What some prompts have done to a mask."""

    start: Array
    things: tuple[tuple[Thing, bool], ...] = ()
    """Each with whether it is added or taken away, in that order."""
    prompts: tuple[Prompt, ...] = ()
    """With each extent limited to the readings that there are."""

    @property
    def region(self) -> Array:
        return self.applied_to(self.start.astype(np.float32)) > 0.5

    def applied_to(self, coverage: Array) -> Array:
        shape = coverage.shape[:2]
        for thing, adds in self.things:
            found = thing.likelihood(shape)
            coverage = np.maximum(coverage, found) if adds else _without(coverage, found > 0.5)
        return coverage

    def after(self, embedding: PhotoEmbedding, prompt: Prompt) -> "_Selection":
        drawn = drawn_region(GRID, prompt)
        if not drawn.any():  # It lies off the photo.
            return replace(self, prompts=(*self.prompts, prompt))
        readings, replaced = self._readings(embedding, prompt, drawn)
        thing, extent = at_extent(readings, prompt.extent)
        things = list(self.things)
        if replaced is None:
            things.append((thing, not prompt.erases))
        else:
            things.append((thing, things.pop(replaced)[1]))
        return _Selection(
            self.start, tuple(things), (*self.prompts, replace(prompt, extent=extent))
        )

    def _readings(
        self, embedding: PhotoEmbedding, prompt: Prompt, drawn: Array
    ) -> tuple[list[Thing], int | None]:
        """What a prompt may mean, and which earlier thing it corrects, if it is not a new one."""
        if prompt.kind in ("box", "lasso"):
            return encircled(embedding, drawn), None
        points, adds = spread_points(drawn, 3), not prompt.erases
        latest_first = list(enumerate(self.things))[::-1]
        for index, (thing, added) in latest_first:
            # Taking a part out of a thing must not uncover the same mistake in the first mask.
            if (thing.region & drawn).any():
                if added == adds:
                    return thing.corrected(embedding, inside=points), index
                if not ((self.start == added) & drawn).any():
                    return thing.corrected(embedding, outside=points), index
        alone = pointed_at(embedding, points)
        if len(points) > 1:
            marks = np.where(drawn, np.uint8(OBJECT), np.uint8(UNKNOWN))
            alone.insert(0, marked_thing(embedding, marks))
        around = cv2.dilate(alone[0].region.view(np.uint8), _TOUCHING) > 0
        for index, (thing, added) in latest_first:
            if added and adds and (around & thing.region).any():
                joined = thing.corrected(embedding, inside=points)
                if _share(thing.region, joined[0].region) > 0.85 and not joined[0].mistakes:
                    return joined, index
            elif added and not adds and not (self.region & drawn).any():
                return thing.corrected(embedding, outside=points), index
        return self._in_context(alone, adds), None

    def _in_context(self, readings: list[Thing], adds: bool) -> list[Thing]:
        """The readings, led by the one that suits what is selected already."""
        region = self.region
        fitting = [thing for thing in readings if thing.mistakes == readings[0].mistakes]
        if adds:  # A click in a gap means the thing that has the gap: the lips, not the face.
            best = max(fitting, key=lambda thing: iou(thing.region, region))
            best = best if iou(best.region, region) > 0.4 else readings[0]
        else:  # Nobody clicks to take away nearly all that is selected.
            modest = (thing for thing in fitting if _share(region, thing.region) < 0.6)
            best = next(modest, min(fitting, key=lambda thing: thing.proposal.area))
        return [best, *(thing for thing in readings if thing is not best)]


@lru_cache(16)
def _replayed(embedding: PhotoEmbedding, start: bytes, prompts: tuple[Prompt, ...]) -> _Selection:
    """Remembered, so that one more prompt costs only that prompt."""
    if not prompts:
        return _Selection(np.frombuffer(start, bool).reshape(GRID))
    return _replayed(embedding, start, prompts[:-1]).after(embedding, prompts[-1])


def _share(region: Array, cover: Array) -> float:
    """How much of a region the other covers."""
    return float(np.count_nonzero(region & cover) / (np.count_nonzero(region) or 1))


def _without(coverage: Array, thing: Array) -> Array:
    """The coverage less a thing, and less the slivers between that thing's outline and its own."""
    radius = round(0.004 * np.hypot(*thing.shape))
    solid = opened((coverage > 0.5) & ~thing, radius)
    beside = dilated(dilated(thing, radius), radius)
    return np.where(beside & ~solid, np.float32(0), coverage)
