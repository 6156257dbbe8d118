import numpy as np
import PIL.Image

from photograft.sdk import write_sheet
from photograft.values import Image


def test_a_black_cut_out_stands_out_from_what_is_transparent(tmp_path):
    cut_out = np.zeros((40, 40, 4), np.uint8)
    cut_out[:, 20:, 3] = 255
    write_sheet(tmp_path / "sheet.png", [("cat", Image.from_array(cut_out))], 1, (40, 40))
    tile = np.asarray(PIL.Image.open(tmp_path / "sheet.png"))[10:50, 10:50]
    assert tile[:, :18].min() > 200 and tile[:, 22:].max() == 0
