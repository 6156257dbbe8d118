import numpy as np
import pytest

from photograft.imaging.resample import centres, shrunk_quickly


@pytest.mark.parametrize("size", [(1023, 1535), (777, 1024), (640, 960)])
@pytest.mark.parametrize("shape", [(30, 47), (101, 150)])
def test_shrinking_quickly_leaves_everything_in_its_place(size, shape):
    small = shrunk_quickly(centres(size), shape)
    cells_off = np.abs(small - centres(shape)) * shape[::-1]
    # The last row and column lack what halving dropped.
    assert cells_off[:-1, :-1].max() < 0.06
    assert cells_off.max() < 0.3
