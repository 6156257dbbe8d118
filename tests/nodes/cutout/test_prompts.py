"""Selecting by clicks, with the real segmenter on one photo of plain things."""

from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import photograft
from photograft.errors import PhotograftError
from photograft.sdk import node
from photograft.values import Mask, Prompt, Prompts, Trimap, codec
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN, marks_at, prompted_marks
from photograft_nodes.cutout.prompt import prompt
from photograft_nodes.cutout.segment import segment
from tests.nodes.cutout.plane import (
    DOOR,
    HOUSE,
    LOOP,
    ON_DOOR,
    ON_HOUSE,
    ON_PLANE,
    PLANE,
    SHAPE,
    drawn_photo,
    polygon,
)
from tests.nodes.cutout.shapes import dot, drawn
from tests.nodes.cutout.stubborn import Jumpy, Stubborn, StubbornSegmenter
from tests.support import iou, noise


@pytest.fixture(scope="module")
def photo():
    return drawn_photo()


@pytest.fixture(scope="module")
def embedding(photo):
    return Sam().embed(photo.srgb())


@pytest.fixture(scope="module")
def after(photo, embedding):
    """Makes prompts one at a time, as the editor does, through the stored form of the mask."""

    def make(*prompts, mask=None):
        mask = mask or Mask.empty(SHAPE)
        for each in prompts:
            more = mask.prompts.stepped(each) if isinstance(each, int) else mask.prompts.plus(each)
            mask = codec.loads(codec.dumps(prompt(photo, mask, more, embedding=embedding)))
        return mask

    return make


def click(point, erases=False):
    return Prompt("click", (point,), erases=erases)


def assert_is(mask, region):
    assert iou(mask.coverage > 0.5, region) > 0.97


@pytest.mark.parametrize(
    "gesture",
    [
        click(ON_PLANE),
        Prompt("box", ((0.62, 0.66), (0.02, 0.06))),
        Prompt("lasso", LOOP),
        Prompt("scribble", ((0.2, 0.36), (0.45, 0.36)), 0.01),
    ],
    ids=lambda gesture: gesture.kind,
)
def test_each_gesture_selects_the_plane_and_none_of_the_sky(after, gesture):
    assert_is(after(gesture), PLANE)


@pytest.mark.parametrize(
    "scribbles", [[], [dot(0.1, 0.5, erases=True), dot(0.5, 0.2, erases=True)]]
)
def test_a_loose_loop_in_a_trimap_gives_the_plane_and_no_slab_of_sky(photo, embedding, scribbles):
    loop = polygon(*np.int32(np.array(LOOP) * SHAPE[::-1]))
    trimap = Trimap(np.uint8(loop) * np.uint8(UNKNOWN))
    assert_is(segment(photo, trimap, drawn(*scribbles), embedding=embedding), PLANE)


def test_a_small_scribble_in_a_loop_drops_a_whole_part(photo, embedding):
    trimap = Trimap(
        np.uint8(polygon((240, 120), (390, 120), (390, 290), (240, 290))) * np.uint8(UNKNOWN)
    )
    assert_is(segment(photo, trimap, embedding=embedding), HOUSE)
    dropped = segment(photo, trimap, drawn(dot(*ON_DOOR, 0.005, erases=True)), embedding=embedding)
    assert_is(dropped, HOUSE & ~DOOR)


def test_a_dot_in_a_trimap_file_is_a_click(cli, tmp_path, photo):
    marks = cv2.circle(np.full(SHAPE, UNKNOWN, np.uint8), (160, 108), 2, OBJECT, cv2.FILLED)
    cv2.imwrite(str(tmp_path / "dot.png"), marks)
    assert_is(
        photograft.load("cutout").set("trimap.path", tmp_path / "dot.png").run(photo).value, PLANE
    )


def test_clicks_add_and_remove_separate_things(after):
    both = after(click(ON_PLANE), click(ON_HOUSE))
    assert_is(both, PLANE | HOUSE)
    assert_is(after(click((0.3, 0.36), erases=True), mask=Mask(both.coverage)), HOUSE)
    assert_is(after(click(ON_DOOR, erases=True), mask=both), PLANE | (HOUSE & ~DOOR))


