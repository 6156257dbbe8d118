import numpy as np
import pytest

from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft.values import Box
from photograft_nodes.backbones.sam import Sam

FACE, SHUTTLE = (0.44, 0.24), (0.8, 0.6)


@pytest.fixture(scope="module")
def embedding():
    return Sam().embed(read_photo(sample_photos()["astronaut"]).srgb())


def assert_as_in_transformers(proposals, scores, areas, logits):
    """The numbers are those of transformers' Sam2Model in float32, for its three readings.

    Our encoder works in eight bits, which moves a vague reading most.
    """
    readings = proposals[1:]
    assert [each.score for each in readings] == pytest.approx(scores, abs=0.06)
    assert [each.area for each in readings] == pytest.approx(areas, abs=0.012)
    sampled = np.array([each.logits[[60, 128, 200], [112, 100, 220]] for each in readings])
    assert sampled == pytest.approx(np.array(logits), abs=0.4, rel=0.1)


def test_a_click_gives_the_numbers_of_transformers(embedding):
    assert_as_in_transformers(
        embedding.propose([FACE]),
        scores=[0.0687, 0.9659, 0.4840],
        areas=[0.3723, 0.0335, 0.0683],
        logits=[[5.297, 1.703, -2.341], [12.175, -9.240, -19.943], [4.931, -2.444, -7.272]],
    )


def test_points_with_a_box_and_an_earlier_mask_give_the_numbers_of_transformers(embedding):
    earlier = embedding.propose([FACE])[1].logits
    assert_as_in_transformers(
        embedding.propose([FACE], [SHUTTLE], Box(0.05, 0.02, 0.72, 0.99), earlier),
        scores=[0.9455, 0.8781, 0.9110],
        areas=[0.4044, 0.2810, 0.3612],
        logits=[[6.562, 3.263, -7.553], [3.453, -0.730, -6.933], [6.446, 1.908, -9.959]],
    )
