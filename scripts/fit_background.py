"""Measure the mean and covariance of DINOv2-small's patches in photos at large, for `select.deep`.

No labels are used. The photos of the classes that docs/figures.md reports as held out are left out.
"""

import argparse
from pathlib import Path

import numpy as np

from photograft.sdk import WORKING_SIZE, read_photo
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.features.deep import deep_features
from photograft_nodes.select.prototype import BACKGROUNDS


def photos(data: Path) -> list[tuple[Path, int]]:
    """Each photo, and the number of patches to see it in."""
    classes = sorted(folder for folder in (data / "things").iterdir() if folder.is_dir())
    held_out = {photo.name for folder in classes[1::2] for photo in folder.glob("images/*")}
    cluttered = {photo.name: photo for folder in classes[::2] for photo in folder.glob("images/*")}
    others = [
        *sorted((data / "natural_photos/photos").iterdir())[::2],
        *sorted((data / "sketch_search/photos").iterdir())[::16],
        *sorted((data / "landscapes/images").iterdir())[:15],
    ]
    chosen = [(photo, 900) for name, photo in sorted(cluttered.items()) if name not in held_out]
    return chosen + [(photo, 256) for photo in others]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    means, products = [], []
    for photo, count in photos(parser.parse_args().data):
        features = deep_features(read_photo(photo, WORKING_SIZE), count)
        patches = normalised(features.maps["deep"].reshape(-1, DINOV2_SMALL.width))
        means.append(patches.mean(axis=0, dtype=np.float64))
        products.append(patches.T @ patches / len(patches))
    mean = np.mean(means, axis=0)
    covariance = np.mean(products, axis=0, dtype=np.float64) - np.outer(mean, mean)
    # Scaled so that the variances are about 1, where float16 is precise.
    table = np.vstack([mean, covariance * len(mean)]).astype(np.float16)
    np.save(BACKGROUNDS / f"{DINOV2_SMALL.identity}.npy", table)
    print(f"Measured on {len(means)} photos.")
