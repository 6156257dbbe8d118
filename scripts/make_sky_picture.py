"""Draw docs/images/replace-sky.jpg from wallpapers under CC0: before and after, untaught."""

from pathlib import Path

import numpy as np
from showcase import write_jpeg

import photograft
from photograft.sdk import read_photo
from photograft.values import Image

ROOT = Path(__file__).parents[1]
PHOTOS = ROOT.parent / "shared" / "data" / "large_photos"
WIDTH, GAP = 800, 6

macro = photograft.load("replace-sky").set("sky", PHOTOS / "sunset_by_the_pier.jpg")
rows = []
for name, sky in (("roman_colosseum", macro), ("canyon_wren", photograft.load("replace-sky"))):
    photo = PHOTOS / f"{name}.jpg"
    pair = read_photo(photo), sky.run(photo).value
    before, after = (each.within(WIDTH).srgb() for each in pair)
    row = np.hstack([before, np.ones((len(before), GAP, 3)), after])
    rows += [row, np.ones((GAP, *row.shape[1:]))]
write_jpeg(ROOT / "docs" / "images" / "replace-sky.jpg", Image(np.vstack(rows[:-1])))
