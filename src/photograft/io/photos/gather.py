"""Collecting all that is known of a photo: from its file, and from its sidecars."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyvips

from photograft.io.photos.formats.fields import EXIF, IPTC, XMP, field
from photograft.io.photos.mention import mention
from photograft.io.photos.sidecars import with_sidecar
from photograft.io.photos.tags import Tags, using_exiv2

_WITHOUT_METADATA = b"BM", b"GIF8", b"v/1\x01", b"\xff\x0a"
_XMP_TAG, _IPTC_TAG = 700, 33723
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"


def may_have_tags(data: bytes, source: pyvips.Image) -> bool:
    """False if Exiv2 need not even be loaded."""
    if data.startswith(b"\xff\xd8"):
        return any(source.get_typeof(name) for name in (EXIF, XMP, IPTC))
    return not data.startswith(_WITHOUT_METADATA)


def gather(data: bytes, name: str, source: pyvips.Image, sidecars: Sequence[bytes]) -> Tags:
    """What cannot be read is mentioned, and the rest is given. Use it inside `using_exiv2`."""
    tags = _embedded(data, name, source) if may_have_tags(data, source) else Tags.none()
    with forgiving(f"Some metadata of {name} cannot be read"):
        if len((extension := _extension(data, tags)).xmp):
            tags = extension.updated(tags)
        if len(tags.iptc):
            tags.iptc = _in_utf8(tags.iptc)
            tags = tags.iptc_as_xmp().updated(tags)  # WebP and AVIF hold no IPTC.
    for sidecar in sidecars:
        with forgiving(f"A sidecar of {name} cannot be read"):
            tags = with_sidecar(tags, Tags.of_file(sidecar.lstrip()))
    return tags


@contextmanager
def forgiving(trouble: str) -> Iterator[None]:
    """Metadata never fails a photo."""
    with using_exiv2() as losses:
        try:
            yield
        except Exception as error:
            losses.append(getattr(error, "message", "") or str(error))
    if losses:
        mention(f"{trouble}, and is left out: {losses[0].strip().rstrip('.')}.")


def _embedded(data: bytes, name: str, source: pyvips.Image) -> Tags:
    """From the whole file if Exiv2 can read it, and else from each block that the decoder found."""
    import exiv2

    tags, trouble = Tags.none(), f"Some metadata of {name} cannot be read"
    blocks = [(read, field(source, kind)) for kind, read in _BLOCK_READERS.items()]
    if data.startswith((b"II+", b"MM\0+")):
        blocks.append((Tags.of_big_tiff, data))
    blocks = [(read, block) for read, block in blocks if block]
    with forgiving(trouble):
        try:
            return Tags.of_file(data)
        except exiv2.Exiv2Error as error:
            if not blocks and error.code != exiv2.ErrorCode.kerMemoryContainsUnknownImageType:
                raise
    for read, block in blocks:
        with forgiving(trouble):
            tags = tags.updated(read(block))
    return tags


def _iptc_block(block: bytes) -> Tags:
    """Exiv2 reads only whole files, so it is given one."""
    import tifffile

    tag = _IPTC_TAG, tifffile.DATATYPE.UNDEFINED, len(block), block
    tifffile.imwrite(file := io.BytesIO(), shape=(1, 1), dtype="uint8", extratags=[tag])
    return Tags((), Tags.of_file(file.getvalue()).iptc, ())


_BLOCK_READERS: dict[str, Callable[[bytes], Tags]] = {
    EXIF: lambda block: Tags.of_file(block.removeprefix(b"Exif\0\0")),
    XMP: Tags.of_packet,
    IPTC: _iptc_block,
}


def _extension(data: bytes, tags: Tags) -> Tags:
    """XMP that Exiv2 leaves unread: an RW2's, and what overflows a JPEG's first segment."""
    for datum in tags.exif:
        if (datum.groupName(), datum.tag()) == ("PanasonicRaw", _XMP_TAG):
            return Tags.of_packet(bytes(map(int, datum.toString().split())))
    if not (data.startswith(b"\xff\xd8") and (digest := tags.text("Xmp.xmpNote.HasExtendedXMP"))):
        return Tags.none()
    from PIL.JpegImagePlugin import JpegImageFile

    start = _EXTENDED_XMP + digest.encode()
    segments = (content for _, content in JpegImageFile(io.BytesIO(data)).applist)
    # After the name of the whole come its length and this part's place in it.
    parts = sorted(each.removeprefix(start) for each in segments if each.startswith(start))
    return Tags.of_packet(b"".join(part[8:] for part in parts)) if parts else Tags.none()


def _in_utf8(iptc: Any) -> Any:
    """IPTC often names no character set. What is not valid UTF-8 is taken as Windows-1252."""
    import exiv2

    for datum in iptc:
        if datum.typeId() == exiv2.TypeId.string:
            text = datum.toString().encode(errors="surrogateescape")
            try:
                text.decode()
            except UnicodeDecodeError:
                datum.setValue(text.decode("cp1252", "replace"))
    iptc["Iptc.Envelope.CharacterSet"] = "\x1b%G"
    return iptc
