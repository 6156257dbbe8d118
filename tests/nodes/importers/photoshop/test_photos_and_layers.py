"""A log's edits land on the right photo and the right layer, or are listed."""

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft_nodes.importers.photoshop._importer import import_logs
from tests.nodes.importers.photoshop import logs
from tests.nodes.importers.photoshop.logs import Enum, Links, Object, Reference, event
from tests.support import noise

PIXELS = noise((60, 80)).pixels
LEFT_HALF = logs.marquee(0, 0, 40, 60)
BLACK = event("Fl", Usng=Enum("Blck"))


def named(name):
    return Reference("Name", "Lyr", name)


def dimming(channel, **options):
    """A layer that multiplies one channel by 0.2."""
    settings = Object("Lvls", logs.levels(channel, Otpt=[0, 51]))
    using = Object("AdjL", {"Nm": channel, "Type": settings, **options})
    return event("Mk", null=Reference("Class", "AdjL"), Usng=using)


def also(name, how="addToSelection"):
    return event("slct", null=named(name), selectionModifier=Enum(how))


THREE = dimming("Rd") + dimming("Grn") + dimming("Bl")
HIDE = event("Hd", null=[logs.LAYER])


@pytest.fixture
def replayed(tmp_path):
    PIL.Image.fromarray(noise((60, 80)).srgb_bytes()).save(photo := tmp_path / "a.png")

    def of(script):
        (tmp_path / "a.log").write_text(script)
        found = import_logs([tmp_path / "a.log"], [photo])
        return found.macro.run(photo).value.pixels, "\n".join(found.not_carried)

    return of


MASK_OF_RED = event("slct", null=Links([logs.channel("Msk"), named("Rd")]))
HALF_RED, DELETE = LEFT_HALF + dimming("Rd"), event("Dlt", null=logs.LAYER)
CHANGES = {
    "another layer's mask": (THREE + MASK_OF_RED + LEFT_HALF + BLACK, "gb", "rgb"),
    "a list": (THREE + event("Hd", null=[named("Rd"), named("Bl")]), "g", "g"),
    "two links": (THREE + event("Hd", null=[Links([named("Rd"), named("Bl")])]), "g", "g"),
    "Ctrl-click": (THREE + also("Rd") + HIDE, "g", "g"),
    "twice": (THREE + also("Rd") + also("Bl", "removeFromSelection") + HIDE, "gb", "gb"),
    "Shift-click": (THREE + also("Grn", "addToSelectionContinuous") + DELETE, "r", "r"),
    "made clipped": (HALF_RED + dimming("Bl", Grup=True), "rb", ""),
    "clipped later": (HALF_RED + dimming("Bl") + event("GrpL", null=logs.LAYER), "rb", ""),
    "released": (HALF_RED + dimming("Bl", Grup=True) + event("Ungr", null=logs.LAYER), "rb", "b"),
}


@pytest.mark.parametrize(("script", "left", "right"), CHANGES.values(), ids=CHANGES)
def test_the_layers_that_are_meant_are_changed(replayed, script, left, right):
    """`left` and `right` are the channels that end up dimmed in each half."""
    pixels, listed = replayed(script)
    gains = [[0.2 if channel in half else 1 for channel in "rgb"] for half in (left, right)]
    np.testing.assert_allclose(pixels, PIXELS * np.repeat(gains, 40, axis=0), atol=1e-3)
    assert not listed


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (event("Lvls", AuCo=True), "Auto"),
        (event("Lvls", **logs.levels(AuCo=True)), "Auto"),
        (event("BrgC", Auto=True, useLegacy=False), "Auto"),
        (logs.adjustment_layer("BrgC") + logs.adjusted("BrgC", Auto=True), "Auto"),
        (event("BanW", Auto=True), "Auto"),
        (event("Crvs", Usng="C:/strong.acv"), "preset file"),
        (event("HStr", presetKind=Enum("presetKindFactory")), "no values"),
        (dimming("Rd", fillOpacity=50), "fillOpacity is left out"),
        (event("Mk", null=Reference("Class", "textLayer")) + dimming("Rd", Grup=True), "clipped"),
        (THREE + event("Hd", null=[named("Rd"), named("Ebene 7")]), "Ebene 7"),
        (THREE + event("Shw", null=[named("Rd")], TglO=True), "toggles"),
    ],
    ids=range(11),
)
def test_what_cannot_be_carried_over_is_listed(replayed, script, reason):
    assert reason in replayed(event("Invr") + script)[1]


@pytest.mark.parametrize(
    ("opened", "given", "order", "ways"),
    [
        (["C:/x/b.psd", "C:/x/a.psd", "C:/x/c.psd"], ["a", "b", "renamed"], [1, 0, 2], "nno"),
        (["/x/gone.jpg", "/x/Caf%C3%A9 1.JPG"], ["café 1", "other"], [1, 0], "on"),
        (["D:\\tue\\IMG.jpg", "D:\\mon\\IMG.jpg"], ["mon/IMG", "tue/IMG"], [1, 0], "nn"),
    ],
    ids=["one renamed", "case and escapes", "folders"],
)
def test_names_pair_first_and_the_pairing_is_printed(cli, tmp_path, opened, given, order, ways):
    photos = [tmp_path / f"{name}.png" for name in given]
    for seed, photo in enumerate(photos):
        photo.parent.mkdir(exist_ok=True)
        PIL.Image.fromarray(noise(seed=seed).srgb_bytes()).save(photo)
    edits = [event("Lvls", **logs.levels(Otpt=[0, 51 * n])) + event("Cls") for n in (1, 2, 3)]
    (tmp_path / "x.log").write_text("".join(map(str.__add__, map(logs.opened, opened), edits)))
    options = [word for photo in photos for word in ("--photo", photo)]
    call = cli("import-log", tmp_path / "x.log", "-o", tmp_path / "g.graft", *options)
    macro = photograft.load(tmp_path / "g.graft")
    for number, (index, way) in enumerate(zip(order, ways, strict=True), 1):
        expected = noise(seed=index).pixels * number / 5
        np.testing.assert_allclose(macro.run(photos[index]).value.pixels, expected, atol=1e-3)
        assert f"{photos[index]}, by {way}" in call.out
