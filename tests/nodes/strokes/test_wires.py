"""Whatever is wired to a stroke learner decides its result, or is refused."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import photograft
from photograft.imaging.resample import resize
from photograft.sdk import PhotograftError, node
from photograft.teaching.teach import freeze
from photograft.values import Backbone, Embedding, Features, Image, Strokes
from photograft_nodes.strokes.markov import Markov
from photograft_nodes.strokes.transfer import Transfer
from tests.nodes.strokes.drawings import DOLL, bars, doll, miss


@dataclass(frozen=True, eq=False)
class Colours(Backbone, tag="tests.strokes.colours"):
    def embed(self, srgb, grid):
        patches = resize(srgb, grid) - srgb.mean(axis=(0, 1))
        return Embedding(patches.mean(axis=(0, 1)), patches * (self.identity != "blind"))


@node("backbone.colours")
def colours(name: str = "colours") -> Backbone:
    return Colours(name, 3, 8)


def invisible_bar(seed):
    """A blank photo, and a stroke that only a wired feature or a guess gives away."""
    image, strokes = bars(1, seed, 0.5)
    ink = Features({"ink": image.pixels[..., :1] - image.pixels[..., 1:2]})
    return Image(np.full_like(image.pixels, 0.5)), ink, strokes


def fitted(learner, examples, group):
    """So few lessons would teach the chain that bars lie in their rows, so it sees no offsets."""
    return learner.fit(examples, use=group) if learner is Markov else learner.fit(examples)


@pytest.mark.parametrize("learner", [Transfer, Markov])
def test_wired_features_place_a_stroke_that_the_photo_does_not_show(learner):
    lessons = map(invisible_bar, (0, 1))
    model = fitted(learner, [learner.examples(s, i, features=ink) for i, ink, s in lessons], "ink")
    for image, ink, wanted in map(invisible_bar, (5, 6)):
        assert miss(learner.predict(model, image, features=ink).answer, wanted, image.shape) < 6
    with pytest.raises(PhotograftError, match="fitted on"):
        learner.predict(model, image, features=Features({"ink": np.zeros((8, 8, 2), np.float32)}))


@pytest.mark.parametrize("learner", [Transfer, Markov])
def test_a_taught_learner_follows_its_guess(learner):
    def above(strokes):
        [stroke] = strokes.strokes
        return Strokes((replace(stroke, points=tuple((x, y - 0.06) for x, y in stroke.points)),))

    lessons = map(invisible_bar, (0, 1))
    model = fitted(
        learner, [learner.examples(s, i, guess=above(s)) for i, _, s in lessons], "guess"
    )
    image, _, wanted = invisible_bar(5)
    assert miss(learner.predict(model, image, guess=above(wanted)).answer, wanted, image.shape) < 4


def test_wired_features_move_a_stroke_on_a_face():
    def crease(lift):
        return Features({"crease": np.roll(doll(0)[0].pixels[..., :1], -lift, axis=0)})

    _, labels, strokes = doll(0)
    blank = Image(np.full((*DOLL, 3), 0.5))
    large = blank.resized((512, 512))
    model = Transfer.fit([Transfer.examples(strokes, large, labels, features=crease(0))])

    def height(lift):
        [stroke, _] = Transfer.predict(model, large, labels, features=crease(lift)).answer.strokes
        return np.mean(stroke.points, axis=0)[1] * DOLL[0]

    assert height(0) - height(1) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("learner", [Transfer, Markov])
def test_a_model_that_was_fitted_without_features_refuses_them(learner):
    image, labels, strokes = doll(0)
    model = learner.fit([learner.examples(strokes, image, labels)])
    with pytest.raises(PhotograftError, match="fitted on no wired features"):
        learner.predict(model, image, labels, features=Features({"ink": image.pixels}))


def seeing_through_colours(kind):
    macro = photograft.new()
    photo, backbone = macro.add("photo", "load.photo"), macro.add("backbone", colours)
    if kind == "strokes.markov":
        features = macro.add("features", "features.deep", image=photo, backbone=backbone)
        macro.add("strokes", kind, image=photo, features=features, use="deep, offset")
    else:
        macro.add("strokes", kind, image=photo, backbone=backbone)
    for image, strokes in (bars(1, seed, 0.5) for seed in (0, 1)):
        macro.teach(image, {"strokes": strokes})
    return macro


def test_the_backbone_decides_where_a_stroke_goes():
    macro, (image, wanted) = seeing_through_colours("strokes.transfer"), bars(1, 5, 0.5)
    assert miss(macro.run(image).value, wanted, image.shape) < 6
    assert macro.set("backbone.name", "blind").run(image).value.is_empty


@pytest.mark.parametrize("kind", ["strokes.transfer", "strokes.markov"])
def test_a_frozen_model_refuses_another_backbone(kind):
    macro = seeing_through_colours(kind)
    macro.document = freeze(macro.document, macro.evaluator)
    with pytest.raises(PhotograftError, match="fitted on the backbone 'colours'"):
        macro.set("backbone.name", "other").run(bars(1, 5, 0.5)[0])


def test_features_of_one_backbone_and_a_wire_from_another_are_refused():
    image, strokes = bars(1, 0, 0.5)
    features = Features({"deep": image.pixels}, "one")
    with pytest.raises(PhotograftError, match="same backbone"):
        Transfer.examples(strokes, image, features=features, backbone=colours("another"))


def test_features_of_the_whole_photo_are_refused():
    image, strokes = bars(1, 0, 0.5)
    with pytest.raises(PhotograftError, match="only the whole photo"):
        Transfer.examples(strokes, image, features=Features({"mean": np.ones((1, 1, 3))}))
