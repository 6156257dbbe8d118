"""The fitted pipeline, on likelihoods that are made from a known answer."""

import numpy as np
import pytest

from photograft.imaging.resample import blur, resize
from photograft_nodes.backbones.ormbg import PortraitMatter
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.backbones.segmenter import Proposal
from photograft_nodes.segmentation.evidence import PatchGraph
from photograft_nodes.segmentation.matte import with_hair
from photograft_nodes.segmentation.pipeline import find_outline, joined, pick_one
from photograft_nodes.segmentation.proposals import Pool, proposed
from tests.nodes.cutout.plane import HOUSE, PLANE, SHAPE, drawn_photo
from tests.nodes.select.stand_ins import EMBEDDED, ColourSegmenter
from tests.support import iou


@pytest.fixture(scope="module")
def embedding():
    return Sam().embed(drawn_photo().srgb())


def patches(region, strength=0.97):
    """As a backbone would see it: coarse, and a little too wide."""
    coarse = blur(resize(np.float32(region), (24, 32)), 0.6)
    return 0.005 + strength * np.minimum(1.6 * coarse, 1)


def outline(likelihood, embedding):
    found = joined(proposed(likelihood, embedding), likelihood, "lessons")
    return resize(found.chance, SHAPE) > 0.5, found.expected_iou


def test_every_likely_thing_gets_its_true_outline(embedding):
    likelihood = patches(PLANE | HOUSE)
    assert iou(resize(likelihood, SHAPE) > 0.5, PLANE | HOUSE) < 0.88
    assert iou(outline(likelihood, embedding)[0], PLANE | HOUSE) > 0.94


def test_less_is_expected_where_the_likelihood_is_in_doubt(embedding):
    clear, doubtful = (outline(patches(PLANE) + patches(HOUSE, s), embedding)[1] for s in (0, 0.45))
    assert clear > 0.75 and clear > doubtful + 0.03


def test_a_subject_that_hardly_stands_out_is_outlined_all_the_same(embedding):
    faint = patches(HOUSE, 0.45)
    found = joined(proposed(faint, embedding), faint, "subject")
    assert iou(resize(found.chance, SHAPE) > 0.5, HOUSE) > 0.95


def test_a_walk_stays_on_one_thing_and_diffusion_reaches_its_twin():
    vectors, scores = np.zeros((10, 40, 2), np.float32), np.zeros((10, 40, 1), np.float32)
    vectors[..., 0] = 1
    vectors[3:7, :4] = vectors[3:7, 36:] = 0, 1
    scores[3:7, :4] = 1
    graph = PatchGraph(vectors)
    walked, diffused = (
        spread(scores.reshape(-1, 1))[:, -1].reshape(10, 40)
        for spread in (graph.walked, graph.diffused)
    )
    assert walked[3:7, :4].min() > 0.99 and walked[3:7, 36:].max() < 0.01
    assert np.allclose(diffused[3:7, 36:], 16 / 31, atol=0.01)


def test_a_pick_is_one_whole_thing(embedding):
    found = pick_one(patches(HOUSE) + patches(PLANE, 0.5), "words", embedding, insists=False)
    assert iou(resize(found.chance, SHAPE) > 0.5, HOUSE) > 0.95


def test_the_segmenter_is_not_asked_where_nothing_is_likely():
    EMBEDDED.clear()
    assert find_outline(patches(PLANE, 0.1), "words", drawn_photo(), ColourSegmenter()) is None
    assert not EMBEDDED


def test_answers_that_are_nearly_the_same_count_as_votes_for_the_clearest():
    def bar(width, score):
        return Proposal(
            np.tile(np.where(np.arange(128) < width, 9, -9), (128, 1)).astype("f"), score
        )

    pool = Pool.of([bar(100, 0.5), bar(50, 0.7), bar(101, 0.9), bar(0, 1.0)])
    assert [each.score for each in pool.proposals] == [0.9, 0.7] and pool.votes.tolist() == [2, 1]


def test_the_matter_draws_hair_but_brings_in_no_bystander():
    person = np.zeros(SHAPE, np.float32)
    person[60:, 100:250] = 1

    class Generous(PortraitMatter):
        def matte(self, srgb):
            matte = person.copy()
            matte[52:60, 110:240:4] = 1
            matte[150:, 250:330] = 1
            return matte

    found = with_hair(person, person, drawn_photo(), Generous())
    assert found[52:60, 110:240:4].min() > 0.9 and found[160:, 252:].max() < 0.1
    holding = person.copy()
    holding[180:230, 140:210] = 0
    assert with_hair(holding, holding, drawn_photo(), Generous())[180:230, 140:210].min() > 0.9
    assert (with_hair(person, 0 * person, drawn_photo(), Generous()) == person).all()
