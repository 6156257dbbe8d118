import io
import json
import os
import re
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest
import pyvips

import photograft
from photograft.errors import FileError
from photograft.io.photos import read
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.export_presets import save_preset
from photograft.samples import sample_photos
from photograft.sdk import Role, node, read_photo
from photograft.values import Image, Mask
from tests.batch.test_run import put, results


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PHOTOGRAFT_SETTINGS", str(tmp_path / "settings"))


@pytest.fixture
def meadow():
    picture = PIL.Image.open(sample_photos()["meadow"]).resize((900, 600))
    exif = PIL.Image.Exif()
    exif[315] = "Ana"
    exif.get_ifd(0x8825).update({1: "N", 2: (43.0, 15.0, 0.0)})
    picture.save("meadow.jpg", quality=98, exif=exif)
    return picture


def pixels(path):
    return np.asarray(PIL.Image.open(path), float)


def chain(*steps):
    macro = photograft.new()
    last = macro.add("photo", "load.photo")
    for number, (kind, settings) in enumerate(steps):
        last = macro.add(f"step{number}", kind, image=last, **settings)
    return macro


def test_a_web_export_has_the_size_name_and_quality(cli, meadow):
    call = ["run", "convert", "meadow.jpg", "-o", "out", "--size", 300, "--name", "{stem}-web"]
    assert cli(*call, "--quality", 60).status == 0
    written = PIL.Image.open(io.BytesIO(Path("out/meadow-web.jpg").read_bytes()))
    like = io.BytesIO()
    expected = meadow.resize((300, 200), PIL.Image.Resampling.BOX)
    expected.save(like, "JPEG", quality=60)
    assert written.size == (300, 200)
    assert written.quantization[0] == PIL.Image.open(like).quantization[0]
    assert (
        np.abs(pixels("out/meadow-web.jpg") - expected).mean()
        < 1.1 * np.abs(pixels(like) - expected).mean()
    )
    assert "1 unchanged" in cli(*call, "--quality", 60).out
    assert "Wrote 1 file" in cli(*call, "--quality", 90).out


@pytest.mark.parametrize(
    ("step", "size", "expected"),
    [
        (("geometry.crop", {"right": 1 / 3, "bottom": 0.25}), 200, (200, 100)),
        (("geometry.crop", {"right": 1 / 3, "bottom": 0.25}), 500, (300, 150)),
        (("geometry.extend", {"bottom": 2, "edges": "mirror"}), 200, (100, 200)),
        (("adjust.invert", {}), 5000, (900, 600)),
    ],
)
def test_the_size_is_the_results_and_nothing_is_enlarged(meadow, step, size, expected):
    chain(step).run_all(["meadow.jpg"], "out", size=size)
    assert PIL.Image.open("out/meadow.jpg").size == expected
    chain(step).run_all(["meadow.jpg"], "out", size=size, format="psd")
    assert 0 <= max(expected) - max(PIL.Image.open("out/meadow.psd").size) <= 3


def test_a_photo_smaller_than_the_size_is_decoded_once(meadow):
    with patch.object(read, "decode_photo", wraps=read.decode_photo) as decode:
        chain(("adjust.invert", {})).run_all(["meadow.jpg"], "out", size=4000)
    assert decode.call_count == 1


def test_a_small_export_does_not_edit_the_full_photo(meadow):
    seen = []

    @node("test.watch")
    def watch(image: Image) -> Image:
        seen.append(image.shape)
        return image

    chain((watch, {})).run_all(["meadow.jpg"], "out", size=90)
    assert seen == [(60, 90)]


