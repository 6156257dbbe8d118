"""Draw the start page's previews of shipped graphs: those that are named, or all."""

import sys

import cv2

import photograft
from photograft.editor.model.gallery import PREVIEWS, sample_for
from photograft.files.shipped import shipped_graphs
from photograft.values import Image
from photograft.values.colour_space import quantise

SIZE = 480

for name in sys.argv[1:] or shipped_graphs():
    macro = photograft.load(name)
    photo = photograft.load("convert").run(sample_for(name), size=SIZE).value
    try:
        result = macro.run(sample_for(name), size=SIZE).value
    except photograft.PhotograftError as error:
        print(f"{name}: none, since it needs more than a photo. {error}")
        continue
    if not isinstance(result, Image) or (
        result.shape == photo.shape and (result.pixels == photo.pixels).all()
    ):
        print(f"{name}: none, since it shows nothing until it is taught or set.")
        continue
    bgr = quantise(result.srgb())[..., ::-1]
    cv2.imwrite(str(PREVIEWS / f"{name}.jpg"), bgr, [cv2.IMWRITE_JPEG_QUALITY, 82])
