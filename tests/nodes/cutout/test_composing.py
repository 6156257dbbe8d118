"""From a match to a finished part: found, placed as sketched, lit, grained and given a shadow."""

import json

import cv2
import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import encode_photo, read_photo
from photograft.values import Box, Image, Mask, Match, Placement, Stroke, Trimap
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.composite.paste import blend
from photograft_nodes.composite.shadow import shadow
from photograft_nodes.cutout.find import find
from photograft_nodes.cutout.marks import BACKGROUND, UNKNOWN
from photograft_nodes.search.sketches import load_sketch
from tests.nodes.cutout.plane import HOUSE, LOOP, PLANE, SHAPE, drawn_photo, polygon
from tests.nodes.cutout.shapes import drawn
from tests.nodes.cutout.stubborn import Undecided
from tests.support import DATA, iou, needs_data

GREY = Image(np.full((*SHAPE, 3), 0.5))
SAIL = polygon((150, 250), (210, 40), (270, 250))


def composed(tmp_path, sketch=(), **settings):
    """The shipped part, with the plane and the house as its photo, on a grey canvas."""
    (tmp_path / "part.png").write_bytes(encode_photo(drawn_photo(), ".png"))
    wires = {"image": "photo", "part": "found", "sketch": "sketch"}
    nodes = {
        "photo": {"type": "load.photo"},
        "found": {"type": "load.image", "settings": {"path": "part.png"}},
        "sketch": {"type": "sketch.draw", "settings": {"strokes": drawn(*sketch).to_json()}},
        "part": {"type": "group", "include": "parts/part", "wires": wires},
    }
    graph = tmp_path / "composite.graft"
    graph.write_text(json.dumps({"photograft": 2, "output": "part", "nodes": nodes}))
    macro = photograft.load(graph)
    for name, value in settings.items():
        macro.set(f"part.{name}", value)
    return macro.run(GREY).value.pixels


def added(pixels):
    return np.abs(pixels - 0.5).max(2) > 0.1


def test_a_loosely_circled_plane_comes_without_any_of_its_sky(tmp_path):
    pixels = composed(tmp_path, lasso=drawn(Stroke(LOOP, 0.04)))
    assert iou(added(pixels), PLANE) > 0.97
    assert (pixels[..., 2] - pixels[..., 0]).max() < 0.03


@pytest.mark.parametrize(
    ("box", "thing"),
    [((0, 0, 0.7, 0.7), PLANE), ((0.55, 0.4, 1, 1), HOUSE)],
    ids=["plane", "house"],
)
def test_a_match_is_cut_out_and_lands_where_and_as_large_as_it_was_sketched(tmp_path, box, thing):
    sketch = Stroke(((0.6, 0.1), (0.8, 0.1), (0.8, 0.3), (0.6, 0.3), (0.6, 0.1)), 0.002)
    region = added(composed(tmp_path, [sketch], match=Match("", box=box)))
    landed, own = Box.around(region), Box.around(thing)
    np.testing.assert_allclose(landed.corners.mean(0), (0.7, 0.2), atol=0.01)
    assert np.hypot(*landed.size * (4, 3)) == pytest.approx(0.2 * 5, rel=0.05)
    assert region.mean() / landed.size.prod() == pytest.approx(
        thing.mean() / own.size.prod(), rel=0.1
    )


def test_a_sketch_says_which_thing_to_take_though_another_is_more_central(tmp_path):
    walls = ((0.2, 0.4), (0.2, 0.8), (0.5, 0.8), (0.5, 0.4), (0.35, 0.15), (0.2, 0.4), (0.5, 0.4))
    door = ((0.3, 0.8), (0.3, 0.6), (0.4, 0.6), (0.4, 0.8))
    region = added(composed(tmp_path, [Stroke(walls, 0.004), Stroke(door, 0.004)]))
    assert region.mean() / Box.around(region).size.prod() == pytest.approx(
        HOUSE.mean() / Box.around(HOUSE).size.prod(), rel=0.1
    )


@needs_data
@pytest.mark.parametrize(("thing", "is_flagged"), [("umbrella", False), ("chair", True)])
def test_a_thing_that_is_unlike_the_sketch_is_flagged(thing, is_flagged):
    photo = read_photo(DATA / "doodles/umbrella/photos/umbrella_0007.jpg")
    sketch = load_sketch(sorted((DATA / "doodles" / thing / "sketches").iterdir())[1])
    found = find(photo, sketch=sketch, embedding=Sam().embed(photo.srgb()))
    assert ("sketch" in found.assessment.flag) == is_flagged


def test_words_find_a_small_thing_beside_the_main_one():
    photo = read_photo(sample_photos()["astronaut"])
    found = find(photo, text="space shuttle", embedding=Sam().embed(photo.srgb())).result
    # The model in the upper right corner, with its tank and boosters.
    assert Box.around(found.coverage > 0.5) == pytest.approx((0.69, 0, 0.92, 0.52), abs=0.07)


def test_words_that_name_nothing_in_the_photo_give_nothing_and_a_flag():
    macro = photograft.new()
    macro.add("find", "cutout.find", image=macro.add("photo", "load.photo"), text="dog")
    result = macro.run(sample_photos()["astronaut"])
    assert result.value.is_empty and result.flags == ("find: nothing found",)


@needs_data
def test_a_thing_on_white_comes_without_its_ground():
    folder = DATA / "doodles" / "umbrella"
    photo = read_photo(folder / "photos" / "umbrella_0007.jpg")
    sketch = load_sketch(sorted((folder / "sketches").iterdir())[1])
    match = Match("", box=(0, 0, 0.667, 1))
    found = find(photo, match, sketch, embedding=Sam().embed(photo.srgb())).result
    assert iou(found.coverage > 0.5, photo.srgb().min(axis=2) < 0.9) > 0.85