def test_a_touch_up_at_the_outline_does_not_turn_the_whole_into_a_part():
    touched = (Prompt("click", ((0.2, 0.5),)), Prompt("click", ((0.48, 0.5),), erases=True))
    mask = prompt(noise((40, 60)), None, Prompts(touched), embedding=Jumpy())
    assert mask.coverage[:, :25].min() == 1


def test_stepping_goes_between_part_and_whole_and_stops_at_the_ends(after):
    whole = after(click(ON_DOOR), 5)
    assert whole.coverage[HOUSE].mean() > 0.97
    part = after(-5, mask=whole)
    assert_is(part, DOOR)
    assert_is(after(1, mask=part), HOUSE)


def test_a_click_mends_a_predicted_mask_and_leaves_the_rest_as_it_was(after):
    predicted = np.float32(PLANE & (np.arange(400) < 150)) + np.float32(0.3) * DOOR
    predicted[20:40, 300:340] = 1
    mended = after(click((0.5, 0.36)), click((0.8, 0.1), erases=True), mask=Mask(predicted))
    assert_is(mended, PLANE)
    np.testing.assert_array_equal(mended.coverage[DOOR], predicted[DOOR])
    np.testing.assert_array_equal(mended.unprompted, predicted)
    assert [each.erases for each in mended.prompts.items] == [False, True]


def test_without_an_object_mark_it_says_what_to_do(photo, embedding):
    with pytest.raises(PhotograftError, match="Click it"):
        segment(photo, None, drawn(dot(0.1, 0.1, erases=True)), embedding=embedding)


@node("toy.segmenter")
def stubborn() -> Segmenter:
    return StubbornSegmenter()


def test_a_plug_ins_segmenter_decides_the_cut():
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    seen = macro.add("seen", "backbone.embed", image=photo, segmenter=macro.add("toy", stubborn))
    macro.add("cut", "cutout.segment", image=photo, embedding=seen, scribbles=drawn(dot(0.2, 0.5)))
    coverage = macro.run(noise((40, 60))).value.coverage
    assert coverage[:, :27].min() == 1
    assert coverage[:, 33:].max() == 0


def test_the_segmenter_waits_for_the_first_prompt():
    macro = photograft.new()
    macro.add("cut", "cutout.prompt", image=macro.add("photo", "load.photo"))
    with patch.object(Sam, "embed", return_value=Stubborn()) as embed:
        assert macro.run(noise((40, 61))).value.is_empty and not embed.called
        macro.set("cut.prompts", Prompts().plus(click((0.2, 0.5))))
        assert not macro.run(noise((40, 61))).value.is_empty and embed.called


positions = st.lists(st.tuples(*[st.floats(-0.2, 1.2)] * 2), min_size=1, max_size=4).map(tuple)
kinds = st.sampled_from(["click", "box", "lasso", "scribble"])
prompts = st.builds(
    Prompt, kinds, positions, st.floats(0.001, 0.2), st.booleans(), st.integers(-2, 2)
)
shapes = st.sampled_from([(1, 1), (2, 9), (31, 17), (45, 60)])


def assert_marks_hold(coverage, marks):
    assert (coverage[marks == OBJECT] == 1).all()
    assert (coverage[marks == BACKGROUND] == 0).all()
    assert ((coverage >= 0) & (coverage <= 1)).all()


@settings(max_examples=40)
@given(st.lists(prompts, max_size=3), shapes, st.booleans())
def test_prompts_hold_whatever_the_segmenter_says(items, shape, corrects):
    made, start = Prompts(tuple(items)), Mask(noise(shape).pixels[..., 0]) if corrects else None
    mask = prompt(noise(shape), start, made, embedding=Stubborn())
    assert_marks_hold(mask.coverage, prompted_marks(shape, made))
    assert Prompts.from_json(made.to_json()) == made


@settings(max_examples=40)
@given(st.lists(st.tuples(positions, st.floats(0.001, 0.4), st.booleans()), max_size=3), shapes)
def test_marks_hold_whatever_the_segmenter_says(dots, shape):
    scribbles = drawn(*(dot(*at[0], size, erases) for at, size, erases in dots), dot(0.8, 0.5))
    coverage = segment(noise(shape), None, scribbles, embedding=Stubborn()).coverage
    assert_marks_hold(coverage, marks_at(shape, None, scribbles))
