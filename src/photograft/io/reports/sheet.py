"""Contact sheets: captioned pictures in a grid."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from photograft.errors import FileError
from photograft.imaging.colour_space import quantise
from photograft.io.atomic import write_atomically
from photograft.io.photos.decode import decode
from photograft.io.photos.formats.fields import XMP, field
from photograft.io.photos.read import decoding, read_bytes
from photograft.io.photos.write import encode_photo
from photograft.values import Array, Image, Shape

_SIGNATURE = b"photograft contact sheet"
_SIGNED = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="%s"/>'
    b"</rdf:RDF></x:xmpmeta>" % _SIGNATURE
)
_GAP, _CAPTION = 10, 26
_GROUND, _INK = (29, 31, 35), (205, 208, 214)


def write_sheet(
    path: Path, pictures: Sequence[tuple[str, Image]], columns: int, cell: Shape = (340, 480)
) -> None:
    """Write a contact sheet. An earlier sheet is replaced, and nothing else is.

    Parameters
    ----------
    path
        Its suffix names the format.
    pictures
        Each with its caption.
    columns
        How many stand in a row.
    cell
        Height and width, in pixels, that each picture is fitted into.
    """
    import PIL.Image
    from PIL import ImageDraw, ImageFont, ImageOps

    if path.exists() and not _is_a_sheet(path):
        raise FileError(f"{path} exists and is not a contact sheet, so it is not replaced.")
    across, down = cell[1] + _GAP, cell[0] + _CAPTION + _GAP
    rows = -(-len(pictures) // columns)
    sheet = PIL.Image.new("RGB", (columns * across + _GAP, rows * down + _GAP), _GROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for index, (caption, image) in enumerate(pictures):
        image = image.within(max(cell))
        opacity = np.ones(image.shape) if image.alpha is None else image.alpha
        tile = PIL.Image.fromarray(quantise(np.dstack([image.srgb(), opacity])))
        tile = ImageOps.contain(tile, cell[::-1], PIL.Image.Resampling.LANCZOS)
        left, bottom = _GAP + index % columns * across, _GAP + index // columns * down + cell[0]
        sheet.paste(PIL.Image.fromarray(_chequers(tile.size[::-1])), (left, bottom - tile.height))
        sheet.paste(tile, (left, bottom - tile.height), tile)
        while pen.textlength(caption := caption.replace("\n", " "), font) > cell[1]:
            caption = caption[:-4] + "..."
        pen.text((left, bottom + 5), caption, _INK, font)
    signed = Image.from_array(np.asarray(sheet), metadata={XMP: _SIGNED})
    write_atomically(path, encode_photo(signed, path.suffix))


def _chequers(shape: Shape) -> Array:
    """What shows through transparency. On the sheet's own ground, a dark cut-out would vanish."""
    rows, columns = np.indices(shape) // 10
    return np.where((rows + columns) % 2, np.uint8(214), np.uint8(242))


def _is_a_sheet(path: Path) -> bool:
    """By the packet's text, since release 0.1.0 signed in a place that is no XMP property."""
    with decoding(str(path)):
        return _SIGNATURE in (field(decode(read_bytes(path), str(path)).header, XMP) or b"")
