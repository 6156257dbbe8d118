"""Colour is what the file states, and a graph gives one look in any profile."""

import io
import struct

import numpy as np
import OpenEXR
import pytest
import pyvips
from skimage.color import rgb2lab

import photograft
from photograft.errors import FileError
from photograft.imaging import deferred
from photograft.io.photos.read import decode_photo, read_photo
from photograft.io.photos.write import encode_photo
from photograft.macro import Macro
from photograft.samples import sample_photos
from tests.io.photos.cameras import (
    ADOBE,
    BRICK,
    FLAT,
    NOISE,
    P3,
    P3_XY,
    PROPHOTO,
    SRGB,
    exif,
    icc,
    light,
    opened,
    psd,
    resource,
    saved,
    shown,
    tiff,
    tones,
    with_chunks,
)
from tests.support import DATA, needs_data

BRICK_OF_P3, BRICK_OF_ADOBE, BRICK_AS_LIGHT = (216, 69, 50), (229, 79, 56), (229, 152, 133)
SPACES = {"linear": (SRGB, 1), "prophoto": (PROPHOTO, 461 / 256), "p3": (P3, None)}
SPACES["adobe"] = ADOBE, 563 / 256
PNG = saved(FLAT, "PNG")


@pytest.fixture
def run(tmp_path):
    def run(data, graph="convert", format="png"):
        (photo := tmp_path / "photo").write_bytes(data)
        macro = photograft.load(graph) if isinstance(graph, str) else graph
        [done] = macro.run_all([photo], tmp_path / "out", format=format, overwrite=True)
        assert not done.error
        return done.job.destination.read_bytes()

    return run


def edit(kind, **settings):
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    wires = {"image": photo, "edit": photo} if "blend" in settings else {"image": photo}
    macro.add("edit", kind, **wires, **settings)
    return macro


def avif(pixels, primaries, transfer):
    data = saved(pixels, "AVIF", quality=100, subsampling="4:4:4")
    at = data.index(b"nclx") + 4
    return data[:at] + struct.pack(">HH", primaries, transfer) + data[at + 4 :]


def exr(pixels, **header):
    OpenEXR.File(header, {"RGB": pixels.astype(np.float32)}).write(stream := io.BytesIO())
    return stream.getvalue()


def fixed(*numbers):
    return b"".join(round(100_000 * number).to_bytes(4) for number in numbers)


def in_space(srgb, matrix, gamma):
    own = (light(srgb) @ np.linalg.solve(matrix, SRGB).T).clip(0, 1)
    levels = np.rint(65535 * (own ** (1 / gamma) if gamma else tones(own))).astype(np.uint16)
    return tiff(levels, iccprofile=icc(matrix, gamma))


def ratios(numbers):
    return [part for number in numbers for part in (round(number * 10_000), 10_000)]


TIFF_P3 = [(318, "2I", 2, ratios(P3_XY[6:])), (319, "2I", 6, ratios(P3_XY[:6]))]
P3_CHUNK = fixed(*P3_XY[6:], *P3_XY[:6])
DCF = exif(photo={40961: 65535, 40965: {1: "R03"}})
STATED = {
    "avif": (lambda: avif(FLAT, 12, 13), BRICK_OF_P3),
    "avif linear": (lambda: avif(FLAT, 1, 8), BRICK_AS_LIGHT),
    "png cICP": (lambda: with_chunks(PNG, cICP=bytes([12, 13, 0, 1])), BRICK_OF_P3),
    "png cHRM": (lambda: with_chunks(PNG, cHRM=P3_CHUNK), BRICK_OF_P3),
    "png gAMA": (lambda: with_chunks(PNG, gAMA=fixed(1)), BRICK_AS_LIGHT),
    "png grey": (
        lambda: with_chunks(saved(FLAT[..., 1], "PNG"), gAMA=fixed(1)),
        [BRICK_AS_LIGHT[1]] * 3,
    ),
    "jpeg DCF": (lambda: saved(FLAT, exif=DCF, quality=100), BRICK_OF_ADOBE),
    "tiff": (lambda: tiff(FLAT, extratags=TIFF_P3), BRICK_OF_P3),
    "exr": (lambda: exr(light(FLAT / 255), chromaticities=P3_XY), BRICK_OF_P3),
    "psd of 32 bits": (
        lambda: psd(light(FLAT / 255).astype("f4"), resources=resource(1039, icc(P3))),
        BRICK_OF_P3,
    ),
}


