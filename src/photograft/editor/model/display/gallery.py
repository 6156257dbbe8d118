"""The shipped graphs as the start page shows them. scripts/make_previews.py draws the previews."""

import zlib
from pathlib import Path

from photograft.io.graphs import schema
from photograft.io.graphs.library import CATEGORIES
from photograft.io.graphs.shipped import shipped_graphs
from photograft.samples import sample_photos

PREVIEWS = Path(__file__).parents[2] / "images"

_MOST_USED = (
    "auto",
    "remove-background",
    "portrait",
    "replace-sky",
    "remove-object",
    "blur-background",
    "black-and-white",
    "landscape-enhance",
)
_LANDSCAPES = "meadow", "peaks", "bridge"
FACE_GRAPHS = (
    "bag-removal",
    "eye-makeup",
    "face-contrast",
    "film-noir",
    "lip-gloss",
    "mustache",
    "skin-tone",
)
_SUITED = {
    "astronaut": (
        *FACE_GRAPHS,
        "blur-faces",
        "each-face",
        "paper-macro",
        "portrait",
        "strokes",
        "strokes-markov",
        "recolor-car",
        "typographic",
    ),
    "cat": ("lomo",),
    "coffee": ("blur-background", "cross-process", "remove-background"),
    "meadow": ("landscape-enhance", "reflection", "replace-sky", "snow"),
    "pagoda": ("rainbow", "sunset", "tilt-shift"),
    "peaks": ("black-and-white", "dark-sky", "hdr-artistic"),
    "stream": ("paper-waterfall", "smooth-waterfall"),
    "sunset": ("hdr-realistic",),
}


def descriptions() -> dict[str, str]:
    """What people do most comes first, and then the rest by category."""
    graphs = {name: schema.parse(path.read_bytes()) for name, path in shipped_graphs().items()}
    leading = [name for name in _MOST_USED if name in graphs]
    places = {category: place for place, category in enumerate(CATEGORIES)}
    rest = sorted(graphs, key=lambda name: places.get(graphs[name].category, len(places)))
    return {name: graphs[name].description for name in (*leading, *rest)}


def sample_for(name: str) -> Path:
    """The sample photo that shows a shipped graph best."""
    any_landscape = _LANDSCAPES[zlib.crc32(name.encode()) % len(_LANDSCAPES)]
    return sample_photos()[
        next((s for s, names in _SUITED.items() if name in names), any_landscape)
    ]


def preview_file(name: str) -> Path:
    return _preview(name) if _preview(name).exists() else sample_for(name)


def _preview(name: str) -> Path:
    return PREVIEWS / f"{name}.jpg"
