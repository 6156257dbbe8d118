"""Kills.

A process teaches and saves a macro, only saves it, or updates an index, over and over, and is
killed at a random moment. The file must then open, hold all that the process had reported as done
and at most one step more, and run or find its photos.
"""

import itertools
import multiprocessing
import random
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import photograft
from photograft.sdk import Workers
from photograft.values import Edges, Sketch
from photograft_nodes.index._catalogue import opened
from photograft_nodes.index.update import update
from photograft_nodes.search.find import shog_search
from tests.benchmarks.measure import scratch, table

TOKEN = np.tri(32, dtype=bool)


def picture(step):
    noise = np.random.default_rng(step).integers(0, 256, (8, 8, 3), np.uint8)
    return cv2.resize(noise, (64, 64))


class Teach:
    def __init__(self, folder):
        self.file = folder / "taught.graft"
        if not self.file.exists():
            macro = photograft.new()
            macro.add("selection", "select.average", image=macro.add("photo", "load.photo"))
            macro.save(self.file)

    def step(self, number):
        photograft.load(self.file).teach(picture(number), {"selection": TOKEN}).save()

    def steps_done(self):
        macro = photograft.load(self.file)
        assert macro.run(picture(0)).value.is_empty == (not macro.document.lessons)
        return len(macro.document.lessons)


class Save:
    def __init__(self, folder):
        self.file = folder / "saved.graft"
        if not self.file.exists():
            photograft.load("lomo").set("strength", 0).save(self.file)

    def step(self, number):
        photograft.load(self.file).set("strength", number / 1e6).save()

    def steps_done(self):
        return round(1e6 * photograft.load(self.file).document.graph["strength"].setting("value"))


class Index:
    """Each step adds a photo and, from the tenth on, removes one."""

    def __init__(self, folder):
        self.photos, self.index = folder / "photos", folder / "index"
        if not self.photos.exists():
            self.photos.mkdir()
            self.step(0)

    def step(self, number):
        cv2.imwrite(str(self.photos / f"{number}.png"), picture(number))
        (self.photos / f"{number - 10}.png").unlink(missing_ok=True)
        assert not update([self.photos], self.index, deep=False, workers=Workers(0)).failures

    def steps_done(self):
        with opened(self.index) as catalogue:
            last = np.setdiff1d(catalogue.described("shog"), catalogue.unpublished("shog"))[-1]
            [(_, edges)] = catalogue.read("shog", Edges, [last])
            _, findable = catalogue.named([last])[last]
            latest = max(int(Path(path).stem) for path in catalogue.entries())
        assert findable in [m.path for m in shog_search(Sketch(edges.lines), self.index).found]
        return latest


def work(job, first, done):
    for number in itertools.count(first):
        job.step(number)
        done.value = number


def soak(folder, kills):
    """How often each job was killed, and how often in a step that had already taken effect."""
    context, chance = multiprocessing.get_context("spawn"), random.Random(0)
    jobs, killed, ahead = [kind(folder) for kind in (Teach, Save, Index)], Counter(), Counter()
    for job in itertools.islice(itertools.cycle(jobs), kills):
        done = context.RawValue("q", before := job.steps_done())
        process = context.Process(target=work, args=(job, before + 1, done))
        process.start()
        while done.value == before:
            assert process.is_alive()
            time.sleep(0.005)
        time.sleep(chance.uniform(0, 0.1))
        assert process.is_alive()
        process.kill()
        process.join()
        more = job.steps_done() - done.value
        assert more in (0, 1)
        killed[type(job).__name__] += 1
        ahead[type(job).__name__] += more
    return [(name, count, count - ahead[name], ahead[name]) for name, count in killed.items()]


if __name__ == "__main__":
    with scratch() as folder:
        rows = soak(folder, int(sys.argv[1]) if sys.argv[1:] else 51)
    table(("During", "Kills", "Opened in the old state", "In the new"), rows)
