"""Fit the weights that tell covered eyes and mouths from those that show.

    python scripts/fit_occlusion.py ../shared/data

The faces are those of the COCO photos in `instances`, and every fourth of the first 40 of FASSEG.
Each is seen as it is, and with lenses or a mask drawn on it. No real sunglasses are used.
"""

import csv
import json
import sys
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from photograft.imaging.resample import blur, centres
from photograft.sdk import read_photo
from photograft_nodes.label.face_finder import Pyramid, find_faces
from photograft_nodes.label.occlusion import SIDE, SITES, WEIGHTS, describe, view_of

VARIANTS = 40
FALSE_ALARMS = {"eyes": 0.03, "mouth": 0.005}
"""The share of bare parts that may be taken for covered. Real covers are less plain than drawn
ones, so this sets the threshold."""


def faces(data):
    with (data / "instances/index.csv").open(newline="") as table:
        people = {row["id"] for row in csv.DictReader(table) if row["class"] == "person"}
    photos = [p for p in sorted((data / "instances/images").iterdir()) if p.stem in people]
    for photo in photos + sorted((data / "faces/images").iterdir())[:40:4]:
        pyramid = Pyramid(read_photo(photo).srgb_bytes())
        for face in find_faces(pyramid)[0]:
            if face.fits and abs(face.window.side) > 40:
                yield view_of(pyramid, face)


def noise(random, sigma):
    field = blur(random.normal(size=(SIDE, SIDE)).astype(np.float32), sigma)
    return (field / field.std())[..., None]


def oval(centre, radii, random):
    distance = (np.abs((centres((SIDE, SIDE)) - centre) / radii) ** random.uniform(2, 4)).sum(-1)
    return blur((distance < 1).astype(np.float32), 0.6)[..., None]


def material(random, lightness, colourful=0.5):
    """A colour with some shading and texture."""
    colour = lightness * np.exp(random.normal(0, random.uniform(0, colourful), 3))
    return colour * np.exp(random.uniform(0, 0.3) * noise(random, random.uniform(1, 8)))


def with_lenses(view, mesh, random):
    """Most are dark and let a little light through. Some are mirrors."""
    if random.random() < 0.2:
        lens = material(random, random.uniform(0.2, 0.8))
    else:
        lens = view * material(random, random.uniform(0, 0.5), 0.2)
        lens += material(random, random.uniform(0.02, 0.15), 0.2)
    lens += random.uniform(0, 0.3) * (noise(random, 1.5) - 1).clip(0)
    radii, down = random.uniform((0.085, 0.06), (0.14, 0.11)), random.uniform(0, 0.025)
    for site in SITES["eyes"]:
        centre = mesh[list(site.corners)].mean(axis=0) + np.array([0, down])
        view = view + oval(centre, radii, random) * (lens - view)
    return view


def with_mask(view, mesh, random):
    cloth = material(random, random.uniform(0.05, 1))
    cover = oval(mesh[14], random.uniform((0.2, 0.12), (0.35, 0.24)), random)
    return view + cover * (cloth - view)


def photographed(view, random):
    """In other light, perhaps smaller or in black and white."""
    view = (view.clip(0, 1) * np.exp(0.12 * noise(random, 15))) ** random.uniform(0.7, 1.4)
    grey = view.mean(axis=2, keepdims=True)
    view = grey + (view - grey) * random.choice([0, 0.7, 1, 1, 1, 1, 1.3])
    return cv2.GaussianBlur(view.clip(0, 1).astype(np.float32), (0, 0), random.uniform(0.3, 1))


def examples(seen, part, random):
    for view, mesh in seen * VARIANTS:
        is_covered = random.random() < 0.3
        if is_covered:
            view = {"eyes": with_lenses, "mouth": with_mask}[part](view, mesh, random)
        yield describe(photographed(view, random), mesh, part), is_covered


def main(data):
    seen, random, weights = list(faces(data)), np.random.default_rng(0), {}
    for part, share in FALSE_ALARMS.items():
        features, covered = map(np.array, zip(*examples(seen, part, random), strict=True))
        model = LogisticRegression(C=10, fit_intercept=False, max_iter=2000)
        fitted = model.fit(features, covered).coef_[0]
        fitted[-1] -= np.quantile(features[~covered] @ fitted, 1 - share)
        weights[part] = fitted.round(3).tolist()
    WEIGHTS.write_text(json.dumps(weights) + "\n", encoding="utf-8")
    print(f"Fitted on {len(seen)} faces.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
