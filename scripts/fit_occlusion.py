"""Fit the head that tells covered eyes and mouths from those that show, and score it.

    python scripts/fit_occlusion.py DATA

It is fitted on the faces in `instances` (COCO) and `subjects/fit` (ECSSD). Few wear sunglasses, so
each is also seen with lenses drawn on it, and with a mask.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from segmentation_data import by_class, photos_in
from sklearn.linear_model import LogisticRegression

from photograft.imaging.resample import blur, centres
from photograft.sdk import read_photo
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.label.face_finder import Pyramid, find_faces
from photograft_nodes.label.occlusion import HEAD, SIDE, SITES, describe, view_of

IN_SUNGLASSES = {
    *("000000000785/0", "000000163840/0", "0186/0", "0299/0", "0410/0"),
    *("0681/0", "0681/1", "0736/1", "0756/0", "0756/2"),
    *("000000030752/0", "000000000308/0", "000000000308/1", "153093/0", "146074/0", "23050/0"),
}
"""Model-labelled: a photo's stem, and the number of the face, from the largest."""
IN_DOUBT = {"000000001000/4", "000000153797/0", "000000329323/4", "0664/0", "0736/0"}
"""These have tinted glasses, an eyepatch or the like, and are left out."""
EYE_CORNERS = [33, 133], [263, 362]


def faces(photos):
    """Each one's view and mesh, and whether it wears sunglasses."""
    for photo in photos:
        pyramid = Pyramid(read_photo(photo).srgb_bytes())
        clear = [f for f in find_faces(pyramid)[0] if f.fits and abs(f.window.side) > 30]
        for number, face in enumerate(clear):
            if (name := f"{photo.stem}/{number}") not in IN_DOUBT:
                yield *view_of(pyramid, face), name in IN_SUNGLASSES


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
    for corners in EYE_CORNERS:
        centre = mesh[corners].mean(axis=0) + np.array([0, down])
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


def examples(view, mesh, is_shaded, random):
    """Features, whether each site is covered, and a weight. Real sunglasses count the most."""
    weight = 3 if is_shaded else 1
    yield describe(view, mesh, DINOV2_SMALL), (is_shaded, False), weight
    for lenses, mask in ((0, 0), (1, 0), (0, 1), (random.random() < 0.3, 0)):
        seen = with_lenses(view, mesh, random) if lenses and not is_shaded else view
        seen = photographed(with_mask(seen, mesh, random) if mask else seen, random)
        yield describe(seen, mesh, DINOV2_SMALL), (is_shaded or lenses, mask), weight


def score(models, photos, random):
    eyes, mouth = models
    seen, covered = Counter(), Counter()
    for view, mesh, is_shaded in faces(photos):
        bare = describe(view, mesh, DINOV2_SMALL)
        masked = describe(photographed(with_mask(view, mesh, random), random), mesh, DINOV2_SMALL)
        for part, model, row in (
            ("Eyes behind real sunglasses" if is_shaded else "Other eyes", eyes, bare[0]),
            ("Mouths with a mask drawn on", mouth, masked[1]),
            ("Other mouths", mouth, bare[1]),
        ):
            seen[part] += 1
            covered[part] += int(model.predict([row])[0])
    for part in sorted(seen):
        print(f"| {part} | {covered[part]} of {seen[part]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, random = parser.parse_args().data, np.random.default_rng(0)
    photos = sorted(each.photo for each in by_class(data)["person"])
    photos += photos_in(data / "subjects/fit")
    rows = [row for face in faces(photos) for row in examples(*face, random)]
    features, covered, weights = map(np.array, zip(*rows, strict=True))
    models = [
        LogisticRegression(C=0.003, max_iter=500).fit(features[:, n], covered[:, n], weights)
        for n in range(len(SITES))
    ]
    columns = [np.r_[model.coef_[0], model.intercept_] for model in models]
    np.savetxt(HEAD, np.transpose(columns), "%.5f", header=" ".join(SITES))
    sets = "things/*", "subjects/tests", "people", "cutout_grabcut"
    others = {photo.name: photo for name in sets for photo in data.glob(f"{name}/images/*")}
    score(models, sorted([*others.values(), *data.glob("natural_photos/photos/*")]), random)


if __name__ == "__main__":
    main()
