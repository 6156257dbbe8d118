"""Searching the sample photos by words, and for more like one of them."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from photograft.samples import sample_photos
from photograft.sdk import cache_folder
from photograft.values import Candidates, Sketch
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.search.find import deep_search
from photograft_nodes.search.rank import rank
from photograft_nodes.segmentation import vocabulary


def names(matches):
    return [Path(match.path).stem for match in matches.found]


def test_each_text_is_a_query_and_they_are_answered_in_order(cli):
    deep_search(text="a cat")
    words = "--text", "a cup of espresso", "--text", "Rocket!", "--text", "\udcff 写真 " * 99
    call = cli("search", cache_folder() / "sample-index", *words, "--json", "--top", 2)
    lines = [json.loads(line) for line in call.out.splitlines()]
    assert [line["text"] for line in lines] == list(words[1::2])
    assert [Path(line["matches"][0]["path"]).stem for line in lines[:2]] == ["coffee", "rocket"]


def test_words_narrow_a_sketch():
    ring = Sketch(cv2.circle(np.zeros((99, 99)), (50, 50), 40, 1, 2))
    assert names(deep_search(ring, text="a cat"))[0] == sample_photos()["cat"].stem
    assert names(deep_search(ring, text="coffee"))[0] == "coffee"


def test_more_like_a_match_needs_only_the_index():
    [peaks] = deep_search(text="a path to a rocky peak with snow", count=1).found
    alike = names(deep_search(like=replace(peaks, path="gone.jpg")))
    assert alike[0] == "peaks" and not {"chelsea", "coffee", "astronaut"} & set(alike[:4])
    assert len(alike) == len(sample_photos())


def test_of_two_photos_of_the_thing_the_one_in_the_drawn_pose_comes_first():
    ids, boxes = np.arange(3), np.tile([0, 0, 1, 1], (3, 1))
    paths, scores = np.array(["left", "right", "other thing"]), np.array([0.52, 0.5, -0.2])
    found = Candidates(ids, paths, paths, scores, boxes, np.eye(3), np.array([0, 0.3, 0.4]))
    assert names(rank(found)) == ["right", "left", "other thing"]


def test_the_shipped_vectors_are_those_of_the_listed_nouns():
    known = vocabulary.known()
    assert len(set(known.names)) == len(known.plain) == len(known.drawn) == 750
    for vector, text in ((known.plain[-1], "text"), (known.drawn[0], "a doodle of a person")):
        fresh = SIGLIP.embed_text(text)
        assert vector @ fresh / np.linalg.norm(fresh) == pytest.approx(1, abs=0.005)
