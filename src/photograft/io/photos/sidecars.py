"""XMP files beside a photo, which say what was changed after it was taken."""

import re
from collections.abc import Sequence
from pathlib import Path

from photograft.io.photos.mention import mention
from photograft.io.photos.tags import Tags
from photograft.paths import as_spelled

_ENDS = "xmp", "XMP"
_LARGEST = 64 * 2**20
_VALUE = rb"""\s*(?:=\s*["']|>)\s*"""
_OWNER = re.compile(
    rb":SidecarForExtension%s\.?(\w+)|:(?:RawFileName|DerivedFrom)%s[^\"'<]*\.(\w+)\s*[\"'<]"
    % (_VALUE, _VALUE)
)
"""Where Lightroom, Camera Raw and darktable say which kind of file a sidecar is for."""
_SAME_KIND = {"jpeg": "jpg", "jpe": "jpg", "tiff": "tif", "heif": "heic"}
_ORIENTATION = re.compile(rb"tiff:Orientation%s([1-8])\b" % _VALUE)
_EDITED = re.compile(
    r"Xmp|Iptc|Exif\.Image\.(Artist|Copyright|ImageDescription)|Exif\.GPSInfo\.(?!.*Stamp)"
)
_RATING = re.compile(r"Exif\.Image\.Rating|Xmp\.MicrosoftPhoto\.Rating")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d:\d\d)(:\d\d)?(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?")
_DATES = {
    "Original": ("Xmp.exif.DateTimeOriginal", "Xmp.photoshop.DateCreated"),
    "Digitized": ("Xmp.exif.DateTimeDigitized", "Xmp.xmp.CreateDate"),
}
"""By how the names of EXIF's tags end, the properties that say the same."""


def sidecars_of(photo: Path) -> tuple[bytes, ...]:
    """The content of Lightroom's IMG_1.xmp, and then of darktable's and digiKam's IMG_1.CR3.xmp.

    The first is passed over if it says that it is for another file, as for the RAW beside a JPEG.
    """
    found = []
    for stem in dict.fromkeys((photo.stem, photo.name)):
        for sidecar in (as_spelled(photo.parent / f"{stem}.{end}") for end in _ENDS):
            try:
                if sidecar.is_file():
                    with sidecar.open("rb") as file:
                        content = file.read(_LARGEST)
                    found += [content] if stem == photo.name or _is_for(content, photo) else []
                    break
            except OSError as error:
                mention(f"The sidecar {sidecar} is passed over: {error.strerror}.")
    return tuple(found)


def possible_sidecars(photo: Path) -> list[Path]:
    return [photo.parent / f"{stem}.{end}" for stem in (photo.stem, photo.name) for end in _ENDS]


def orientation_by(sidecars: Sequence[bytes]) -> int | None:
    """It takes the place of the file's own."""
    return next((int(m[1]) for each in sidecars[::-1] if (m := _ORIENTATION.search(each))), None)


def sidecar_orientation(photo: Path) -> int | None:
    """The EXIF orientation that an XMP file beside a photo puts in place of its own, if any.

    Parameters
    ----------
    photo
        The photo's file, which is not read.
    """
    return orientation_by(sidecars_of(photo))


def with_sidecar(tags: Tags, sidecar: Tags) -> Tags:
    """A sidecar is newer than the file. Exiv2 gives its properties as EXIF and IPTC too."""
    if sidecar.text("Xmp.xmp.Rating"):
        tags = tags.without(_RATING)
    if sidecar.text("Xmp.exif.GPSLatitude"):  # The old altitude and bearing are another place's.
        tags = tags.without(re.compile(r"Exif\.GPSInfo\.(?!.*Stamp)|Xmp\.exif\.GPS"))
    newer = sidecar.only(lambda datum: _EDITED.match(datum.key()))
    for which, keys in _DATES.items():
        # Exiv2's own conversion would move the date into this machine's time zone.
        if date := next(filter(None, (_DATE.match(sidecar.text(key)) for key in keys)), None):
            year, month, day, minutes, seconds, fraction, zone = date.groups()
            local = f"{year}:{month}:{day} {minutes}{seconds or ':00'}"
            if local != tags.text(f"Exif.Photo.DateTime{which}"):
                stale = "|".join(map(re.escape, (f"Exif.Photo.SubSecTime{which}", *keys)))
                tags = tags.without(re.compile(stale))
            zone = "+00:00" if zone == "Z" else zone
            parts = {"DateTime": local, "SubSecTime": fraction, "OffsetTime": zone}
            for tag, text in parts.items():
                if text:
                    newer.exif[f"Exif.Photo.{tag}{which}"] = text
    camera = sidecar.only(lambda datum: datum.key() in ("Exif.Image.Make", "Exif.Image.Model"))
    return camera.updated(tags).updated(newer)


def _is_for(sidecar: bytes, photo: Path) -> bool:
    """What Lightroom states outright counts first. The other names may be those of a source."""
    if not (stated := sorted(_OWNER.findall(sidecar), reverse=True)):
        return True
    outright, by_name = (name.decode().lower() for name in stated[0])
    own, kind = photo.suffix[1:].lower(), outright or by_name
    if _SAME_KIND.get(kind, kind) == _SAME_KIND.get(own, own):
        return True
    others = (photo.with_suffix(f".{each}") for each in (kind, kind.upper()))
    return not outright and not any(as_spelled(other).exists() for other in others)
