import numpy as np
import pytest

from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft_nodes.features.deep import deep_features, embed
from tests.support import noise


def test_a_patch_is_most_like_its_own_mirror_image():
    pixels = read_photo(sample_photos()["cat"]).srgb()
    plain, mirrored = (embed(p.copy(), (12, 18)).patches for p in (pixels, pixels[:, ::-1]))
    nearest = (plain.reshape(-1, 384) @ mirrored[:, ::-1].reshape(-1, 384).T).argmax(axis=1)
    assert (nearest == np.arange(12 * 18)).mean() > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_any_shape_has_features(shape):
    assert np.isfinite(deep_features(noise(shape), patches=32).maps["deep"]).all()


def test_our_network_matches_transformers():
    torch = pytest.importorskip("torch", reason="opt-in: install torch and transformers")
    transformers = pytest.importorskip("transformers", reason="opt-in: install transformers")
    pixels = read_photo(sample_photos()["cat"]).resized((224, 336)).srgb()
    normalised = torch.tensor((pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
    with torch.no_grad():
        reference = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
        [expected] = reference(normalised.permute(2, 0, 1)[None]).last_hidden_state.numpy()
    ours = embed(pixels, (16, 24))
    assert np.abs(np.vstack([ours.whole, ours.patches.reshape(-1, 384)]) - expected).max() < 2e-3
