"""Camera RAW."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import pyvips
import rawpy

from photograft.io.photos.formats.fields import CICP, SRGB_CODES, check_size, wrap


@contextmanager
def opened(data: bytes) -> Iterator[rawpy.RawPy]:
    """Its errors are ValueErrors in plain words."""
    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            check_size(raw.sizes.width, raw.sizes.height)
            yield raw
    except rawpy.LibRawFileUnsupportedError as error:
        raise ValueError("it is not a RAW file of a camera that LibRaw knows") from error
    except rawpy.LibRawError as error:
        cause = error.args[0] if error.args else b"unknown error"
        text = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        raise ValueError(f"it is damaged or cut short (LibRaw: {text})") from error


def decode_raw(data: bytes) -> pyvips.Image:
    """The sensor's saturation becomes white, so the frames of one shoot keep their exposures."""
    with opened(data) as raw:
        pixels = raw.postprocess(
            use_camera_wb=True,
            output_bps=16,
            gamma=(2.4, 12.92),
            no_auto_bright=True,
            adjust_maximum_thr=0,  # Or else each frame's brightest pixel would set its white.
        )
    return wrap(pixels, {CICP: SRGB_CODES})
