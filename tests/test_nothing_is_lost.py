"""Any order of new, teach, save, rename, run and index keeps every lesson, original and result.

The reference is a plain record of what the user was told had worked.
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import photograft
from photograft.errors import PhotograftError
from tests.desk import pixels, put_graph, put_photo, rate

GRAPHS = st.sampled_from(["sky.graft", "sky", "warm.v1", "warm.v2"])
PHOTOS = st.sampled_from(["card/1.png", "card/2.png", "card/old/1.png"])
LEARNERS = {"gamma": (0.5, 2.0), "black": (0.0, 0.1)}
ANSWERS = st.sampled_from([(name, value) for name, values in LEARNERS.items() for value in values])


class Desk(RuleBasedStateMachine):
    def __init__(self, cli, monkeypatch, parent):
        super().__init__()
        self.cli = cli
        monkeypatch.chdir(tempfile.mkdtemp(dir=parent))
        self.seeds = iter(range(1000))
        self.picture, self.original = {}, {}
        self.taught = {}  # For each graph, the answer by picture and learner.
        self.stranded = {}  # The same, for graphs that were renamed without their folder.
        self.open = []  # Macros in memory, each with what it has been taught since it was saved.
        self.made_from = {}
        self.indexed = set()

    @initialize()
    def start(self):
        put_graph("template.json")
        for photo in PHOTOS.elements:
            self.shoot(photo)
        for graph in ("sky.graft", "warm.v1"):
            self.new(graph)
        self.teach("sky.graft", "card/1.png", ("gamma", 2.0))
        self.run("card", "out", overwrite=False)

    @rule(photo=PHOTOS)
    def shoot(self, photo):
        self.picture[photo] = next(self.seeds)
        self.original[photo] = put_photo(photo, self.picture[photo]).read_bytes()

    @rule(photo=PHOTOS)
    def give_a_rating(self, photo):
        rate(photo, next(self.seeds))
        self.original[photo] = Path(photo).read_bytes()

    @rule(graph=GRAPHS)
    def new(self, graph):
        if self.cli("new", "template.json", graph).status == 0:
            assert graph not in self.taught
            self.taught[graph] = {}

    @rule(graph=GRAPHS, photo=PHOTOS, answer=ANSWERS)
    def teach(self, graph, photo, answer):
        call = self.cli("teach", graph, photo, "--answer", "{}={}".format(*answer))
        assert (call.status == 0) == (graph in self.taught), call.err
        if graph in self.taught:
            self.taught[graph][self.picture[photo], answer[0]] = answer[1]

    @rule(graph=GRAPHS, photo=PHOTOS, answer=ANSWERS)
    def teach_in_memory(self, graph, photo, answer):
        if graph in self.taught:
            macro = photograft.load(graph).teach(photo, dict([answer]))
            lesson = {(self.picture[photo], answer[0]): answer[1]}
            self.open.append((graph, macro, dict(lesson.items() - self.taught[graph].items())))

    @rule()
    def save(self):
        if self.open:
            graph, macro, lesson = self.open.pop(0)
            with suppress(PhotograftError):
                macro.save()
                self.taught[graph] |= lesson

    @rule(graph=GRAPHS)
    def rename(self, graph):
        if graph in self.taught:
            moved = Path(graph).rename(f"moved-{next(self.seeds)}.graft")
            self.stranded[moved, Path(graph).with_suffix(".lessons")] = self.taught.pop(graph)
            self.open = [each for each in self.open if each[0] != graph]

    @rule(
        source=st.sampled_from(["card", "card/old"]),
        output=st.sampled_from(["out", "card", "card/old"]),
        overwrite=st.booleans(),
    )
    def run(self, source, output, overwrite):
        # Told to overwrite files that it neither reads nor was pointed at, a run may do so.
        forced = overwrite and source == "card"
        self.cli("run", "convert", source, "-o", output, "--workers", 0, *["--overwrite"] * forced)
        for result in Path("out").rglob("*.png"):
            if result not in self.made_from or (forced and output == "out"):
                self.made_from[result] = pixels(result)

    @rule(plugged_in=st.booleans())
    def index(self, plugged_in):
        if not plugged_in:
            Path("card").rename("unplugged")
            Path("card").mkdir()
        call = self.cli("index", "card", "-o", "index", "--method", "shog", "--workers", 0)
        if not plugged_in:
            Path("card").rmdir()
            Path("unplugged").rename("card")
        elif call.status == 0:
            self.indexed = {Path(photo).resolve() for photo in self.original}
        assert self.indexed <= indexed_photos("index")

    @invariant()
    def no_original_has_changed(self):
        assert {photo: Path(photo).read_bytes() for photo in self.original} == self.original

    @invariant()
    def every_result_is_still_that_of_its_photo(self):
        assert all(np.array_equal(pixels(file), was) for file, was in self.made_from.items())

    @invariant()
    def every_lesson_is_there_once(self):
        for graph, expected in self.taught.items():
            assert answers_in(graph) == by_pixels(expected)
        for (graph, folder), expected in self.stranded.items():
            if expected:  # As when the user renames the folder too.
                shutil.rmtree(graph.with_suffix(".lessons"), ignore_errors=True)
                shutil.copytree(folder, graph.with_suffix(".lessons"))
            assert answers_in(graph) == by_pixels(expected)


def answers_in(graph):
    return sorted(
        (lesson.photo.load().srgb_bytes().tobytes(), learner, answer.unpack())
        for lesson in photograft.load(graph).document.lessons.values()
        for learner, answer in lesson.answers.items()
    )


def by_pixels(answers):
    return sorted(
        (pixels(put_photo("scratch.png", seed)).tobytes(), learner, value)
        for (seed, learner), value in answers.items()
    )


def indexed_photos(index):
    if not (catalogue := Path(index, "catalogue.sqlite")).exists():
        return set()
    with closing(sqlite3.connect(catalogue)) as rows:
        return {Path(os.fsdecode(path)) for (path,) in rows.execute("SELECT path FROM photos")}


def test_no_order_of_steps_loses_anything(cli, monkeypatch, tmp_path):
    run_state_machine_as_test(
        lambda: Desk(cli, monkeypatch, tmp_path),
        settings=settings(max_examples=20, stateful_step_count=15),
    )
