import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import photograft
from photograft.imaging.colour_space import quantise
from photograft_nodes.importers.photoshop._importer import import_logs
from tests.nodes.importers.photoshop import logs
from tests.nodes.importers.photoshop.logs import (
    NOISE,
    REDO,
    UNDO,
    Enum,
    Object,
    Reference,
    Unit,
    blur,
    event,
)
from tests.support import noise

PIXELS = noise((60, 80)).pixels
INVERT = event("Invr")


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate("abc"):
        PIL.Image.fromarray(quantise(noise((60, 80), seed).pixels)).save(tmp_path / f"{name}.png")
    return sorted(tmp_path.glob("*.png"))


@pytest.fixture
def imported(tmp_path, photos):
    def of(*scripts):
        for index, script in enumerate(scripts):
            (tmp_path / f"{index}.log").write_text(script)
        return import_logs(sorted(tmp_path.glob("*.log")), photos[: len(scripts)])

    return of


@pytest.fixture
def result(imported, photos):
    return lambda *events: imported("".join(events)).macro.run(photos[0]).value.pixels


def kinds(found, prefix):
    nodes = found.macro.document.graph.nodes.values()
    return [node.type.name for node in nodes if node.type.name.startswith(prefix)]


def blurred(pixels, sigma):
    return ndimage.gaussian_filter(pixels, (sigma, sigma, 0))


def inside(edit, window, around=PIXELS):
    expected = around.copy()
    expected[window] = edit[window]
    return expected


def close(a, b, tolerance=1e-3):
    np.testing.assert_allclose(a, b, atol=tolerance)


def test_levels_with_absent_defaults(result):
    found = result(NOISE, event("Lvls", **logs.levels("Rd", Inpt=[51, 204], Gmm=2.0)))
    close(found, inside(((PIXELS - 0.2) / 0.6).clip(0, 1) ** 0.5, np.s_[..., 0]))


def test_a_channels_curve_comes_before_that_of_all(result):
    both = (
        logs.curves("Cmps", (0, 255), (255, 0))["Adjs"]
        + logs.curves("Bl", (0, 0), (255, 51))["Adjs"]
    )
    close(result(event("Crvs", Adjs=both)), 1 - PIXELS * [1, 1, 0.2])


def test_newer_logs_spell_names_out(result):
    entry = Object("hueSatAdjustmentV2", {"hue": 120, "saturation": 0, "lightness": 0})
    close(result(event("hueSaturation", adjustment=[entry])), PIXELS[..., [2, 0, 1]])


@pytest.mark.parametrize(
    ("script", "learned"),
    [
        (event("BrgC", Brgh=30, Cntr=-20), {"brightness": 0.3, "contrast": -0.2}),
        (event("brightnessEvent", center=15), {"contrast": 0.15}),
        (event("ClrB", ShdL=[0, 0, 0], HghL=[0, 0, -40]), {"highlights_yellow_blue": -0.4}),
        (event("HStr", Adjs=[Object("Hst2", {"LclR": 5, "Strt": 25})]), {"blues_saturation": 0.25}),
        (event("MtnB", Angl=30, Dstn=logs.pixels(9)), {"angle": -30, "distance": 0.09}),
        (
            event("UnsM", Amnt=Unit("#Prc", 150), Rds=logs.pixels(2), Thsh=51),
            {"amount": 1.5, "radius": 0.02, "threshold": 0.2},
        ),
        (event("BanW", Rd=-10, grain=90), {"reds": -0.1, "greens": 0.9}),
        (event("Exps", Exps=99.0), {"stops": 20}),
    ],
)
def test_values_are_converted(imported, script, learned):
    [lesson] = imported(script).macro.document.lessons.values()
    assert len(lesson.answers) == len(learned)
    for ending, value in learned.items():
        [answer] = (a for name, a in lesson.answers.items() if name.endswith(f"_{ending}"))
        assert answer.unpack() == pytest.approx(value)


def test_selections_are_combined_inverted_and_dropped(result):
    shape = logs.marquee(10, 10, 50, 40) + logs.marquee(30, 0, 80, 60, "SbtF")
    close(result(shape, INVERT), inside(1 - PIXELS, np.s_[10:40, 10:30]))
    close(result(shape, event("Invs"), INVERT), inside(PIXELS, np.s_[10:40, 10:30], 1 - PIXELS))
    close(result(shape, logs.DESELECT, INVERT), 1 - PIXELS)


def test_a_feathered_lasso(result):
    outline = logs.lasso((20, 10), (60, 10), (60, 50), (20, 50))
    weight = blurred(inside(np.ones_like(PIXELS), np.s_[10:50, 20:60], 0 * PIXELS), 3)
    found = result(outline, event("Fthr", Rds=logs.pixels(3)), INVERT)
    close(found, PIXELS + weight * (1 - 2 * PIXELS), 0.03)


