"""Colour look-up tables from other programs."""

from pathlib import Path
from typing import Literal

import numpy as np

from photograft.sdk import node
from photograft.values import Array, Image
from photograft_nodes.adjust._cube import Table, read_cube


@node("adjust.lut")
def lut(image: Image, path: Path | None = None, made_for: Literal["srgb", "any"] = "srgb") -> Image:
    """Apply a LUT from a .cube file: 1D, 3D, or 3D after a 1D shaper.

    Most are made for sRGB or Rec. 709, and get such colours whatever the photo's profile. With
    `made_for` on any, it gets the numbers in the photo's file, as one for a log curve needs.
    """
    if path is None:
        return image
    tables = read_cube(path)

    def look_up(pixels: Array) -> Array:
        for table in tables:
            pixels = (_along_curves if table.values.ndim == 2 else _in_cube)(pixels, table)
        return pixels if image.depth == 32 else pixels.clip(0, 1)

    channelwise = tables[-1].values.ndim == 2
    wanted = (image.file_profile or image.profile) if made_for == "any" else None
    if wanted == image.profile:
        return image.mapped(look_up, channelwise)
    changed = image.in_profile(wanted).mapped(look_up, channelwise).in_profile(image.profile)
    return changed.changed(file_profile=image.file_profile)


def _along_curves(pixels: Array, table: Table) -> Array:
    steps = np.diff(table.values, axis=0)
    places = ((pixels - table.low) * (len(steps) / (table.high - table.low))).clip(0, len(steps))
    cells = places.astype(np.int32).clip(0, len(steps) - 1)
    at = cells * 3 + np.arange(3, dtype=np.int32)
    found: Array = table.values.take(at) + steps.take(at) * (places - cells.astype(np.float32))
    return found


def _in_cube(pixels: Array, table: Table) -> Array:
    from photograft_nodes.adjust._cube_kernel import tetrahedral

    size, flat = len(table.values), np.array(pixels, np.float32, order="C").reshape(-1, 3)
    scale = (size - 1) / (table.high - table.low)
    found: Array = tetrahedral(flat, table.values.reshape(-1, 3), size, table.low, scale)
    return found.reshape(pixels.shape)
