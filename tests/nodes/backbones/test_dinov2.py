import numpy as np
import pytest

from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft_nodes.backbones.dinov2 import BASE_WEIGHTS, DINOV2_BASE, DINOV2_SMALL
from photograft_nodes.features.deep import deep_features
from tests.support import noise


def test_a_patch_is_most_like_its_own_mirror_image():
    pixels = read_photo(sample_photos()["cat"]).srgb()
    plain, mirrored = (
        DINOV2_SMALL.embed(p.copy(), (12, 18)).patches for p in (pixels, pixels[:, ::-1])
    )
    nearest = (plain.reshape(-1, 384) @ mirrored[:, ::-1].reshape(-1, 384).T).argmax(axis=1)
    assert (nearest == np.arange(12 * 18)).mean() > 0.5


def test_the_network_gives_the_same_numbers_twice(monkeypatch):
    monkeypatch.setattr("tests.networks.REMEMBERS", False)
    first, second = (DINOV2_SMALL.embed(noise().srgb(), (8, 8)).patches for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_any_shape_has_features(shape):
    assert np.isfinite(deep_features(noise(shape), patches=32).maps["deep"]).all()


# From transformers, in PyTorch: three channels of the class token and of three patches.
SMALL = [
    [-0.422, -3.064, 4.637],
    [-1.597, -4.346, 0.308],
    [-1.533, -4.39, -1.11],
    [-0.965, -4.192, -2.361],
]
BASE = [
    [1.572, -2.108, -1.818],
    [0.102, -2.112, 0.252],
    [0.974, -2.721, 0.372],
    [1.162, -2.286, -0.434],
]


def waves():
    y, x = np.mgrid[:56, :84]
    return (0.5 + 0.5 * np.sin(np.dstack([x / 5, y / 7, (x + y) / 11]))).astype(np.float32)


def test_the_midway_features_are_the_ninth_layers_and_no_map():
    in_pytorch = [[-2.369, -1.599, -3.648], [-4.23, -0.389, -9.43], [-1.508, 1.13, -12.586]]
    features = DINOV2_SMALL.features(waves(), (4, 6)).chosen("")
    found = features.midway.reshape(24, -1)[[0, 8, 23]][:, [0, 100, 383]]
    assert np.allclose(found, in_pytorch, atol=0.02) and features.maps.keys() == {"deep", "gist"}


@pytest.mark.parametrize(("backbone", "expected"), [(DINOV2_SMALL, SMALL), (DINOV2_BASE, BASE)])
def test_our_network_matches_transformers(backbone, expected):
    if backbone is DINOV2_BASE and not BASE_WEIGHTS.is_installed:
        pytest.skip("opt-in: run `photograft models fetch dinov2-base`")
    whole, patches = backbone.embed(waves(), (4, 6))
    tokens = np.vstack([whole, patches.reshape(-1, backbone.width)])
    assert np.allclose(tokens[[0, 1, 9, 24]][:, [0, 100, 383]], expected, atol=3e-3)