def test_a_saved_selection_comes_back_and_shares_its_learner(imported):
    saved = event("Dplc", null=logs.SELECTION, Nm="sky")
    loaded = event("setd", null=logs.SELECTION, T=Reference("Name", "Chnl", "sky"))
    found = imported(logs.marquee(0, 0, 9, 9) + blur(1) + saved + logs.DESELECT + loaded + INVERT)
    assert kinds(found, "select.") == ["select.average"]
    assert not found.not_carried


def test_points_are_measured_by_the_photos_resolution(result, photos):
    PIL.Image.open(photos[0]).copy().save(photos[0], dpi=(144, 144))
    found = result(logs.marquee(5, 5, 20, 10, unit="#Rlt"), INVERT)
    close(found, inside(1 - PIXELS, np.s_[10:20, 10:40]))


def test_a_blurred_copy_is_blended(result):
    found = result(
        event("CpTL"), blur(2), logs.layer(Md=Enum("Mltp")), logs.layer(Opct=Unit("#Prc", 40))
    )
    close(found, PIXELS * (0.6 + 0.4 * blurred(PIXELS, 2)))


def test_an_adjustment_layer_takes_the_selection_and_its_last_values(result):
    found = result(
        logs.marquee(0, 0, 40, 60),
        logs.adjustment_layer("Lvls"),
        logs.adjusted("Lvls", **logs.levels(Gmm=3.0, Otpt=[0, 51])),
        logs.adjusted("Lvls", **logs.levels(Gmm=0.5)),
        logs.pick("Background"),
        INVERT,
    )
    close(found, inside((1 - PIXELS) ** 2 / 5, np.s_[:, :40], 1 - PIXELS))


def test_hidden_and_deleted_layers_are_dropped_and_merged_ones_kept(result):
    made = logs.adjustment_layer("Invr")
    hidden, deleted = event("Hd", null=[logs.LAYER]), event("Dlt", null=logs.LAYER)
    close(result(made, event("Mrg2"), made, hidden, made, deleted, made, hidden), 1 - PIXELS)


def test_a_fill_on_an_empty_layer_blends_only_where_it_is(result):
    red = Object("RGBC", {"Rd": 255.0, "Grn": 0.0, "Bl": 0.0})
    found = result(
        event("setd", null=Reference("Property", "Clr", "FrgC"), T=red),
        event("Mk", null=Reference("Class", "Lyr")),
        logs.marquee(0, 0, 80, 20),
        event("Fl", Usng=Enum("FrgC"), Opct=Unit("#Prc", 100)),
        logs.layer(Md=Enum("Mltp")),
    )
    close(found, inside(PIXELS * [1, 0, 0], np.s_[:20]))


BY_MENU = event("invokeCommand", commandID=101, kcanDispatchWhileModal=True)


@pytest.mark.parametrize(
    "detour",
    [
        blur(3) + NOISE + UNDO,
        blur(3) + BY_MENU,
        blur(3) + BY_MENU + UNDO,
        blur(3) + blur(4) + BY_MENU + BY_MENU,
        UNDO + UNDO + REDO,
        blur(3) + event("CpTL") + event("slct", null=Reference("Offset", "HstS", -2)),
        event("Mk", null=Reference("Class", "SnpS"), Nm="good")
        + blur(3)
        + event("slct", null=Reference("Name", "SnpS", "good")),
        logs.STROKE + UNDO,
        event("Twrl") + logs.pick("Background") + UNDO,
    ],
    ids=range(9),
)
def test_undone_steps_are_dropped(imported, photos, detour):
    found = imported(INVERT + detour)
    close(found.macro.run(photos[0]).value.pixels, 1 - PIXELS)
    assert not found.not_carried


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (blur(1.5), blur(2)),
        (event("Lvls", **logs.levels(Inpt=[20, 240])), event("Lvls", **logs.levels(Gmm=0.7))),
        (event("Lvls", **logs.levels(Gmm=0.8)), event("Lvls", **logs.levels(Inpt=[0, 200]))),
        (event("BrgC", Brgh=20), event("BrgC", Brgh=35)),
        tuple(event("HStr", Adjs=[Object("Hst2", {"H": 9, "Strt": s})]) for s in (-40, 20)),
        tuple(event("Crvs", **logs.curves("Cmps", (0, 0), (99, y), (255, 255))) for y in (70, 150)),
    ],
    ids=range(6),
)
def test_repeats_merge_into_one_that_does_the_same(imported, result, first, second):
    assert len(kinds(imported(first + NOISE + second), ("adjust.", "filter."))) == 1
    close(result(first, second), result(first, INVERT, INVERT, second), 0.005)


