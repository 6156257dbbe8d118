import json

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.sdk import read_photo
from photograft.values import Image, Labels, Mask, Region
from photograft_nodes.flow import measure
from tests.nodes.flow.scenes import squares


def test_exif_comes_as_numbers_and_text(tmp_path):
    exif = PIL.Image.Exif()
    exif.update({0x010F: "NIKON CORPORATION", 0x0110: "NIKON Z 6", 0x0112: 6})
    exif.get_ifd(0x8769).update(
        {0x8827: 3200, 0x829D: 2.8, 0x829A: 0.004, 0x920A: 35.0, 0x9003: "2024:12:31 23:59:58"}
    )
    PIL.Image.new("RGB", (60, 40)).save(file := tmp_path / "a.jpg", exif=exif)
    facts = measure.photo(read_photo(file))
    assert facts[:6] == pytest.approx((40, 60, 3200, 2.8, 0.004, 35))
    assert facts[6:] == ("NIKON Z 6", "", "2024-12-31 23:59:58")
    assert measure.photo(Image(np.zeros((2, 3, 3))))[1:] == (2, 0, 0, 0, 0, "", "", "")


def test_tones_and_extents_follow_their_formulas():
    image, left = Image(squares(0.5, 1.0)), Mask(squares(1, 0)[..., 0])
    assert measure.tones(image, left) == pytest.approx((0.5, 0, 0, 0, 0), abs=1e-3)
    assert measure.tones(image)[::3] == pytest.approx((1.5 / 8, 1 / 8))
    assert measure.extent(left) == pytest.approx((1 / 8, 0.25, 0.5, 0.25, 0.5))


def test_subjects_and_separate_pieces_are_counted():
    parts = [Region(name, np.ones((2, 2)), subject=n) for n in (0, 1) for name in ("face", "nose")]
    labels = Labels((*parts, Region("car", squares(1, 1, 1)[..., 0])))
    assert [measure.count(labels, names) for names in ("face, nose", "car", "sky")] == [2, 3, 0]


@pytest.mark.parametrize(("tone", "expected"), [(0, 0), (0.5, 0.25)])
def test_a_stored_if_any_still_gives_its_amount_or_nothing(tmp_path, tone, expected):
    nodes = {
        "photo": {"type": "load.photo"},
        "mask": {"type": "mask.channel", "wires": {"image": "photo"}},
        "if": {"type": "mask.if_any", "wires": {"mask": "mask"}, "settings": {"amount": 0.25}},
    }
    (file := tmp_path / "old.graft").write_text(
        json.dumps({"photograft": 2, "output": "if", "nodes": nodes})
    )
    assert photograft.load(file).run(squares(tone)).value == expected
