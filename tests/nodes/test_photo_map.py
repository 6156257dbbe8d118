"""Strokes, masks and face regions stay on their pixels through any chain of geometry."""

import re

import numpy as np
import PIL.Image
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import photograft
from photograft.drawing.painted import painted_answer
from photograft.engine.evaluator import Evaluator
from photograft.macro import Macro
from photograft.values import Image, Mask, MaskStroke, Stroke, Strokes
from tests.desk import pixels
from tests.io.photos.cameras import exif, saved, xmp

SHAPE = 120, 180
NEAR, TINY = st.floats(0, 0.2), st.floats(-0.1, 0.1)
FAR = st.floats(0.8, 1)
GEOMETRY = {
    "crop": {"left": NEAR, "top": NEAR, "right": FAR, "bottom": FAR},
    "flip": {"direction": st.sampled_from(["horizontal", "vertical"])},
    "turn": {"quarters": st.integers(-3, 3)},
    "straighten": {"angle": st.floats(-10, 10)},
    "extend": {"left": NEAR, "bottom": NEAR, "edges": st.just("stretch")},
    "affine": {"x": TINY, "angle": st.floats(-180, 180), "scale": st.floats(0.8, 1.3)},
    "corner_warp": {"top_left_x": TINY, "bottom_right_y": TINY},
    "resize": {"width": st.integers(130, 250), "height": st.just(150), "fit": st.just("cover")},
    "crop_to_ratio": {"ratio": st.floats(1, 1.6)},
}
CHAINS = st.lists(
    st.one_of(st.tuples(st.just(k), st.fixed_dictionaries(s)) for k, s in GEOMETRY.items()),
    max_size=4,
)
SPOTS = st.tuples(st.floats(0.4, 0.6), st.floats(0.4, 0.6))


def with_red_dot(spot):
    rows, columns = np.indices(SHAPE) + 0.5
    distance = np.hypot(columns - spot[0] * SHAPE[1], rows - spot[1] * SHAPE[0])
    return np.dstack([np.clip(4.5 - distance, 0, 1), *np.zeros((2, *SHAPE))])


def after(chain):
    macro = Macro(evaluator=Evaluator())
    tip = macro.add("photo", "load.photo")
    for number, (kind, settings) in enumerate(chain):
        tip = macro.add(f"step_{number}", f"geometry.{kind}", image=tip, **settings)
    return macro, tip


def centre_and_area(plane):
    return np.tensordot(np.indices(plane.shape), plane) / plane.sum(), plane.sum()


def assert_covers_the_dot(coverage, image):
    red = image.pixels[..., 0].clip(0, 1)
    assume(not (red[[0, -1]].any() or red[:, [0, -1]].any()) and red.any())
    (centre, area), (true_centre, true_area) = centre_and_area(coverage), centre_and_area(red)
    assert centre == pytest.approx(true_centre, abs=0.3)
    assert area == pytest.approx(true_area, rel=0.25)


@given(CHAINS, CHAINS, SPOTS)
def test_a_stroke_stays_on_its_pixel_whatever_it_was_drawn_on(then, now, spot):
    photo = with_red_dot(spot)
    seen = after(then)[0].run(photo).value
    red = seen.pixels[..., 0].clip(0, 1)
    assume(red.any() and not (red[[0, -1]].any() or red[:, [0, -1]].any()))
    centre, area = centre_and_area(red)
    drawn = Stroke.from_pixels(centre[::-1], 2 * np.sqrt(area / np.pi), seen.shape)
    macro, tip = after(now)
    strokes = Strokes((drawn.anchored(seen.photo_map, seen.shape),))
    macro.add("brush", "paint.mask", image=tip, strokes=strokes, hardness=1)
    assert_covers_the_dot(macro.run(photo).value.coverage, macro.run(photo, tip.node).value)


