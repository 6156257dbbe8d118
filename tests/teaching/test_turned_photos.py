"""What was given for a photo stays on the same things when a sidecar turns or mirrors it."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.drawing.painted import painted_answer
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.io.photos.read import PhotoFile
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.teaching.check import fit_to_edit
from photograft.teaching.lessons import Packed
from photograft.values import Labels, Mask, MaskStroke, Prompt, Prompts, Region, Stroke, Strokes
from tests.io.photos.cameras import exif, saved, xmp
from tests.io.photos.raw.negatives import SHAPE, negative

SEEN = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: np.transpose,
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).T,
    8: np.rot90,
}
"""By EXIF's orientation, how stored pixels are shown."""
CORNER = np.zeros(SHAPE, np.float32)
CORNER[8:32, 16:56] = 1
LINE = Stroke(((0.1, 0.2), (0.4, 0.3)), 0.05)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name="a.jpg", own=1):
    grey = np.full((*SHAPE, 3), 0.2)
    if name.endswith(".dng"):
        Path(name).write_bytes(negative(grey, (274, "H", 1, own)))
    else:
        Path(name).write_bytes(saved((grey * 255).astype(np.uint8), exif=exif({274: own})))
    return name


def turn(orientation):
    Path("a.xmp").write_bytes(xmp(f'tiff:Orientation="{orientation}"'))


def brightening(*selections, **crop):
    macro = Macro()
    image = macro.add("photo", "load.photo")
    image = macro.add("crop", "geometry.crop", image=image, **crop) if crop else image
    bright = macro.add("bright", "adjust.exposure", image=image, stops=3)
    for name in selections or ["part"]:
        mask = macro.add(name, "select.average", image=image)
        image = macro.add(
            f"lit_{name}", "composite.blend", image=image, part=bright, mask=mask, method="copy"
        )
    return macro


def reopened(macro):
    macro.save("mine.graft")
    return photograft.load("mine.graft")


def lit(macro, photo):
    grey = macro.run(photo).value.srgb()[..., 1]
    return grey > (grey.min() + grey.max()) / 2


def overlap(a, b):
    return (a * b).sum() / np.maximum(a, b).sum() if a.shape == b.shape else 0


@pytest.mark.parametrize("name", ["a.jpg", "a.dng"])
@pytest.mark.parametrize("own", [1, 6, 7])
def test_a_correction_follows_every_orientation(name, own):
    macro = reopened(brightening().correct(put(name, own), {"part": SEEN[own](CORNER)}))
    for orientation, seen in SEEN.items():
        turn(orientation)
        assert overlap(lit(macro, name), seen(CORNER)) > 0.9
        assert macro.run(name).flags == ()


def test_so_does_one_made_under_a_sidecar_that_then_goes():
    turn(8)
    macro = reopened(brightening().correct(put(), {"part": np.rot90(CORNER)}))
    Path("a.xmp").unlink()
    assert overlap(lit(macro, "a.jpg"), CORNER) > 0.9


@pytest.mark.parametrize("name", ["a.jpg", "a.dng"])
def test_a_sidecar_that_repeats_the_files_orientation_changes_nothing(name):
    macro = brightening().correct(put(name, 6), {"part": SEEN[6](CORNER)}).approve(name)
    before = macro.document.given(PhotoFile.at(Path(name)), "part")
    turn(6)
    assert macro.document.given(PhotoFile.at(Path(name)), "part") is before
    assert macro.run(name).flags == ()


def test_a_worker_turns_it_too(cli):
    reopened(brightening().correct(put(), {"part": CORNER}))
    turn(3)
    cli("run", "mine.graft", "a.jpg", "-o", "out", "--workers", 1)
    assert overlap(np.array(PIL.Image.open("out/a.jpg"))[..., 1] > 90, SEEN[3](CORNER)) > 0.9


def test_the_editor_shows_it_turned():
    macro = brightening().correct(put(), {"part": CORNER})
    turn(6)
    snapshot = Snapshot(macro.document, macro.evaluator, Path("a.jpg").absolute())
    shown = snapshot.document.shown_answer(snapshot.photo, "part")
    assert np.array_equal(shown.coverage, SEEN[6](CORNER))


