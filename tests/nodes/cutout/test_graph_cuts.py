import itertools
from dataclasses import replace
from threading import Event

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import photograft
from photograft.arguments import as_photo
from photograft.engine.cancel import Cancelled
from photograft.engine.context import Context
from photograft.errors import PhotograftError
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Placement, Stroke, Strokes, Trimap
from photograft_nodes.cutout import colours, graph_cut
from photograft_nodes.cutout.colours import colour_models
from photograft_nodes.cutout.cut import gmm_cut
from photograft_nodes.cutout.graph_cut import Boundary, banded_cut, exact_cut
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN, lasso, marks_at
from photograft_nodes.cutout.mixture import VARIANCE_FLOOR, fit_mixture, sample_colours
from tests.nodes.cutout.shapes import SHAPE, arc, ball, disc, dot, drawn
from tests.support import DATA, iou, needs_data, noise, photos


def by_gmm(image, trimap=None, scribbles=Strokes(), **rest):
    return gmm_cut(image, trimap, scribbles, colours=colour_models(image, trimap), **rest)


def energy(inside, odds, boundary):
    total = -odds[inside].sum()
    for down, right in [(0, 1), (1, 0)]:
        y, x = np.indices(inside.shape).reshape(2, -1)
        valid = (y + down < inside.shape[0]) & (x + right >= 0) & (x + right < inside.shape[1])
        p, q = (y[valid], x[valid]), (y[valid] + down, x[valid] + right)
        prices = boundary.price(np.square(boundary.guide[p] - boundary.guide[q]).sum(1))
        total += boundary.weight * prices[inside[p] != inside[q]].sum()
    return total


def test_a_lasso_parts_the_photo_in_three():
    marks = lasso(ball(), drawn(arc(0.3))).marks
    assert (marks[disc(0.21)] == OBJECT).all()
    assert (marks[disc(0.35) & ~disc(0.25)] == UNKNOWN).all()
    assert (marks[~disc(0.39)] == BACKGROUND).all()


def test_a_lasso_may_take_several_strokes_and_have_a_hole():
    thirds = [arc(0.35, 0.03, start, start + 2.05) for start in (0, 2.1, 4.2)]
    marks = lasso(ball(), drawn(*thirds, arc(0.1, 0.03, erases=True))).marks
    assert (marks[disc(0.3) & ~disc(0.15)] == OBJECT).all()
    assert (marks[disc(0.05)] == BACKGROUND).all()


@pytest.mark.parametrize(
    ("loop", "loose", "scribbles"),
    [
        ([arc(0.32)], False, []),
        ([arc(0.42, 0.01)], True, []),
        ([], False, [dot(0.5, 0.5), dot(0.1, 0.1, erases=True)]),
        ([], False, [dot(0.5, 0.5)]),
        ([], False, [dot(0.5, 0.5, 0.01)]),
    ],
    ids=["lasso", "loose lasso", "scribbles", "object scribble only", "four pixels"],
)
def test_the_object_is_found(loop, loose, scribbles):
    mask = by_gmm(ball(), lasso(ball(), drawn(*loop), loose), drawn(*scribbles))
    assert iou(mask.coverage > 0.5, disc()) > 0.97


@pytest.mark.parametrize("scribbles", [[], [dot(0.1, 0.1, erases=True)], [dot(3, 3)]])
def test_without_an_object_mark_it_says_what_to_draw(scribbles):
    with pytest.raises(PhotograftError, match="Draw a lasso on it, or scribble"):
        by_gmm(ball(), None, drawn(*scribbles))


@pytest.mark.parametrize("mark", [OBJECT, BACKGROUND])
def test_a_trimap_that_leaves_nothing_open_is_the_mask(mark):
    assert (by_gmm(ball(), Trimap(np.full(SHAPE, mark, np.uint8))).coverage == mark / 255).all()


