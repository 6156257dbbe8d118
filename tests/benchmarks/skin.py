"""The skin labeler's IoU on the FASSEG portraits, by skin lightness and under colour casts.

    python -m tests.benchmarks.skin

The portraits are mostly of light skin, so darker skin is also simulated: the light from what the
masks call skin is absorbed, more in blue than in red, as by melanin. Features and hair stay.
"""

from collections import defaultdict

import cv2
import numpy as np
import PIL.Image

from photograft.imaging.colour_space import from_linear, quantise, to_linear
from photograft.imaging.resample import blur
from photograft.sdk import read_photo
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from tests.support import DATA, iou, photos

SKIN, NOSE, MOUTH = 1, 2, 4
MELANIN = np.array([0.85, 1.0, 1.1], np.float32)
WARM, COOL, GREEN = (1.25, 0.9, 0.4), (0.65, 0.95, 1.4), (0.75, 1.1, 0.65)
CONDITIONS = {
    "As photographed": (0, 1),
    "Skin 1.5 stops darker (simulated)": (1.5, 1),
    "Skin 3 stops darker (simulated)": (3, 1),
    "Warm cast": (0, WARM),
    "Cool cast": (0, COOL),
    "Green cast": (0, GREEN),
    "Skin 1.5 stops darker and a cool cast": (1.5, COOL),
}


def portrait(photo, stops=0, cast=1):
    """A portrait with darker skin and gains on its light, and where its skin is."""
    image = read_photo(photo)
    classes = np.asarray(PIL.Image.open(DATA / "faces/masks" / f"{photo.stem}.png"))
    pigmented = blur(np.isin(classes, (SKIN, NOSE, MOUTH)).astype(np.float32), 1.5)[..., None]
    light = to_linear(image.pixels) * np.exp2(-stops * MELANIN * pigmented) * cast
    pixels = quantise(from_linear(light)) / 255
    return image.with_pixels(pixels), np.isin(classes, (SKIN, NOSE))


def found_skin(image):
    return label_skin(image, label_faces(image)).mask(image.shape, "skin").coverage > 0.5


def by_fixed_colours(image, truth):
    """The usual box in Cr and Cb. It is helped: only the box around the true skin counts."""
    chroma = cv2.cvtColor(quantise(image.pixels), cv2.COLOR_RGB2YCrCb)
    x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
    box = np.s_[y : y + height, x : x + width]
    return iou(cv2.inRange(chroma, (0, 133, 77), (255, 173, 127))[box] > 0, truth[box])


def main():
    rows = defaultdict(list)
    for name, condition in CONDITIONS.items():
        for photo in photos("faces/images"):
            image, truth = portrait(photo, *condition)
            lightness = np.median(image.lab()[..., 0][truth])
            row = lightness, iou(found_skin(image), truth), by_fixed_colours(image, truth)
            rows[name].append(row)
            if condition == (0, 1):
                band = ("L* under 40", "L* 40 to 55", "L* over 55")[
                    np.digitize(lightness, (40, 55))
                ]
                rows[f"{name}, {band}"].append(row)
    print("| Portraits | Count | Skin's L* | Mean IoU | Worst | Fixed colours, mean IoU |")
    print("|---|---|---|---|---|---|")
    for name, measured in rows.items():
        lightness, ours, fixed = np.transpose(measured)
        figures = (f"{figure:.2f}" for figure in (ours.mean(), ours.min(), fixed.mean()))
        print(f"| {name} | {len(ours)} | {np.median(lightness):.0f} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
