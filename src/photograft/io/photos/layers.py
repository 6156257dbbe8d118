"""Writing a picture in layers, as a Photoshop or an OpenRaster file."""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from photograft.errors import FileError
from photograft.imaging.colour_space import are_alike, quantise
from photograft.io.photos.erasing import erase_hidden
from photograft.io.photos.metadata import dots_per_inch, embedded, has_tags
from photograft.io.photos.write import encode_photo, in_file_profile
from photograft.values import Array, Image

LAYERED_SUFFIXES = (".psd", ".ora")

_LARGEST_PSD = 30_000
_THUMBNAIL = 256


class Layer(NamedTuple):
    name: str
    image: Image
    left: int = 0
    top: int = 0


def encode_layers(layers: Sequence[Layer], merged: Image, suffix: str) -> bytes:
    """Layers from the bottom up, and the picture that they add up to."""
    layers = [layer._replace(image=in_file_profile(layer.image)) for layer in layers]
    merged = in_file_profile(merged)
    return _photoshop(layers, merged) if suffix == ".psd" else _open_raster(layers, merged)


def _open_raster(layers: Sequence[Layer], merged: Image) -> bytes:
    height, width = merged.shape
    root = ElementTree.Element("image", version="0.0.5", w=str(width), h=str(height))
    stack, buffer = ElementTree.SubElement(root, "stack"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def store(name: str, content: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content)  # Undated, so that runs agree.

        store("mimetype", b"image/openraster")
        for number, (name, image, left, top) in reversed(list(enumerate(layers))):
            store(file := f"data/{number}.png", encode_photo(image, ".png"))
            ElementTree.SubElement(stack, "layer", name=name, src=file, x=str(left), y=str(top))
        store("stack.xml", ElementTree.tostring(root, "utf-8", xml_declaration=True))
        store("mergedimage.png", encode_photo(merged, ".png"))
        thumbnail = merged.within(_THUMBNAIL).changed(depth=8, metadata={})
        store("Thumbnails/thumbnail.png", encode_photo(thumbnail, ".png"))
    return buffer.getvalue()


def _photoshop(layers: Sequence[Layer], merged: Image) -> bytes:
    import PIL.Image
    from psd_tools import PSDImage
    from psd_tools.constants import Resource
    from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

    if max(merged.shape) > _LARGEST_PSD:
        raise FileError(f"A PSD file holds {_LARGEST_PSD:,} pixels a side. Use --format ora.")
    psd = PSDImage.frompil(PIL.Image.fromarray(_bands(merged)))
    for name, image, left, top in layers:
        # The name is set afterwards, because only that way stores it as Unicode.
        psd.create_pixel_layer(PIL.Image.fromarray(_bands(image)), top=top, left=left).name = name
    across, down = (round(dpi * 65536) for dpi in dots_per_inch(merged.metadata))
    for key, data in (
        (Resource.ICC_PROFILE, merged.profile),
        (Resource.RESOLUTION_INFO, ResoulutionInfo(across, 1, 1, down, 1, 1)),  # 1 is inches.
    ):
        if data:
            psd.image_resources[key] = ImageResource(key=key, data=data)
    buffer = io.BytesIO()
    psd.low_level.write(buffer)  # `save` would composite the layers again, slowly.
    if not has_tags(merged.metadata):
        return buffer.getvalue()
    is_srgb = are_alike(merged.profile, None)
    return embedded(buffer.getvalue(), merged, is_srgb)


def _bands(image: Image) -> Array:
    pixels = quantise(image.pixels)
    if image.alpha is None:
        return pixels
    erase_hidden(bands := np.dstack([pixels, quantise(image.alpha)]))
    return bands
