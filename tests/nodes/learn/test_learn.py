"""`learn`, on edits that are made here by formulas. The demo's test covers a named region."""

import json
from pathlib import Path
from threading import Event

import numpy as np
import PIL.Image
import pytest
from scipy.ndimage import gaussian_filter
from skimage.color import deltaE_cie76, rgb2lab, rgb2xyz, xyz2rgb

import photograft
from photograft.learning import Explanation, Pair, _lessons, learn_edit, spread_over
from photograft.samples import sample_photos
from photograft.sdk import Cancelled
from photograft.values import Mask


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(name):
    photo = PIL.Image.open(sample_photos()[name]).convert("RGB")
    return np.asarray(photo.resize((192, 128), PIL.Image.LANCZOS)) / 255


def write(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray((255 * pixels.clip(0, 1)).round().astype(np.uint8)).save(name)


def error_left(macro, photo, edit):
    result, wanted = (
        macro.run(photo.astype(np.float32)).value.srgb(),
        rgb2lab(edit(photo).clip(0, 1)),
    )
    return (
        deltaE_cie76(rgb2lab(result), wanted).mean() / deltaE_cie76(rgb2lab(photo), wanted).mean()
    )


def grey_with_dark_corners(pixels):
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in pixels.shape[:2]), indexing="ij")
    grey = pixels @ (0.3, 0.59, 0.11) * (1 - 0.25 * (x**2 + y**2))
    return np.dstack([grey] * 3)


def test_a_global_edit_becomes_a_few_named_steps_and_unusable_photos_are_named(cli):
    for name in ("cat", "coffee", "pagoda", "meadow", "dogs"):
        write(f"originals/{name}.png", sample(name))
    write("edited/cat-Edit.tif", grey_with_dark_corners(sample("cat")))
    write("edited/coffee.png", grey_with_dark_corners(sample("coffee")))
    write("edited/pagoda.png", grey_with_dark_corners(sample("pagoda")[20:, 50:]))
    write("edited/meadow.png", sample("rocket"))
    call = cli(
        "learn", "originals", "--after", "edited", "-o", "a.graft", "--json", "--report", "r.html"
    )
    said, macro = json.loads(call.out), photograft.load("a.graft")
    assert call.status == 1 and "not an edit of meadow.png" in call.err and "dogs.png" in call.err
    assert sorted(said["steps"]) == ["Saturation: black and white", "Vignette: darker"]
    assert {kind.name for kind in macro.document.learners.values()} == {"parameter.auto"}
    assert len(macro.document.lessons) == 3 and 0.8 < said["reproduced"] <= said["fitted"] + 0.01
    assert error_left(macro, sample("peaks"), grey_with_dark_corners) < 0.06
    assert Path("r.html").read_text().count('alt="Not explained"') == 3
    again = cli("learn", "originals", "--after", "edited", "-o", "a.graft")
    assert again.status == 2 and "exists" in again.err


def test_one_pair_gives_a_blur_that_suits_another_photo():
    def soften(pixels):
        return gaussian_filter(pixels, (1.5, 1.5, 0))

    write("a.png", sample("pagoda"))
    write("edited/a.png", soften(sample("pagoda")))
    learned = photograft.learn("a.png", "edited/{stem}.jpg")
    assert learned.steps == ["Blur: softer"] and learned.reproduced is None
    assert error_left(learned.macro, sample("coffee"), soften) < 0.1


def test_exposure_follows_the_photo_where_it_was_evened_out():
    def even_out(pixels):
        light = rgb2xyz(pixels)
        return xyz2rgb(light * 0.08 / light[..., 1].mean())

    gains = {"cat": 0.4, "coffee": 0.6, "pagoda": 0.9, "meadow": 0.5, "dogs": 1.0, "peaks": 0.8}
    for name, gain in gains.items():
        write(f"originals/{name}.png", gain * sample(name))
        write(f"edited/{name}.png", even_out(gain * sample(name)))
    learned = photograft.learn("originals", "edited")
    assert learned.steps == ["Exposure: photo by photo"]
    for gain in (0.45, 1.0):  # No one setting could brighten the first and darken the second.
        assert error_left(learned.macro, gain * sample("astronaut"), even_out) < 0.5


def test_photos_that_were_not_changed_teach_nothing(cli):
    for folder in ("originals", "edited"):
        write(f"{folder}/cat.png", sample("cat"))
    call = cli("learn", "originals", "--after", "edited", "-o", "a.graft")
    assert call.status == 2 and "nothing to learn" in call.err and not Path("a.graft").exists()


def test_of_too_many_pairs_some_are_taken():
    for name in ("cat", "coffee", "dogs", "meadow"):
        write(f"originals/{name}.png", sample(name))
        write(f"edited/{name}.png", sample(name) ** 2)
    learned = learn_edit("originals", "edited", max_pairs=2)
    taken = [lesson.photo.name for lesson in learned.macro.document.lessons.values()]
    assert taken == ["cat.png", "dogs.png"] and "left out 2 pairs" in " ".join(learned.summary())


def test_it_stops_when_cancelled():
    write("a.png", sample("cat"))
    write("edited/a.png", sample("cat") ** 2)
    cancel, stages = Event(), []

    def progress(words, share):
        stages.append(words)
        if words == "Choosing the steps":
            cancel.set()

    with pytest.raises(Cancelled):
        learn_edit("a.png", "edited", progress=progress, cancel=cancel)
    assert stages[-1] == "Choosing the steps"


def test_of_many_pairs_all_teach_the_sliders_and_some_the_selections():
    pairs = [Pair(str(number), "", (1, 1), None, None) for number in range(100)]
    answers = {"stops": 0.5, "sky": Mask.empty((2, 2))}
    lessons = _lessons(pairs, Explanation(None, [], [], lambda _: answers, None))
    selecting = [int(key) for key, lesson in lessons.items() if "sky" in lesson.answers]
    assert len(selecting) == 24 and set(spread_over(100, 12)) <= set(selecting)
    for lesson in lessons.values():
        assert "stops" in lesson.answers and "sky" in {**lesson.answers, **lesson.assumed}