def test_nothing_is_sought_where_a_lasso_shows_the_thing():
    circled = Trimap(np.where(HOUSE, UNKNOWN, BACKGROUND).astype(np.uint8))
    assert find(drawn_photo(), trimap=circled, embedding=Undecided()).result.is_empty
    unmarked = Trimap(np.full(SHAPE, UNKNOWN, np.uint8))
    assert not find(drawn_photo(), trimap=unmarked, embedding=Undecided()).result.is_empty


def test_white_sails_stay_white_over_a_dark_shore():
    part = Image(np.where(SAIL[..., None], 0.95, np.full((*SHAPE, 3), (0.5, 0.7, 0.95))))
    canvas = read_photo(sample_photos()["sunset"]).resized(SHAPE)
    ours, poisson = (
        blend(canvas, part, Mask(SAIL), Placement(y=0.7), **method).pixels[200:295, 195:225]
        for method in ({}, {"method": "poisson", "keep_colour": 0})
    )
    assert ours.min() > 0.85
    assert np.ptp(ours.mean(2)) < 0.03
    assert poisson.mean() < 0.7


def test_a_mask_that_is_a_pixel_too_wide_leaves_no_rim():
    part = Image(np.where(SAIL[..., None], (0.8, 0.1, 0.1), np.full((*SHAPE, 3), (0.1, 0.9, 0.1))))
    wide = Mask(cv2.dilate(np.uint8(SAIL), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))
    ours, copied = (blend(GREY, part, wide, method=each).pixels for each in ("match", "copy"))
    assert copied[..., 1].max() > 0.85
    assert ours[..., 1].max() < 0.52
    inside = cv2.erode(np.uint8(SAIL), np.ones((3, 3), np.uint8)) > 0
    np.testing.assert_allclose(ours[inside], part.pixels[inside], atol=0.02)


def test_a_wide_soft_edge_keeps_none_of_its_old_background():
    share = cv2.GaussianBlur(np.float32(SAIL), (0, 0), 3)[..., None]
    part = Image(share * (0.8, 0.1, 0.1) + (1 - share) * (0.1, 0.9, 0.1))
    clean = share * (0.8, 0.1, 0.1) + (1 - share) * GREY.pixels
    errors = [
        np.abs(blend(GREY, part, Mask(share[..., 0]), method=each).pixels - clean).sum()
        for each in ("match", "copy")
    ]
    assert errors[0] < 0.4 * errors[1]


@pytest.mark.parametrize("gain", [(1, 0.9, 0.78), (0.75, 0.75, 0.75)], ids=["warm", "dim"])
def test_a_part_takes_on_the_light_of_its_own_photo_relit(gain):
    photo = read_photo(sample_photos()["peaks"]).resized(SHAPE)
    canvas = Image(photo.pixels * gain)
    unlit, half, lit = (
        np.abs(blend(canvas, photo, Mask(SAIL), light=light).pixels - canvas.pixels)[SAIL].mean()
        for light in (0, 0.5, 1)
    )
    assert lit < half < unlit
    assert lit < 0.35 * unlit


@pytest.mark.parametrize(("own", "canvas"), [(0, 0.03), (0.02, 0.03), (0.03, 0)])
def test_a_part_gets_the_grain_that_it_lacks(own, canvas):
    part, image = (
        Image(GREY.pixels + np.random.default_rng(seed).normal(0, grain, (*SHAPE, 1)))
        for seed, grain in enumerate((own, canvas))
    )
    result = blend(image, part, Mask(HOUSE), light=0).pixels[200:260, 270:360]
    assert result.std() == pytest.approx(max(own, canvas), rel=0.12)


def test_the_shadow_lies_under_the_foot_and_follows_the_part():
    darkening = 0.5 - shadow(GREY, Mask(HOUSE), Placement(0.2, 0.3)).pixels[..., 0]
    y, x = np.unravel_index(darkening.argmax(), SHAPE)
    assert (y, x) == pytest.approx((270 - 60, 315 - 120), abs=8)
    assert darkening[213, 195] > 0.15 > darkening[222, 195] > 0
    assert not darkening[:170].any()
    assert shadow(GREY, Mask(HOUSE), Placement(y=0.9)).pixels.min() == 0.5


def test_a_blend_of_format_1_keeps_copying(tmp_path):
    nodes = {
        "photo": {"type": "load.photo"},
        "part": {"type": "load.image", "settings": {"path": str(sample_photos()["cat"])}},
        "mask": {"type": "mask.ellipse", "wires": {"image": "part"}},
        "matte": {"type": "cutout.matte", "wires": {"image": "part", "mask": "mask"}},
        "blend": {
            "type": "composite.blend",
            "wires": {"image": "photo", "part": "part", "mask": "matte"},
        },
    }
    for version in (1, 2):
        graph = {"photograft": version, "output": "blend", "nodes": nodes}
        (tmp_path / f"{version}.graft").write_text(json.dumps(graph))
    old, new = (photograft.load(tmp_path / f"{version}.graft") for version in (1, 2))
    released = old.run(sample_photos()["coffee"]).value.pixels
    assert (new.run(sample_photos()["coffee"]).value.pixels != released).any()
    new.set("blend.method", "copy")
    np.testing.assert_array_equal(new.run(sample_photos()["coffee"]).value.pixels, released)
