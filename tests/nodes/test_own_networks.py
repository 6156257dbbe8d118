"""`filter.onnx` and `backbone.inpainter`, with small networks whose results are known."""

import tracemalloc

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper

from photograft.errors import FileError
from photograft.values import Image, Mask, Window
from photograft_nodes.backbones.inpainter import inpainter
from photograft_nodes.filter.network import onnx_filter
from photograft_nodes.paint.remove import remove
from tests.nodes.label.test_own_model import TO_PIXELS, TO_PLANES, chain
from tests.support import noise

FREE, FIXED = [1, 3, "rows", "columns"], [1, 3, 64, 96]
BOX_BLUR = "Conv", {"group": 3, "pads": [4] * 4}, np.full((3, 1, 9, 9), 1 / 81, np.float32)
DOUBLE = "ConvTranspose", {"group": 3, "strides": [2, 2]}, np.ones((3, 1, 2, 2), np.float32)
HALVE = "AveragePool", {"kernel_shape": [2, 2], "strides": [2, 2]}


@pytest.fixture
def run(tmp_path):
    def run(image, model, **settings):
        (path := tmp_path / "mine.onnx").write_bytes(model.SerializeToString())
        return onnx_filter(image, path, **settings)

    return run


@pytest.mark.parametrize("shape", [FREE, FIXED], ids=["free", "fixed"])
@pytest.mark.parametrize("size", [(301, 413), (64, 500), (129, 97)])
def test_tiles_add_up_to_the_whole_pictures_result(run, shape, size):
    image = noise(size, alpha=True)
    result = run(image, chain(shape, BOX_BLUR, DOUBLE), tile=128)
    whole = cv2.blur(image.pixels, (9, 9), borderType=cv2.BORDER_CONSTANT)
    np.testing.assert_allclose(result.pixels, whole.repeat(2, 0).repeat(2, 1), atol=1e-5)
    assert result.alpha.shape == result.shape


@pytest.mark.parametrize(
    "model",
    [
        chain(FIXED, ("Identity", {})),
        chain(FREE, HALVE, DOUBLE),  # It refuses odd sizes.
        chain([1, "rows", "columns", 3], TO_PLANES, TO_PIXELS),
        chain([1, 1, "rows", "columns"], ("Identity", {})),
    ],
    ids=["larger than the picture", "strided", "channels last", "grey"],
)
def test_each_kind_of_network_keeps_a_colour_also_beyond_srgb(run, model):
    image = Image(np.broadcast_to([1.2, 0.5, -0.1], (31, 45, 3)))
    result = run(image, model, scaling="-1 to 1", channels="bgr")
    np.testing.assert_allclose(result.pixels, image.pixels, atol=1e-5)


def test_a_network_that_looks_at_its_whole_tile_leaves_no_step(run):
    model = chain(FREE, ("GlobalAveragePool", {}), ("Expand", {}, np.array([1, 3, 128, 128])))
    ramp = Image(np.broadcast_to(np.linspace(0, 1, 600)[:, None], (128, 600, 3)))
    steps = np.diff(run(ramp, model, tile=128).pixels[0, :, 0])
    between_tiles = 48 / 600
    assert steps.min() > -1e-6 and steps.max() < between_tiles / 8


def test_memory_does_not_grow_with_the_height(run):
    image = Image.from_array(np.zeros((24_000, 256, 3), np.uint8))
    tracemalloc.start()
    result = run(image, chain(FREE, ("Identity", {})), tile=256)
    assert not any(result.region(band).any() for band in Window.whole(result.shape).bands())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24_000 * 256 * 12 * (cv2.getNumThreads() + 10) / 40


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([HALVE], "is not the picture"),
        ([("Mul", {}, np.float32([255]))], "from 0 to 1"),
        ([("Mul", {}, np.float32([2])), ("Sub", {}, np.float32([1]))], "from 0 to 1"),
    ],
)
def test_a_network_that_gives_something_else_is_refused(run, steps, said):
    with pytest.raises(FileError, match=rf"mine\.onnx.*{said}"):
        run(noise((64, 64)), chain(FREE, *steps))


def painting(path, sides=(64, 64), white=255.0):
    """A network of LaMa's signature that fills every hole with orange."""
    given = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, depth, *sides])
        for name, depth in (("image", 3), ("mask", 1))
    ]
    constants = [
        helper.make_tensor("orange", TensorProto.FLOAT, [1, 3, 1, 1], [1, 0.5, 0]),
        helper.make_tensor("white", TensorProto.FLOAT, [1], [white]),
    ]
    steps = [
        helper.make_node("Mul", ["mask", "orange"], ["fill"]),
        helper.make_node("Add", ["image", "fill"], ["sum"]),
        helper.make_node("Mul", ["sum", "white"], ["output"]),
    ]
    output = helper.make_empty_tensor_value_info("output")
    graph = helper.make_graph(steps, "lama", given, [output], constants)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize(("sides", "white"), [((64, 64), 255), (("rows", "columns"), 1)])
def test_removal_fills_with_a_wired_network_and_changes_nothing_else(tmp_path, sides, white):
    image, hole = noise((600, 1500)), np.zeros((600, 1500), np.float32)
    hole[200:400, 1200:] = 1
    network = inpainter(painting(tmp_path / "lama.onnx", sides, white))
    filled, assessment = remove(image, Mask(hole), margin=0.01, network=network)
    assert np.abs(filled.pixels[200:400, 1200:] - (1, 0.5, 0)).max() < 1e-4
    assert np.array_equal(filled.pixels[:, :1170], image.pixels[:, :1170])
    assert assessment.confidence is None


def test_an_inpainter_needs_a_picture_and_a_mask(tmp_path):
    (path := tmp_path / "other.onnx").write_bytes(chain(FREE, HALVE).SerializeToString())
    with pytest.raises(FileError, match="two inputs"):
        inpainter(path)
