"""The pictures of docs/backgrounds.md. make_gallery.py draws them too."""

from pathlib import Path

import numpy as np
from showcase import write_jpeg

import photograft
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Array, Image
from photograft_nodes.geometry.frame import crop

FOLDER = Path(__file__).parents[1] / "docs" / "images"
LARGE_PHOTOS = Path(__file__).parents[2] / "shared" / "data" / "large_photos"
"""Wallpapers of Budgie, under CC0."""
_HEIGHT, _GAP = 336, 6


def shown(image: Image) -> Array:
    """At the height of a row. Transparency is chequered."""
    image = image.resized((_HEIGHT, round(_HEIGHT * image.shape[1] / image.shape[0])))
    if image.alpha is None:
        return image.srgb()
    rows, columns = np.indices(image.shape) // 12
    ground = np.where((rows + columns) % 2, 0.84, 0.95)[..., None]
    return np.asarray(ground + (image.srgb() - ground) * image.alpha[..., None])


def write_row(name: str, *images: Image) -> None:
    gap = np.ones((_HEIGHT, _GAP, 3))
    parts = [part for image in images for part in (gap, shown(image))][1:]
    write_jpeg(FOLDER / f"{name}.jpg", Image(np.hstack(parts)))


def draw_backgrounds() -> None:
    otter = read_photo(LARGE_PHOTOS / "oakland_zoo_otters.jpg")
    coffee, astronaut = (read_photo(sample_photos()[name]) for name in ("coffee", "astronaut"))
    remove, blur = photograft.load("remove-background"), photograft.load("blur-background")

    def pair(macro: Macro, photo: Image, *edges: float) -> list[Image]:
        return [crop(each, *edges) for each in (photo, macro.run(photo).value)]

    bust = 0.02, 0, 0.72, 0.66
    portrait = pair(remove, astronaut, *bust)
    remove.set("frame.proportions", "1:1").set("backdrop.fill", "colour")
    remove.set("backdrop.colour", "#eef0f2")
    write_row("remove-background", *portrait, crop(coffee, 0.1, 0, 0.83), remove.run(coffee).value)
    blur.set("radius", 0.018)
    portrait, animal = pair(blur, astronaut, 0, 0, 1, 0.66), pair(blur, otter, 0.28, 0, 0.8, 0.9)
    write_row("blur-background", *portrait, *animal)


if __name__ == "__main__":
    draw_backgrounds()
