"""What a camera's sensor recorded, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyvips
import rawpy

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.raw.development import SRGB_TO_WIDE, Development
from photograft.imaging.raw.highlights import clipping_level
from photograft.imaging.resample import resize, shape_within
from photograft.io.photos.formats.fields import check_size
from photograft.io.photos.orientation import OF_LIBRAW
from photograft.io.photos.raw.dng import Stated, without_jpeg_xl

_SAMPLES_A_SIDE, _PREVIEW_SIDE = 1000, 320


@dataclass(frozen=True)
class Sensor:
    """Demosaiced, and not yet turned upright."""

    levels: Array
    """The camera's three channels in 16 bits, perhaps at half the size. None is clipped further."""
    shape: Shape
    """At full size."""
    orientation: int
    white: float
    """The level of the brightest white that the sensor records."""
    ceilings: Array
    """The level at which each channel clips. They differ, since white is balanced."""
    to_srgb: Array
    illuminant: Array
    preview: Array | None
    """The camera's own picture, small and in 8 bits."""


@contextmanager
def opened(data: bytes) -> Iterator[rawpy.RawPy]:
    """Its errors are ValueErrors in plain words."""
    try:
        with rawpy.imread(io.BytesIO(without_jpeg_xl(data))) as raw:
            check_size(raw.sizes.width, raw.sizes.height)
            yield raw
    except rawpy.LibRawFileUnsupportedError as error:
        raise ValueError(
            "it is not a RAW file that LibRaw reads. Its camera or its compression may be too new"
        ) from error
    except rawpy.LibRawError as error:
        cause = error.args[0] if error.args else b"unknown error"
        text = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        raise ValueError(f"it is damaged or cut short (LibRaw: {text})") from error


def read_sensor(data: bytes, stated: Stated, long_side: int | None) -> Sensor:
    """At half the size, which needs no demosaicing, if that is enough for `long_side`."""
    with opened(data) as raw:
        sizes, stated_clip, preview = raw.sizes, _stated_clip(raw), _preview(raw)
        shape, share = (sizes.height, sizes.width), stated.crop[1] - stated.crop[0]
        is_halved = long_side is not None and 2 * long_side <= max(share * shape[::-1])
        colour = _colour(raw, stated.is_dng)
        levels = raw.postprocess(
            **colour.options,
            half_size=bool(is_halved),
            output_bps=16,
            gamma=(1, 1),
            user_flip=0,
            no_auto_bright=True,
            adjust_maximum_thr=0,  # Or else each frame's brightest pixel would set its white.
        )
    if (levels := np.atleast_3d(levels)).shape[2] == 1:
        levels = levels[..., [0, 0, 0]]
    if not is_halved or levels.shape[:2] == shape:
        shape = levels.shape[0], levels.shape[1]
    elif np.abs(np.multiply(levels.shape[:2], 2) - shape).max() > 1:  # Its pixels are not square.
        shape = 2 * levels.shape[0], 2 * levels.shape[1]
    step, whites = 1 + max(levels.shape) // _SAMPLES_A_SIDE, 65535 * colour.balance
    ceilings = whites * clipping_level(levels[::step, ::step] / whites, stated_clip)
    return Sensor(
        levels,
        shape,
        OF_LIBRAW[sizes.flip & 7],
        whites.min(),
        ceilings,
        colour.to_srgb,
        colour.illuminant,
        preview,
    )


class _Colour(NamedTuple):
    options: dict[str, Any]
    """For LibRaw."""
    to_srgb: Array
    balance: Array = np.ones(3)
    """What LibRaw then multiplies each channel by. The largest is 1."""
    illuminant: Array = np.ones(3)


def _colour(raw: rawpy.RawPy, is_dng: bool) -> _Colour:
    """The camera's own channels, unless only LibRaw knows what they mean.

    That is so for a few old cameras, and for the small RAW formats that are balanced already.
    """
    matrix, as_shot = _matrix(raw), np.array(raw.camera_whitebalance[:3])
    daylight = np.array(raw.daylight_whitebalance[:3])
    is_mosaic = raw.raw_type == rawpy.RawType.Flat
    if raw.num_colors == 3 and as_shot.min() > 0 and (is_dng or (is_mosaic and matrix is not None)):
        options = {
            "user_wb": as_shot[[0, 1, 2, 1]].tolist(),
            "output_color": rawpy.ColorSpace.raw,
            "highlight_mode": rawpy.HighlightMode.Ignore,
        }
        is_balanced = not is_dng and not np.ptp(as_shot)  # By the camera, for an unknown light.
        illuminant = daylight / as_shot if daylight.all() and not is_balanced else np.ones(3)
        to_srgb = np.eye(3) if matrix is None else matrix
        return _Colour(options, to_srgb, as_shot / as_shot.max(), illuminant / illuminant[1])
    if matrix is None:
        return _Colour({"use_camera_wb": True}, np.eye(3))
    options = {"use_camera_wb": True, "output_color": rawpy.ColorSpace.Rec2020}
    return _Colour(options, np.linalg.inv(SRGB_TO_WIDE))


def _stated_clip(raw: rawpy.RawPy) -> float:
    """Where the maker says that the sensor stops being linear, as a share of LibRaw's white."""
    black, stated = max(raw.black_level_per_channel), raw.camera_white_level_per_channel or [0]
    share = float((min(stated) - black) / max(raw.white_level - black, 1))
    return share if 0.6 < share < 1 else 1.0


def _matrix(raw: rawpy.RawPy) -> Array | None:
    """To sRGB: the file's own, or else LibRaw's for the camera."""
    if raw.num_colors == 3:
        from_xyz, own = raw.rgb_xyz_matrix[:3].astype(float), raw.color_matrix[:, :3].astype(float)
        if abs(np.linalg.det(own)) > 0.01:
            return np.asarray(own)
        if abs(np.linalg.det(from_xyz)) > 0.001:
            return Development.to_srgb_from(from_xyz)
    return None


def _preview(raw: rawpy.RawPy) -> Array | None:
    with suppress(rawpy.LibRawError, pyvips.Error, NotImplementedError):
        thumbnail = raw.extract_thumb()
        if thumbnail.format == rawpy.ThumbFormat.JPEG:
            header = pyvips.Image.jpegload_buffer(thumbnail.data)
            shrink = next((by for by in (8, 4, 2) if header.width >= by * _PREVIEW_SIDE), 1)
            pixels = pyvips.Image.jpegload_buffer(thumbnail.data, shrink=shrink).numpy()
        else:
            pixels = np.array(thumbnail.data)
        if pixels.dtype == np.uint8 and pixels.size:
            pixels = np.atleast_3d(pixels)
            rgb = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]]
            return resize(np.ascontiguousarray(rgb), shape_within(rgb.shape[:2], _PREVIEW_SIDE))
    return None
