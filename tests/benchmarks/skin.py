"""The skin labeler's IoU on the FASSEG portraits that it was not fitted on, also in other light.

    python -m tests.benchmarks.skin

The portraits are mostly of light skin, so darker skin is also simulated: the light from what the
masks call skin is absorbed, more in blue than in red, as by melanin. Features and hair stay.
"""

import cv2
import numpy as np
import PIL.Image
from scipy.stats import spearmanr

from photograft.imaging.colour_space import from_linear, quantise, to_linear
from photograft.imaging.regions import dilated
from photograft.imaging.resample import blur
from photograft.sdk import read_photo
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from tests.support import DATA, iou, photos

SKIN, NOSE, MOUTH, HAIR = 1, 2, 4, 5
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


def held_out():
    return photos("faces/images")[40:]


def portrait(photo, stops=0, cast=1):
    """A portrait with darker skin and gains on its light, and the class of each pixel."""
    image = read_photo(photo)
    classes = np.asarray(PIL.Image.open(DATA / "faces/masks" / f"{photo.stem}.png"))
    pigmented = blur(np.isin(classes, (SKIN, NOSE, MOUTH)).astype(np.float32), 1.5)[..., None]
    light = to_linear(image.pixels) * np.exp2(-stops * MELANIN * pigmented) * cast
    pixels = quantise(from_linear(light)) / 255
    return image.with_pixels(pixels), classes


def scores(image, classes):
    """The IoU of the skin and of the hair, and then what was expected of each."""
    labels = label_skin(image, label_faces(image))

    def found(*names):
        return labels.mask(image.shape, *names).coverage > 0.5

    off_brows = ~dilated(found("left_brow", "right_brow"), 5)  # FASSEG counts brows as hair.
    return (
        iou(found("skin"), np.isin(classes, (SKIN, NOSE))),
        iou(found("hair") & off_brows, (classes == HAIR) & off_brows),
        *(max((each.confidence for each in labels.named(n)), default=0) for n in ("skin", "hair")),
    )


def by_fixed_colours(image, truth):
    """The usual box in Cr and Cb. It is helped: only the box around the true skin counts."""
    chroma = cv2.cvtColor(quantise(image.pixels), cv2.COLOR_RGB2YCrCb)
    x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
    box = np.s_[y : y + height, x : x + width]
    return iou(cv2.inRange(chroma, (0, 133, 77), (255, 173, 127))[box] > 0, truth[box])


def main():
    print("| Portraits | Skin's L* | Skin | Worst | Fixed colours | Hair | Worst |")
    print("|---|---|---|---|---|---|---|")
    measured = {}
    for name, condition in CONDITIONS.items():
        rows = []
        for image, classes in (portrait(photo, *condition) for photo in held_out()):
            truth = np.isin(classes, (SKIN, NOSE))
            lightness = np.median(image.lab()[..., 0][truth])
            rows.append((*scores(image, classes), lightness, by_fixed_colours(image, truth)))
        skin, hair, _, _, lightness, fixed = measured[name] = np.transpose(rows)
        figures = skin.mean(), skin.min(), fixed.mean(), hair.mean(), hair.min()
        print(f"| {name} | {np.median(lightness):.0f} |", *(f"{each:.2f} |" for each in figures))
    plain = measured["As photographed"]
    for name, reached, expected in zip(("Skin", "Hair"), plain[:2], plain[2:4], strict=True):
        rank = spearmanr(expected, reached).statistic
        print(f"{name}: expected IoU {expected.mean():.2f}, with a rank correlation of {rank:.2f}")


if __name__ == "__main__":
    main()