@pytest.mark.parametrize("kind", STATED)
def test_colour_is_what_the_file_states(run, kind):
    make, wanted = STATED[kind]
    assert np.abs(shown(run(make())) - wanted).max() <= 2


@needs_data
def test_a_phones_heic_may_state_its_colour_by_code_instead_of_a_profile():
    """No library here writes HEIC, so the codes of Display P3 are put over a file's profile."""
    with_profile = (DATA / "formats/files/phone.heic").read_bytes()
    data, stated = bytearray(with_profile), b"colrnclx" + struct.pack(">HHHB", 12, 13, 6, 128)
    at = data.index(b"colrprof")
    data[at : at + len(stated)] = stated
    by_code, wanted = (decode_photo(each, "a.heic", 64) for each in (bytes(data), with_profile))
    assert np.abs(by_code.srgb() - wanted.srgb()).max() < 2 / 255


@pytest.mark.parametrize(
    "data",
    [
        with_chunks(PNG, gAMA=fixed(0.45455)),
        with_chunks(PNG, sRGB=b"\0", gAMA=fixed(1), cHRM=P3_CHUNK),
        with_chunks(saved(FLAT, "PNG", icc_profile=icc(P3)), cICP=bytes([1, 13, 0, 1])),
        saved(FLAT, "PNG", icc_profile=icc(SRGB), exif=DCF),
    ],
    ids=["gamma 2.2", "sRGB over gAMA", "cICP over ICC", "ICC over EXIF"],
)
def test_the_strongest_statement_counts(run, data):
    assert np.abs(shown(run(data)) - BRICK).max() <= 1


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_pq_and_hlg_have_their_white_near_white_and_keep_highlights(run, transfer, grey, white):
    """The levels of an 18% card and of diffuse white are those of ITU-R BT.2408."""
    levels = np.rint(255 * np.array([grey, white, white + 0.05, white + 0.15])).astype(np.uint8)
    steps = np.broadcast_to(np.repeat(levels, 16)[:, None], (16, 64, 3))
    card, paper, *highlights = shown(run(avif(steps.copy(), 9, transfer)))[8, 8::16, 1]
    assert 95 < card < 120 and 235 < paper < highlights[0] < highlights[1]


def test_jpeg_xl_keeps_its_depth_and_profile(run):
    jxl = pytest.importorskip("pyjpegxl")
    deep = FLAT * np.uint16(257) + np.uint16(5)
    data = jxl.encode_from_numpy(deep, lossless=True, icc=icc(P3))
    assert np.array_equal(pyvips.Image.new_from_buffer(result := run(data), "").numpy(), deep)
    assert np.abs(shown(result) - BRICK_OF_P3).max() <= 2


def test_an_exr_keeps_its_primaries_and_its_numbers(run):
    pixels = (NOISE / 16).astype(np.float32)
    result = OpenEXR.File(io.BytesIO(run(exr(pixels, chromaticities=P3_XY), format="exr")))
    assert np.allclose(result.header()["chromaticities"], P3_XY)
    assert np.array_equal(result.channels()["RGB"].pixels, pixels)


def test_a_damaged_profile_fails_no_photo(run, caplog):
    result = run(tiff(FLAT, iccprofile=icc(P3).replace(b"gTRC", b"oops")))
    assert (shown(result) == BRICK).all() and "taken as sRGB" in caplog.text


