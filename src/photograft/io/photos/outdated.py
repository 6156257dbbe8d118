"""Which tags describe the old file's pixels or geometry."""

import re
from collections.abc import Iterator
from typing import Any

from photograft.io.photos.tags import Tags

_OF_THE_PIXELS = (
    "ImageWidth|ImageLength|ImageHeight|Pixel[XY]Dimension|RelatedImage|Orientation|BitsPerSample"
    "|Compress|PhotometricInterpretation|SamplesPerPixel|PlanarConfiguration|YCbCr|CFAPattern"
    "|ComponentsConfiguration|[XY]Resolution|ResolutionUnit|ColorSpace|Gamma|TransferFunction"
    "|WhitePoint|PrimaryChromaticities|ReferenceBlackWhite|Interoperability|NativeDigest"
)
_OF_THE_FILE = re.compile(
    rf"(Exif\.Photo|Xmp\.(tiff|exif|exifEX))\.({_OF_THE_PIXELS})"
    r"|Exif\.(Iop|Thumbnail|Sub|Image\d|MpfInfo|PanasonicRaw|.*(Preview|Thumbnail))"
    r"|Iptc\.(Application2\.(Preview|ImageOrientation|ImageType|Rasterized)|Envelope\.File)"
    r"|Xmp\.(xmp\.Thumbnails|dc\.format|xmpMM\.InstanceID|darktable\.(?!colorlabels))"
    r"|Xmp\.dcterms\.[Pp]rovenance"  # It points to Content Credentials, which sign the old pixels.
    r"|Xmp\.photoshop\.(ColorMode|ICCProfile|TextLayers|SidecarForExtension|\w+Digest)"
)
_NAMESPACES_OF_THE_FILE = re.compile(
    r"ns\.google\.com/photos/(?!1\.0/panorama)"  # Motion photos, depth maps, the unedited copy.
    r"|hdr-?gain-?map|ns\.apple\.com/(pixeldatainfo|depth|portrait|semantic)"
    r"|ns\.(xiaomi|oplus|samsung)\.com/photos"
    r"|camera-raw-(saved-)?settings|ns\.dxo\.com"  # Another program would apply them again.
    r"|ns\.adobe\.com/xmp/note|ns\.adobe\.com/xap/1\.0/g/img",
    re.IGNORECASE,
)
_OF_THE_PHOTO = re.compile(
    "Make$|Model$|Software|DateTime$|Artist|Copyright|ImageDescription|DocumentName|HostComputer"
    "|Rating|XP[A-Z]|CameraSerialNumber"
)
"""The only tags to keep of the first directory, where a TIFF or a RAW has hundreds of its own."""
_LAYOUT_AS_DESCRIPTION = '{"shape"', "ImageJ=", "<?xml"
_EMBEDDED_JPEG = re.compile(r" 216 255 (196|219|224|225|254) ")
"""A JPEG's first bytes, as Exiv2 prints binary values."""

OF_THE_FRAME = re.compile(
    r"Xmp\.(mwg-rs\.|MP\.Region|iptcExt\.ImageRegion|acdsee-rs\.|apple-fi\.|GPano\.|GSpherical\.)"
)
"""Places in the picture, which hold at any size but are elsewhere after a crop or a turn."""
OF_THE_SIZE = re.compile(
    r"(Exif\.Photo|Xmp\.exif)\.(SubjectArea|SubjectLocation|FocalPlane(.Res|Res))|Exif\.\w+\..*Face"
)
"""What is counted in the old file's pixels."""


def still_true(tags: Tags) -> Tags:
    """What holds for any edit that keeps the frame."""
    import exiv2

    def holds(datum: Any) -> bool:
        family, group, _ = (key := datum.key()).split(".", 2)
        if _OF_THE_FILE.match(key):
            return False
        if family == "Xmp":
            return not _NAMESPACES_OF_THE_FILE.search(exiv2.XmpProperties.ns(group))
        return family == "Iptc" or (group != "Image" and not _holds_a_picture(datum))

    kept = tags.only(holds)
    for key, value in _first_directory(tags):
        if kept.exif.findKey(key) == kept.exif.end():
            kept.exif.add(key, value)
    return kept


def is_maker_note(datum: Any) -> bool:
    if datum.familyName() != "Exif":
        return False
    is_standard = datum.groupName() in ("Image", "Photo", "GPSInfo")
    return not is_standard or datum.tagName() == "MakerNote"


def _first_directory(tags: Tags) -> Iterator[tuple[Any, Any]]:
    """Keys and values. Some RAW formats keep the exposure there, which moves to its usual place."""
    import exiv2

    for datum in tags.exif:
        if datum.groupName() not in ("Image", "PanasonicRaw"):
            continue
        key = exiv2.ExifKey(datum.tag(), "Image")
        if not _OF_THE_PHOTO.match(key.tagName()):
            key = exiv2.ExifKey(datum.tag(), "Photo")
            if key.tagName().startswith("0x") or _OF_THE_FILE.match(key.key()):
                continue
        if not datum.toString().startswith(_LAYOUT_AS_DESCRIPTION):
            yield key, datum.value()


def _holds_a_picture(datum: Any) -> bool:
    """Cameras keep previews of the unedited photo in their maker notes."""
    return datum.size() > 200 and bool(_EMBEDDED_JPEG.search(datum.toString()))
