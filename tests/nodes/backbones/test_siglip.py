"""SigLIP against the first numbers of the unit vectors that transformers 5.27 gives in float32."""

import numpy as np
import pytest

from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SIGLIP, tokenise

CAT = {
    14: [25, -2, -19, 1, -7, 7, -1, 2, 4, -46, -8, -8, 17, 10, 49, 15],
    12: [34, 12, -27, -12, -14, 10, -29, -5, -16, -56, 8, -12, 19, 14, 31, 20],
}
PHRASE = [11, 11, -14, 7, -27, 44, 1, -14, -3, -20, -27, -5, -24, 46, 14, -4]


def error(vector, thousandths):
    return np.abs(1000 * normalised(vector)[:16] - thousandths).mean()


@pytest.mark.parametrize("grid", CAT)
def test_a_photo_has_the_reference_vector_but_for_the_rounding_of_int8(grid):
    seen = SIGLIP.embed(read_photo(sample_photos()["cat"]).srgb(), (grid, grid))
    assert error(seen.whole, CAT[grid]) < 6 and seen.patches.shape == (grid, grid, 768)


def test_a_phrase_has_the_reference_tokens_and_vector():
    assert tokenise("A tabby cat, asleep!") == [262, 266, 4173, 1498, 2783, 12097] + [1] * 58
    assert error(SIGLIP.embed_text("A tabby cat, asleep!"), PHRASE) < 3


def test_a_region_is_pooled_by_what_lies_in_it():
    halves = [read_photo(sample_photos()[name]).resized((192, 192)) for name in ("cat", "coffee")]
    patches = SIGLIP.embed(np.hstack([half.srgb() for half in halves]), (8, 16)).patches
    left = np.indices((8, 16))[1] < 8
    regions = normalised(SIGLIP.pool(patches, np.array([left, ~left])))
    words = np.array([SIGLIP.embed_text(word) for word in ("cat", "coffee")])
    assert (words @ regions.T).argmax(axis=1).tolist() == [0, 1]
