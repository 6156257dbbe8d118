"""Reading what users draw on a photo: masks, trimaps and strokes."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import cv2
import msgspec
import numpy as np

from photograft.errors import FileError
from photograft.imaging.resample import same_proportions
from photograft.io.photos.decode import decode
from photograft.io.photos.formats.decoded import Decoded
from photograft.io.photos.masks import (
    AmbiguousMaskError,
    as_mask,
    brightest,
    chroma_of,
    refuse_class_ids,
    unit_levels,
)
from photograft.io.photos.read import decoding, read_bytes
from photograft.values import Array, Mask, Shape, Stroke, Strokes, Trimap

MAX_STROKE_FILE_BYTES = 64 * 2**20
_NOT_RGB = "cmyk", "lab", "labs"


def read_mask(path: Path, photo: Shape) -> Mask:
    """A mask from a picture in the proportions of `photo`, by the rules of `as_mask`.

    Parameters
    ----------
    path
        A picture in any format.
    photo
        Height and width of the photo that it is for. A file of other proportions is refused.

    Examples
    --------
    >>> from photograft.samples import FOLDER
    >>> read_mask(FOLDER / "sky" / "peaks.png", (300, 400)).is_empty
    False
    """
    bands = _read_bands(path, photo)
    with _blaming_the_file():
        return as_mask(bands, str(path))


def read_trimap(path: Path, photo: Shape) -> Trimap:
    """White is the object and black the background. Grey or transparent is unknown.

    Paint of one colour may stand in for white.

    Parameters
    ----------
    path
        A picture in any format.
    photo
        Height and width of the photo that it is for. A file of other proportions is refused.
    """
    bands, name = _read_bands(path, photo), str(path)
    with _blaming_the_file():
        colours, alpha = _colours_and_alpha(bands, name)
        advice = "Mark the object white, the background black and the rest grey."
        refuse_class_ids(brightest(bands[..., : colours.shape[2]]), name, advice)
    tone, visible = brightest(colours), alpha > 0.5
    painted = visible & (chroma_of(colours) > 0.3)
    marks = np.full(tone.shape, Trimap.UNKNOWN, np.uint8)
    marks[painted | (visible & (tone > 0.9))] = Trimap.OBJECT
    marks[visible & (tone < 0.1)] = Trimap.BACKGROUND
    if painted.any():
        paint = colours[marks == Trimap.OBJECT]
        tints = paint / paint.max(axis=1, keepdims=True)
        if (np.abs(tints - np.median(colours[painted] / tone[painted, None], 0)) > 0.6).any():
            raise FileError(f"{path} has marks of several colours. {advice}")
    return Trimap(marks)


def read_drawing(
    path: Path, photo: Shape | None = None, channel: Callable[..., Array] = np.max
) -> tuple[Array, Array]:
    """A drawing's tone and its alpha, from 0 to 1 and with no colour management.

    Parameters
    ----------
    path
        A picture in any format.
    photo
        Height and width of the photo that it is for. A file of other proportions is refused.
    channel
        Makes one tone of the colours: `np.max` for the brightest, `np.min` for the darkest.
    """
    with _blaming_the_file():
        colours, alpha = _colours_and_alpha(_read_bands(path, photo), str(path))
    return channel(colours, axis=2), alpha


def _read_bands(path: Path, photo: Shape | None) -> Array:
    """The file's own numbers, as (height, width, 1 to 4)."""
    with decoding(str(path)):
        source = decode(data := read_bytes(path), str(path))
        if source.header.interpretation in _NOT_RGB:
            source = Decoded.of(source.image().colourspace("srgb"))
        bands = source.pixels[..., :4]
        if source.header.get_typeof("palette") and data.startswith(b"\x89PNG") and not bands.any():
            bands = _palette_indices(data)
    height, width = bands.shape[:2]
    if photo and not same_proportions((height, width), photo):
        raise FileError(
            f"{path} is {width} x {height} pixels, which is not the shape of its photo: "
            f"{width / height:.3g} to 1 against {photo[1] / photo[0]:.3g} to 1."
        )
    return bands


def _palette_indices(png: bytes) -> Array:
    """Class ids are sometimes saved as indices into a palette that was left all black."""
    import PIL.Image

    picture = PIL.Image.open(io.BytesIO(png))
    indices = np.asarray(picture)[..., None]
    return np.zeros_like(indices) if any(picture.getpalette() or ()) else indices


def _colours_and_alpha(bands: Array, name: str) -> tuple[Array, Array]:
    count = bands.shape[2]
    colours = unit_levels(bands[..., : 1 if count < 3 else 3], name)
    alpha = unit_levels(bands[..., -1], name) if count % 2 == 0 else np.ones_like(colours[..., 0])
    return colours, alpha


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except AmbiguousMaskError as error:
        raise FileError(str(error)) from error


class _StrokeEntry(msgspec.Struct, forbid_unknown_fields=True):
    points: list[list[float]]
    diameter: float
    pressures: tuple[float, ...] = ()
    erases: bool = False


class _StrokeFile(msgspec.Struct):
    strokes: list[_StrokeEntry]


def read_strokes(path: Path, photo: Shape) -> Strokes:
    """Strokes from a JSON file, as docs/files.md describes it.

    Parameters
    ----------
    path
        The file. Its points and diameters are in pixels of the upright photo.
    photo
        Height and width of that photo at full size.
    """
    strokes, place = [], ""
    try:
        raw = json.loads(read_bytes(path, MAX_STROKE_FILE_BYTES))
        for index, entry in enumerate(msgspec.convert(raw, _StrokeFile).strokes):
            place = f" - at `$.strokes[{index}]`"
            if any(len(point) != 2 for point in entry.points):
                raise ValueError("a point is [x, y]")
            rest = {"pressures": entry.pressures, "erases": entry.erases}
            strokes.append(
                Stroke.from_pixels(np.array(entry.points), entry.diameter, photo, **rest)
            )
    except (ValueError, RecursionError) as error:
        raise FileError(f"Cannot read the strokes in {path}: {error}{place}.") from error
    return within_photo(Strokes(tuple(strokes)), photo, str(path))


def within_photo(strokes: Strokes, photo: Shape, name: str) -> Strokes:
    """The same strokes. Raises if one misses the photo, as those of a larger copy of it do."""
    for number, stroke in enumerate(strokes.strokes, 1):
        points, diameter = stroke.in_pixels(photo)
        reach = min(round(diameter / 2), 10**6)
        frame = -reach, -reach, photo[1] + 2 * reach, photo[0] + 2 * reach
        path = np.rint(points).clip(-1e9, 1e9).astype(int).tolist()
        if not any(cv2.clipLine(frame, a, b)[0] for a, b in pairwise([path[0], *path])):
            raise FileError(
                f"Stroke {number} of {name} lies wholly outside the photo, which is "
                f"{photo[1]} x {photo[0]} pixels. It starts at ({path[0][0]}, {path[0][1]})."
            )
    return strokes
