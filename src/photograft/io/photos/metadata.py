"""What a photo says of itself, carried to its result.

An image's `metadata` has these entries, each only if there is something to say:

- "tags": EXIF and IPTC, as an Exiv2 file of nothing else (.exv).
- "xmp-data": the XMP packet.
- "xres", "yres": pixels per millimetre.
- "frame": the size of the upright photo, if its regions can still be placed. See `Image.reframed`.
- "orientation": EXIF's, if the photo was turned upright. Regions go by the pixels as stored.
- "anonymous": that the people in it are hidden. See `Image.anonymised`.
- "development", "optics": how a RAW file was developed and shot. No result holds them.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import pyvips

from photograft.imaging.arrays import Shape
from photograft.io.photos.face_regions import with_regions_moved
from photograft.io.photos.formats.fields import (
    EXIF,
    FULL_SHAPE,
    MM_PER_INCH,
    XMP,
    field,
    with_fields,
)
from photograft.io.photos.gather import forgiving, gather, may_have_tags
from photograft.io.photos.mention import mention
from photograft.io.photos.orientation import UPRIGHT, orientation_of
from photograft.io.photos.outdated import (
    OF_THE_FRAME,
    OF_THE_SIZE,
    is_maker_note,
    still_true,
)
from photograft.io.photos.public import is_public, names_no_one_shown
from photograft.io.photos.sidecars import orientation_by
from photograft.io.photos.tags import Tags, numbers, property_of, using_exiv2
from photograft.values import Image, PhotoMap

Metadata: TypeAlias = Mapping[str, bytes | str | float]

_TAGS, _FRAME, _ORIENTATION, _ANONYMOUS = "tags", "frame", "orientation", "anonymous"
_DEFAULT_DPI = 72
_LEAST_DPI = 26
"""Less is no resolution but a writer's placeholder, such as 1 per inch or 1 per millimetre."""
_JPEG_SEGMENT = 65_000
_HISTORY = "Xmp.photoshop.DocumentAncestors", "Xmp.xmpMM."
_PANORAMA_PIXELS = "Xmp.GPano.CroppedArea", "Xmp.GPano.FullPano"


class Described(NamedTuple):
    metadata: Metadata
    exif: Mapping[str, str]
    """The file's own standard EXIF as text, by the names of its tags."""


def read_metadata(
    data: bytes, name: str, source: pyvips.Image, sidecars: Sequence[bytes] = ()
) -> Described:
    """What stays true of a photo once it is upright and edited. `source` is it decoded."""
    metadata: dict[str, bytes | str | float] = {}
    exif: dict[str, str] = {}
    if sidecars or may_have_tags(data, source):
        with forgiving(f"The metadata of {name} cannot be read"):
            tags = gather(data, name, source, sidecars)
            exif = {
                datum.tagName(): datum.toString()
                for datum in tags.exif
                if datum.groupName() in ("Image", "Photo", "Iop") and datum.size() < 100
            }
            metadata |= _packed(still_true(tags))
    if metadata:
        height, width = field(source, FULL_SHAPE) or (source.height, source.width)
        metadata[_FRAME] = f"{height:.0f} {width:.0f}"
        if (orientation := orientation_by(sidecars) or orientation_of(exif)) != 1:
            metadata[_ORIENTATION] = str(orientation)
    return Described({**metadata, **_resolution(source, exif)}, exif)


def without_location(metadata: Metadata) -> Metadata:
    """With only the tags that are known not to say where the photo was taken."""
    if not has_tags(metadata):
        return metadata
    with using_exiv2():
        tags = _unpacked(metadata).only(is_public)
        rest = {name: value for name, value in metadata.items() if name not in (_TAGS, XMP)}
        return {**rest, **_packed(tags)}


def exif_of(metadata: Metadata) -> dict[str, str]:
    """The standard EXIF tags that a photo carries, as text, by names such as "FNumber".

    Parameters
    ----------
    metadata
        An image's.

    Examples
    --------
    >>> exif_of({})
    {}
    """
    with using_exiv2():
        standard = (d for d in _unpacked(metadata).exif if d.groupName() in ("Image", "Photo"))
        return {datum.tagName(): datum.toString() for datum in standard if datum.size() < 200}


def dots_per_inch(metadata: Metadata) -> tuple[float, float]:
    """Across and down."""
    across, down = (  # PNG counts whole pixels per metre, which makes 300 into 299.9994.
        round(float(metadata.get(axis, 0)) * MM_PER_INCH, 1) or _DEFAULT_DPI
        for axis in ("xres", "yres")
    )
    return across, down


def has_tags(metadata: Metadata) -> bool:
    return _TAGS in metadata or XMP in metadata


def embedded(content: bytes, image: Image, is_srgb: bool) -> bytes:
    """A JPEG, PNG, TIFF, WebP or PSD file with an image's metadata, brought up to date."""
    with forgiving("Some metadata cannot be written into a result"):
        tags = _up_to_date(image, is_srgb)
        return (_for_jpeg(tags) if content.startswith(b"\xff\xd8") else tags).written_into(content)
    return content


def with_blocks(wrapped: pyvips.Image, image: Image, is_srgb: bool) -> pyvips.Image:
    """For AVIF, which Exiv2 cannot write: an image's pixels with its metadata, for libvips."""
    blank = pyvips.Image.black(1, 1).pngsave_buffer(keep="none")
    carrier = embedded(blank, image, is_srgb)
    loaded = pyvips.Image.pngload_buffer(carrier)
    return with_fields(wrapped, {name: field(loaded, name) for name in (EXIF, XMP)})


