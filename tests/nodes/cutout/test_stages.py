"""Photosketcher's cut-out and blend as separate stages, each of which can be swapped."""

import json
from dataclasses import replace

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.macro import Macro
from photograft.sdk import node
from photograft.values import Image, Mask, Placement, Trimap
from photograft_nodes.composite.paste import blend, poisson
from photograft_nodes.cutout.colours import colour_models
from photograft_nodes.cutout.cut import gmm_cut, graph_cut
from photograft_nodes.cutout.likelihood import mixtures, sklearn_mixtures
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN, lasso
from tests.nodes.cutout.shapes import SHAPE, arc, ball, disc, dot, drawn
from tests.support import iou, noise


@node("toy.everything")
def everything(image: Image) -> Trimap:
    return Trimap(np.where(disc(0.3, image.shape), OBJECT, BACKGROUND).astype(np.uint8))


@node("toy.brightness")
def brightness(image: Image) -> Mask:
    return Mask(image.srgb().mean(2))


@node("toy.threshold")
def threshold(likelihood: Mask) -> Mask:
    return Mask(likelihood.coverage > 0.5)


@node("toy.corner")
def corner() -> Placement:
    return Placement(0.2, 0.2, 0.3)


@node("toy.copy")
def copy(image: Image, part: Image, mask: Mask, placement: Placement) -> Image:
    return blend(image, part, mask, placement, "copy")


@pytest.fixture(scope="module")
def paper():
    return photograft.load("paper-composite")


@pytest.mark.parametrize(
    ("stage", "plug_in"),
    [
        ("lasso", everything),
        ("colours", brightness),
        ("cut", threshold),
        ("place", corner),
        ("blend", copy),
    ],
)
def test_a_plug_ins_stage_changes_the_composite(paper, stage, plug_in):
    graph = paper.document.graph.swap(stage, plug_in.__node_type__)
    swapped = Macro(replace(paper.document, graph=graph), paper.evaluator)
    ours, theirs = (macro.run(size=320).value.pixels for macro in (paper, swapped))
    assert (np.abs(ours - theirs).max(2) > 0.05).mean() > 0.002


@pytest.mark.parametrize("model", [mixtures, sklearn_mixtures])
def test_one_gaussian_a_side_gives_bayes_rule(model):
    from scipy.stats import multivariate_normal

    photo = Image(0.5 * noise((40, 40)).pixels + np.linspace(0, 0.5, 40)[:, None])
    marks = np.tile(np.repeat(np.uint8([BACKGROUND, UNKNOWN, OBJECT]), [15, 10, 15]), (40, 1))
    lab = photo.lab().astype(float)
    desired, undesired = (
        multivariate_normal(side.mean(0), np.cov(side.T, bias=True) + np.eye(3)).pdf(lab)
        for side in (lab[marks == OBJECT], lab[marks == BACKGROUND])
    )
    likelihood = model(photo, Trimap(marks), components=1).coverage
    np.testing.assert_allclose(likelihood, desired / (desired + undesired), atol=2e-3)


@pytest.mark.parametrize("model", [mixtures, sklearn_mixtures])
def test_the_stages_in_a_row_cut_what_the_single_node_cuts(model):
    trimap = lasso(ball(), drawn(arc(0.32)))
    staged = graph_cut(ball(), model(ball(), trimap), trimap).coverage > 0.5
    single = gmm_cut(ball(), trimap, colours=colour_models(ball(), trimap)).coverage > 0.5
    assert iou(staged, single) > 0.995
    with pytest.raises(PhotograftError, match="Nothing is marked"):
        model(ball())


def test_any_likelihood_is_cut_even_without_marks():
    noisy = 0.35 + 0.3 * disc() + np.random.default_rng(0).uniform(-0.3, 0.3, SHAPE)
    assert iou(noisy > 0.5, disc()) < 0.5
    assert iou(graph_cut(ball(), Mask(noisy)).coverage > 0.5, disc()) > 0.97


def test_poisson_moves_a_flat_part_to_the_colour_of_the_canvas():
    canvas, part = (Image(np.full((*SHAPE, 3), grey)) for grey in (0.2, 0.9))
    np.testing.assert_allclose(poisson(canvas, part, Mask(disc())).pixels, 0.2, atol=1 / 255)


def test_a_stored_deep_cut_becomes_the_segmenters_and_keeps_its_marks(tmp_path, caplog):
    dots = drawn(dot(0.5, 0.5))
    nodes = {
        "photo": {"type": "load.photo"},
        "close": {"type": "cutout.close_up", "wires": {"image": "photo"}},
        "cut": {
            "type": "cutout.deep",
            "wires": {"image": "photo", "features": "close"},
            "settings": {"scribbles": dots.to_json(), "smoothness": 2, "softness": 0.02},
        },
    }
    (tmp_path / "old.graft").write_text(json.dumps({"photograft": 1, "nodes": nodes}))
    graph = photograft.load(tmp_path / "old.graft").document.graph
    assert [graph[name].type.name for name in ("close", "cut")] == [
        "features.deep",
        "cutout.segment",
    ]
    assert [graph["cut"].setting(name) for name in ("scribbles", "softness")] == [dots, 0.02]
    assert set(graph["cut"].wires) == {"image"} and not caplog.records
