"""What a DNG file states and LibRaw passes over. The names are those of its specification."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tifffile

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.resample import centres, sample
from photograft.io.photos.formats import jpeg_xl
from photograft.io.photos.formats.fields import check_size

_VERSION, _BASELINE, _BASELINE_OFFSET, _ACTIVE_AREA = 50706, 50730, 51109, 50829
_CROP_ORIGIN, _CROP_SIZE, _USER_CROP, _CFA_PATTERN = 50719, 50720, 51125, 33422
_OPCODE_LISTS = 51008, 51009, 51022
_SENSOR_DATA = tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW
_JPEG_XL, _LOSSY_JPEG = 52546, 34892
_VIGNETTE, _POLYNOMIAL, _GAIN_MAP = 3, 8, 9
_OPCODES = {
    **dict.fromkeys((1, 2, 14), "lens distortion"),
    **dict.fromkeys((4, 5), "bad pixels"),
    **dict.fromkeys((_VIGNETTE, _GAIN_MAP), "shading"),
    **dict.fromkeys((7, _POLYNOMIAL), "the sensor's response"),
    **dict.fromkeys((10, 11, 12, 13), "uneven rows or columns"),
    6: "the picture's bounds",
}
_OTHER_CORRECTIONS = {52525: "local tones", 52544: "local tones"}
_GRID = 192, 192
_USUAL_EXPOSURE = 0.7
"""In stops. Cameras record middle grey at about 11% of saturation, to leave room for highlights."""


@dataclass
class Stated:
    """By default, what holds for a RAW file that is no DNG."""

    is_dng: bool = False
    baseline_exposure: float = _USUAL_EXPOSURE
    """In stops."""
    crop: Array = field(default_factory=lambda: np.array([[0.0, 0], [1, 1]]))
    """The x and y of two corners, as shares of the sensor's active area."""
    gains: Array | None = None
    """Of red, green and blue, as a small picture of the crop."""
    not_applied: list[str] = field(default_factory=list)
    """What else it asks to have corrected."""


def stated_in(data: bytes) -> Stated:
    if not (pages := _pages(data)):
        return Stated()
    first, page = pages
    # Absent, it is 0 by the specification. A writer that does not know it stores 0/0.
    holder = page if _BASELINE in page.tags else first
    [baseline] = _numbers(holder, _BASELINE, [_USUAL_EXPOSURE if _BASELINE in holder.tags else 0])
    stated = Stated(
        True, float(np.clip(baseline + _numbers(first, _BASELINE_OFFSET, [0])[0], -8, 8))
    )
    whole = [0, 0, page.imagelength, page.imagewidth]
    top, left, bottom, right = _numbers(page, _ACTIVE_AREA, whole)
    size = np.array([right - left, bottom - top])
    origin, extent = _numbers(page, _CROP_ORIGIN, [0, 0]), _numbers(page, _CROP_SIZE, size)
    chosen = _numbers(page, _USER_CROP, [0, 0, 1, 1]).reshape(2, 2)[:, ::-1]
    crop = ((origin + chosen * extent) / size).clip(0, 1)
    if ((crop[1] - crop[0]) * size >= 2).all():
        stated.crop = crop
    positions = stated.crop[0] + centres(_GRID) * (stated.crop[1] - stated.crop[0])
    shape, missed = (int(size[1]), int(size[0])), []
    for stage, kind, parameters in _opcodes(page):
        if (gains := _gains(stage, kind, parameters, positions, shape, page)) is not None:
            stated.gains = gains if stated.gains is None else stated.gains * gains
        elif (kind, page.compression) != (_POLYNOMIAL, _LOSSY_JPEG):  # LibRaw applies that one.
            missed.append(_OPCODES.get(kind, f"the unknown opcode {kind}"))
    missed += [n for tag, n in _OTHER_CORRECTIONS.items() if tag in page.tags or tag in first.tags]
    stated.not_applied = [*dict.fromkeys(missed)]
    return stated


def without_jpeg_xl(data: bytes) -> bytes:
    """The same file, with its sensor data uncompressed if LibRaw could not decode it."""
    if not (pages := _pages(data)) or (page := pages[1]).compression != _JPEG_XL:
        return data
    check_size(page.imagewidth, page.imagelength)
    is_scaled = any(kind == _POLYNOMIAL for _, kind, _ in _opcodes(page))
    if is_scaled or page.sampleformat != tifffile.SAMPLEFORMAT.UINT:
        raise ValueError("it is a DNG in lossy or floating-point JPEG XL, which cannot be read")
    order, parts = page.parent.byteorder, []
    for at, size in zip(page.dataoffsets, page.databytecounts, strict=True):
        header, levels = jpeg_xl.library().decode_to_numpy(data[at : at + size], dtype="uint16")
        highest = 2**header.bits_per_sample - 1  # The decoder stretches that to 65,535.
        parts.append(np.rint(levels * (highest / 65535)).astype(f"{order}u2").tobytes())
    ends = np.cumsum([len(data), *map(len, parts)])
    kind = "Tile" if page.is_tiled else "Strip"
    file = io.BytesIO(b"".join([data, *parts]))
    tags = _sensor_page(tifffile.TiffFile(file, mode="r+")).tags
    tags[f"{kind}Offsets"].overwrite(ends[:-1].tolist(), dtype="I")
    tags[f"{kind}ByteCounts"].overwrite(np.diff(ends).tolist(), dtype="I")
    tags["BitsPerSample"].overwrite([16] * page.samplesperpixel)
    tags["Compression"].overwrite(1)
    return file.getvalue()


