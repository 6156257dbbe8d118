import numpy as np
import pytest

from photograft_nodes.label import mediapipe
from tests.portraits import PORTRAIT

# From LiteRT 2.4: of each output, the numbers a third and half of the way in, and the mean.
CASES = [
    (
        "face_detection_full_range_sparse",
        np.s_[:192, :192],
        [(-8.666, -8.347, 2.677), (-17.02, -17.312, -12.02)],
    ),
    ("face_landmark", np.s_[:192, :192], [(75.555, 65.814, 79.432), (8.012, 8.012, 8.012)]),
    ("iris_landmark", np.s_[70:134, 80:144], [(1.774, 40.34, 19.413), (1.661, 27.33, 20.183)]),
]


@pytest.mark.parametrize(("network", "crop", "expected"), CASES, ids=[case[0] for case in CASES])
def test_a_translated_network_matches_litert(network, crop, expected):
    outputs = mediapipe.run(network, PORTRAIT.srgb()[crop])
    found = [(each[len(each) // 3], each[len(each) // 2], each.mean()) for each in outputs]
    np.testing.assert_allclose(found, expected, atol=2e-3)
