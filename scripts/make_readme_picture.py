"""Draw docs/images/highlights.jpg. Its argument is a folder that `photograft demo` has filled."""

import sys
import tempfile
from pathlib import Path

from showcase import LARGE_PHOTOS, before_and_after, write_jpeg

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo, write_sheet
from photograft.values import Image
from photograft_nodes.geometry.frame import crop

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "highlights.jpg"
CELL = (250, 375)


def framed(image: Image) -> Image:
    """Its middle, in the cell's proportions."""
    (height, width), wanted = image.shape, CELL[1] / CELL[0]
    across, down = min(wanted * height / width, 1), min(width / height / wanted, 1)
    return crop(image, (1 - across) / 2, (1 - down) / 2, (1 + across) / 2, (1 + down) / 2)


def wallpaper(name: str) -> Image:
    return framed(read_photo(LARGE_PHOTOS / f"{name}.jpg", 1200))


def untaught() -> list[tuple[str, Image]]:
    osprey, cut_out = before_and_after("remove-background")
    assert isinstance(cut_out, Image)
    wren = wallpaper("canyon_wren")
    return [
        ("Untaught: before", osprey),
        ("remove-background", cut_out),
        ("before", wren),
        ("replace-sky", photograft.load("replace-sky").run(wren).value),
    ]


def learned(demo: Path) -> list[tuple[str, Image]]:
    new = wallpaper("lake_sherburne")
    return [
        ("Learned: one of three originals", read_photo(sample_photos()["peaks"])),
        ("as it was edited elsewhere", read_photo(demo / "edited" / "peaks.jpg")),
        ("a new photo", new),
        ("gets the same edit", photograft.load(demo / "demo-learned.graft").run(new).value),
    ]


def sketched() -> list[tuple[str, Image]]:
    macro, pictures = photograft.load("photosketch"), []
    captions = {"peaks": "Sketched: mountains", "pagoda": "a pagoda", "meadow": "and a meadow"}
    for part, caption in captions.items():
        pictures.append((caption, Image.from_array(1 - macro.run(node=f"{part}_sketch").value.ink)))
    return [*pictures, ("found, lassoed and blended", macro.run(node="meadow").value)]


with tempfile.TemporaryDirectory() as scratch:
    pictures = [*untaught(), *learned(Path(sys.argv[1])), *sketched()]
    tiles = [(caption, framed(image)) for caption, image in pictures]
    write_sheet(lossless := Path(scratch, "sheet.png"), tiles, columns=4, cell=CELL)
    write_jpeg(PICTURE, read_photo(lossless))
