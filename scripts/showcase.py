"""Each shipped look on the sample photo that suits it, for the gallery and the start page."""

from pathlib import Path

import cv2

import photograft
from photograft.editor.model.display.gallery import FACE_GRAPHS, sample_for
from photograft.sdk import read_photo
from photograft.values import Image
from photograft_nodes.adjust.light import white_balance
from photograft_nodes.geometry.frame import crop

LARGE_PHOTOS = Path(__file__).parents[2] / "shared" / "data" / "large_photos"
"""Wallpapers of Budgie, under CC0."""
_SIZE = 900
_WALLPAPERS = {
    "blur-background": ("oakland_zoo_otters", (0.156, 0, 1, 1)),
    "recolor-car": ("beacon_street_sunset", (0.7625, 0.9167, 0.8328, 1)),
    "remove-background": ("perched_osprey", (0.02, 0.12, 0.66, 0.88)),
    "replace-sky": ("roman_colosseum", (0.156, 0, 1, 1)),
    "tilt-shift": ("beacon_street_sunset", (0.715, 0.69, 0.95, 0.969)),
}
"""Crops of 3:2, for the graphs that no sample shows well."""


def before_and_after(graph: str) -> tuple[Image, object]:
    """A photo, and what the untaught graph makes of it."""
    if graph in _WALLPAPERS:
        name, frame = _WALLPAPERS[graph]
        photo = crop(read_photo(LARGE_PHOTOS / f"{name}.jpg"), *frame).resized((600, _SIZE))
    else:
        photo = read_photo(sample_for(graph), _SIZE)
    if graph in (*FACE_GRAPHS, "paper-macro", "portrait"):
        photo = crop(photo, 0.2, 0.07, 0.68, 0.39).resized((600, _SIZE))
    if graph == "skin-tone":
        photo = white_balance(photo, -0.15, -0.3)
    return photo, photograft.load(graph).run(photo).value


def write_jpeg(path: Path, image: Image) -> None:
    bgr = image.srgb_bytes()[..., ::-1]
    cv2.imwrite(str(path), bgr, [cv2.IMWRITE_JPEG_QUALITY, 82])
