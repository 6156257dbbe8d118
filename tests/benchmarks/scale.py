"""Batches.

`photograft run lomo` on 1024 x 768 JPEGs, all different, from an empty cache. Times include
start-up, and memory is the peak of all the processes together.
"""

import shutil

import cv2
import numpy as np

from photograft.samples import sample_photos
from tests.benchmarks.measure import command, scratch, table


def make_photos(folder, count):
    folder.mkdir()
    samples = [cv2.resize(cv2.imread(str(path)), (1024, 768)) for path in sample_photos().values()]
    for number in range(count):
        shifted = np.roll(samples[number % len(samples)], number, axis=1)
        cv2.imwrite(str(folder / f"{number}.jpg"), shifted)
    return sorted(folder.iterdir(), key=lambda path: int(path.stem))


if __name__ == "__main__":
    with scratch() as folder:
        photos, runs = make_photos(folder / "photos", 1000), {}
        for count, workers in ((100, 2), (1000, 2), (300, 1), (300, 2)):
            for made in ("out", "cache"):
                shutil.rmtree(folder / made, ignore_errors=True)
            options = "-o", folder / "out", "--workers", workers
            runs[count, workers] = np.array(command("run", "lomo", *photos[:count], *options))
    rows = [(*run, f"{time:.1f}", f"{peak:.2f}") for run, (time, peak) in runs.items()]
    table(("Photos", "Workers", "Seconds", "Peak GB"), rows)
    time, memory = runs[1000, 2] / runs[100, 2]
    doubled = runs[300, 1][0] / runs[300, 2][0]
    print(f"1,000 photos take {time:.1f}x the time of 100 (at most 11x) and {memory:.2f}x the")
    print(f"memory (at most 1.1x). Two workers are {doubled:.2f}x one (at least 1.7x).")
