import cv2
import numpy as np
import pytest

from photograft.imaging import remap as module
from photograft_nodes.geometry.warp import displace
from tests.support import noise

BORDERS = cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT, cv2.BORDER_REPLICATE, cv2.BORDER_WRAP


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("channels", [slice(0, 3), 0])
def test_in_blocks_it_gives_what_opencv_gives_at_once(monkeypatch, border, channels):
    pixels = noise((50, 70)).pixels[..., channels].copy()
    x, y = np.random.default_rng(0).integers(-800, 1600, (2, 30, 40)).astype(np.float32) / 8
    wanted = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=border)
    monkeypatch.setattr(module, "_LIMIT", 60)
    monkeypatch.setattr(module, "_BLOCK", 32)
    assert np.allclose(module.remap(pixels, x, y, border), wanted, atol=1e-5)
    assert np.allclose(module.remap(pixels, np.dstack([x, y]), None, border), wanted, atol=1e-5)


@pytest.mark.parametrize("shape", [(12, 33_000), (33_000, 12)])
def test_a_panorama_of_any_length_can_be_warped(shape):
    image = noise(shape)
    white = image.mapped(np.ones_like)
    step = 3 / image.diagonal
    moved = displace(image, white, x=step, y=step).pixels
    assert np.allclose(moved[:-3, :-3], image.pixels[3:, 3:], atol=0.02)