def test_names_have_fields_and_sub_folders(cli, tmp_path):
    for name in ("in/mon/a.b.jpg", "in/tue/{x}.png"):
        put(tmp_path / name)
    name = "{graph}/{folder}.{number:03} {stem}"
    assert cli("run", "convert", "in", "-o", "out", "--name", name).status == 0
    assert results(tmp_path / "out") == [
        "mon/convert/mon.001 a.b.jpg",
        "tue/convert/tue.002 {x}.png",
    ]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (["--name", "../{stem}"], "in the output folder"),
        (["--name", "/{stem}"], "in the output folder"),
        (["--name", ""], "in the output folder"),
        (["--name", "{stme}"], "Did you mean"),
        (["--name", "{stem.upper}"], "no field"),
        (["--name", "{stem"], "braces"),
        (["--name", "same"], "Add {stem}"),
        (["--size", "0"], "1 to 100,000"),
        (["--quality", "101"], "1 to 100"),
        (["--depth", "16", "--format", "jpg"], "cannot hold 16 bits"),
        (["--sharpen", "screen", "--format", "psd"], "layers"),
        (["--profile", "missing.icc"], "missing.icc"),
        (["--preset", "wbe"], "web"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(cli, tmp_path, option, cause):
    put(tmp_path / "in/a.png"), put(tmp_path / "in/b.png")
    call = cli("run", "convert", "in", "-o", "out", *option)
    assert call.status == 2 and cause in " ".join(call.err.split())
    assert not Path("out").exists()


def test_a_name_or_a_mask_cannot_land_on_an_original(cli, tmp_path):
    photos = [put(tmp_path / name) for name in ("a.png", "a-web.png", "b.jpg", "b-mask.png")]
    run = ["run", "lomo", "-o", ".", "--overwrite"]
    assert "original" in cli(*run, *photos[:2], "--name", "{stem}-web").err
    macro = masked()
    with pytest.raises(FileError, match=r"b-mask\.png is one of the originals"):
        macro.run_all(photos[2:], ".", format="tif", masks=True, overwrite=True)


def test_a_depth_that_the_original_format_lacks_gives_another_format(tmp_path):
    macro = chain(("adjust.exposure", {"stops": -2}))
    for depth, name, kind in (
        (16, "a.png", "ushort"),
        (32, "a.tif", "float"),
        (8, "a.jpg", "uchar"),
    ):
        [outcome] = macro.run_all([put(tmp_path / "a.jpg")], "out", depth=depth)
        assert outcome.job.destination.name == name
        assert pyvips.Image.new_from_file(f"out/{name}").format == kind
    assert len(np.unique(pyvips.Image.new_from_file("out/a.png").numpy() % 257)) > 50


def test_an_output_profile_changes_the_numbers_and_not_the_colours(meadow):
    result = chain().run("meadow.jpg")
    result.save("wide.png", profile="adobe-rgb")
    wide = PIL.Image.open("wide.png")
    back = PIL.ImageCms.profileToProfile(
        wide, io.BytesIO(wide.info["icc_profile"]), PIL.ImageCms.createProfile("sRGB")
    )
    assert (
        np.abs(pixels("meadow.jpg") - back).mean() < 1 < np.abs(pixels("meadow.jpg") - wide).mean()
    )


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "webp", "psd", "ora"])
def test_the_location_can_be_left_out(cli, meadow, format):
    def traces(folder, *options):
        cli(
            "run", "convert", "meadow.jpg", "-o", folder, "--format", format, "--size", 32, *options
        )
        content = Path(folder, f"meadow.{format}").read_bytes()
        degrees = (b"\0\0\0+\0\0\0\1", b"+\0\0\0\1\0\0\0")  # 43/1, in either byte order
        return b"Ana" in content, any(each in content for each in degrees)

    assert traces("kept") == (True, True)
    assert traces("without", "--no-location") == (True, False)


def test_sharpening_steepens_an_edge_with_little_halo_and_no_seams(monkeypatch):
    from scipy.ndimage import gaussian_filter

    step = gaussian_filter(np.repeat([0.3, 0.7], 20), 1.0)
    sharp = (
        Delivery(sharpen="screen").finish(Image.from_array(np.tile(step, (8, 1)))).pixels[4, :, 0]
    )
    assert np.diff(sharp).max() > 1.1 * np.diff(step).max()
    assert sharp.min() > 0.29 and sharp.max() < 0.71
    photo = read_photo(sample_photos()["cat"], 100)
    whole = Delivery(sharpen="print").finish(photo).pixels
    monkeypatch.setattr("photograft.imaging.window.BAND_PIXELS", 500)
    assert np.allclose(Delivery(sharpen="print").finish(photo).pixels, whole, atol=1e-5)


def masked():
    macro = chain(("adjust.invert", {}))
    photo, edit = (photograft.sdk.Socket(name) for name in ("photo", "step0"))
    left = macro.add("left", "mask.rectangle", image=photo, x=0.25, width=0.5, height=2)
    macro.add("result", "composite.apply", image=photo, edit=edit, mask=left)
    return macro


@pytest.mark.parametrize("workers", [0, 1])
def test_masks_are_written_beside_the_results_and_made_again_when_lost(meadow, workers):
    def run():
        [outcome] = masked().run_all(["meadow.jpg"], "out", workers, size=60, masks=True)
        return outcome.state

    assert run() == "written"
    mask = pixels("out/meadow-mask.png")
    assert mask.shape == (40, 60) and mask[:, :29].min() == 255 and mask[:, 31:].max() == 0
    if not workers:
        assert run() == "unchanged"
        Path("out/meadow-mask.png").unlink()
        assert run() == "written" and Path("out/meadow-mask.png").exists()


def test_a_mask_never_shares_a_file_with_another_result(tmp_path):
    for seed, name in enumerate(["a.jpg", "a.png", "a-mask.png"]):
        put(tmp_path / "in" / name, seed)
    assert {each.state for each in masked().run_all(["in"], "out", masks=True)} == {"written"}
    assert len(results(tmp_path / "out")) == 6


