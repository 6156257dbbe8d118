"""What every decoder gives: a libvips image, with what the file states as named fields."""

from typing import Any

import numpy as np
import pyvips

from photograft.imaging.arrays import MAX_PIXELS, Array

ICC, EXIF, XMP, IPTC = "icc-profile-data", "exif-data", "xmp-data", "iptc-data"
CICP = "stated-cicp"
"""The codes of ITU-T H.273 for the primaries and for the transfer function."""
CHROMATICITIES = "stated-chromaticities"
GAMMA = "stated-gamma"
"""The power that turns tones into light."""
FULL_SHAPE = "full-shape"
"""Height and width as stored, of a photo that may have been decoded smaller."""
SRGB_CODES = 1, 13
MM_PER_INCH = 25.4
"""libvips counts resolution in pixels per millimetre."""


def wrap(upright: Array, fields: dict[str, Any]) -> pyvips.Image:
    """From an array of (height, width, bands)."""
    image = pyvips.Image.new_from_array(np.ascontiguousarray(upright), interpretation="auto")
    return with_fields(image, fields)


def with_fields(image: pyvips.Image, fields: dict[str, Any]) -> pyvips.Image:
    """Each is bytes, or a sequence of numbers. Empty ones are left out."""
    set_fields(image := image.copy(), fields)
    return image


def set_fields(image: pyvips.Image, fields: dict[str, Any]) -> None:
    """The same in place, for an image that nothing else has seen."""
    for name, value in fields.items():
        if value and isinstance(value, bytes):
            image.set_type(pyvips.GValue.blob_type, name, value)
        elif value:
            image.set_type(pyvips.GValue.array_double_type, name, [*map(float, value)])


def field(image: pyvips.Image, name: str) -> Any:
    """None if the image has no such field."""
    return image.get(name) if image.get_typeof(name) else None


def with_dpi(image: pyvips.Image, across: float, down: float) -> pyvips.Image:
    return image.copy(xres=across / MM_PER_INCH, yres=down / MM_PER_INCH)


def unpremultiplied(image: pyvips.Image) -> pyvips.Image:
    """With its colours divided by its alpha, in the same format."""
    white = {"uchar": 255, "ushort": 65535}.get(image.format, 1)
    colours, alpha = image[:-1], image[-1]
    straight = colours * white / alpha  # libvips gives 0 for a division by 0.
    return (straight if white == 1 else straight.rint()).cast(image.format).bandjoin(alpha)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"it has {width} x {height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
