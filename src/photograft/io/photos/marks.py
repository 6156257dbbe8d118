"""Reading what users draw on a photo: masks, trimaps and strokes."""

import json
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from photograft.errors import FileError
from photograft.imaging.colour_space import to_unit
from photograft.imaging.resample import same_proportions
from photograft.io.photos.decode import decode
from photograft.io.photos.read import decoding, pixels_of, read_bytes
from photograft.values import Array, Mask, Shape, Stroke, Strokes, Trimap

MAX_STROKE_FILE_BYTES = 64 * 2**20


def read_mask(path: Path, photo: Shape) -> Mask:
    """White selects. Paint of one tone on a transparent layer selects, whatever its colour."""
    tone, alpha = read_drawing(path, photo)
    if alpha.min() == 1:
        return Mask(tone)
    painted = tone[alpha > 0.5]
    one_tone = not painted.size or np.ptp(painted) < 0.5
    return Mask(alpha if one_tone else tone * alpha)


def read_trimap(path: Path, photo: Shape) -> Trimap:
    """White is the object and black the background. Grey or transparent is unknown."""
    tone, alpha = read_drawing(path, photo)
    marks = np.full(tone.shape, Trimap.UNKNOWN, np.uint8)
    marks[(alpha > 0.5) & (tone > 0.9)] = Trimap.OBJECT
    marks[(alpha > 0.5) & (tone < 0.1)] = Trimap.BACKGROUND
    return Trimap(marks)


def read_drawing(
    path: Path, photo: Shape | None = None, channel: Callable[..., Array] = np.max
) -> tuple[Array, Array]:
    """A drawing's brightest channel and its alpha, from 0 to 1 and with no colour management.

    It may have any size in the proportions of `photo`. With `channel=np.min`, its darkest channel.
    """
    with decoding(str(path)):
        source = decode(read_bytes(path), str(path))
        bands = pixels_of(source.colourspace("srgb") if source.interpretation == "cmyk" else source)
    height, width, count = bands.shape
    if photo and not same_proportions((height, width), photo):
        raise FileError(
            f"{path} is {width} x {height} pixels, which is not the shape of its photo: "
            f"{width / height:.3g} to 1 against {photo[1] / photo[0]:.3g} to 1."
        )
    tone = channel(bands[..., : 1 if count < 3 else 3], axis=2)
    # Array libraries save a binary mask as the levels 0 and 1.
    tone = tone.astype(np.float32) if tone.max() == 1 else np.clip(to_unit(tone), 0, 1)
    return tone, to_unit(bands[..., -1]) if count % 2 == 0 else np.ones_like(tone)


class _StrokeEntry(msgspec.Struct, forbid_unknown_fields=True):
    points: list[list[float]]
    diameter: float
    pressures: tuple[float, ...] = ()
    erases: bool = False


class _StrokeFile(msgspec.Struct):
    strokes: list[_StrokeEntry]


def read_strokes(path: Path, photo: Shape) -> Strokes:
    """Strokes in pixels of the upright photo, whose full size is `photo`."""
    strokes, place = [], ""
    try:
        spelled = json.loads(read_bytes(path, MAX_STROKE_FILE_BYTES))
        for index, entry in enumerate(msgspec.convert(spelled, _StrokeFile).strokes):
            place = f" - at `$.strokes[{index}]`"
            if any(len(point) != 2 for point in entry.points):
                raise ValueError("a point is [x, y]")
            rest = {"pressures": entry.pressures, "erases": entry.erases}
            strokes.append(
                Stroke.from_pixels(np.array(entry.points), entry.diameter, photo, **rest)
            )
    except (ValueError, RecursionError) as error:
        raise FileError(f"Cannot read the strokes in {path}: {error}{place}.") from error
    return Strokes(tuple(strokes))