def test_a_lesson_follows_and_goes_on_teaching_from_its_copy():
    macro, other = reopened(brightening().teach(put(), {"part": CORNER})), put("b.dng")
    turn(6)
    assert overlap(lit(macro, "a.jpg"), SEEN[6](CORNER)) > 0.9
    assert overlap(lit(macro, other), CORNER) > 0.8


def test_a_lesson_that_is_taught_again_turns_with_its_copy():
    macro = brightening("part", "rest").teach(put(), {"part": CORNER})
    turn(6)
    macro = reopened(macro.teach("a.jpg", {"rest": np.zeros(SHAPE[::-1])}))
    [lesson] = macro.document.lessons.values()
    assert lesson.photo.load().shape == SHAPE[::-1]
    assert np.array_equal(lesson.answers["part"].unpack().coverage, SEEN[6](CORNER))


def test_a_locked_answer_follows():
    macro = reopened(brightening().teach(put("b.dng"), {"part": CORNER}).approve(put()))
    before = lit(macro, "a.jpg")
    turn(3)
    assert overlap(lit(macro, "a.jpg"), SEEN[3](before)) > 0.9
    assert macro.run("a.jpg").flags == ("the result has changed after it was approved",)


@pytest.mark.parametrize("on_photo", [False, True])
def test_strokes_follow(on_photo):
    macro = Macro()
    image = macro.add("photo", "load.photo")
    strokes = macro.add("strokes", "strokes.average", image=image)
    macro.add("painted", "paint.colour", image=image, strokes=strokes, colour="#ffffff")
    line = Stroke(LINE.points, LINE.diameter, on_photo=on_photo)
    macro = reopened(macro.correct(put(), {"strokes": Strokes((line,))}))
    before = lit(macro, "a.jpg")
    turn(8)
    assert overlap(lit(macro, "a.jpg"), np.rot90(before)) > 0.9


