"""Every selection's confidence is an estimate of its IoU, or is absent."""

import json

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Features, Labels, Mask, Region
from photograft_nodes.select.base import Selector
from photograft_nodes.select.bayes import Bayes

CORNER = np.tri(40, dtype=np.float32)


@pytest.mark.parametrize(("estimate", "flag"), [(0.3, "unsure"), (0.8, "")])
def test_an_untaught_selector_expects_what_the_labeler_of_its_guess_does(estimate, flag):
    other = Region("sky", 1 - CORNER, confidence=0.5)
    labels = Labels((Region("subject", CORNER, confidence=estimate), other))
    prediction = Selector.untaught(Mask(CORNER), labels)
    assert (prediction.confidence, prediction.flag) == (pytest.approx(estimate), flag)


def test_a_guess_that_no_labeler_judged_has_no_confidence():
    assert Selector.untaught(Mask(CORNER), Labels((Region("mine", CORNER),))).confidence is None
    elsewhere = Labels((Region("sky", 1 - CORNER, confidence=0.9),))
    assert Selector.untaught(Mask(CORNER), elsewhere).confidence is None


def test_less_is_expected_of_the_lips_of_a_smaller_face():
    def expected(size):
        frame = 0.5, 0.5, 0.5 + size, 0.5 + size / 3
        labels = Labels((Region("lip", np.ones((4, 4)), frame, np.zeros((4, 2)), 0),))
        return Selector.untaught(labels.mask((600, 600), "lip"), labels).confidence

    assert expected(0.1) > 0.75, "ordinary lips are not to be flagged"
    assert 0.97 > expected(0.2) > expected(0.02) + 0.03


def test_naive_bayes_expects_no_more_than_it_reached_on_lessons_left_out():
    """Many copies of one feature make it sure, whether or not the feature tells the answer."""

    def confidence(is_telling, count):
        random = np.random.default_rng(0)
        fields = np.kron(random.random((count + 1, 4, 4)), np.ones((10, 10))).astype(np.float32)
        features = [Features({"f": np.dstack([field] * 20)}) for field in fields]
        answers = (fields if is_telling else fields[:, ::-1]) > 0.6
        lessons = [
            Bayes.examples(Mask(a), f) for a, f in zip(answers[1:], features[1:], strict=True)
        ]
        return Bayes.predict(Bayes.fit(lessons, weigh=False), features[0]).confidence

    assert confidence(True, 8) > 0.8 and confidence(False, 8) < 0.4
    assert confidence(True, 1) is None


def test_the_switches_of_older_selectors_and_labelers_are_dropped_unsaid(tmp_path, caplog):
    old = {
        "select.deep": {"objects": "never", "edges": "snapped", "threshold": 0.4},
        "label.subject": {"method": "patches"},
        "label.scene": {"head": "landscapes"},
        "label.car": {"separate": False},
    }
    nodes = {kind[-3:]: {"type": kind, "settings": settings} for kind, settings in old.items()}
    types = {kind: {"version": 2} for kind in old}
    (tmp_path / "old.graft").write_text(
        json.dumps({"photograft": 2, "types": types, "nodes": nodes})
    )
    graph = photograft.load(tmp_path / "old.graft").document.graph
    assert [dict(graph[name].settings) for name in nodes] == [{"threshold": 0.4}, {}, {}, {}]
    assert not caplog.records


def test_untaught_skin_expects_less_where_colour_cannot_tell_it():
    portrait = read_photo(sample_photos()["astronaut"], 512)
    grey = portrait.pixels.mean(axis=2, keepdims=True).repeat(3, axis=2)
    macro = photograft.load("skin-tone")
    in_colour, in_grey = (macro.run(each, "skin").confidence for each in (portrait, grey))
    assert in_grey < in_colour < 1
