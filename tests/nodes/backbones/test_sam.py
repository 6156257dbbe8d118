"""SAM against the three readings of a prompt that transformers' Sam2Model gives in float32.

Rounding to eight bits differs by processor, so the network is compared without it, and the
rounding is then judged on whole masks.
"""

import numpy as np
import pytest

from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft.values import Box
from photograft_nodes.backbones import _sam_encoder, sam
from photograft_nodes.backbones._builder import GraphBuilder
from photograft_nodes.backbones.runtime import open_session
from tests.support import iou

FACE, SHUTTLE, PERSON = (0.44, 0.24), (0.8, 0.6), Box(0.05, 0.02, 0.72, 0.99)


@pytest.fixture(scope="module")
def astronaut():
    return read_photo(sample_photos()["astronaut"]).srgb()


def product_in_floats(graph, x, matrix, bias=None):
    product = graph.op("MatMul", x, np.ascontiguousarray(matrix))
    return product if bias is None else graph.op("Add", product, bias)


@pytest.fixture(scope="module")
def unrounded(astronaut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(GraphBuilder, "product_int8", product_in_floats)
        encoder = open_session(_sam_encoder.build(sam._weights("memory_")))
        patch.setattr(sam, "_encoder", lambda: encoder)
        patch.setattr(sam, "_embed", sam._embed.__wrapped__)  # Other tests share its cache.
        return sam.Sam().embed(astronaut)


def assert_as_in_transformers(proposals, scores, areas, logits):
    readings = proposals[1:]
    assert [each.score for each in readings] == pytest.approx(scores, abs=2e-3)
    assert [each.area for each in readings] == pytest.approx(areas, abs=1e-3)
    sampled = np.array([each.logits[[60, 128, 200], [112, 100, 220]] for each in readings])
    assert sampled == pytest.approx(np.array(logits), abs=0.03)


def test_a_click_gives_the_numbers_of_transformers(unrounded):
    assert_as_in_transformers(
        unrounded.propose([FACE]),
        scores=[0.0687, 0.9659, 0.4840],
        areas=[0.3723, 0.0335, 0.0683],
        logits=[[5.297, 1.703, -2.341], [12.175, -9.240, -19.943], [4.931, -2.444, -7.272]],
    )


def test_points_with_a_box_and_an_earlier_mask_give_the_numbers_of_transformers(unrounded):
    earlier = unrounded.propose([FACE])[1].logits
    assert_as_in_transformers(
        unrounded.propose([FACE], [SHUTTLE], PERSON, earlier),
        scores=[0.9455, 0.8781, 0.9110],
        areas=[0.4044, 0.2810, 0.3612],
        logits=[[6.562, 3.263, -7.553], [3.453, -0.730, -6.933], [6.446, 1.908, -9.959]],
    )


@pytest.mark.parametrize("prompt", [([FACE],), ([FACE], [SHUTTLE], PERSON)], ids=["click", "box"])
def test_rounding_to_eight_bits_leaves_the_masks_nearly_as_they_were(astronaut, unrounded, prompt):
    rounded, exact = sam.Sam().embed(astronaut).propose(*prompt), unrounded.propose(*prompt)
    assert [p.score for p in rounded] == pytest.approx([p.score for p in exact], abs=0.1)
    ours, theirs = (np.array([p.logits > 0 for p in each]) for each in (rounded, exact))
    assert iou(ours, theirs) > 0.96
