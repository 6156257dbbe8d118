"""EXIF, XMP and IPTC, carried from a photo to its result under libvips' field names."""

import re
import struct
from collections.abc import Mapping
from html import escape
from typing import TypeAlias

import pyvips

from photograft.imaging.arrays import Shape

Metadata: TypeAlias = Mapping[str, bytes | str | float]

_KEPT = re.compile(r"exif-data|xmp-data|iptc-data|[xy]res|resolution-unit")
_XMP_ORIENTATION = re.compile(rb"(tiff:Orientation(?:=[\"']|>))\d")
_XMP_THUMBNAILS = re.compile(
    rb"<((?:xmp|xap):Thumbnails|(?:xmp|xap)GImg:image|GImage:Data)>.*?</\1>"
    rb"""|\s(?:(?:xmp|xap)GImg:image|GImage:Data)=(["']).*?\2""",
    re.DOTALL,
)
_EMBEDDED_JPEG = re.compile(rb"\xd8\xff[\xc4\xdb\xe0\xe1\xfe].*?\xff\xd9", re.DOTALL)
_PHOTOSHOP_HEADER = b"Photoshop 3.0\0"
_PHOTOSHOP_THUMBNAILS = (0x0409, 0x040C)


def read_metadata(image: pyvips.Image) -> Metadata:
    """What stays true of an upright, edited photo."""
    fields = {name: image.get(name) for name in image.get_fields() if _KEPT.fullmatch(name)}
    if "exif-data" in fields:
        # Cameras keep previews in their maker notes too. Zeros leave every offset as it is.
        fields["exif-data"] = _EMBEDDED_JPEG.sub(lambda m: bytes(len(m[0])), fields["exif-data"])
    if "xmp-data" in fields:
        upright = _XMP_ORIENTATION.sub(rb"\g<1>1", fields["xmp-data"])
        fields["xmp-data"] = _XMP_THUMBNAILS.sub(b"", upright)
    if fields.get("iptc-data", b"").startswith(_PHOTOSHOP_HEADER):
        fields["iptc-data"] = _without_thumbnails(fields["iptc-data"])
    return fields


def with_metadata(image: pyvips.Image, metadata: Metadata) -> pyvips.Image:
    """An upright image with these fields, and without the unedited photo's thumbnail."""
    image = image.copy()
    kinds: dict[type, int] = {bytes: pyvips.GValue.blob_type, str: pyvips.GValue.refstr_type}
    # Setting EXIF makes libvips unpack it into more fields, so it goes first.
    for name in sorted(metadata, key=lambda name: name != "exif-data"):
        if kind := kinds.get(type(metadata[name])):
            image.set_type(kind, name, metadata[name])
    for name in image.get_fields():
        if name == "jpeg-thumbnail-data" or name.startswith("exif-ifd1-"):
            image.remove(name)
    image.set_type(pyvips.GValue.gint_type, "orientation", 1)
    return image.copy(**{name: metadata[name] for name in ("xres", "yres") if name in metadata})


def updated_exif(metadata: Metadata, shape: Shape) -> bytes | None:
    """The EXIF of a result, for a format that libvips does not write. It has no header.

    Only libvips' savers set the orientation and size and drop the thumbnail, so one is run.
    """
    if "exif-data" not in metadata:
        return None
    blank = with_metadata(pyvips.Image.black(*shape[::-1]), metadata)
    saved = pyvips.Image.pngload_buffer(blank.pngsave_buffer(compression=1, bitdepth=1))
    exif: bytes = saved.get("exif-data")
    return exif.removeprefix(b"Exif\0\0")


def with_exif_in_xmp(metadata: Metadata) -> Metadata:
    """libvips writes no EXIF to a TIFF, so there the date, author and camera go into the XMP."""
    import PIL.Image

    block, packet = metadata.get("exif-data", b""), metadata.get("xmp-data", _EMPTY_XMP)
    assert isinstance(block, bytes) and isinstance(packet, bytes)
    exif, added = PIL.Image.Exif(), ""
    exif.load(block)
    tags = {**exif, **exif.get_ifd(_EXIF_DIRECTORY)}
    for number, (name, template) in _XMP_FOR_EXIF.items():
        if number in tags and name.encode() not in packet:
            text = re.sub(r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3T", _exif_text(tags[number]))
            added += f"<{name}>{template.format(escape(text))}</{name}>"
    if not added:
        return metadata
    description = f'<rdf:Description rdf:about="" {_NAMESPACES}>{added}</rdf:Description></rdf:RDF>'
    return {**metadata, "xmp-data": packet.replace(b"</rdf:RDF>", description.encode(), 1)}


def _exif_text(value: object) -> str:
    """Pillow reads EXIF text as Latin-1, where today's programs write UTF-8."""
    return (
        str(value).encode("latin-1", "replace").decode(errors="replace").replace("\0", " ").strip()
    )


def _without_thumbnails(block: bytes) -> bytes:
    """A JPEG's IPTC lies among Photoshop's resources, each "8BIM", id, name, size and data."""
    kept, start = [_PHOTOSHOP_HEADER], len(_PHOTOSHOP_HEADER)
    while block[start : start + 4] == b"8BIM" and start + 12 <= len(block):
        resource, name_length = struct.unpack_from(">HB", block, start + 4)
        size_at = start + 6 + (name_length + 2) // 2 * 2
        end = size_at + 4 + (int.from_bytes(block[size_at : size_at + 4]) + 1) // 2 * 2
        if resource not in _PHOTOSHOP_THUMBNAILS:
            kept.append(block[start:end])
        start = end
    return b"".join(kept)


_EMPTY_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>'
)
_NAMESPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/" '
    'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/"'
)
_EXIF_DIRECTORY = 34665
_XMP_FOR_EXIF = {
    306: ("xmp:ModifyDate", "{}"),
    36867: ("exif:DateTimeOriginal", "{}"),
    271: ("tiff:Make", "{}"),
    272: ("tiff:Model", "{}"),
    315: ("dc:creator", "<rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq>"),
    33432: (
        "dc:rights",
        '<rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt>',
    ),
}
