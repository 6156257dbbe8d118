"""`label.onnx`, with tiny models whose class is a pixel's strongest channel."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from photograft.errors import FileError
from photograft.values import Image
from photograft_nodes.label.own_model import onnx_labels

FLAG = Image(np.repeat(np.repeat(np.float32([[[1, 0, 0], [0, 1, 0]]]), 64, 0), 48, 1))
"""Red on the left, green on the right."""
PLANES, PIXELS = [1, 3, 32, 32], [1, 32, 32, 3]
TO_PLANES = ("Transpose", {"perm": [0, 3, 1, 2]})
TO_PIXELS = ("Transpose", {"perm": [0, 2, 3, 1]})
TO_FLOAT = ("Cast", {"to": TensorProto.FLOAT})
GREEN = ("Gather", {"axis": 1}, np.array([1]))


def chain(shape, *steps, kind=TensorProto.FLOAT):
    """A model of steps (operator, attributes, constant inputs...), each fed by the one before."""
    nodes, constants = [], []
    for n, (operator, attributes, *arrays) in enumerate(steps):
        own = [numpy_helper.from_array(a, f"c{n}_{i}") for i, a in enumerate(arrays)]
        inputs = [f"v{n}", *(each.name for each in own)]
        nodes.append(helper.make_node(operator, inputs, [f"v{n + 1}"], **attributes))
        constants += own
    given = helper.make_tensor_value_info("v0", kind, shape)
    result = helper.make_empty_tensor_value_info(f"v{len(steps)}")
    graph = helper.make_graph(nodes, "model", [given], [result], constants)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])


@pytest.fixture
def label(tmp_path):
    def run(model, classes="red, green, blue", **settings):
        path = tmp_path / "mine.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return onnx_labels(FLAG, path, classes, **settings)

    return run


def halves(labels, name):
    """How much of the left and of the right a region covers."""
    return labels.mask((1, 2), name).coverage.ravel().round(1).tolist()


LAYOUTS = {
    "scores": chain(PLANES, ("Identity", {})),
    "chances": chain(PLANES, ("Softmax", {"axis": 1})),
    "a chance for each class": chain(PLANES, ("Clip", {}, np.float32(0.01), np.float32(1))),
    "class numbers": chain(PLANES, ("ArgMax", {"axis": 1, "keepdims": 0})),
    "class numbers as floats": chain(PLANES, ("ArgMax", {"axis": 1}), TO_FLOAT),
    "channels last": chain(PIXELS, ("Identity", {})),
    "channels last going in": chain(PIXELS, TO_PLANES),
    "channels last coming out": chain(PLANES, TO_PIXELS),
    "any size": chain(["n", 3, "h", "w"], ("Identity", {})),
    "any size, channels last": chain(["n", "h", "w", 3], ("Identity", {})),
    "no batch": chain(PLANES[1:], ("Identity", {})),
    "bytes": chain(PIXELS, TO_FLOAT, kind=TensorProto.UINT8),
    "half floats": chain(PLANES, ("Identity", {}), kind=TensorProto.FLOAT16),
    "more classes than rows": chain(
        PLANES, ("AveragePool", {"kernel_shape": [16, 16], "strides": [16, 16]})
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_common_layouts_give_the_same_regions(label, layout):
    labels = label(LAYOUTS[layout])
    assert labels.names == ["green", "red"]
    assert (halves(labels, "red"), halves(labels, "green")) == ([1, 0], [0, 1])


@pytest.mark.parametrize("last", [("Mul", {}, np.float32(4)), ("Greater", {}, np.float32(0))])
def test_a_single_map_is_one_region(label, last):
    assert halves(label(chain(PLANES, GREEN, last), "leaf"), "leaf") == [0, 1]


CHANCE = GREEN, ("Mul", {}, np.float32(2)), ("Sigmoid", {})


@pytest.mark.parametrize("white", [1.0, 1.1, 255.0])
def test_chances_may_overshoot_or_run_to_255(label, white):
    model = chain(PLANES, *CHANCE, ("Mul", {}, np.float32(white)))
    assert halves(label(model, "leaf"), "leaf") == [0, 1]


def test_scores_that_happen_to_lie_from_0_to_1_on_a_photo_are_still_scores(tmp_path):
    (path := tmp_path / "mine.onnx").write_bytes(chain(PLANES, GREEN).SerializeToString())
    greyish = Image(np.full((32, 32, 3), 0.55))  # Each of its scores is 0.4.
    assert onnx_labels(greyish, path, "leaf").names == ["leaf"]


def test_classes_may_be_unnamed_left_out_or_joined(label):
    assert label(LAYOUTS["scores"], "").names == ["class 0", "class 1"]
    assert label(LAYOUTS["scores"], ", green,").names == ["green"]
    assert halves(label(LAYOUTS["scores"], "warm, warm, cold"), "warm") == [1, 1]


def test_the_order_of_channels_and_the_scaling_reach_the_model(label):
    assert halves(label(LAYOUTS["scores"], channels="bgr"), "blue") == [1, 0]
    over_200 = chain(PLANES, GREEN, ("Greater", {}, np.float32(200)))
    assert label(over_200, "leaf", scaling="0 to 1").is_empty
    assert halves(label(over_200, "leaf", scaling="0 to 255"), "leaf") == [0, 1]


@pytest.mark.parametrize(
    ("model", "classes", "complaint"),
    [
        (b"", "", "not an ONNX file"),
        (b"a letter, not a model", "", "not an ONNX file"),
        (LAYOUTS["scores"], "red, green", "has 3 classes, but `classes` names 2"),
        (chain(PLANES, ("GlobalAveragePool", {})), "", "not a map of the picture"),
        (chain(PLANES, ("Flatten", {})), "", "not a map of the picture"),
        (chain([1, 100], ("Identity", {})), "", "not a picture"),
        (chain([1, 3, 10**5, 10**5], ("Identity", {})), "", "up to 4096 pixels"),
        (chain(PLANES, ("Log", {})), "", "not finite"),
        (chain(PLANES, ("Mine", {"domain": "my.library"})), "", "does not accept it"),
        (chain(PLANES, ("EPContext", {"domain": "com.microsoft"})), "", "other files"),
        (chain([1, 3, "h", "w"], ("Reshape", {}, np.array([7, 7]))), "", "failed on this photo"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_that_does_not_fit_is_named_with_the_cause(label, model, classes, complaint):
    with pytest.raises(FileError, match=f"mine.onnx: .*{complaint}"):
        label(model, classes)


@pytest.mark.parametrize("as_attribute", [False, True])
def test_weights_in_another_file_are_never_read(label, tmp_path, monkeypatch, as_attribute):
    model = chain(PLANES, ("Add", {}, np.zeros(PLANES, np.float32)))
    if as_attribute:
        weights = model.graph.initializer.pop()
        model.graph.node.insert(0, helper.make_node("Constant", [], [weights.name], value=weights))
    assert label(model).names == ["green", "red"]
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True, convert_attribute=True)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileError, match="refers to other files"):
        onnx_labels(FLAG, tmp_path / "split.onnx")
