"""Draw the start page's previews of shipped graphs: those that are named, or all."""

import sys

import numpy as np
from showcase import before_and_after, write_jpeg

from photograft.editor.model.display.gallery import PREVIEWS
from photograft.io.graphs.shipped import shipped_graphs
from photograft.sdk import PhotograftError
from photograft.values import Image

SIZE = 400

for name in sys.argv[1:] or shipped_graphs():
    try:
        photo, result = before_and_after(name)
    except PhotograftError as error:
        print(f"{name}: none, since it needs more than a photo. {error}")
        continue
    if isinstance(result, Image) and not np.array_equal(result.pixels, photo.pixels):
        write_jpeg(PREVIEWS / f"{name}.jpg", result.within(SIZE))
    else:
        print(f"{name}: none, since it shows nothing until it is taught or set.")
