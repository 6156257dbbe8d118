"""A stroke learner knows how good its result is, and says what it left out."""

from dataclasses import replace

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Labels
from photograft_nodes.strokes.markov import Markov
from photograft_nodes.strokes.transfer import Transfer
from tests.nodes.strokes.drawings import DOLL, doll, share_within_a_width, skyline

both = pytest.mark.parametrize("learner", [Transfer, Markov])


def taught(learner, shakes):
    lessons = [doll(seed, shake=shake) for seed, shake in enumerate(shakes)]
    return learner.fit([learner.examples(s, image, labels) for image, labels, s in lessons])


@both
def test_confidence_is_as_high_as_the_lessons_bear_out(learner):
    """The same hand draws the test photo's strokes: a steady one, or one that is all over."""
    image, labels, _ = doll(9)
    for shakes, flag in (((0, 0.3, -0.3), ""), ((-10, -4, 3, 10), "unsure")):
        model = taught(learner, shakes)
        prediction = learner.predict(model, image, labels)
        truths = [doll(9, shake=shake)[2] for shake in shakes]
        real = np.mean([share_within_a_width(prediction.answer, each, DOLL) for each in truths])
        assert prediction.confidence == pytest.approx(real, abs=0.25)
        assert bool(prediction.flag) == bool(flag)


@both
def test_the_threshold_of_the_flag_can_be_moved(learner):
    image, labels, _ = doll(9)
    model = taught(learner, [0])
    sure = learner.predict(model, image, labels).confidence
    flags = [
        learner.predict(model, image, labels, min_confidence=sure + d).flag for d in (-0.001, 0.001)
    ]
    assert flags == ["", "unsure"]


@both
def test_landmarks_in_the_wrong_place_are_noticed(learner):
    def large(seed):
        image, labels, strokes = doll(seed)
        return strokes, image.resized((256, 256)), labels

    model = learner.fit([learner.examples(*large(seed)) for seed in range(2)])
    _, image, labels = large(9)
    assert not learner.predict(model, image, labels).flag
    lower = Image(np.roll(image.pixels, 40, axis=0))
    assert learner.predict(model, lower, labels).flag == "unsure"


def with_a_profile(labels):
    """Beside the face, one whose parts the labeler could not place."""
    [face] = labels.named("face")
    aside = replace(face, subject=1, points=face.points * 0.2, frame=(0, 0, 0.2, 0.2))
    return Labels((*labels.regions, aside))


@both
def test_a_face_without_its_parts_is_skipped_and_flagged(learner):
    image, labels, _ = doll(9)
    prediction = learner.predict(taught(learner, [0]), image, with_a_profile(labels))
    assert len(prediction.answer.strokes) == 2
    assert prediction.flag == "1 of 2 faces was skipped"


def test_so_it_is_before_any_lesson():
    image, labels, guess = doll(9)
    assert not Transfer.untaught(image, labels, guess).flag
    assert (
        Transfer.untaught(image, with_a_profile(labels), guess).flag == "1 of 2 faces was skipped"
    )


def test_a_horizon_is_flagged_on_a_photo_that_has_none():
    macro = photograft.load("strokes")
    for photo, line in map(skyline, ("meadow", "sunset")):
        macro.teach(photo, {"strokes": line})
    assert macro.run(read_photo(sample_photos()["coffee"], 256), "strokes").flags
