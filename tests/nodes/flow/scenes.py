"""Photos and graphs for trying branches, loops and saving."""

import numpy as np
import PIL.Image

import photograft
from photograft.sdk import Socket

TALL, WIDE = (60, 40), (40, 60)


def grey_photo(path, shape, level=100, iso=None):
    exif = PIL.Image.Exif()
    if iso:
        exif.get_ifd(0x8769)[0x8827] = iso
        exif.get_ifd(0x8825)[1] = "N"
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(np.full((*shape, 3), level, np.uint8)).save(path, exif=exif)
    return path


def level(path):
    return round(np.asarray(PIL.Image.open(path)).mean())


def with_condition(text="a > b", a="height", b="width"):
    """A macro with the nodes "photo", "facts" and "condition"."""
    macro = photograft.new()
    macro.add("facts", "measure.photo", image=macro.add("photo", "load.photo"))
    macro.add(
        "condition", "value.expression", text=text, a=Socket("facts", a), b=Socket("facts", b)
    )
    return macro


def switched(macro, then, otherwise):
    macro.add(
        "switch", "flow.switch", condition=Socket("condition"), then=then, otherwise=otherwise
    )
    return macro


def squares(*levels):
    """Grey squares in a row on black."""
    pixels = np.zeros((40, 40 * len(levels), 3), np.float32)
    for index, tone in enumerate(levels):
        pixels[10:30, 40 * index + 10 : 40 * index + 30] = tone
    return pixels


def levels_in(result):
    return np.asarray(result)[20, 20::40, 0]
