"""A file's pixels in memory, with what the file states of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyvips
from pyvips.vimage import FORMAT_TO_TYPESTR

from photograft.imaging.arrays import Array
from photograft.io.photos.formats.fields import CHROMATICITIES, CICP, GAMMA, ICC, field, wrap


@dataclass(frozen=True)
class Decoded:
    pixels: Array
    """The file's own numbers, as (height, width, bands)."""
    header: pyvips.Image
    """For its fields alone. Its pixels may not be there to read a second time."""

    @classmethod
    def of(cls, image: pyvips.Image) -> Self:
        """Computed on libvips's threads."""
        # NumPy asks the system for large pages, which fill three times as fast as libvips's own.
        pixels = np.empty((image.height, image.width, image.bands), FORMAT_TO_TYPESTR[image.format])
        image.write(pyvips.Image.new_from_array(pixels))
        return cls(pixels, image)

    def image(self) -> pyvips.Image:
        """The pixels for libvips to work on, with what is stated of their colours."""
        stated = {name: field(self.header, name) for name in (ICC, CICP, CHROMATICITIES, GAMMA)}
        return wrap(self.pixels, stated).copy(interpretation=self.header.interpretation)
