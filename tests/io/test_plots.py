import io
import xml.etree.ElementTree as ET

import numpy as np
import PIL.Image
import pytest

from photograft.io.reports.plot import as_plot
from photograft.teaching.compare import Comparison, PhotoScore
from photograft.teaching.measure import Score, measure_for
from photograft.values import Mask


def comparison(scores):
    rows = [
        PhotoScore(name, lessons, f"{photo}.jpg", Score(value, 0))
        for (name, lessons), values in scores.items()
        for photo, value in enumerate(values)
    ]
    return {"IoU": Comparison(measure_for(Mask), rows)}


RISING = comparison({("<a & b>", 1): [0.1, 0.3], ("<a & b>", 3): [0.5, 0.7], ("c", 1): [0.4]})


def test_a_curve_passes_its_means_as_the_axis_labels_them_and_names_stay_text():
    svg = ET.fromstring(as_plot(RISING, ".svg"))
    texts = {each.text: each for each in svg.findall("{*}text")}
    [curve] = [each for each in svg if each.get("stroke-width") == "2"]
    points = np.array([point.split(",") for point in curve.get("points").split()], float)
    assert "<a & b>" in texts
    assert points[:, 0] == pytest.approx([float(texts[n].get("x")) for n in "13"])
    assert points[:, 1] == pytest.approx([float(texts[m].get("y")) for m in ("0.2", "0.6")], abs=6)


def test_pixels_show_the_same_curve():
    [curve] = [e for e in ET.fromstring(as_plot(RISING, ".svg")) if e.get("stroke-width") == "2"]
    x, y = np.array([point.split(",") for point in curve.get("points").split()], float).mean(0)
    picture = PIL.Image.open(io.BytesIO(as_plot(RISING, ".png")))
    assert bytes(picture.getpixel((round(2 * x), round(2 * y)))).hex() == curve.get("stroke")[1:]
    assert as_plot(RISING, ".pdf").startswith(b"%PDF")


@pytest.mark.parametrize("values", [[1.0], [0.0, 0.0], [np.nan], [np.inf, 2e6, 3]])
@pytest.mark.parametrize("lessons", [[0], [1, 3]])
def test_any_scores_can_be_plotted(values, lessons):
    svg = as_plot(comparison({("a", n): values for n in lessons}), ".svg")
    assert b"nan" not in svg and b"inf" not in svg
