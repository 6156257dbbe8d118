"""EXIF, IPTC and XMP in any container, through Exiv2."""

import io
import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

_LOCK = threading.RLock()
_COMPACT = 0x840
"""Exiv2's flags for a packet with attributes and without white space, as it writes a JPEG's."""
_LOSS = re.compile(r"Failed to decode|[Dd]irectory (Image|Photo|GPSInfo)\b(?!.*(next|[Ss]trip))")
"""Among Exiv2's complaints, most of which are about maker notes, those that cost the user."""


class _Losses(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if _LOSS.search(message := record.getMessage()):
            self.messages.append(message)


@contextmanager
def using_exiv2() -> Iterator[list[str]]:
    """One thread at a time, as its XMP toolkit needs. The list fills with what it cannot read."""
    logger, losses = logging.getLogger("exiv2"), _Losses()
    with _LOCK:
        logger.propagate = False
        logger.setLevel(logging.WARNING)
        outer, logger.handlers = logger.handlers, [losses]
        try:
            yield losses.messages
        finally:
            logger.handlers = outer


@dataclass
class Tags:
    """Exiv2's three containers. Use them inside `using_exiv2`. Each keeps its file alive."""

    exif: Any
    iptc: Any
    xmp: Any
    byte_order: Any = None
    """That of the EXIF, which a maker note may depend on."""

    @classmethod
    def none(cls) -> "Tags":
        import exiv2

        return cls(exiv2.ExifData(), exiv2.IptcData(), exiv2.XmpData())

    @classmethod
    def of_file(cls, data: bytes) -> "Tags":
        """Raises Exiv2's error for a container that it does not know."""
        file = _opened(data)
        return cls(file.exifData(), file.iptcData(), file.xmpData(), file.byteOrder())

    @classmethod
    def of_packet(cls, packet: bytes) -> "Tags":
        import exiv2

        file = exiv2.ImageFactory.create(exiv2.ImageType.jpeg)
        file.setXmpPacket(packet.strip(b"\0 \r\n").decode(errors="replace"))
        return cls((), (), file.xmpData())

    @classmethod
    def of_big_tiff(cls, data: bytes) -> "Tags":
        """Its EXIF. Exiv2 does not know this container."""
        import exiv2
        import tifffile

        tags, stored = cls.none(), tifffile.TiffFile(io.BytesIO(data)).pages.first.tags
        groups = {
            "Image": {tag.name: tag.value for tag in stored if isinstance(tag.value, str)},
            "Photo": stored.valueof("ExifTag", {}),
            "GPSInfo": stored.valueof("GPSTag", {}),
        }
        for group, values in groups.items():
            for name, value in values.items():
                with suppress(exiv2.Exiv2Error):  # The two libraries name a few tags differently.
                    key = exiv2.ExifKey(f"Exif.{group}.{name}")
                    if isinstance(value, bytes | tuple):
                        is_ratio = key.defaultTypeId().name.endswith("Rational")
                        words = iter(value)
                        value = " ".join(
                            f"{w}/{next(words, 1)}" if is_ratio else str(w) for w in words
                        )
                    tags.exif[key.key()] = str(value)
        return tags

    @property
    def _containers(self) -> tuple[Any, Any, Any]:
        return self.exif, self.iptc, self.xmp

    def __iter__(self) -> Iterator[Any]:
        for container in self._containers:
            yield from container

    def text(self, key: str) -> str:
        """Empty if there is none. Exiv2's own look-up aborts on a namespace that it has not met."""
        container = self.xmp if key.startswith("Xmp") else self.exif
        return next((datum.toString() for datum in container if datum.key() == key), "")

    def only(self, wanted: Callable[[Any], object]) -> "Tags":
        kept = Tags.none()
        kept.byte_order = self.byte_order
        for own, other in zip(kept._containers, self._containers, strict=True):
            for datum in filter(wanted, other):
                own.add(datum)
        return kept

    def without(self, keys: re.Pattern[str]) -> "Tags":
        return self.only(lambda datum: not keys.match(datum.key()))

    def updated(self, newer: "Tags") -> "Tags":
        """With each property that `newer` has replaced whole, be it a list or a structure."""
        if not (replaced := {property_of(datum) for datum in newer}):
            return self
        merged = self.only(lambda datum: property_of(datum) not in replaced)
        merged.byte_order = self.byte_order or newer.byte_order
        for own, other in zip(merged._containers, newer._containers, strict=True):
            for datum in other:
                own.add(datum)
        return merged

    def packet(self) -> bytes:
        """The XMP as text, or nothing if there is none."""
        import exiv2

        failed, text = exiv2.XmpParser.encode(self.xmp, _COMPACT)
        if failed:
            raise ValueError("its XMP is not valid")
        return bytes(text.encode(errors="surrogateescape"))

    def iptc_as_xmp(self) -> "Tags":
        """Exiv2 converts them whenever it writes a sidecar."""
        import exiv2

        sidecar = exiv2.ImageFactory.create(exiv2.ImageType.xmp)
        sidecar.setIptcData(self.iptc)
        sidecar.writeMetadata()
        return Tags((), (), sidecar.xmpData())

    def written_into(self, content: bytes | None = None) -> bytes:
        """A JPEG, PNG, TIFF, WebP or PSD with these added. By default, a file of nothing else."""
        import exiv2

        file = _opened(content) if content else exiv2.ImageFactory.create(exiv2.ImageType.exv)
        if file.imageType() == exiv2.ImageType.tiff:  # There the picture's layout is EXIF too.
            file.setExifData(Tags(file.exifData(), (), ()).updated(self).exif)
        else:
            file.setExifData(self.exif)
            file.setByteOrder(self.byte_order or exiv2.ByteOrder.littleEndian)
        if file.imageType() != exiv2.ImageType.webp:
            file.setIptcData(self.iptc)
        file.setXmpData(self.xmp)
        file.writeMetadata()
        return bytes(file.data())


def property_of(datum: Any) -> str:
    """Its key, without its place in an XMP array or structure."""
    key: str = datum.key()
    return key.partition("[")[0].partition("/")[0]


def numbers(exif: Mapping[str, str], tag: str) -> list[float]:
    """Those of a tag, among EXIF's values as text."""
    fractions = re.findall(r"(-?\d+)(?:/(\d+))?", exif.get(tag, ""))
    return [int(above) / (int(below or 1) or 1) for above, below in fractions]


def orientation_in(data: bytes) -> int:
    """EXIF's, from 1 to 8."""
    import exiv2

    with using_exiv2(), suppress(exiv2.Exiv2Error):
        if (orientation := Tags.of_file(data).text("Exif.Image.Orientation")) in [*"12345678"]:
            return int(orientation)
    return 1


def _opened(data: bytes) -> Any:
    import exiv2

    file = exiv2.ImageFactory.open(data)  # Never a name, which it would fetch if it were a URL.
    file.readMetadata()
    return file