def test_logs_that_differ_are_aligned_and_each_photo_gets_its_own_edit(imported, photos):
    def darker(top):
        return event("Lvls", **logs.levels(Otpt=[0, top]))

    found = imported(darker(51) + blur(1), darker(102) + INVERT + blur(2), blur(3))
    assert kinds(found, ("adjust.", "filter.")) == [
        "adjust.levels", "adjust.invert", "filter.gaussian_blur",
    ]  # fmt: skip
    a, b, c = (noise((60, 80), seed).pixels for seed in range(3))
    expected = blurred(a * 0.2, 1), blurred(1 - b * 0.4, 2), blurred(c, 3)
    for photo, pixels in zip(photos, expected, strict=True):
        close(found.macro.run(photo).value.pixels, pixels)
    assert "'apply_invert' has an opacity of 0 for 0.log, 2.log." in found.summary


def test_what_is_not_carried_over_is_listed_with_its_line(imported):
    script = event("Twrl", Angl=50) + INVERT + logs.STROKE * 2 + event("Twrl")
    found = imported(script)
    twirls = [i + 1 for i, line in enumerate(script.split("\n")) if "Action( idTwrl" in line]
    assert f"0.log, lines {twirls[0]}, {twirls[1]}: Twrl" in found.not_carried[0]
    assert "paint it again" in found.not_carried[1]
    assert kinds(found, ("paint.", "strokes.")) == ["strokes.transfer", "paint.colour"]


@pytest.mark.parametrize(
    "unknown",
    [
        event("ClrR", Fzns=40),
        event("ClrR", Fzns=40) + event("Invs"),
        event("Crop") + logs.marquee(0, 0, 9, 9),
        event("Mk", null=Reference("Class", "textLayer")),
        event("CpTL") + logs.pick("Ebene 7"),
    ],
    ids=range(5),
)
def test_an_edit_whose_place_is_unknown_never_lands_on_the_whole_photo(imported, photos, unknown):
    found = imported(INVERT + unknown + blur(3))
    close(found.macro.run(photos[0]).value.pixels, 1 - PIXELS)
    assert found.not_carried


def test_one_log_of_several_photos_teaches_a_graph_that_runs_on_another(cli, tmp_path, photos):
    log, graph = tmp_path / "ScriptingListenerJS.log", tmp_path / "mine.graft"
    sessions = [
        logs.opened(f"C:\\été\\{name}.jpg") + NOISE + blur(radius) + event("save") + event("Cls")
        for name, radius in (("b", 3), ("looked at", 0), ("a", 1))
    ]
    sessions[1] = sessions[1].replace("executeAction( idGsnB", "(")
    log.write_text("".join(sessions), "cp1252", newline="\r\n")
    call = cli("import-log", log, "-o", graph, "--photo", photos[0], "--photo", photos[1])
    assert (call.status, call.err) == (0, "")
    assert "1 learner and 2 lessons" in call.out
    macro = photograft.load(graph)
    close(macro.run(photos[0]).value.pixels, blurred(PIXELS, 1))
    close(macro.run(photos[2]).value.pixels, blurred(noise((60, 80), 2).pixels, 2))


def test_without_photos_the_graph_has_the_mean_values(cli, tmp_path, photos):
    for name, top in (("a", 51), ("b", 153)):
        (tmp_path / f"{name}.log").write_text(event("Lvls", **logs.levels(Otpt=[0, top])))
    assert cli("import-log", *tmp_path.glob("*.log"), "-o", tmp_path / "g.graft").status == 0
    close(photograft.load(tmp_path / "g.graft").run(photos[0]).value.pixels, 0.4 * PIXELS)


@pytest.mark.parametrize(
    ("script", "count", "message"),
    [
        ("Dear diary", 0, "not a ScriptingListenerJS.log"),
        (NOISE + blur(1) + UNDO, 0, "no edit that was not undone"),
        (event("Twrl"), 0, "Twrl: there is no node like it"),
        (blur(1), 2, "Give a --photo for each"),
    ],
    ids=range(4),
)
def test_wrong_calls_are_explained(cli, tmp_path, photos, script, count, message):
    (tmp_path / "x.log").write_text(script)
    options = [word for photo in photos[:count] for word in ("--photo", photo)]
    call = cli("import-log", tmp_path / "x.log", "-o", tmp_path / "g.graft", *options)
    assert (call.status, message in call.err) == (2, True)
    assert not (tmp_path / "g.graft").exists()
    assert "exists" in cli("import-log", tmp_path / "x.log", "-o", photos[0]).err
