"""The scene or one subject, with its features, on the grid that the Markov chain walks on."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import blur, centres, resize, sample, shape_within
from photograft.values import Array, Arrays, Features, Image, Labels, Region, Stroke
from photograft.values.vectors import normalised
from photograft_nodes.features.pixel import pixel_features
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.strokes.confidence import points_along
from photograft_nodes.strokes.frames import (
    SIDE,
    THINNEST,
    Frame,
    MeanShape,
    RigidFrame,
    WarpedFrame,
)
from photograft_nodes.strokes.inputs import Inputs, group_of

Alignment: TypeAlias = Literal["landmarks", "upright", "none"]
"""Only the model of an export in format 1 is "upright". It cannot be fitted again."""

PAINTED = "painted"
"""The feature that says how many of the lessons brushed a place on the mean shape."""

_MOST_NUMBERS = 4_000_000  # In one wired map, once it is turned with a subject.
_GUESS_GRID = 128
_USUAL_LIGHTNESS, _USUAL_SPREAD = 60.0, 12.0
_BYTE_SCALES = {"colour": ((0, 128, 128), 1), "contrast": (0, 10)}


class Sheet:
    """Its features are the paper's and the way to the guess. Wired ones replace their namesakes.

    `subject` is None for the scene. A subject is seen through `mean` where that is given.
    """

    def __init__(
        self,
        inputs: Inputs,
        subject: int | None,
        align: Alignment,
        mean: MeanShape | None,
        relative_colour: bool,
    ) -> None:
        self.photo, self.subject = inputs.image.shape, subject
        self.spans_photo = subject is None or align == "none"
        self.frame: Frame = RigidFrame.of_photo(self.photo)
        if subject is not None and not self.spans_photo:
            marks = Landmarks.of(inputs.labels, self.photo)[subject]
            self.frame = WarpedFrame(mean, marks) if mean else RigidFrame.upright(marks)
        self.shape = self.frame.shape
        self.thinnest = THINNEST if mean else 1
        self.image = Image(self.frame.view(inputs.image.srgb(), cv2.BORDER_REPLICATE))
        owners = (subject, None) if self.spans_photo else (subject,)
        regions = (self._region(r) for r in inputs.labels.regions if r.subject in owners)
        self.labels = Labels(tuple(region for region in regions if region))
        own = dict(pixel_features(self.image, self.labels, size=SIDE).maps)
        if relative_colour and subject is not None:
            own |= self._relative(own)
        if mean:
            own[PAINTED] = mean.painted[..., None]
        own |= self._way_to(inputs.guess.strokes)
        self.wired = self._viewed(inputs.features) if inputs.features else {}
        replaced = {group_of(name) for name in self.wired}
        kept = {name: values for name, values in own.items() if group_of(name) not in replaced}
        self.features = Features(kept | self.wired)

    def paths(self, strokes: Sequence[Stroke]) -> list[Array]:
        return [self.frame.from_photo(stroke.in_pixels(self.photo)[0]) for stroke in strokes]

    def stroke(self, path: Array, diameter: float, erases: bool) -> Stroke:
        points = self.frame.to_photo(path)
        return Stroke.from_pixels(points, diameter * self.frame.step, self.photo, erases=erases)

    def under_brush(self, diameter: float) -> Features:
        """The chain's features: no labels, and the median colour and contrast under the brush."""
        unused = "label", PAINTED
        maps = {n: values for n, values in self.features.maps.items() if group_of(n) not in unused}
        side = min(int(diameter) | 1, 255)
        for name in maps.keys() & _BYTE_SCALES:
            if name in self.wired:  # Its units are unknown, so its own range fills the bytes.
                low, span = maps[name].min(), max(np.ptp(maps[name]), 1e-9)
                levels = cv2.resize(maps[name] - low, self.shape[::-1]) * (255 / span)
                maps[name] = _median(levels, side) * (span / 255) + low
            else:
                shift, scale = _BYTE_SCALES[name]
                maps[name] = _median((maps[name] + shift) * scale, side)
        return Features(maps)

    def look(self) -> Array | None:
        """On a mean shape, the pattern of light and dark near what was painted, of unit length."""
        if PAINTED not in self.features.maps:
            return None
        lightness, painted = self.image.lab()[..., 0], blur(self.features.maps[PAINTED][..., 0], 5)
        pattern = (blur(lightness, 3) - blur(lightness, 12)) * (painted > 0.01 * painted.max())
        return normalised(pattern[::4, ::4].ravel())

    def _region(self, region: Region) -> Region | None:
        """None for a part that lies outside a warped sheet, which is only a close-up."""
        coverage, points = self.frame.view(region.at(self.photo)), region.points
        if isinstance(self.frame, WarpedFrame) and coverage.max() < 0.5:
            return None
        if points is not None:
            pixels = self.frame.from_photo(points * self.photo[::-1] - 0.5)
            points = (pixels + 0.5) / self.shape[::-1]
        return Region(region.name, coverage, points=points)

    def _relative(self, maps: Arrays) -> Arrays:
        """Colour and contrast as if every subject had the same complexion and the same light."""
        inside = self.labels.mask(self.shape, *self.labels.names).coverage > 0.5
        colours = maps["colour"][inside if inside.any() else ~inside]
        gain = _USUAL_SPREAD / max(float(colours[:, 0].std()), 1.0)
        centred = (maps["colour"] - np.median(colours, axis=0)) * np.array([gain, 1, 1], np.float32)
        return {
            "colour": centred + np.array([_USUAL_LIGHTNESS, 0, 0], np.float32),
            "contrast": maps["contrast"] * gain,
        }

    def _way_to(self, guess: Sequence[Stroke]) -> Arrays:
        """Each place's offset from the nearest point of the guessed strokes."""
        if not guess:
            return {}
        from scipy.spatial import KDTree

        points = points_along(self.paths(guess), 1)
        places = centres(shape_within(self.shape, _GUESS_GRID)) * self.shape[::-1] - 0.5
        offsets = places - points[KDTree(points).query(places)[1]]
        return {"guess": resize(offsets.astype(np.float32), self.shape)}

    def _viewed(self, features: Features) -> dict[str, Array]:
        """The wired maps that hold for this subject, on this sheet."""
        maps = {}
        for full_name, values in features.maps.items():
            name, _, subject = full_name.partition("@")
            if subject in ("", str(self.subject)):
                is_placed = self.spans_photo or values.shape[:2] == (1, 1)
                maps[name] = (
                    np.asarray(values, np.float32) if is_placed else self._resampled(values)
                )
        return maps

    def _resampled(self, values: Array) -> Array:
        """No finer than twice the map itself, since deep features have hundreds of channels."""
        cells = max(self.shape) * self.frame.step * max(values.shape[:2]) / max(self.photo)
        side = max(min(2 * cells, (_MOST_NUMBERS / values.shape[2]) ** 0.5), 8)
        pixels = self.frame.photo_pixels(shape_within(self.shape, int(side)))
        return sample(values, (pixels + 0.5) / self.photo[::-1]).astype(np.float32)


def _median(levels: Array, side: int) -> Array:
    planes = cv2.split(levels.clip(0, 255).astype(np.uint8))
    return np.dstack([cv2.medianBlur(plane, side) for plane in planes]).astype(np.float32)