def test_a_graph_that_makes_transparency_does_not_lose_it_to_jpeg(meadow):
    @node("test.cut")
    def cut(image: Image, mask: Annotated[Mask, Role("alpha")]) -> Image:
        return image.changed(alpha=mask.at(image.shape))

    macro, socket = masked(), photograft.sdk.Socket
    last = macro.add("cut", cut, image=socket("photo"), mask=socket("left"))
    last = macro.add("after", "adjust.invert", image=last)
    assert [each.job.destination.name for each in macro.run_all(["meadow.jpg"], "a")] == [
        "meadow.png"
    ]
    assert pixels("a/meadow.png")[0, [0, -1], 3].tolist() == [255, 0]
    macro.add("laid", "composite.apply", image=socket("photo"), edit=last)
    assert macro.run_all(["meadow.jpg"], "b")[0].job.destination.name == "meadow.jpg"


def test_a_saved_preset_serves_the_command_line_and_options_override_it(cli, meadow):
    save_preset("shop", Delivery("webp", 100, name="{stem}-shop"))
    assert (
        cli("run", "convert", "meadow.jpg", "-o", "out", "--preset", "shop", "--size", 50).status
        == 0
    )
    assert PIL.Image.open("out/meadow-shop.webp").size == (50, 33)


def test_a_misspelt_option_in_a_preset_is_named_and_the_file_is_kept():
    file = Path("settings/export-presets.json")
    file.parent.mkdir()
    file.write_text(content := json.dumps({"mine": {"loaction": False}}), "utf-8-sig")
    with pytest.raises(FileError, match=r"export-presets\.json.*loaction.*location"):
        save_preset("other", Delivery())
    assert file.read_text("utf-8-sig") == content


@pytest.mark.parametrize(
    ("fit", "shape", "columns"),
    [
        ("within", (40, 60), (0, 1)),
        ("cover", (60, 60), (1 / 6, 5 / 6)),
        ("stretch", (60, 60), (0, 1)),
    ],
)
@pytest.mark.parametrize("width", [30, 300])
def test_the_resize_node_fits_a_box(fit, shape, columns, width):
    ramp = np.tile((np.arange(width) + 0.5) / width, (width * 2 // 3, 1))
    macro = chain(("geometry.resize", {"width": 60, "height": 60, "fit": fit}))
    result = np.asarray(macro.run(ramp))
    assert result.shape[:2] == shape and macro.run(ramp, size=30).value.shape[1] == 30
    expected = np.interp(np.arange(60) + 0.5, (0, 60), columns)
    assert np.abs(result[20, :, 0] - expected)[3:-3].max() < 0.004


def test_a_result_can_keep_the_date_of_its_photo(cli, meadow):
    os.utime("meadow.jpg", (1e9, 1e9))
    call = "run", "convert", "meadow.jpg", "-o", "out", "--size", 32
    cli(*call)
    assert Path("out/meadow.jpg").stat().st_mtime > 1e9
    cli(*call, "--keep-date")
    assert Path("out/meadow.jpg").stat().st_mtime == 1e9
    assert "1 unchanged" in cli(*call, "--keep-date").out
    chain().run("meadow.jpg", size=32).save("one.png", keep_date=True)
    assert Path("one.png").stat().st_mtime == 1e9


@pytest.mark.parametrize("by_the_release", [False, True])
def test_a_photo_keeps_its_number_when_others_come_and_go(tmp_path, by_the_release):
    def run(**options):
        done = photograft.load("convert").run_all("in", "out", name="trip-{number}", **options)
        return {each.job.source.stem: (each.job.destination.stem, each.state) for each in done}

    def add(name):
        PIL.Image.new("RGB", (8, 8), (2 * ord(name), 0, 0)).save(f"in/{name}.png")

    Path("in").mkdir()
    for name in "bcd":
        add(name)
    run()
    if by_the_release:  # It recorded no numbers.
        ledger = Path("out/.photograft-ledger")
        ledger.write_text(re.sub(r',"number":\d+', "", ledger.read_text()))
    add("a")
    Path("in/c.png").unlink()
    assert run() == {
        "a": ("trip-4", "written"),
        "b": ("trip-1", "unchanged"),
        "d": ("trip-3", "unchanged"),
    }
    assert [name for name, _ in run(overwrite=True).values()] == ["trip-1", "trip-2", "trip-3"]


def test_a_preset_gives_way_where_it_clashes_with_an_option(cli, meadow):
    call = cli("run", "convert", "meadow.jpg", "-o", "out", "--preset", "print", "--format", "jpg")
    assert call.status == 0
    profile = PIL.Image.open("out/meadow.jpg").info["icc_profile"]
    assert "Adobe" in PIL.ImageCms.getProfileDescription(io.BytesIO(profile))


def test_one_result_in_layers_is_refused_with_the_method_that_writes_them(meadow):
    with pytest.raises(FileError, match="run_all"):
        photograft.load("convert").run("meadow.jpg").save("a.psd")
