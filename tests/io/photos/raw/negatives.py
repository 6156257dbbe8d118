"""DNG files of known scenes, written without photograft."""

import io
import struct

import numpy as np
import tifffile

from tests.io.photos.cameras import saved

XYZ_TO_SRGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
FROM_XYZ = np.array(
    [[0.6461, -0.1164, -0.0857], [-0.3825, 1.1597, 0.2534], [-0.0416, 0.154, 0.6039]]
)
"""A Canon's matrix."""
DAYLIGHT = 0.9505, 1, 1.0890
SHAPE = 96, 128
GREY = np.full((*SHAPE, 3), 0.18)
RAMP = np.geomspace(0.004, 0.9, SHAPE[1])[None, :, None] * np.ones((*SHAPE, 3))


def ratios(code, *values, signed=False):
    pairs = [n for value in np.ravel(values) for n in (round(value * 10_000), 10_000)]
    return code, "2i" if signed else "2I", len(pairs) // 2, pairs


def opcodes(code, *listed):
    parts = (struct.pack(">4I", kind, 0x1030000, 1, len(body)) + body for kind, body in listed)
    block = struct.pack(">I", len(listed)) + b"".join(parts)
    return code, 7, len(block), block


def negative(
    scene,
    *tags,
    lit_by=DAYLIGHT,
    as_shot=None,
    clips_at=1,
    falloff=1,
    preview=None,
    names=("A", "B"),
):
    """`scene` is in linear sRGB, where 1 saturates the green channel. The lights are XYZ."""
    neutral, seen = FROM_XYZ @ (as_shot or lit_by), FROM_XYZ @ lit_by
    from_srgb = FROM_XYZ @ np.linalg.inv(XYZ_TO_SRGB)
    camera = scene @ (from_srgb / from_srgb.sum(axis=1, keepdims=True)).T * seen / seen[1] * falloff
    rows, columns = np.indices(scene.shape[:2])
    mosaic = camera[rows, columns, rows % 2 + columns % 2].clip(0, clips_at)
    first = [
        (271, "s", 0, names[0]),
        (272, "s", 0, names[1]),
        (50706, "B", 4, (1, 4, 0, 0)),
        ratios(50721, FROM_XYZ, signed=True),
        ratios(50728, neutral / neutral[1]),
        (50778, "H", 1, 21),
    ]
    own = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 16383), *tags]
    levels, plain = np.rint(mosaic * 16383).astype(np.uint16), {"metadata": None}
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        if preview is not None:
            options = {"subfiletype": 1, "subifds": 1, "rowsperstrip": len(preview), **plain}
            writer.write(preview, photometric="rgb", extratags=first, **options)
        writer.write(levels, photometric="cfa", extratags=own + first * (preview is None), **plain)
    if preview is not None and preview.shape[1] > SHAPE[1]:  # A large one is a JPEG.
        place = {"StripOffsets": file.seek(0, io.SEEK_END)}
        place["StripByteCounts"] = file.write(saved(preview, quality=95))
        file.seek(0)
        stored = tifffile.TiffFile(file, mode="r+").pages.first.tags
        for name, value in (place | {"Compression": 7, "PhotometricInterpretation": 6}).items():
            stored[name].overwrite(value)
    return file.getvalue()
