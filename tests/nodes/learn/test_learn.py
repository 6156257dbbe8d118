"""`learn`, on edits that are made here by formulas. The demo's test covers a named region."""

import json
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
from scipy.ndimage import gaussian_filter, rotate
from skimage.color import deltaE_cie76, rgb2lab, rgb2xyz, xyz2rgb
from threadpoolctl import threadpool_limits

import photograft
from photograft.learning import learn_edit, spread_over
from photograft.learning.learn import _lessons
from photograft.samples import sample_photos
from photograft.sdk import Cancelled
from photograft.values import Mask
from tests.support import DATA, needs_data


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(name, size=(192, 128)):
    photo = PIL.Image.open(sample_photos()[name]).convert("RGB")
    return np.asarray(photo.resize(size, PIL.Image.LANCZOS)) / 255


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
    assert "cropped 1 of the 3" in said["notes"][0]
    kinds = {kind.name for kind in macro.document.learners.values()}
    assert kinds == {"parameter.auto", "composite.caution"}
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


def learned_from(edit, names=("cat", "coffee", "pagoda", "meadow"), size=(192, 128)):
    for name in names:
        write(f"originals/{name}.png", sample(name, size))
        write(f"edited/{name}.png", edit(sample(name, size)))
    return photograft.learn("originals", "edited")


def test_a_fixed_preset_is_named_truly_in_a_photographers_order_on_any_threads():
    def preset(pixels):
        shade = 0.45 + 0.55 * np.linspace(0, 1.8, len(pixels)).clip(0, 1)[:, None, None]
        pixels = (pixels**2.2 * (1.25, 1, 0.75) * shade).clip(0, 1) ** (1 / 2.2)
        return 0.6 * pixels + 0.4 * (pixels @ (0.3, 0.59, 0.11))[..., None]

    graphs = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            learned = learned_from(preset, ("cat", "pagoda", "meadow"))
        graphs.append(learned.macro.document.graph)
    titles = [step.partition(":")[0] for step in learned.steps]
    assert "Top: darker" in learned.steps and graphs[0] == graphs[1]
    assert [t for t in titles if t not in ("Top", "Exposure")] == ["White balance", "Saturation"]


def test_dark_and_tinted_originals_are_corrected_from_five_pairs():
    def spoiled(name, stops, warmth):
        return (sample(name) ** 2.2 * np.exp2(stops + warmth * np.r_[1, 0, -1])) ** (1 / 2.2)

    faults = {
        "dogs": (-2, 0.5),
        "pagoda": (-0.6, -0.4),
        "meadow": (-1.4, -0.5),
        "bridge": (-1, 0.3),
    }
    for name, fault in (faults | {"peaks": (0, 0)}).items():
        write(f"originals/{name}.png", spoiled(name, *fault))
        write(f"edited/{name}.png", sample(name))
    learned = photograft.learn("originals", "edited")
    assert learned.steps[:2] == ["White balance: photo by photo", "Exposure: photo by photo"]
    errors = [
        error_left(learned.macro, spoiled(name, *fault), lambda _, name=name: sample(name))
        for name in ("astronaut", "cat", "coffee", "leaves", "rocket", "stream", "sunset")
        for fault in ((-1.8, -0.4), (-0.7, 0.4))
    ]
    assert np.mean(errors) < 0.58
    very_dark = learned.macro.run(spoiled("astronaut", -5, 0).astype(np.float32))
    assert "exposure: unlike any lesson" in very_dark.flags


@needs_data
def test_a_retouchers_changes_of_brightness_are_learned_as_exposure():
    photos = [p for n, p in enumerate(sorted((DATA / "retouch/before").iterdir())) if n % 3 != 2]
    assert "Exposure: photo by photo" in photograft.learn(photos, DATA / "retouch/after").steps


