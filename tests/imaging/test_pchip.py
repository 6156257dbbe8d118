import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

from photograft.imaging.pchip import pchip


@pytest.mark.parametrize("points", [2, 3, 4, 9])
def test_the_curve_is_scipys(points):
    chance, at = np.random.default_rng(points), np.linspace(-0.2, 1.2, 300).reshape(-1, 3)
    for _ in range(100):
        x, y = np.sort(chance.random(points)), chance.integers(0, 6, points) / 5  # Some are level.
        expected = PchipInterpolator(x, y)(at.clip(x[0], x[-1]))
        np.testing.assert_allclose(pchip(x, y, at), expected, atol=1e-9)
