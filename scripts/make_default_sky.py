"""Make the sky that `replace-sky` uses until it is given one, from a wallpaper under CC0.

The clouds are those beside the Colosseum, flattened as they are when seen towards the horizon. The
wallpaper is graded teal, so they are laid over a natural blue.
"""

from pathlib import Path

import cv2
import numpy as np

from photograft.sdk import read_photo
from photograft_nodes.sky.source import DEFAULT_SKY

SOURCE = Path(__file__).parents[2] / "shared" / "data" / "large_photos" / "roman_colosseum.jpg"
WIDTH, HEIGHT = 3000, 1200
BLUES = {0: (66, 120, 198), 0.45: (92, 148, 216), 0.8: (124, 173, 227), 1: (172, 203, 234)}
"""The clear sky's colour, by the share of the way down to the horizon."""
CLOUD = (251, 250, 250)

photo = read_photo(SOURCE).srgb()
down, across = np.meshgrid(np.linspace(0, 1, HEIGHT), np.linspace(0, 1, WIDTH), indexing="ij")
rows = (0.22 + 0.45 * down + 0.27 * down**2) * (len(photo) - 1)
left = 2330 + 300 * down  # Clear of the wall.
columns = left + across * (photo.shape[1] - 1 - left)
red = cv2.GaussianBlur(photo[..., 0], (0, 0), 1.3)
red = cv2.remap(red, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_CUBIC)
clear, thick = np.quantile(red, (0.03, 0.998))
cloud = ((red - clear) / (thick - clear)).clip(0, 1)[..., None] ** 2.3
blue = np.dstack(
    [np.interp(down, [*BLUES], levels) for levels in zip(*BLUES.values(), strict=True)]
)
sky = blue + cloud * (CLOUD - blue)
cv2.imwrite(
    str(DEFAULT_SKY), sky[..., ::-1].round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 93]
)