@given(CHAINS, SPOTS, st.booleans())
def test_so_does_a_selection_that_was_found_or_painted(chain, spot, is_painted):
    image, (macro, tip) = Image(with_red_dot(spot)), after(chain)
    dab = MaskStroke(Stroke((spot,), 8 / image.diagonal))
    parts = (Mask.empty(SHAPE), [dab]) if is_painted else (Mask(image.pixels[..., 0]), [])
    macro.add("selection", "select.average", image=tip)
    macro.correct(image, {"selection": painted_answer(*parts, image)})
    assert_covers_the_dot(macro.run(image).value.coverage, macro.run(image, tip.node).value)


@given(CHAINS, SPOTS)
def test_the_original_is_laid_on_the_result(chain, spot):
    original = Image(with_red_dot(spot))
    result = after(chain)[0].run(original).value
    assume(not result.photo_map.is_identity)
    laid = original.laid_on(result).resized(result.shape)
    assert_covers_the_dot(laid.pixels[..., 0], result)


def test_a_stroke_that_was_stored_without_an_anchor_lands_where_it_did():
    macro, tip = after([("crop", {"left": 0.5})])
    macro.add(
        "brush", "paint.mask", image=tip, strokes=[{"points": [[0.5, 0.5]], "diameter": 0.05}]
    )
    centre, _ = centre_and_area(macro.run(with_red_dot((0.5, 0.5))).value.coverage)
    assert centre == pytest.approx((59.5, 44.5), abs=0.1)


def test_masks_are_written_in_the_frame_of_the_result(tmp_path):
    PIL.Image.new("RGB", SHAPE[::-1]).save(tmp_path / "a.png")
    macro = photograft.load("convert")
    photo = macro.document.output()
    spot = macro.add("spot", "mask.ellipse", image=photo, x=0.3, y=0.4, width=0.2, height=0.1)
    edit = macro.add("white", "adjust.invert", image=photo)
    tip = macro.add("apply", "composite.apply", image=photo, edit=edit, mask=spot)
    macro.add(
        "turn", "geometry.turn", image=macro.add("crop", "geometry.crop", image=tip, right=0.6)
    )
    macro.run_all(tmp_path / "a.png", tmp_path / "out", masks=True)
    result, mask = pixels(tmp_path / "out/a.png"), pixels(tmp_path / "out/a-mask.png")
    assert mask.any() and np.abs(np.atleast_3d(result)[..., 0] - mask.astype(int)).max() <= 1


def regions(*people):
    items = "".join(
        f'<rdf:li rdf:parseType="Resource"><mwg-rs:Name>{name}</mwg-rs:Name><mwg-rs:Area '
        f'stArea:x="{x}" stArea:y="{y}" stArea:w="0.1" stArea:h="0.2" '
        'stArea:unit="normalized"/></rdf:li>'
        for name, x, y in people
    )
    return xmp(
        'xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#"',
        '<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:AppliedToDimensions stDim:w="180" '
        f'stDim:h="120"/><mwg-rs:RegionList><rdf:Bag>{items}</rdf:Bag></mwg-rs:RegionList>'
        "</mwg-rs:Regions>",
    )


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_persons_name_follows_their_face(orientation, tmp_path):
    stored = np.rint(255 * with_red_dot((0.4, 0.3))).astype(np.uint8)
    people = regions(("Ben", 0.02, 0.02), ("Anna", 0.4, 0.3))
    (photo := tmp_path / "a.jpg").write_bytes(
        saved(stored, exif=exif({274: orientation}), xmp=people)
    )
    macro, _ = after([("crop", {"left": 0.1, "top": 0.15, "right": 0.9, "bottom": 0.9})])
    macro.run(photo).save(result := tmp_path / "b.png")
    written = result.read_bytes().decode("latin-1")
    red = pixels(result)[..., 0] > 128
    area = {key: float(value) for key, value in re.findall(r'stArea:([xywh])="(.*?)"', written)}
    (y, x), _ = centre_and_area(red)
    assert (area["x"] * red.shape[1], area["y"] * red.shape[0]) == pytest.approx((x, y), abs=1.2)
    sides = area["w"] * red.shape[1], area["h"] * red.shape[0]
    assert sides == pytest.approx((18, 24) if orientation < 5 else (24, 18), abs=0.1)
    assert "Anna" in written and "Ben" not in written and f'stDim:w="{red.shape[1]}"' in written
