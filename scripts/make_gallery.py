"""Draw the pictures of docs/gallery.md: the sheets that are named, or all."""

import sys
import tempfile
from pathlib import Path

from background_pictures import draw_backgrounds
from showcase import before_and_after, write_jpeg

from photograft.editor.model.display.gallery import FACE_GRAPHS
from photograft.sdk import read_photo, write_sheet
from photograft.values import Image

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SHEETS = {
    "everyday": ("remove-background", "blur-background", "replace-sky", "portrait"),
    "faces": FACE_GRAPHS,
    "landscapes": (
        "dark-sky",
        "hdr-realistic",
        "hdr-artistic",
        "landscape-enhance",
        "rainbow",
        "smooth-waterfall",
        "snow",
        "sunset",
    ),
    "others": (
        "black-and-white",
        "cross-process",
        "lomo",
        "reflection",
        "typographic",
        "tilt-shift",
        "recolor-car",
    ),
}

with tempfile.TemporaryDirectory() as scratch:
    for sheet in sys.argv[1:] or SHEETS:
        pictures = []
        for graph in SHEETS[sheet]:
            photo, result = before_and_after(graph)
            assert isinstance(result, Image)
            pictures += [("before", photo), (graph, result)]
        write_sheet(lossless := Path(scratch, "sheet.png"), pictures, columns=4, cell=(220, 330))
        write_jpeg(FOLDER / f"gallery-{sheet}.jpg", read_photo(lossless))
if not sys.argv[1:]:
    draw_backgrounds()