def test_a_flat_image_is_cut_under_the_ink():
    flat = Image(np.full((*SHAPE, 3), 0.5))
    coverage = by_gmm(flat, lasso(flat, drawn(arc(0.3)))).coverage
    assert (coverage[disc(0.2)] == 1).all()
    assert not coverage[~disc(0.4)].any()


positions = st.tuples(st.floats(-0.2, 1.2), st.floats(-0.2, 1.2))
strokes = st.builds(
    Stroke,
    st.lists(positions, min_size=1, max_size=4).map(tuple),
    st.floats(0.001, 0.2),
    erases=st.booleans(),
)


@settings(max_examples=25)
@given(st.lists(strokes, max_size=3), st.sampled_from([(1, 1), (2, 9), (31, 17), (45, 60)]))
def test_hard_constraints_always_hold(scribbles, shape):
    image = noise(shape)
    trimap = lasso(image, drawn(arc(0.3)))
    scribbles = drawn(*scribbles, dot(0.5, 0.5))
    coverage, marks = by_gmm(image, trimap, scribbles).coverage, marks_at(shape, trimap, scribbles)
    assert (coverage[marks == OBJECT] == 1).all()
    assert (coverage[marks == BACKGROUND] == 0).all()
    assert ((coverage >= 0) & (coverage <= 1)).all()