def _packed(tags: Tags) -> dict[str, bytes]:
    import exiv2

    packed = {XMP: tags.packet()} if len(tags.xmp) else {}
    if len(tags.exif) or len(tags.iptc):
        binary = Tags(tags.exif, tags.iptc, exiv2.XmpData(), tags.byte_order)
        if sum(datum.size() + 12 for datum in tags.exif) > _JPEG_SEGMENT:
            binary = binary.only(lambda datum: not is_maker_note(datum))  # A RAW's can be huge.
        packed[_TAGS] = binary.written_into()
    return packed


def _unpacked(metadata: Metadata) -> Tags:
    binary, packet = metadata.get(_TAGS), metadata.get(XMP)
    tags = Tags.of_file(binary) if isinstance(binary, bytes) else Tags.none()
    if isinstance(packet, bytes):
        tags.xmp = Tags.of_packet(packet).xmp
    return tags


def _resolution(source: pyvips.Image, exif: Mapping[str, str]) -> Metadata:
    """The container's, or else EXIF's."""
    unit = {"2": MM_PER_INCH, "3": 10}.get(exif.get("ResolutionUnit", "2"))
    in_exif = (
        [n / unit for axis in "XY" for n in numbers(exif, f"{axis}Resolution")] if unit else []
    )
    is_bare_ratio = not unit and field(source, "vips-loader") == "tiffload_buffer"
    for stated in ([] if is_bare_ratio else [source.xres, source.yres], in_exif):
        if len(stated) == 2 and min(stated) * MM_PER_INCH >= _LEAST_DPI and max(stated) < 10_000:
            return {"xres": stated[0], "yres": stated[1]}
    return {}


def _up_to_date(image: Image, is_srgb: bool) -> Tags:
    metadata, shape, tags = image.metadata, image.shape, _unpacked(image.metadata)
    if _ANONYMOUS in metadata:
        tags = tags.only(names_no_one_shown)
    frame = tuple(map(int, str(metadata.get(_FRAME, "")).split()))
    moved = UPRIGHT.get(int(metadata.get(_ORIENTATION, 1)), PhotoMap()).then(image.photo_map)
    if frame and not moved.is_identity:
        tags = with_regions_moved(tags.without(OF_THE_SIZE), moved, shape)
    elif frame != shape:
        tags = tags.without(OF_THE_SIZE)
        scale = max(shape) / max(frame, default=1)
        if frame and all(
            abs(new - old * scale) <= 1 for new, old in zip(shape, frame, strict=True)
        ):
            _rescale_regions(tags, shape, scale)
        else:
            tags = tags.without(OF_THE_FRAME)
    across, down = dots_per_inch(metadata)
    for key, value in {
        "Image.Orientation": 1,
        "Image.XResolution": f"{round(across * 10)}/10",
        "Image.YResolution": f"{round(down * 10)}/10",
        "Image.ResolutionUnit": 2,
        "Photo.PixelXDimension": shape[1],
        "Photo.PixelYDimension": shape[0],
        "Photo.ColorSpace": 1 if is_srgb else 0xFFFF,  # "Uncalibrated": see the profile.
    }.items():
        tags.exif[f"Exif.{key}"] = str(value)
    for key, version in {"ExifVersion": b"0232", "FlashpixVersion": b"0100"}.items():
        if not tags.text(key := f"Exif.Photo.{key}"):  # EXIF is not valid without them.
            tags.exif[key] = " ".join(map(str, version))
    return tags


def _rescale_regions(tags: Tags, shape: Shape, scale: float) -> None:
    """Face regions are fractions already. A panorama's place on its sphere is in pixels."""
    for datum in tags.xmp:
        key, text = datum.key(), datum.toString()
        if key.endswith(("AppliedToDimensions/stDim:w", "CroppedAreaImageWidthPixels")):
            datum.setValue(str(shape[1]))
        elif key.endswith(("AppliedToDimensions/stDim:h", "CroppedAreaImageHeightPixels")):
            datum.setValue(str(shape[0]))
        elif text.isdecimal() and (key.startswith(_PANORAMA_PIXELS) or _in_pixels(tags, key)):
            datum.setValue(str(round(int(text) * scale)))


def _in_pixels(tags: Tags, key: str) -> bool:
    """Whether it is a coordinate of one of IPTC's regions that counts in pixels."""
    boundary, found, _ = key.partition("RegionBoundary/")
    units = (f"{boundary}{found}{prefix}:rbUnit" for prefix in ("iptcExt", "Iptc4xmpExt"))
    return bool(found) and "pixel" in map(tags.text, units)


def _for_jpeg(tags: Tags) -> Tags:
    """Until the XMP fits a JPEG's segment, its editing history goes, and then what is largest."""
    tags.exif["Exif.Image.YCbCrPositioning"] = "1"
    tags.exif["Exif.Photo.ComponentsConfiguration"] = "1 2 3 0"
    while len(tags.xmp) and len(tags.packet()) > _JPEG_SEGMENT:
        sizes: Counter[str] = Counter()
        for datum in tags.xmp:
            sizes[property_of(datum)] += datum.size() + len(datum.key())
        largest = max(
            sizes, key=lambda key: (key.startswith(_HISTORY) and sizes[key] > 1000, sizes[key])
        )
        if not largest.startswith(_HISTORY):
            mention(f"{largest} is too long for a JPEG, and is left out.")
        tags = tags.only(lambda datum: property_of(datum) != largest)  # noqa: B023
    return tags
