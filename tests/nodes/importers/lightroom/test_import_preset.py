"""Importing presets. With no Lightroom to compare with, these check what each slider is for."""

import colorsys

import numpy as np
import pytest

import photograft
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import FileError, read_photo
from photograft.values import Image
from photograft_nodes.importers.lightroom.preset import import_preset
from tests.support import DATA, needs_data

PHOTO = read_photo(sample_photos()["astronaut"], 96)
COLOURS = {
    "dark": (0.15, 0.15, 0.15),
    "grey": (0.5, 0.5, 0.5),
    "light": (0.85, 0.85, 0.85),
    "skin": (0.8, 0.6, 0.4),
    "leaf": (0.3, 0.6, 0.3),
    "sky": (0.35, 0.5, 0.8),
}
HUE, SATURATION, VALUE = range(3)


def xmp(elements="", **attributes):
    listed = " ".join(f'crs:{name}="{value}"' for name, value in attributes.items())
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" {listed}>{elements}
  </rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def imported(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "look.xmp").write_bytes(text.encode(encoding))
        return import_preset(tmp_path / "look.xmp")

    return read


def chart_under(preset):
    """The middle of a patch of each colour."""
    chart = Image(np.float32([[*COLOURS.values()]]).repeat(24, 0).repeat(24, 1))
    pixels = Macro(preset.document).run(chart).value.pixels[12, 12::24]
    return dict(zip(COLOURS, pixels.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "value", "colour", "part", "sign", "spared"),
    [
        ("Exposure2012", "+1.00", "grey", VALUE, 1, None),
        ("Exposure", "-1.00", "grey", VALUE, -1, None),
        ("Contrast2012", 60, "dark", VALUE, -1, "grey"),
        ("Shadows2012", 80, "dark", VALUE, 1, "light"),
        ("FillLight", 60, "dark", VALUE, 1, "light"),
        ("Highlights2012", -80, "light", VALUE, -1, "dark"),
        ("Whites2012", 60, "light", VALUE, 1, "dark"),
        ("Blacks2012", -60, "dark", VALUE, -1, "light"),
        ("Dehaze", 60, "grey", VALUE, -1, "light"),
        ("ParametricLights", 60, "grey", VALUE, 1, "dark"),
        ("IncrementalTemperature", 30, "skin", SATURATION, 1, None),
        ("IncrementalTint", 30, "leaf", SATURATION, -1, None),
        ("Vibrance", 60, "leaf", SATURATION, 1, "grey"),
        ("BlueSaturation", 90, "sky", SATURATION, 1, "grey"),
        ("HueAdjustmentGreen", -80, "leaf", HUE, -1, "sky"),
        ("SaturationAdjustmentOrange", -50, "skin", SATURATION, -1, "leaf"),
        ("LuminanceAdjustmentBlue", -50, "sky", VALUE, -1, "skin"),
        ("PostCropVignetteAmount", -60, "sky", VALUE, -1, "light"),
    ],
)
def test_a_slider_moves_what_it_names(imported, name, value, colour, part, sign, spared):
    preset = imported(xmp(**{name: value}))
    after = chart_under(preset)
    old, new = (colorsys.rgb_to_hsv(*each[colour])[part] for each in (COLOURS, after))
    assert 0.02 < sign * (new - old) < 0.35 and not preset.not_carried
    assert not spared or after[spared] == pytest.approx(COLOURS[spared], abs=0.015)


def test_split_toning_tints_a_black_and_white_picture(imported):
    toning = {"SplitToningShadowHue": 220, "SplitToningShadowSaturation": 50}
    toning |= {"ColorGradeHighlightHue": 40, "ColorGradeHighlightSat": 50}
    after = chart_under(imported(xmp(ConvertToGrayscale=True, **toning)))
    hues = [360 * colorsys.rgb_to_hsv(*after[name])[HUE] for name in ("dark", "light")]
    assert hues == pytest.approx([220, 40], abs=8) and np.ptp(after["leaf"]) < 0.04


def test_a_curve_passes_through_its_points_and_the_profiles_own_is_not_taken(imported):
    def curve(middle):
        points = "".join(f"<rdf:li>{p}</rdf:li>" for p in ("0, 0", f"127.5, {middle}", "255,255"))
        return f"<crs:ToneCurvePV2012><rdf:Seq>{points}</rdf:Seq></crs:ToneCurvePV2012>"

    look = f'<crs:Look><rdf:Description crs:Name="Vivid">{curve(10)}</rdf:Description></crs:Look>'
    preset = imported(xmp(curve(153) + look))
    assert chart_under(preset)["grey"] == pytest.approx([0.6] * 3, abs=1e-3)
    assert preset.not_carried == ["The profile 'Vivid'"]


