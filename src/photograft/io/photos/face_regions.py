"""Moving the named regions in a photo's XMP along with a crop, a turn or a warp."""

import re
from collections import defaultdict

import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.io.photos.outdated import OF_THE_FRAME
from photograft.io.photos.tags import Tags
from photograft.values import PhotoMap

_FOLLOWING = re.compile(r"Xmp\.(mwg-rs\.Regions|MP\.RegionInfo)")
_ENTRY = re.compile(r"(.*(?:mwg-rs:RegionList|MPRI:Regions))\[(\d+)\](.*)")
_AREA = [f"/mwg-rs:Area/stArea:{name}" for name in "xywh"]
_RECTANGLE = "/MPReg:Rectangle"


def with_regions_moved(tags: Tags, moved: PhotoMap, shape: Shape) -> Tags:
    """The regions of the Metadata Working Group and of Windows follow. Other kinds are dropped.

    So is a region whose centre is no longer in the picture, since its person is not.
    """
    import exiv2

    entries: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for datum in tags.xmp:
        if found := _ENTRY.fullmatch(datum.key()):
            entries[found[1], found[2]][found[3]] = datum.toString()
    changes = {entry: _moved(fields, moved) for entry, fields in entries.items()}
    numbers: dict[tuple[str, str], int] = {}
    for array in {array for array, _ in entries}:
        staying = (entry for entry in entries if entry[0] == array and changes[entry])
        numbers |= {entry: number for number, entry in enumerate(staying, 1)}

    kept = tags.without(OF_THE_FRAME)
    for datum in (datum for datum in tags.xmp if numbers and _FOLLOWING.match(datum.key())):
        key, text = datum.key(), None
        if found := _ENTRY.fullmatch(key):
            if (entry := (found[1], found[2])) not in numbers:
                continue
            key, text = f"{found[1]}[{numbers[entry]}]{found[3]}", changes[entry].get(found[3])
        elif size := re.search("AppliedToDimensions/stDim:([hw])$", key):
            text = str(shape["hw".index(size[1])])
        value = datum.value() if text is None else exiv2.XmpTextValue(text)
        kept.xmp.add(exiv2.XmpKey(key), value)
    return kept


def _moved(fields: dict[str, str], moved: PhotoMap) -> dict[str, str]:
    """The fields of one region that change. There are none if it is gone or cannot be read."""
    try:
        if _RECTANGLE in fields:
            corner, size = np.reshape([*map(float, fields[_RECTANGLE].split(","))], (2, 2))
            centre = corner + size / 2
        else:  # A point has no size.
            centre = np.array([float(fields[name]) for name in _AREA[:2]])
            size = np.array([float(fields.get(name, 0)) for name in _AREA[2:]])
    except (KeyError, ValueError):
        return {}
    [middle] = moved.points(centre)
    if not ((middle >= 0) & (middle <= 1)).all():
        return {}
    corners = moved.points(centre + size / 2 * [(-1, -1), (1, -1), (1, 1), (-1, 1)]).clip(0, 1)
    low, high = corners.min(axis=0), corners.max(axis=0)
    if _RECTANGLE in fields:
        return {_RECTANGLE: ", ".join(_texts(np.r_[low, high - low]))}
    return dict(zip(_AREA, _texts(np.r_[(low + high) / 2, high - low]), strict=True))


def _texts(numbers: Array) -> list[str]:
    return [f"{number:.6f}" for number in numbers]
