from photograft_nodes.backbones._stored import stored


class Weights:
    def __init__(self, folder):
        self.folder, self.files = folder, {"model.safetensors": "0"}

    def fetch(self):
        pass


def test_a_network_is_built_again_only_if_its_copy_is_damaged_or_of_other_code(tmp_path):
    weights = Weights(tmp_path)
    assert stored(weights, "part", lambda: b"first", "_sam_encoder.py") == b"first"
    assert stored(weights, "part", lambda: b"second", "_sam_encoder.py") == b"first"
    [copy] = tmp_path.iterdir()
    copy.write_bytes(b"fir")
    assert stored(weights, "part", lambda: b"third", "_sam_encoder.py") == b"third"
    assert stored(weights, "part", lambda: b"fourth", "_sam_decoder.py") == b"fourth"
    assert len([*tmp_path.iterdir()]) == 1