@pytest.mark.parametrize(
    "graph",
    ["cross-process", "lomo", "hdr-artistic", lambda: edit("adjust.exposure", stops=2)],
)
def test_a_graph_gives_the_same_look_in_any_profile(run, graph):
    photo = read_photo(sample_photos()["astronaut"], 96).srgb()
    graph = graph() if callable(graph) else photograft.load(graph)
    wanted = rgb2lab(shown(run(in_space(photo, SRGB, None), graph)) / 255)
    for name, space in SPACES.items():
        result = decode_photo(run(in_space(photo, *space), graph), name)
        assert np.linalg.norm(result.lab() - wanted, axis=2).mean() < 0.7, name


@pytest.mark.parametrize("format", ["jpg", "webp", "psd"])
def test_a_linear_ramp_does_not_band_in_eight_bits(run, format):
    ramp = np.broadcast_to(np.linspace(0, 0.25, 256)[:, None], (16, 256, 3))
    result = shown(run(in_space(ramp, SRGB, 1), format=format))
    assert np.abs(result - 255 * ramp).max() < 3


VIVID = np.array([[(0, 230, 0), (240, 10, 10), (250, 120, 0), (0, 200, 220)]], np.uint8)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("adjust.levels", {"gamma": 1.02}),
        ("adjust.curves", {"curve": [[0, 0], [0.5, 0.51], [1, 1]]}),
        ("adjust.hue_saturation", {"saturation": 0.02}),
        ("adjust.exposure", {"stops": 0.03}),
        ("adjust.tone_map", {"shadows": 0.02, "highlights": 0, "detail": 0}),
        ("composite.apply", {"blend": "luminosity"}),
        ("filter.gaussian_blur", {"radius": 0.01}),
    ],
)
def test_a_slight_edit_does_not_clip_a_wide_gamut(run, kind, settings):
    """Clipped to sRGB, this green would have 106 of red."""
    patches = np.kron(VIVID, np.ones((16, 16, 1), np.uint8))
    result = opened(run(saved(patches, "PNG", icc_profile=icc(P3)), edit(kind, **settings)))
    assert result.info["icc_profile"] == icc(P3)
    assert np.abs(np.asarray(result, int)[8, 8::16] - VIVID[0]).max() <= 16


@pytest.mark.parametrize("blend", ["normal", "colour", "saturation"])
def test_vivid_colours_leave_no_trace_in_black_and_white(run, blend):
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    grey = macro.add("grey", "adjust.monochrome", image=photo)
    macro.add("blend", "composite.apply", image=photo, edit=grey, blend=blend)
    assert np.ptp(shown(run(saved(VIVID, "PNG", icc_profile=icc(P3)), macro)), axis=2).max() <= 1


@pytest.mark.parametrize("large", [100, deferred.LARGE])
@pytest.mark.parametrize("space", ["p3", "adobe", "prophoto"])
def test_pixels_that_are_only_moved_keep_their_numbers(run, space, large, monkeypatch):
    monkeypatch.setattr(deferred, "LARGE", large)
    result = run(saved(NOISE, "PNG", icc_profile=icc(*SPACES[space])), edit("geometry.flip"))
    assert np.array_equal(opened(result), NOISE[:, ::-1])


@pytest.mark.parametrize(
    ("name", "space"), [("display-p3", "p3"), ("adobe-rgb", "adobe"), ("prophoto", "prophoto")]
)
def test_a_named_profile_is_the_one_that_its_makers_publish(name, space, tmp_path):
    from photograft.io.photos.profiles import named_profile

    (file := tmp_path / "own.icc").write_bytes(icc(*SPACES[space]))
    wanted = decode_photo(in_space(FLAT / 255, *SPACES[space]), "wanted").pixels * 255
    for profile in (named_profile(name), named_profile(file)):
        result = encode_photo(decode_photo(PNG, "brick").in_profile(profile), ".png")
        assert np.abs(opened(result) - wanted).max() < 0.6
        assert np.abs(shown(result) - BRICK).max() <= 2
    file.write_bytes(icc(P3).replace(b"RGB ", b"CMYK"))
    with pytest.raises(FileError, match="it is for CMYK"):
        named_profile(file)
