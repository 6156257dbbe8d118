"""The Camera Raw settings in an XMP file."""

import math
import re
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree

from photograft.sdk import FileError, read_bytes
from photograft.values import Curve

MAX_BYTES = 32 * 2**20

_CRS = "{http://ns.adobe.com/camera-raw-settings/1.0/}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_START = re.compile(r"<((?:\w+:)?(?:xmpmeta|xapmeta|RDF))\b")
_PANELS = {
    "EnableCalibration": r"(Red|Green|Blue)(Hue|Saturation)|ShadowTint",
    "EnableColorAdjustments": r"(Hue|Saturation|Luminance)Adjustment",
    "EnableDetail": r"Sharp|LuminanceSmoothing|ColorNoise",
    "EnableEffects": r"PostCrop|Grain",
    "EnableGrayscaleMix": r"GrayMixer",
    "EnableSplitToning": r"SplitToning|ColorGrade",
    "EnableToneCurve": r"ToneCurve|Parametric",
}
"""A panel's switch, and how the names of the settings that it turns off begin."""

Entry: TypeAlias = "str | list[str] | dict[str, Entry]"


class Settings:
    """A preset's entries by name. It notes which were asked for, so that the rest can be listed."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries = entries
        self.unread = dict(entries)
        self.unreadable: list[str] = []

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def text(self, name: str) -> str:
        """For a structure, such as a profile, its name."""
        self.unread.pop(name, None)
        entry = self.entries.get(name, "")
        entry = entry.get("Name", "") if isinstance(entry, dict) else entry
        return entry if isinstance(entry, str) else next(iter(entry), "")

    def structure(self, name: str) -> "Settings":
        """The entries within one, such as a profile's."""
        entry = self.entries.get(name)
        return Settings(entry if isinstance(entry, dict) else {})

    def number(self, name: str, default: float = 0.0) -> float:
        try:
            if math.isfinite(value := float(self.text(name).replace(",", ".") or default)):
                return value
        except ValueError:
            pass
        self.unreadable.append(name)
        return default

    def slider(self, name: str, default: float = 0.0) -> float:
        """One that runs from -100 or 0 to 100, as a share."""
        return min(max(self.number(name, default) / 100, -1), 1)

    def curve(self, name: str) -> Curve:
        """From points such as "64, 55", on a scale of 255."""
        self.unread.pop(name, None)
        try:
            pairs = [
                [float(n) / 255 for n in each.split(",")] for each in self.entries.get(name, [])
            ]
            points = {round(x, 4): round(min(max(y, 0), 1), 4) for x, y in pairs}
            is_straight = all(x == y for x, y in points.items()) and {0, 1} <= points.keys()
            return Curve() if is_straight or not points else Curve(tuple(sorted(points.items())))
        except ValueError:
            self.unreadable.append(name)
            return Curve()


def read_settings(path: Path) -> Settings:
    text = _decoded(read_bytes(path, MAX_BYTES))
    if not (start := _START.search(text)):
        hint = " Lightroom converts such an old preset to .xmp." * (path.suffix == ".lrtemplate")
        raise FileError(f"{path} is not an XMP file.{hint}")
    # Without what wraps and pads the packet. No document type can then declare entities either.
    end = text.find(closing := f"</{start[1]}>", start.start())
    try:
        root = ElementTree.fromstring(text[start.start() : end + len(closing) if end > 0 else None])
    except ElementTree.ParseError as error:
        raise FileError(f"{path} is damaged: {error}.") from error
    entries: dict[str, Entry] = {}
    for description in next(root.iter(f"{_RDF}RDF"), root).findall(f"{_RDF}Description"):
        entries |= _fields(description, depth=2)
    if not entries:
        raise FileError(f"{path} holds no settings of Lightroom or Camera Raw.")
    off = [
        names for switch, names in _PANELS.items() if str(entries.get(switch)).lower() == "false"
    ]
    return Settings({n: e for n, e in entries.items() if not any(re.match(p, n) for p in off)})


def _decoded(content: bytes) -> str:
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return content.decode("utf-16", "replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le", "replace")
    return content.decode("utf-8", "replace")


def _fields(element: ElementTree.Element, depth: int) -> dict[str, Entry]:
    """RDF lets each be an attribute or an element."""
    fields: dict[str, Entry] = {name: value.strip() for name, value in element.items()}
    fields |= {child.tag: _entry(child, depth) for child in element}
    return {n.removeprefix(_CRS): entry for n, entry in fields.items() if n.startswith(_CRS)}


def _entry(element: ElementTree.Element, depth: int) -> Entry:
    if items := element.findall(f"*/{_RDF}li"):
        return [(item.text or "").strip() for item in items]
    inner = next(iter(element.findall(f"{_RDF}Description")), element)
    return (depth and _fields(inner, depth - 1)) or (element.text or "").strip()
