"""`backbone.onnx`, with tiny networks whose features are each patch's mean colour."""

import numpy as np
import onnx
import pytest

from photograft.errors import FileError
from photograft.imaging.resample import resize
from photograft.values import codec
from photograft_nodes.backbones.own import onnx_backbone
from tests.nodes.label.test_own_model import FLAG, TO_PIXELS, TO_PLANES, chain

ANY_SIZE = [1, 3, "height", "width"]
POOL = ("AveragePool", {"kernel_shape": [16, 16], "strides": [16, 16]})
TOKENS = (POOL, TO_PIXELS, ("Reshape", {}, np.array([1, -1, 3])))
CLASS_AND_REGISTERS = ("Pad", {}, np.array([0, 5, 0, 0, 0, 0]), np.array(7, np.float32))


def saved(model, folder):
    (folder / "mine.onnx").write_bytes(model.SerializeToString())
    return folder / "mine.onnx"


@pytest.mark.parametrize(
    "model",
    [
        chain(ANY_SIZE, POOL),
        chain([1, 3, 64, 64], POOL),
        chain([1, "height", "width", 3], TO_PLANES, POOL, TO_PIXELS),
        chain(ANY_SIZE, POOL, TO_PIXELS),
        chain(ANY_SIZE, *TOKENS),
        chain(ANY_SIZE, *TOKENS, CLASS_AND_REGISTERS),
    ],
    ids=["map", "fixed size", "channels last", "Swin's", "tokens", "class and register tokens"],
)
def test_each_layout_gives_the_grid_that_is_asked_for(model, tmp_path):
    backbone = onnx_backbone(path := saved(model, tmp_path), "0 to 1")
    path.unlink()
    assert (backbone.width, backbone.patch_size) == (3, 16)
    patches = codec.loads(codec.dumps(backbone)).embed(FLAG.srgb(), (3, 4)).patches
    assert np.allclose(patches, resize(FLAG.srgb(), (3, 4)), atol=0.02)


def test_the_identity_follows_the_content_and_the_preprocessing(tmp_path):
    path = saved(chain(ANY_SIZE, POOL), tmp_path)
    first, rescaled = onnx_backbone(path), onnx_backbone(path, "0 to 1")
    assert onnx_backbone(path.rename(tmp_path / "renamed.onnx")).identity == first.identity
    changed = onnx_backbone(saved(chain(ANY_SIZE, POOL, ("Relu", {})), tmp_path))
    assert len({first.identity, rescaled.identity, changed.identity}) == 3


def test_a_classifier_is_refused(tmp_path):
    with pytest.raises(FileError, match=r"mine\.onnx: .*neither a map of features nor"):
        onnx_backbone(saved(chain(ANY_SIZE, ("GlobalAveragePool", {})), tmp_path))


def test_a_file_can_neither_read_other_files_nor_bring_operators(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = chain([1, 3, 32, 32], ("Add", {}, np.zeros((1, 3, 32, 32), np.float32)))
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True)
    with pytest.raises(FileError, match="refers to other files"):
        onnx_backbone(tmp_path / "split.onnx")
    model = chain(ANY_SIZE, ("PyOp", {"domain": "ai.onnx.contrib", "module": "mine"}))
    with pytest.raises(FileError, match="does not accept"):
        onnx_backbone(saved(model, tmp_path))
