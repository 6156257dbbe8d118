"""How `auto` treats photos that were badly lit to begin with. The labels are a model's."""

import csv
from pathlib import Path

import numpy as np

import photograft
from photograft.sdk import read_photo
from tests.support import DATA


def outcomes(light):
    """For each photo of that light: whether it was changed as it should be, and flagged.

    A good photo counts as changed if it moves by a colour difference of 2.
    """
    auto, found = photograft.load("auto"), []
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        paths = [DATA / row["photo"] for row in csv.DictReader(file) if row["light"] == light]
    for photo in (read_photo(path, 320) for path in paths):
        run = auto.run(photo)
        change = run.value.lab() - photo.lab()
        lighter, _, yellower = change.mean(axis=(0, 1))
        moved = {
            "orange": -yellower,
            "dark": lighter,
            "good": np.linalg.norm(change, axis=2).mean(),
        }
        found.append((moved[light] > 2, bool(run.flags)))
    return np.transpose(found)
