"""Translating a TFLite network into an ONNX graph, so that one runtime serves all networks.

It knows the operators of MediaPipe's small networks, in the forms that those use, and no others.
TFLite's pictures have their channels last and ONNX's first, so the graph transposes at its ends.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tflite

from photograft.values import Array
from photograft_nodes.backbones._builder import GraphBuilder

_CHANNELS_FIRST, _CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
_ELEMENTS = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def translated(content: bytes) -> bytes:
    """A model for `runtime.open_session`. Its input is "pixels", and its outputs are TFLite's."""
    model = tflite.Model.GetRootAs(content)
    network, graph = model.Subgraphs(0), GraphBuilder("tflite", {})
    # By TFLite's number for a tensor: its values if it is a constant, and else its name in ONNX.
    tensors: dict[int, Any] = dict(_constants(model))
    pixels = graph.input("pixels", network.Tensors(network.Inputs(0)).ShapeAsNumpy().tolist())
    tensors[network.Inputs(0)] = graph.transpose(pixels, *_CHANNELS_FIRST)
    for operator in map(network.Operators, range(network.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex())
        kind = tflite.opcode2name(code.BuiltinCode())
        inputs = [tensors[number] for number in operator.InputsAsNumpy()]
        shape = network.Tensors(operator.Outputs(0)).ShapeAsNumpy().tolist()
        tensors[operator.Outputs(0)] = _operator(
            graph, kind, inputs, operator.BuiltinOptions(), shape
        )
    for number in network.OutputsAsNumpy():
        result, described = tensors[number], network.Tensors(number)
        if described.ShapeLength() == 4:
            result = graph.transpose(result, *_CHANNELS_LAST)
        graph.output(described.Name().decode(), result)
    return graph.serialise()


def _operator(
    graph: GraphBuilder, kind: str, inputs: list[Any], table: Any, shape: list[int]
) -> str | Array:
    """Add one operator. `table` holds its options, and `shape` is that of its result in TFLite."""
    x = inputs[0]
    match kind:
        case "DEQUANTIZE" | "DENSIFY":  # Constants are read as whole float32 arrays anyway.
            return np.asarray(x)
        case "PRELU":
            # As two convolutions, which onnxruntime runs five times as fast as its own PRelu.
            slopes = inputs[1].reshape(-1, 1, 1, 1)
            rest = graph.op("Conv", graph.op("Relu", x), 1 - slopes, group=len(slopes))
            return graph.op("Add", graph.op("Conv", x, slopes, group=len(slopes)), rest)
        case "PAD":
            return graph.op("Pad", x, inputs[1][[*_CHANNELS_FIRST]].T.ravel().astype(np.int64))
        case "RESHAPE":
            return graph.reshape(graph.transpose(x, *_CHANNELS_LAST), *shape)
        case "RESIZE_BILINEAR":  # With pixels' centres at halves, which is ONNX's default.
            sizes = np.array(shape, np.int64)[[*_CHANNELS_FIRST]]
            return graph.op("Resize", x, "", "", sizes, mode="linear")
        case "DEPTH_TO_SPACE":
            block = _read(tflite.DepthToSpaceOptions, table).BlockSize()
            return graph.op("DepthToSpace", x, blocksize=block)
        case "ADD":
            options = _read(tflite.AddOptions, table)
            result = graph.op("Add", *inputs)
        case "CONV_2D":
            options = _read(tflite.Conv2DOptions, table)
            kernel = inputs[1].transpose(_CHANNELS_FIRST)
            result = graph.op("Conv", x, kernel, inputs[2], **_sliding(options))
        case "DEPTHWISE_CONV_2D":
            options = _read(tflite.DepthwiseConv2DOptions, table)
            kernel = inputs[1].transpose(3, 0, 1, 2)
            result = graph.op("Conv", x, kernel, inputs[2], group=len(kernel), **_sliding(options))
        case "MAX_POOL_2D":
            options = _read(tflite.Pool2DOptions, table)
            window = options.FilterHeight(), options.FilterWidth()
            result = graph.op("MaxPool", x, kernel_shape=window, **_sliding(options))
        case _:
            raise NotImplementedError(f"TFLite's operator {kind} has no translation.")
    is_rectified = options.FusedActivationFunction() == tflite.ActivationFunctionType.RELU
    return graph.op("Relu", result) if is_rectified else result


def _sliding(options: Any) -> dict[str, Any]:
    # NOTSET is no padding, as VALID is, but lets onnxruntime merge a Pad into the convolution.
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "NOTSET"
    return {"strides": (options.StrideH(), options.StrideW()), "auto_pad": padding}


def _constants(model: Any) -> Iterator[tuple[int, Array]]:
    network = model.Subgraphs(0)
    for number in range(network.TensorsLength()):
        tensor = network.Tensors(number)
        if (buffer := model.Buffers(tensor.Buffer())).DataLength():
            values = buffer.DataAsNumpy().view(_ELEMENTS[tensor.Type()])
            if values.dtype == np.float16:
                values = values.astype(np.float32)
            if tensor.Sparsity():
                values = _dense(values, tensor)
            yield number, values.reshape(tensor.ShapeAsNumpy())


def _dense(values: Array, tensor: Any) -> Array:
    """A kernel that is stored as compressed sparse rows, each row being one output channel."""
    rows = tensor.Sparsity().DimMetadata(3)
    starts = _read(_INDEX_VECTORS[rows.ArraySegmentsType()], rows.ArraySegments()).ValuesAsNumpy()
    columns = _read(_INDEX_VECTORS[rows.ArrayIndicesType()], rows.ArrayIndices()).ValuesAsNumpy()
    dense = np.zeros((len(starts) - 1, tensor.Shape(3)), values.dtype)
    dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
    return dense


def _read(kind: Any, table: Any) -> Any:
    """A FlatBuffers union's content, as the type that it is known to have."""
    content = kind()
    content.Init(table.Bytes, table.Pos)
    return content
