"""Batches.

`photograft run lomo` on 1024 x 768 JPEGs, all different, from an empty cache. Times include
start-up, and memory is the peak of all the processes together. A lone worker spreads its work over
all the cores that it may use, so it is held to one.
"""

import shutil

import cv2
import numpy as np
import psutil

from photograft.samples import sample_photos
from tests.benchmarks.measure import command, scratch, table

CORES = psutil.Process().cpu_affinity()


def make_photos(folder, count):
    folder.mkdir()
    samples = [cv2.resize(cv2.imread(str(path)), (1024, 768)) for path in sample_photos().values()]
    for number in range(count):
        shifted = np.roll(samples[number % len(samples)], number, axis=1)
        cv2.imwrite(str(folder / f"{number}.jpg"), shifted)
    return sorted(folder.iterdir(), key=lambda path: int(path.stem))


def run(folder, photos, workers, cores):
    for made in ("out", "cache"):
        shutil.rmtree(folder / made, ignore_errors=True)
    psutil.Process().cpu_affinity(CORES[:cores])
    return np.array(command("run", "lomo", *photos, "-o", folder / "out", "--workers", workers))


if __name__ == "__main__":
    with scratch() as folder:
        photos, runs = make_photos(folder / "photos", 1000), {}
        for case in [(100, 2, 2), (1000, 2, 2), (200, 1, 1), (200, 2, 2)]:
            runs[case] = run(folder, photos[: case[0]], *case[1:])
    rows = [(*case, f"{time:.1f}", f"{peak:.2f}") for case, (time, peak) in runs.items()]
    table(("Photos", "Workers", "Cores", "Seconds", "Peak GB"), rows)
    time, memory = runs[1000, 2, 2] / runs[100, 2, 2]
    gain = runs[200, 1, 1][0] / runs[200, 2, 2][0]
    print(f"1,000 photos take {time:.1f}x the time of 100 and {memory:.2f}x the")
    print(f"memory. Two workers are {gain:.2f}x as fast as one.")
