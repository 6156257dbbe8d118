"""Applying .cube files, and writing a graph as one."""

import tracemalloc

import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest
import pyvips

import photograft
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import FileError, PhotograftError, node, read_photo
from photograft.values import Image
from photograft_nodes.adjust.lut import lut
from tests.support import DATA, needs_data, noise

PHOTO = read_photo(sample_photos()["coffee"], 96)
CORNERS = [(r, g, b) for b in (0, 1) for g in (0, 1) for r in (0, 1)]
INVERSE = "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n"


def cube(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "look.cube").write_bytes(text.encode(encoding))
    return path


def rows(colours):
    return "".join(f"{r} {g} {b}\n" for r, g, b in colours)


@needs_data
@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "aces_proxy_10_to_aces": (0.0085, 0.6018, 10.207),
        "colour_correct": (0.19, 0.4384, 0.6384),
        "demo": (0.2, 0.5, 0.7),
        "logc_video": (0, 0.4698, 0.9199),
        "three_dimensional_table_with_shaper": (0.9634, 0.962, 0.9656),
    }.items(),
)
def test_other_programs_files_give_what_opencolorio_gives(name, expected):
    pixel = Image(np.float32([[[0.2, 0.5, 0.7]]]), depth=32)
    found = lut(pixel, DATA / "presets" / "cube_variants" / f"{name}.cube").pixels
    assert found.ravel() == pytest.approx(expected, abs=1e-4)


def test_red_changes_fastest_and_each_channel_has_its_domain(tmp_path):
    text = "LUT_3D_SIZE 2\nDOMAIN_MIN 0 -1 0\nDOMAIN_MAX 2 1 0.5\n"
    result = lut(noise(), cube(tmp_path, text + rows((b, r, g) for r, g, b in CORNERS))).pixels
    red, green, blue = np.moveaxis(noise().pixels, 2, 0)
    expected = np.dstack([np.minimum(2 * blue, 1), red / 2, (green + 1) / 2])
    np.testing.assert_allclose(result, expected, atol=1e-6)


