"""OpenEXR."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import OpenEXR
import pyvips

from photograft.imaging.arrays import Array
from photograft.imaging.colour_space import LUMA
from photograft.imaging.resample import resize
from photograft.imaging.window import Window
from photograft.io.photos.formats.fields import CHROMATICITIES, GAMMA, check_size, wrap
from photograft.io.photos.mention import mention_frames


def decode_exr(data: bytes, name: str) -> pyvips.Image:
    """What lies in its display window."""
    header = OpenEXR.File(io.BytesIO(data), header_only=True).header()
    stored, shown = _window(header["dataWindow"]), _window(header["displayWindow"])
    for height, width in (stored.shape, shown.shape):
        check_size(width, height)
    file = OpenEXR.File(io.BytesIO(data))
    mention_frames(name, len(file.parts))
    pixels = _colours({key: each.pixels for key, each in file.channels().items()})
    if pixels.shape[2] % 2 == 0:  # OpenEXR's colours are premultiplied.
        colours, alpha = pixels[..., :-1], pixels[..., -1:]
        np.divide(colours, alpha, out=colours, where=alpha > 0)
    if stored != shown:
        frame, both = np.zeros((*shown.shape, pixels.shape[2]), np.float32), stored & shown
        if not both.is_empty:
            frame[both.inside(shown)] = pixels[both.inside(stored)]
        pixels = frame
    return wrap(pixels, {CHROMATICITIES: header.get("chromaticities"), GAMMA: [1]})


def encode_exr(light: Array, alpha: Array | None, chromaticities: Sequence[float]) -> bytes:
    """Without chromaticities, the primaries are those of sRGB."""
    if alpha is not None:
        light = np.dstack([light * alpha[..., None], alpha])
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    if chromaticities:
        header["chromaticities"] = tuple(chromaticities)
    stream = io.BytesIO()
    OpenEXR.File(header, {"RGB" if alpha is None else "RGBA": light}).write(stream)
    return stream.getvalue()


def _window(box: Any) -> Window:
    (left, top), (right, bottom) = box
    return Window(slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1))


def _colours(channels: dict[str, Array]) -> Array:
    for layer in ("RGBA", "RGB"):
        if layer in channels:
            return channels[layer].astype(np.float32)
    if "Y" not in channels:
        raise ValueError(f"it has no RGB or Y channels, only {', '.join(channels)}")
    planes = [luminance := channels["Y"].astype(np.float32)]
    if "RY" in channels and "BY" in channels:  # Each is (R - Y) / Y, at half the size.
        red, blue = (
            luminance * (1 + resize(channels[each].astype(np.float32), luminance.shape))
            for each in ("RY", "BY")
        )
        planes = [red, (luminance - red * LUMA[0] - blue * LUMA[2]) / LUMA[1], blue]
    return np.dstack([*planes, channels["A"]] if "A" in channels else planes).astype(np.float32)
