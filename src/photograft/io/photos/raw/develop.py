"""The picture that a RAW file gives by default: like the camera's own, with nothing clipped."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from photograft.imaging import deferred
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Deferred, assembled
from photograft.imaging.raw.development import (
    DEVELOPMENT,
    OPTICS,
    WIDE_PROFILE,
    Development,
    Optics,
    mixed,
)
from photograft.imaging.raw.highlights import rebuilt
from photograft.imaging.resample import resize, resize_part, shape_within
from photograft.imaging.window import Window
from photograft.io.photos.mention import mention
from photograft.io.photos.orientation import upright
from photograft.io.photos.raw.dng import stated_in
from photograft.io.photos.raw.preview import cameras_tone
from photograft.io.photos.raw.sensor import read_sensor
from photograft.io.photos.tags import Tags, using_exiv2
from photograft.values import Image

_SMALL = 320
_LENS_NAME = re.compile(
    r"Exif\.Photo\.LensModel|Exif\.Image\.0xa434|Xmp\.(aux\.Lens|exifEX\.LensModel)"
)


class Developed(NamedTuple):
    image: Image
    full_shape: Shape


def develop(
    data: bytes, name: str, long_side: int | None = None, orientation: int | None = None
) -> Developed:
    """Upright, by the file's own orientation unless another is given.

    No exposure is measured, so the frames of a shoot keep their differences.
    """
    stated = stated_in(data)
    sensor = read_sensor(data, stated, long_side)
    if stated.not_applied:
        mention(
            f"{name} asks for corrections that are not applied: {', '.join(stated.not_applied)}."
        )
    orientation = orientation or sensor.orientation
    levels = upright(sensor.levels[_window(stated.crop, sensor.levels.shape[:2])], orientation)
    rows, columns = _window(stated.crop, sensor.shape).shape
    full_shape = (columns, rows) if orientation > 4 else (rows, columns)
    gains = None if stated.gains is None else upright(stated.gains, orientation)
    to_light = np.diag(sensor.ceilings) * 2**stated.baseline_exposure / sensor.white
    to_fullness = np.diag(1 / sensor.ceilings)

    def light_of(levels: Array) -> Deferred:
        shape = levels.shape[0], levels.shape[1]

        def draw(window: Window) -> Array:
            fullness = mixed(levels[window].astype(np.float32), to_fullness)
            light = mixed(fullness, to_light)
            if gains is not None:
                light *= resize_part(gains, shape, window)
            return rebuilt(light, fullness)

        return Deferred(shape, draw)

    small = light_of(resize(levels, shape_within(full_shape, min(_SMALL, max(levels.shape)))))
    preview = None if sensor.preview is None else upright(sensor.preview, orientation)
    development = Development(
        cameras_tone(mixed(small.whole(), sensor.to_srgb), preview),
        tuple(map(tuple, sensor.to_srgb.tolist())),
        tuple(sensor.illuminant.tolist()),
    )
    crop = math.hypot(*sensor.shape) / math.hypot(*full_shape)
    optics = replace(_optics(data), crop=crop, is_evenly_lit=gains is not None)
    shape, to_wide = shape_within(full_shape, long_side), development.to_wide
    light = light_of(levels) if shape == levels.shape[:2] else light_of(levels).shrunk(shape)

    def draw(window: Window) -> Array:
        return development.tone.tones(mixed(light[window], to_wide))

    pixels = Deferred(shape, draw) if deferred.is_large(shape) else assembled((*shape, 3), draw)
    metadata = {DEVELOPMENT: development.packed(), OPTICS: optics.packed()}
    return Developed(Image(pixels, None, WIDE_PROFILE, 16, metadata=metadata), full_shape)


def _window(crop: Array, shape: tuple[int, ...]) -> Window:
    (left, top), (right, bottom) = np.rint(crop * shape[::-1]).astype(int).tolist()
    return Window(slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1)))


def _optics(data: bytes) -> Optics:
    """Exiv2 knows where each maker keeps these, and the names behind their codes for lenses."""
    import exiv2

    def text(datum: Any) -> str:
        return str(datum.print(tags.exif).encode(errors="replace").decode()) if datum else ""

    def number(datum: Any) -> float:
        return float(datum.toFloat()) if datum and datum.count() and datum.toRational()[1] else 0.0

    with using_exiv2(), suppress(exiv2.Exiv2Error):
        tags = Tags.of_file(data)
        named = (datum.toString() for datum in tags if _LENS_NAME.fullmatch(datum.key()))
        names = (text(exiv2.lensName(tags.exif)), *named)
        return Optics(
            text(exiv2.make(tags.exif)).strip(),
            text(exiv2.model(tags.exif)).strip(),
            tuple(
                dict.fromkeys(name.strip() for name in names if name.isprintable() and name.strip())
            ),
            number(exiv2.focalLength(tags.exif)),
            number(exiv2.fNumber(tags.exif)),
        )
    return Optics()
