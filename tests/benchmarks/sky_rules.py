"""The rules of a sky's outline.

Each rule of `sky.outline` is switched off in turn, on 30 photos of ADE20K that the scene head was
not fitted on. Some were at hand when the rules were made. A photo moves if more than 0.1% of it
changes. The error is the share of the photo that is wrong, further than two pixels from the
labelled outline. The labels leave out wires and the gaps in trees, so finding those counts as an
error. Far ridges and missed sky are rare, and these photos hardly have any.
"""

from unittest.mock import patch

import numpy as np

from photograft.imaging.regions import signed_distance
from photograft.sdk import read_photo
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.regions import label_mask
from photograft_nodes.label.scene import scene
from photograft_nodes.sky import _foreground, outline
from tests.benchmarks.measure import table
from tests.benchmarks.selections import truth
from tests.support import photos


def nowhere(region, *_):
    return np.zeros_like(region)


def on_the_skyline_only(sky, foliage, where=outline._where_gaps_may_be):
    return where(sky, 0 * foliage)


SWITCHES = {
    "Smooth sky that the mask missed": (outline, "_smooth_continuation", nowhere),
    "Ridges": (outline, "ridges_in", nowhere),
    "Low hills": (_foreground, "_hills", nowhere),
    "Sparing crisp clouds from that": (_foreground, "_CLOUDY", np.inf),
    "Sky that is shut in by trees": (_foreground, "has_colours_of", nowhere),
    "Thin lines": (_foreground, "_thin_lines", lambda *given: (nowhere(*given),) * 2),
    "Gaps in foliage": (outline, "_where_gaps_may_be", on_the_skyline_only),
}


def cases():
    for photo in [p for p in photos("landscapes/images") if (truth(p) == 255).any()][-30:]:
        image, marks = read_photo(photo), truth(photo)
        labels, sky = scene(image, deep_features(image)), marks == 255
        counted = (marks != 128) & (np.abs(signed_distance(sky)) > 2)
        yield (image, label_mask(image, labels), labels), sky, counted


def main():
    inputs, truths, counted = zip(*cases(), strict=True)

    def outlined():
        return [outline.outline(*each).result.coverage > 0.5 for each in inputs]

    def shares(masks, others, where=counted):
        trios = zip(masks, others, where, strict=True)
        return np.array([100 * ((a != b) & there).mean() for a, b, there in trios])

    usual, everywhere = outlined(), [True] * len(inputs)
    variants = {"All of them": [mask.coverage > 0.5 for _, mask, _ in inputs]}
    for name, switch in SWITCHES.items():
        with patch.object(*switch):
            variants[name] = outlined()
    errors, rows = shares(usual, truths), []
    for name, masks in variants.items():
        moved, change = shares(masks, usual, everywhere) > 0.1, shares(masks, truths) - errors
        sides = f"{(change[moved] > 0).sum()}, {(change[moved] < 0).sum()}"
        rows.append((name, moved.sum(), f"{change.mean():+.2f}", sides))
    table(("Photos", "Error with all the rules, %"), [(len(errors), f"{errors.mean():.2f}")])
    table(("Without", "Photos that move", "Change of error, %", "Worse, better"), rows)


if __name__ == "__main__":
    main()