def test_a_graph_that_does_not_help_is_said_to_be_so(cli):
    for name, gain in {"cat": 0.6, "coffee": 1.5, "pagoda": 1.4, "meadow": 0.55}.items():
        write(f"originals/{name}.png", 0.6 * sample(name))
        write(f"edited/{name}.png", 0.6 * sample(name) * (gain, 1, 1 / gain) ** np.float64(0.5))
    call = cli("learn", "originals", "--after", "edited", "-o", "a.graft")
    assert call.status > 0 and ("does not help" in call.err or "nothing to learn" in call.err)


def test_sharpening_and_grain_that_show_only_at_full_size_are_matched():
    def fine_detail(pixels):
        return (pixels - gaussian_filter(pixels, (1, 1, 0)))[..., 1]

    def finish(pixels):
        grain = np.random.default_rng(0).normal(0, 0.02, (*pixels.shape[:2], 1))
        return pixels + 1.5 * fine_detail(pixels)[..., None] + grain

    learned = learned_from(finish, ("leaves", "peaks"), (1500, 1000))
    assert learned.steps[-2:] == ["Sharpening", "Grain"]
    grey = learned.macro.run(np.full((1000, 1500, 3), 0.5, np.float32)).value.pixels
    assert grey.std() == pytest.approx(0.02, rel=0.3)
    photo = sample("stream", (1500, 1000))
    ours = learned.macro.run(photo.astype(np.float32)).value.srgb()
    assert fine_detail(ours).std() == pytest.approx(fine_detail(finish(photo)).std(), rel=0.2)


def tilted_wall(seed, angle):
    """Upright boards and a few knots, photographed with the camera turned."""
    random = np.random.default_rng(seed)
    boards = random.random((1, 20, 3)).repeat(20, axis=1) * 0.6 + 0.2
    knots = gaussian_filter(random.normal(0, 0.3, (400, 400, 1)), (3, 3, 0))
    return rotate(boards + knots, angle, reshape=False, order=1)[100:300, 50:350]


def test_straightening_and_proportions_are_learned_and_can_be_taught_further():
    for seed, angle in enumerate((3, -2, 4, -3.5, 1.5)):
        write(f"{'originals' if seed < 4 else 'more'}/{seed}.png", tilted_wall(seed, angle))
        write(
            f"edited/{seed}.png",
            rotate(tilted_wall(seed, angle), -angle, reshape=False)[8:-8, 58:-58],
        )
    learned = photograft.learn("originals", "edited")
    assert learned.steps == ["Straighten: photo by photo", "Crop: 1 by 1"]
    assert "straightened 4 of the 4" in learned.summary()[0]
    photo = tilted_wall(9, -2.7).astype(np.float32)
    assert learned.macro.run(photo, "angle").value == pytest.approx(-2.7, abs=0.3)
    assert np.ptp(learned.macro.run(photo).value.shape) <= 1
    learned.macro.teach("more/4.png", after="edited/4.png")
    assert learned.macro.run("more/4.png", "angle").value == pytest.approx(1.5, abs=0.2)


def test_straightening_that_no_line_explains_is_mentioned(cli):
    for name, angle in {"cat": 3, "coffee": -3, "leaves": -2, "meadow": 2}.items():
        write(f"originals/{name}.png", sample(name))
        write(f"edited/{name}.png", rotate(sample(name), angle, reshape=False)[10:-10, 15:-15])
    call = cli("learn", "originals", "--after", "edited", "-o", "a.graft")
    assert "You straightened 4 of the 4 photos" in call.out + call.err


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
    files = [SimpleNamespace(orientation=None)]
    pairs = [
        SimpleNamespace(digest=str(number), identity="", original=None, edited=None, files=files)
        for number in range(100)
    ]
    answers = {"stops": 0.5, "sky": Mask.empty((2, 2))}
    lessons = _lessons(pairs, SimpleNamespace(answers=lambda _: answers))
    selecting = [int(key) for key, lesson in lessons.items() if "sky" in lesson.answers]
    assert len(selecting) == 24 and set(spread_over(100, 12)) <= set(selecting)
    for lesson in lessons.values():
        assert "stops" in lesson.answers and "sky" in {**lesson.answers, **lesson.assumed}