@pytest.mark.parametrize("channel", range(3))
def test_one_channels_curve_is_a_whole_preset(imported, channel):
    tag = "crs:ToneCurvePV2012" + ("Red", "Green", "Blue")[channel]
    points = "".join(f"<rdf:li>{p}</rdf:li>" for p in ("0, 0", "127.5, 153", "255, 255"))
    preset = imported(xmp(f"<{tag}><rdf:Seq>{points}</rdf:Seq></{tag}>"))
    assert chart_under(preset)["grey"] == pytest.approx(0.5 + 0.1 * np.eye(3)[channel], abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        xmp(
            '<crs:Look><rdf:Description crs:Name="Silver"><crs:Parameters>'
            '<rdf:Description crs:ConvertToGrayscale="True"/></crs:Parameters></rdf:Description>'
            "</crs:Look>"
        ),
        xmp(CameraProfile="Camera Monochrome"),
    ],
    ids=["creative", "camera"],
)
def test_a_grey_profile_gives_grey(imported, text):
    assert np.ptp([*chart_under(imported(text)).values()], axis=1).max() < 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {"ProcessVersion": 5.7, "Exposure": 0, "Brightness": 50, "Contrast": 25, "Shadows": 5},
        {"ProcessVersion": 11.0, "Exposure2012": 0, "Exposure": 2, "FillLight": 80},
        {"EnableColorAdjustments": False, "HueAdjustmentRed": 50},
    ],
)
def test_what_lightroom_would_not_show_changes_nothing(imported, settings):
    preset = imported(xmp(**settings))
    assert (preset.steps, preset.not_carried) == ([], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_elements_mean_what_attributes_do_in_any_encoding(imported, encoding):
    elements = xmp("<crs:Exposure2012> +0.5 </crs:Exposure2012><!-- é -->")
    wrapped = f'\n<?xml version="1.0"?><?xpacket begin=""?>{elements}   <?xpacket end="w"?>\0'
    assert chart_under(imported(wrapped, encoding)) == chart_under(imported(xmp(Exposure2012=0.5)))


def test_the_command_lists_what_is_missing_and_keeps_an_existing_file(cli, tmp_path):
    masks = "<crs:PaintBasedCorrections><rdf:Seq><rdf:li/></rdf:Seq></crs:PaintBasedCorrections>"
    odd = {"Exposure2012": 1e9, "Vibrance": "lots", "Glow": 5, "Mist": 0, "Temperature": 7000}
    (tmp_path / "look.xmp").write_text(xmp(masks, WhiteBalance="Custom", **odd), "utf-8")
    arguments = "import-preset", tmp_path / "look.xmp", "-o", tmp_path / "look.graft"
    call = cli(*arguments)
    assert call.status == 0 and "Mist" not in call.err
    assert all(w in call.err for w in ("approximate", "Vibrance", "Glow", "7000 K", "Masks"))
    plain = photograft.load(tmp_path / "look.graft").set("strength", 0).run(PHOTO).value
    assert np.array_equal(plain.pixels, PHOTO.pixels) and cli(*arguments).status == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s = { title = 1 }", "not an XMP file"),
        (xmp(Exposure2012=1)[:-30], "damaged"),
        ('<!DOCTYPE x [<!ENTITY e "1">]>' + xmp(Exposure2012="&e;"), "damaged"),
        (xmp(), "no settings"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(imported, text, cause):
    with pytest.raises(FileError, match=f"look.xmp .*{cause}"):
        imported(text)


@needs_data
def test_real_presets_keep_the_picture():
    files = sorted((DATA / "presets").glob("xmp*/*.xmp"))
    for preset in map(import_preset, files):
        result = Macro(preset.document).run(PHOTO).value
        before, after = (each.lab()[..., 0].ravel() for each in (PHOTO, result))
        assert np.corrcoef(before, after)[0, 1] > 0.9 and abs(after.mean() - before.mean()) < 12
        assert bool(preset.steps) == (np.abs(result.pixels - PHOTO.pixels).mean() > 0.005)
    assert len(files) >= 12
