import numpy as np
import PIL.Image

import photograft
from tests.support import DATA, iou, needs_data


@needs_data
def test_clicks_on_a_thin_tail_do_not_bring_in_the_ground_behind_it(tmp_path):
    truth = np.asarray(PIL.Image.open(DATA / "cutout_grabcut/masks/106024.png"))
    marks = np.full(truth.shape, 128, np.uint8)
    for x, y in (230, 210), (290, 252), (278, 258):
        marks[y - 2 : y + 3, x - 2 : x + 3] = 255
    PIL.Image.fromarray(marks).save(tmp_path / "clicks.png")
    macro = photograft.load("cutout").set("trimap.path", tmp_path / "clicks.png")
    found = np.asarray(macro.run(DATA / "cutout_grabcut/images/106024.jpg")) > 0.5
    assert iou(found[truth != 128], truth[truth != 128] == 255) > 0.9