def test_the_editors_clicks_and_paint_follow_under_a_crop():
    image = PhotoFile.at(Path(put())).load()
    found = Mask(CORNER[::-1], Prompts((Prompt("click", ((0.25, 0.75),)),)))
    answer = Packed.of(painted_answer(found, [MaskStroke(LINE)], image))
    whole, cropped = brightening(), brightening(top=0.5)
    for macro in (whole, cropped):
        macro.document = macro.document.correct(PhotoFile.at(Path("a.jpg")), "part", answer)
    before = lit(whole, "a.jpg")
    turn(8)
    assert overlap(lit(whole, "a.jpg"), np.rot90(before)) > 0.9
    assert overlap(lit(cropped, "a.jpg"), np.rot90(before)[SHAPE[1] // 2 :]) > 0.9
    assert cropped.run("a.jpg").flags == ()
    given = whole.document.given(PhotoFile.at(Path("a.jpg")), "part").unpack()
    assert given.found.prompts.items[0].points == ((0.75, 0.75),)


def test_a_mask_with_no_anchor_is_flagged_under_a_crop():
    macro = brightening(left=0.5, top=0.5).correct(put(), {"part": CORNER})
    assert macro.run("a.jpg").flags == ()
    turn(3)
    assert "sidecar" in macro.run("a.jpg").flags[0]
    assert macro.correct("a.jpg", {"part": CORNER}).run("a.jpg").flags == ()


def test_labels_follow_and_are_flagged():
    macro = Macro()
    macro.add("labels", "label.merge")
    region = Region("eye", CORNER, (0, 0, 0.5, 0.25), np.array([[0.25, 0.125]]))
    macro.correct(put(), {"labels": Labels((region,))})
    turn(8)
    result = macro.run("a.jpg")
    [turned] = result.value.regions
    assert overlap(turned.at(SHAPE[::-1]), np.rot90(region.at(SHAPE))) > 0.9
    assert turned.points.tolist() == [[0.125, 0.75]] and "sidecar" in result.flags[0]


@pytest.mark.parametrize("give", [Macro.correct, Macro.teach])
def test_saves_from_before_and_after_a_turn_merge(give):
    early, late = reopened(brightening("part", "rest")), photograft.load("mine.graft")
    give(early, put(), {"part": CORNER})
    turn(3)
    give(late, "a.jpg", {"rest": CORNER})
    early.save()
    late.save()
    macro = photograft.load("mine.graft")
    assert overlap(lit(macro, "a.jpg"), CORNER + SEEN[3](CORNER)) > 0.9
    for lesson in macro.document.lessons.values():
        part, rest = (lesson.answers[path].unpack().coverage for path in ("part", "rest"))
        assert np.array_equal(SEEN[3](part), rest)


def as_format_2(macro):
    """Its release applied no sidecar's orientation, and so recorded none."""
    macro.save("mine.graft")

    def bare(entry):
        return {key: each for key, each in entry.items() if "orientation" not in key}

    content = json.loads(Path("mine.graft").read_text(), object_hook=bare)
    Path("mine.graft").write_text(json.dumps({**content, "photograft": 2}))
    return photograft.load("mine.graft")


@pytest.mark.parametrize("give", [Macro.correct, Macro.teach])
def test_an_answer_of_format_2_follows(give):
    macro = as_format_2(give(brightening(), put(own=6), {"part": SEEN[6](CORNER)}))
    turn(3)
    assert overlap(lit(macro, "a.jpg"), SEEN[3](CORNER)) > 0.9
    assert overlap(lit(reopened(macro), "a.jpg"), SEEN[3](CORNER)) > 0.9


@pytest.fixture
def edited():
    """The file of a photo's edit, which is brighter and cropped."""
    photo = PIL.Image.open(sample_photos()["coffee"]).reduce(2)
    photo.save("a.jpg")
    photo.point(lambda level: level * 1.3).crop((20, 10, *photo.size)).save("edited.png")
    return "edited.png"


def edit_in(macro):
    """As the lesson's data set has it, with the shape of its photo there."""
    folder = Path(tempfile.mkdtemp(dir="."))
    macro.write_lessons(folder)
    edit, photo = (np.array(PIL.Image.open(folder / f / "a.png")) for f in ("edited", "photos"))
    assert (edit.shape[0] > edit.shape[1]) == (photo.shape[0] > photo.shape[1])
    return edit.transpose(2, 0, 1)


def test_a_lesson_that_is_taught_again_keeps_its_edited_photo(edited):
    macro = photograft.load("look").teach("a.jpg", after=edited)
    before, [lesson] = edit_in(macro), macro.document.lessons.values()
    score = fit_to_edit(macro.document, lesson, macro.evaluator).value
    for orientation in (6, 7, 1):
        turn(orientation)
        macro.teach("a.jpg").save(f"{orientation}.graft")
        macro = photograft.load(f"{orientation}.graft")
        assert np.array_equal(edit_in(macro), [*map(SEEN[orientation], before)])
        [lesson] = macro.document.lessons.values()
        assert fit_to_edit(macro.document, lesson, macro.evaluator).value == pytest.approx(
            score, abs=0.1
        )


def test_an_edited_photo_fits_a_lesson_that_another_save_has_turned(edited):
    early = reopened(photograft.load("look").teach("a.jpg", {"exposure": 0.5}))
    late = photograft.load("mine.graft")
    before = edit_in(early.teach("a.jpg", after=edited))
    turn(3)
    late.teach("a.jpg", {"exposure": 0.5})
    early.save()
    assert np.array_equal(edit_in(late.save()), [*map(SEEN[3], before)])


def test_a_pasted_lesson_brings_its_edited_photo_to_one_that_has_none(edited):
    other = photograft.load("look").teach("a.jpg", after=edited)
    turn(8)
    macro = photograft.load("look").teach("a.jpg", {"exposure": 0.5})
    macro.document = macro.document.paste(other.document)
    assert np.array_equal(edit_in(macro), [*map(SEEN[8], edit_in(other))])


def test_what_a_lesson_assumed_comes_from_the_save_that_has_turned_it():
    early = reopened(brightening("part", "rest").teach(put(), {"part": CORNER}))
    late = photograft.load("mine.graft")
    turn(3)
    late.teach("a.jpg", {"part": SEEN[3](CORNER)}).save()
    Path("a.xmp").unlink()
    early.teach(put("b.dng"), {"rest": CORNER}).teach("a.jpg", {"part": CORNER}).save()
    lesson = early.document.lessons[PhotoFile.at(Path("a.jpg")).digest]
    assert overlap(lesson.answers["part"].unpack().coverage, SEEN[3](CORNER)) == 1
    assert overlap(lesson.assumed["rest"].unpack().at(SHAPE), CORNER) == 0


STEPS = {
    "strokes": ("paint.mask", {"strokes": Strokes((replace(LINE, on_photo=True),))}),
    "gradient": ("mask.gradient", {"start_x": 0.1, "end_y": 0.6, "on_photo": True}),
    "loose strokes": ("paint.mask", {"strokes": Strokes((LINE,))}),
    "ellipse": ("mask.ellipse", {"x": 0.3, "y": 0.4, "width": 0.2, "angle": 25}),
}


def retouched(step, own=True, **crop):
    macro, (kind, settings) = Macro(), STEPS[step]
    image = macro.add("photo", "load.photo")
    image = macro.add("straight", "geometry.straighten", image=image, angle=5) if crop else image
    image = macro.add("crop", "geometry.crop", image=image, **crop) if crop else image
    mask = macro.add("mask", kind, image=image, **settings)
    bright = macro.add("bright", "adjust.exposure", image=image, stops=3)
    macro.add("lit", "composite.blend", image=image, part=bright, mask=mask, method="copy")
    steps = macro.document.flat.nodes.keys() - {"photo"} if own else ()
    macro.document = macro.document.keep_to(PhotoFile.at(Path(put())), steps)
    return macro


@pytest.mark.parametrize("crop", [{}, {"left": 0.125, "bottom": 0.75}])
@pytest.mark.parametrize("step", STEPS)
def test_a_photos_own_steps_follow(step, crop):
    macro = as_format_2(retouched(step, **crop))
    before = lit(macro, "a.jpg")
    for orientation, seen in SEEN.items():
        turn(orientation)
        assert overlap(lit(macro, "a.jpg"), seen(before)) > 0.9
        is_sure = orientation == 1 or step in ("strokes", "gradient")
        assert ["sidecar" in flag for flag in macro.run("a.jpg").flags] == [True] * (not is_sure)


def test_so_do_those_made_under_a_sidecar_that_then_goes():
    turn(6)
    macro = reopened(retouched("strokes").rename("mask", "renamed").approve("a.jpg"))
    before = lit(macro, "a.jpg")
    Path("a.xmp").unlink()
    assert overlap(lit(macro, "a.jpg"), np.rot90(before)) > 0.9


def test_a_step_of_every_photo_keeps_its_place_in_the_frame():
    macro = retouched("gradient", own=False)
    before = lit(macro, "a.jpg")
    turn(3)
    assert np.array_equal(lit(macro, "a.jpg"), before)


WARPS = {
    "flip": ("geometry.flip", {}),
    "upright flip": ("geometry.flip", {"direction": "vertical"}),
    "turn": ("geometry.turn", {}),
    "corners": ("geometry.corner_warp", {"top_left_x": 0.2, "bottom_right_y": -0.25}),
    "affine": ("geometry.affine", {"x": 0.2, "y": 0.1, "angle": 20, "pivot_x": 0.3, "scale": 0.9}),
    "clone": (
        "paint.clone",
        {"strokes": Strokes((replace(LINE, on_photo=True),)), "offset_x": -0.2},
    ),
}


def warped(kind, settings):
    PIL.Image.fromarray((CORNER * 255).astype(np.uint8)).save("a.png")
    macro = Macro()
    macro.add("step", kind, image=macro.add("photo", "load.photo"), **settings)
    macro.document = macro.document.keep_to(PhotoFile.at(Path("a.png")), ["step"])
    return macro


@pytest.mark.parametrize("step", WARPS)
def test_a_photos_own_warps_follow(step):
    macro = warped(*WARPS[step])
    before = lit(macro, "a.png")
    for orientation, seen in SEEN.items():
        turn(orientation)
        assert overlap(lit(macro, "a.png"), seen(before)) > 0.98
        assert macro.run("a.png").flags == ()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("geometry.affine", {"stretch": 2}),
        ("geometry.extend", {"left": 0.5}),
        ("geometry.crop_to_ratio", {"x": 0}),
        ("mask.ellipse", {}),
    ],
)
def test_a_step_that_may_not_follow_is_flagged_until_the_editor_has_shown_it(kind, settings):
    macro = warped(kind, settings)
    turn(3)
    assert "sidecar" in macro.run("a.png").flags[0]
    macro.document = macro.document.with_steps_turned(PhotoFile.at(Path("a.png")))
    assert macro.run("a.png").flags == ()