def _pages(data: bytes) -> tuple[Any, Any] | None:
    """A DNG's first directory, and that of its sensor data."""
    try:
        file = tifffile.TiffFile(io.BytesIO(data), _useframes=False)
        return (file.pages.first, _sensor_page(file)) if _VERSION in file.pages.first.tags else None
    except Exception:  # It is another format, or LibRaw says what is wrong with it.
        return None


def _sensor_page(file: Any) -> Any:
    pages = [file.pages.first, *(file.pages.first.pages or ())]
    return next(p for p in pages if p.photometric in _SENSOR_DATA and not p.subfiletype)


def _numbers(page: Any, code: int, default: Any) -> Array:
    """A tag's values, if it has as many as it should."""
    tag, usual = page.tags.get(code), np.array(default, float)
    if tag is None or tag.count != len(usual) or isinstance(tag.value, bytes | str):
        return usual
    values = np.array(tag.value, float).ravel()
    if len(values) == len(usual):
        return values
    return values[::2] / values[1::2] if values[1::2].all() else usual


def _opcodes(page: Any) -> Iterator[tuple[int, int, bytes]]:
    """The number of each one's list, its kind and its parameters."""
    for stage, code in enumerate(_OPCODE_LISTS, 1):
        block, at = bytes(page.tags.valueof(code, b"")), 4
        while at + 16 <= len(block):
            kind, _, _, size = struct.unpack_from(">4I", block, at)
            yield stage, kind, block[at + 16 : (at := at + 16 + size)]


def _gains(
    stage: int, kind: int, parameters: bytes, positions: Array, shape: Shape, page: Any
) -> Array | None:
    """What an opcode multiplies each colour by. None if it does something else, or is damaged."""
    try:
        if stage == 1 or kind not in (_VIGNETTE, _GAIN_MAP):  # The first list precedes black.
            return None
        if kind == _VIGNETTE:
            gains = _radial(parameters, positions, shape)
        else:
            is_mosaic = stage == 2 and page.photometric == tifffile.PHOTOMETRIC.CFA
            pattern = [*page.tags.valueof(_CFA_PATTERN, ())] if is_mosaic else None
            gains = _mapped(parameters, positions, shape, pattern)
    except (struct.error, ValueError, IndexError):
        return None
    return gains.astype(np.float32) if np.isfinite(gains).all() and gains.min() > 0 else None


def _radial(parameters: bytes, positions: Array, shape: Shape) -> Array:
    *terms, x, y = struct.unpack(">7d", parameters)
    size, centre = np.array(shape[::-1]), np.array([x, y])
    farthest = ((np.maximum(centre, 1 - centre) * size) ** 2).sum()
    squared = (((positions - centre) * size) ** 2).sum(axis=2) / farthest
    return np.dstack([np.polyval([*terms[::-1], 1], squared)] * 3)


def _mapped(parameters: bytes, positions: Array, shape: Shape, pattern: list[int] | None) -> Array:
    """Gains are smooth, so those of a mosaic's cells can be applied after demosaicing."""
    top, left, bottom, right, plane, planes, down, across, rows, columns = struct.unpack_from(
        ">10I", parameters
    )
    *placement, depth = struct.unpack_from(">4dI", parameters, 40)
    spacing, origin = np.reshape(placement, (2, 2))[:, ::-1]
    table = np.frombuffer(parameters, ">f4", rows * columns * depth, 76).astype(np.float32)
    cells = (positions - origin) / np.where(spacing > 0, spacing, 1)
    gains = sample(table.reshape(rows, columns, depth), (cells + 0.5) / (columns, rows))
    if bottom > top and right > left:
        pixels = positions * shape[::-1]
        gains[((pixels < (left - 1, top - 1)) | (pixels > (right + 1, bottom + 1))).any(2)] = 1
    if pattern is None:
        shares = np.array([plane <= colour < plane + planes for colour in range(3)])
        gains = gains[..., (np.arange(3) - plane).clip(0, depth - 1)]
    else:  # A map for one of two greens counts half.
        side = round(len(pattern) ** 0.5)
        mosaic = np.reshape(pattern, (side, side))
        touched = mosaic[top % down :: down, left % across :: across] if down * across else mosaic
        shares = np.bincount(touched.ravel(), minlength=3) / np.bincount(pattern)
    return np.asarray(gains**shares)