def test_greys_are_read_from_the_greys_alone(tmp_path):
    wild = [c if len(set(c)) == 1 else (1, 0, 0) for c in CORNERS]
    greys = Image.from_array(np.arange(256, dtype=np.uint8)[None])
    result = lut(greys, cube(tmp_path, "LUT_3D_SIZE 2\n" + rows(wild)))
    np.testing.assert_allclose(result.pixels, greys.pixels, atol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    text = 'TITLE "Café #2"\n# note\n\n  lut_1d_size\t2 \n1e0\t+1. 1 # white\n.0 -0 0'
    path = cube(tmp_path, text.replace("\n", newline), encoding)
    np.testing.assert_allclose(lut(noise(), path).pixels, 1 - noise().pixels, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line LUT_1D_SIZE or LUT_3D_SIZE"),
        ("LUT_3D_SIZE 100000\n", "from 2 to 129"),
        ("LUT_3D_SIZE many\n", "followed by 1 number"),
        ("LUT_3D_SIZE 2\n0 0 0\n", "should have 8 rows"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 1 one\n", "not a number"),
        ("LUT_1D_SIZE 2\n0 0 0\nnan 1 1\n", "not finite"),
        ("DOMAIN_MAX 0 1 1\n" + INVERSE, "lower number to a higher"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    with pytest.raises(FileError, match=f"look.cube.*{cause}"):
        lut(noise(), cube(tmp_path, text))


def test_a_wide_gamut_photo_gives_a_table_srgb_colours_or_else_its_files_numbers(tmp_path):
    muted = noise().mapped(lambda pixels: 0.3 + 0.4 * pixels)
    wide = pyvips.Image.new_from_array(muted.srgb_bytes(), interpretation="srgb")
    wide.icc_transform("p3", input_profile="srgb").write_to_file(tmp_path / "p3.png")
    macro, path = photograft.new(), cube(tmp_path, "LUT_1D_SIZE 2\n0 0 0\n.7 1 1\n")
    macro.add("look", "adjust.lut", image=macro.add("photo", "load.photo"), path=path)
    found = macro.run(tmp_path / "p3.png").value.srgb()
    np.testing.assert_allclose(found, muted.pixels * (0.7, 1, 1), atol=0.015)
    macro.set("look.made_for", "any").run(tmp_path / "p3.png").save(tmp_path / "after.png")
    before, after = (np.asarray(PIL.Image.open(tmp_path / n)) for n in ("p3.png", "after.png"))
    np.testing.assert_allclose(after, before * (0.7, 1, 1), atol=1)


def test_a_changed_file_is_seen_and_an_export_holds_its_own_copy(tmp_path):
    macro = photograft.new()
    macro.add(
        "look", "adjust.lut", image=macro.add("photo", "load.photo"), path=cube(tmp_path, INVERSE)
    )
    macro.export(tmp_path / "shared.graft")
    inverted = macro.run(PHOTO).value.pixels
    cube(tmp_path, "LUT_1D_SIZE 2\n0 0 0\n.5 .5 .5\n")
    np.testing.assert_allclose(macro.run(PHOTO).value.pixels, PHOTO.pixels / 2, atol=1e-6)
    assert np.array_equal(
        photograft.load(tmp_path / "shared.graft").run(PHOTO).value.pixels, inverted
    )
    with pytest.raises(FileError, match="one of the originals"):
        macro.export_lut(tmp_path / "look.cube", overwrite=True)


@node("adjust.rotate_channels")
def rotate_channels(image: Image) -> Image:
    """As a plug-in's node, of which nothing is known."""
    return image.mapped(lambda pixels: pixels[..., [1, 2, 0]])


def graded(with_local_steps):
    macro = photograft.new()
    photo = tip = macro.add("photo", "load.photo")
    tip = macro.add("warm", "adjust.white_balance", image=tip, temperature=0.3)
    if with_local_steps:
        tip = macro.add("blur", "filter.gaussian_blur", image=tip)
        tip = macro.add("stretch", "adjust.auto_levels", image=tip)
        tip = macro.add("flip", "geometry.flip", image=tip)
        grain = macro.add("grain", "generate.noise", image=photo)
        tip = macro.add("grainy", "composite.apply", image=tip, edit=grain, blend="overlay")
        dark = macro.add("dark", "adjust.exposure", image=tip, stops=-1)
        corners = macro.add("corners", "mask.vignette", image=photo)
        tip = macro.add("vignette", "composite.apply", image=tip, edit=dark, mask=corners)
    shadows = macro.add("shadows", "mask.luminance_range", image=tip, high=0.3, softness=0.5)
    turned = macro.add("turned", rotate_channels, image=tip)
    amount = macro.add("amount", "parameter.auto", image=photo, guess=0.6)
    macro.add("result", "composite.apply", image=tip, edit=turned, mask=shadows, opacity=amount)
    return macro


def test_a_written_lut_holds_the_global_steps_and_names_the_others(tmp_path):
    written = graded(True).export_lut(path := tmp_path / "look.cube")
    assert list(written.left_out) == ["blur", "stretch", "flip", "grainy", "vignette"]
    expected = graded(False).run(PHOTO).value.srgb_bytes().astype(int)
    assert np.abs(expected - PHOTO.srgb_bytes()).mean() > 10
    pillows = PIL.ImageFilter.Color3DLUT(33, np.loadtxt(path, np.float32, skiprows=2))
    for found in (
        lut(PHOTO, path).srgb_bytes(),
        PIL.Image.fromarray(PHOTO.srgb_bytes()).filter(pillows),
    ):
        assert np.abs(expected - np.asarray(found)).mean() < 0.5


def test_an_edit_that_shows_only_outside_a_mask_is_left_out_too(tmp_path):
    lomo = photograft.load("lomo")  # Its vignette lays the centre over a darkened photo.
    table = lomo.export_lut(tmp_path / "a.cube", size=5).table
    without = lomo.set("falloff", 0).export_lut(tmp_path / "b.cube", size=5).table
    assert np.allclose(table, without) and table[-1, -1, -1].min() > 0.99
    assert table[1, 1, 1].max() < 0.22  # Its contrast stays.


def test_a_taught_slider_gets_the_value_of_the_photo_that_is_named(tmp_path):
    macro = graded(False).teach(PHOTO, {"amount": 0.0})
    written = macro.export_lut(path := tmp_path / "look.cube", PHOTO)
    assert written.fixed == ["amount"]
    assert np.abs(lut(PHOTO, path).pixels - macro.run(PHOTO, "warm").value.srgb()).mean() < 0.002


def test_the_command_lists_what_is_left_out_and_replaces_nothing(cli, tmp_path):
    arguments = "export-lut", "lomo", "-o", tmp_path / "lomo.cube", "--points", 5
    first, second = cli(*arguments), cli(*arguments)
    assert first.status == 0 and "vignette: it works on a part" in first.err
    assert second.status == 2 and "exists" in second.err


def test_a_graph_with_no_global_step_is_refused(tmp_path):
    macro = photograft.new()
    macro.add("blur", "filter.gaussian_blur", image=macro.add("photo", "load.photo"))
    with pytest.raises(PhotograftError, match="none of this graph's edit"):
        macro.export_lut(tmp_path / "blur.cube")
    assert not list(tmp_path.iterdir())


def test_a_longer_graph_takes_no_more_memory_to_bake(tmp_path):
    def peak(steps):
        macro = Macro()
        tip = photo = macro.add("photo", "load.photo")
        for n in range(steps):
            side = macro.add(f"side_{n}", "adjust.levels", image=photo, gamma=1 + n / 100)
            tip = macro.add(f"mix_{n}", "composite.over", image=side, layer=tip, opacity=0.9)
        tracemalloc.start()
        try:
            macro.export_lut(tmp_path / f"{steps}.cube", size=2)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12) < 1.3 * peak(3)


def test_an_edit_that_ends_with_caution_is_written_whole(tmp_path):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    edit = macro.add("edit", "adjust.hue_saturation", image=photo, saturation=-0.5)
    macro.add("caution", "composite.caution", image=photo, edit=edit)
    assert not macro.export_lut(tmp_path / "a.cube").left_out
    assert np.abs(lut(PHOTO, tmp_path / "a.cube").pixels - macro.run(PHOTO)).max() < 0.02
