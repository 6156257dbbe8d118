"""Large photos.

Graphs on JPEGs, file to file, beside pyvips. Each row is a new process with an empty cache. Its
first photo warms it up; the best of the others counts, each run in turn with the peer. `look` is
taught, so it also predicts its sliders.
"""

import sys

import numpy as np
import pyvips

import photograft
from photograft.samples import sample_photos
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, seconds, table

JPEG = {"Q": 95, "subsample_mode": "off"}
SLIDERS = {
    "blacks": 0.02, "temperature": 0.1, "tint": 0.05, "exposure": 0.3, "brightness": 0.1,
    "contrast": 0.2, "saturation": 0.15,
}  # fmt: skip


def copy(source, target):
    pyvips.Image.new_from_file(source, access="sequential").write_to_file(target, **JPEG)


def look(source, target):
    """The operations of `look`, but for a cheaper saturation, and with nothing to predict."""
    image = pyvips.Image.new_from_file(source, access="sequential")
    image = ((image - 5.1) / 0.98).cast("uchar").sRGB2scRGB() * [1.34, 1.2, 1.17]
    image = image.scRGB2sRGB() / 255
    image = image * 1.116 / (image * 0.116 + 1)
    image = image - (image * 360).sin() * (0.2 / 2 / np.pi)
    saturate = 255 * (1.18 * np.eye(3) - 0.18 * np.array([0.3, 0.59, 0.11]))
    image.recomb(saturate.tolist()).cast("uchar").write_to_file(target, **JPEG)


ROWS = [
    ("look", "peaks", (4000, 6000), look, "1.5x faster"),
    ("dark-sky", "peaks", (4000, 6000), copy, "10x, 1.5 GB"),
    ("lip-gloss", "astronaut", (4896, 4896), copy, "10x, 1.5 GB"),
    ("portrait", "astronaut", (4896, 4896), copy, "20x, 1.5 GB"),
    ("replace-sky", "peaks", (4000, 6000), copy, "20x, 1.5 GB"),
    ("dark-sky", "peaks", (8160, 12256), copy, "4 GB"),
]


def make_photos(folder, sample, shape, count):
    """A sample enlarged, with a sensor's noise, which is different in each."""
    image = pyvips.Image.thumbnail(
        str(sample_photos()[sample]), shape[1], height=shape[0], size="force"
    ).copy_memory()
    paths = [folder / f"{seed}.jpg" for seed in range(count)]
    for seed, path in enumerate(paths):
        grain = pyvips.Image.gaussnoise(512, 512, mean=0, sigma=2, seed=seed).copy_memory()
        grainy = image + grain.embed(0, 0, *shape[::-1], extend="repeat")
        grainy.cast("uchar").write_to_file(path, Q=92)
    return paths


def measure(graph, paths, peer):
    folder, macro = paths[0].parent, photograft.load(graph)
    if graph == "look":
        for share, name in ((0.8, "meadow"), (1, "stream"), (1.2, "bridge")):
            macro.teach(sample_photos()[name], {n: v * share for n, v in SLIDERS.items()})

    def run(path):
        [outcome] = macro.run_all([path], folder / "out")
        assert outcome.state == "written" and not outcome.review.flags, outcome

    times = [(seconds(run, path), seconds(peer, path, folder / "peer.jpg")) for path in paths]
    return *np.min(times[1:], axis=0), peak_gigabytes()


def row(graph, sample, shape, peer, target):
    megapixels = round(np.prod(shape) / 1e6)
    with scratch() as folder:
        paths = alone(make_photos, folder, sample, shape, 5 if megapixels < 50 else 2)
        ours, theirs, peak = alone(measure, graph, paths, peer)
    work = f"{'the same operations' if peer is look else 'decoding and encoding'}, {theirs:.2f} s"
    ratio = f"{theirs / ours:.2f}x faster" if peer is look else f"{ours / theirs:.1f}x"
    return f"`{graph}`", megapixels, f"{ours:.2f}", work, ratio, f"{peak:.2f}", target


if __name__ == "__main__":
    rows = (row(*each) for each in ROWS if each[0] in sys.argv[1:] or not sys.argv[1:])
    table(("Graph", "Megapixels", "Seconds", "pyvips", "Ratio", "Peak GB", "Target"), rows)