def test_the_mixture_scores_like_scipy_and_is_refitted_like_scikit_learns():
    from scipy.stats import multivariate_normal
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    lab = read_photo(sample_photos()["astronaut"]).lab()
    samples = sample_colours(lab, np.ones(lab.shape[:2], bool))
    ours = fit_mixture(samples)
    assert (samples.shape, ours.covariances.shape) == ((4000, 3), (5, 3, 3))
    components = zip(ours.weights, ours.means, ours.covariances, strict=True)
    density = sum(p * multivariate_normal(mean, cov).pdf(samples) for p, mean, cov in components)
    np.testing.assert_allclose(ours.log_density(samples), np.log(density), atol=0.01)
    others = sample_colours(lab, lab[..., 0] > 30)
    start = {"weights_init": ours.weights, "means_init": ours.means}
    start["precisions_init"] = np.linalg.inv(ours.covariances)
    theirs = GaussianMixture(5, reg_covar=VARIANCE_FLOOR, tol=1e-12, max_iter=50, **start)
    with pytest.warns(ConvergenceWarning):
        theirs.fit(others.astype(float))
    refitted = fit_mixture(others, ours, tolerance=-np.inf)
    np.testing.assert_allclose(refitted.covariances, theirs.covariances_, rtol=0.01, atol=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_the_cut_has_the_least_energy_of_all_labellings(seed):
    random = np.random.default_rng(seed)
    marks = random.permutation([OBJECT, BACKGROUND] * 2 + [UNKNOWN] * 8).reshape(3, 4)
    odds = random.normal(size=(3, 4))
    boundary = Boundary(random.random((3, 4, 2)), lambda step: step, 2)
    energies = []
    for labels in itertools.product([False, True], repeat=8):
        inside = marks == OBJECT
        inside[marks == UNKNOWN] = labels
        energies.append(energy(inside, odds, boundary))
    found = exact_cut(marks.astype(np.uint8), odds, boundary)
    assert energy(found, odds, boundary) == pytest.approx(min(energies))


def test_the_banded_cut_is_nearly_the_exact_one():
    image = read_photo(sample_photos()["coffee"])
    models = colour_models(image, lasso(image, drawn(arc(0.42, 0.12))))
    marks = models.trimap.marks[models.window]
    assert (marks == UNKNOWN).sum() > 4 * graph_cut._EXACT_UP_TO
    problem = marks, models.odds(marks), Boundary.contrast(models.lab, marks == UNKNOWN, 50)
    assert iou(banded_cut(*problem), exact_cut(*problem)) > 0.99


def test_the_seam_runs_where_it_shows_least_on_the_canvas():
    """The photo is flat, so only the canvas can say where: on its one smooth ring."""
    photo = Image(np.full((*SHAPE, 3), 0.5))
    ring = disc(0.36) & ~disc(0.33)
    canvas = Image(np.roll(np.where(ring[..., None], 0.3, noise(SHAPE).pixels), 16, axis=1))
    trimap = lasso(photo, drawn(arc(0.3, 0.12)))
    inside = by_gmm(photo, trimap, canvas=canvas, placement=Placement(x=0.6)).coverage > 0.5
    assert inside[disc(0.33)].all()
    assert not inside[~disc(0.36)].any()
    assert not (by_gmm(photo, trimap).coverage[ring] > 0.5).any()


def cutting(kind, scribbles):
    """The shipped graph, with strokes in place of its trimap file."""
    macro = photograft.load(kind)
    graph = macro.document.graph.swap("trimap", lasso.__node_type__)
    macro.document = replace(macro.document, graph=graph)
    return macro.set("trimap.lasso", drawn(arc(0.32))).set("cut.scribbles", drawn(*scribbles))


def test_scribbles_start_from_the_lassos_models_and_a_reload_agrees(tmp_path, monkeypatch):
    photo = read_photo(sample_photos()["coffee"])
    first, second = dot(0.27, 0.5), dot(0.5, 0.2, erases=True)
    live = cutting("cutout-gmm", [first])
    before, starts = live.run(photo).value.coverage, []

    def watched(samples, start=None):
        starts.append(start)
        return fit_mixture(samples, start)

    monkeypatch.setattr(colours, "fit_mixture", watched)
    after = live.set("cut.scribbles", drawn(first, second)).run(photo).value.coverage
    assert starts and None not in starts
    assert (after != before).any()
    live.save(tmp_path / "cut.graft")
    monkeypatch.setenv("PHOTOGRAFT_CACHE", str(tmp_path / "empty cache"))
    reloaded = photograft.load(tmp_path / "cut.graft").run(photo).value.coverage
    assert None in starts
    np.testing.assert_array_equal(reloaded, after)


def test_24_megapixels_are_solved_at_the_working_size_and_can_be_cancelled(monkeypatch):
    shape = (4242, 5656)
    photo = Image.from_array(cv2.resize(np.uint8(ball().pixels * 255), shape[::-1]))
    speck = dot(0.3, 0.5, diameter=2 / 7070, erases=True)
    macro, cancel, sizes = cutting("cutout-gmm", [speck]), Event(), []

    def watched(marks, *rest):
        sizes.append(max(marks.shape))
        cancel.set()
        return exact_cut(marks, *rest)

    monkeypatch.setattr(graph_cut, "exact_cut", watched)
    task = DocumentPlanner(macro.document).task("cut", Context(as_photo(photo)))
    with pytest.raises(Cancelled):
        macro.evaluator.values([task], cancel=cancel)
    assert len(sizes) == 1
    coverage = macro.evaluator.value(task).coverage
    assert max(sizes) <= 1024
    assert coverage.shape == shape
    assert coverage[2121, 1696] == 0
    assert iou(coverage[10::20, 10::20] > 0.5, disc(shape=(212, 283))) > 0.97


@needs_data
@pytest.mark.parametrize(
    ("graph", "hints", "floor"),
    [("cutout-gmm", "lasso", 0.9), ("cutout", "scribbles_sparse", 0.9)],
)
def test_real_photos(graph, hints, floor):
    folder, scores = DATA / "cutout_grabcut", []
    macro = photograft.load(graph).set("trimap.path", folder / hints / "{stem}.png")
    for photo in photos("cutout_grabcut/images")[::16]:
        truth = cv2.imread(str(folder / "masks" / f"{photo.stem}.png"), cv2.IMREAD_GRAYSCALE)
        found = macro.run(photo).value.coverage > 0.5
        scores.append(iou(found & (truth != 128), truth == 255))
    assert np.mean(scores) > floor
