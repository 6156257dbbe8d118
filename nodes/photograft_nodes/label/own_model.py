"""Labels from a user's own ONNX segmentation model."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import FileError, Range, WorkingImage, checkpoint, file_digest, node
from photograft.values import Array, Image, Labels, Region, Shape
from photograft_nodes.backbones.runtime import open_session
from photograft_nodes.label.heads import firmed

Scaling: TypeAlias = Literal["imagenet", "0 to 1", "-1 to 1", "0 to 255"]

MAX_MODEL_BYTES = 2**31 - 1
"""The most that one ONNX file can hold."""
MAX_SIDE = 4096

_MEAN_AND_SPREAD: dict[Scaling, tuple[Any, Any]] = {
    "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "0 to 1": (0, 1),
    "-1 to 1": (0.5, 0.5),
    "0 to 255": (0, 1 / 255),
}
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_STRIDE = 32
"""Most networks that take any size halve it five times, and need it to divide evenly."""


@node("label.onnx")
def onnx_labels(
    image: WorkingImage,
    model: Path,
    classes: str = "",
    scaling: Scaling = "imagenet",
    channels: Literal["rgb", "bgr"] = "rgb",
    size: Annotated[int, Range(32, MAX_SIDE, slider=(128, 1024))] = 512,
) -> Labels:
    """Label the photo with your own ONNX segmentation model.

    `classes` names the model's classes in order, separated by commas; a blank one is left out.
    `size` is the longer side for a model that takes any size.
    """
    names = [name.strip() for name in classes.split(",")] if classes.strip() else []
    try:
        session = _session(model, file_digest(model))
        feed, shape = _feed(session, image, scaling, channels, size)
        coverages = _coverages(_first_output(session, feed), shape, len(names))
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot use the model {model}: {error}") from error
    named: dict[str, Array] = {}
    for index, coverage in coverages.items():
        if name := names[index] if names else f"class {index}":
            named[name] = np.minimum(named.get(name, 0) + coverage, 1)
    return Labels(tuple(Region(name, coverage) for name, coverage in named.items()))


@lru_cache(maxsize=2)
def _session(path: Path, digest: str) -> Any:
    """Opened from bytes and with no operator libraries, so the runtime reads no other file."""
    import onnx
    from google.protobuf.message import DecodeError

    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ValueError("it is over the limit of 2 GB.")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError as error:
        raise ValueError("it is not an ONNX file.") from error
    if not model.HasField("graph"):
        raise ValueError("it is not an ONNX file.")
    for part in _parts(model):
        external = isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data)
        if external or (isinstance(part, onnx.NodeProto) and part.op_type == "EPContext"):
            raise ValueError("it refers to other files. Save it as one plain ONNX file.")
    try:
        return open_session(model.SerializeToString())
    except Exception as error:  # The errors of onnxruntime have no narrower base class.
        raise ValueError(f"onnxruntime does not accept it. {error}") from error


def _parts(message: Any) -> Iterator[Any]:
    """Every message inside another: tensors also lie in attributes, subgraphs and functions."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type:
            value = getattr(message, field.name)
            if not hasattr(value, "DESCRIPTOR"):
                for item in value:
                    yield from _parts(item)
            elif message.HasField(field.name):
                yield from _parts(value)


def _feed(
    session: Any, image: Image, scaling: Scaling, channels: str, size: int
) -> tuple[dict[str, Array], Shape]:
    """The photo as the model's input asks for it, and its height and width there."""
    inputs = session.get_inputs()
    if len(inputs) != 1:
        raise ValueError(f"it has {len(inputs)} inputs, and a labeler has one: the photo.")
    [port] = inputs
    sides = [side if isinstance(side, int) and side > 0 else None for side in port.shape]
    if len(sides) not in (3, 4) or port.type not in _INPUT_TYPES:
        raise ValueError(f"its input, {port.type} of {port.shape}, is not a picture.")
    planes_first = sides[-3] in (1, 3) or sides[-1] is None
    depth, *fixed = sides[-3:] if planes_first else (sides[-1], *sides[-3:-1])
    if depth not in (None, 1, 3) or max(side or 0 for side in fixed) > MAX_SIDE:
        raise ValueError(f"its input, {port.shape}, is not grey or RGB up to {MAX_SIDE} pixels.")
    rows, columns = (
        side or max(1, round(own * size / max(image.shape) / _STRIDE)) * _STRIDE
        for side, own in zip(fixed, image.shape, strict=True)
    )
    kind = _INPUT_TYPES[port.type]
    mean, spread = _MEAN_AND_SPREAD["0 to 255" if kind is np.uint8 else scaling]
    pixels = ((resize(image.srgb(), (rows, columns)) - mean) / spread).astype(np.float32)
    if depth == 1:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    pixels = pixels[..., ::-1] if channels == "bgr" else pixels
    pixels = pixels.transpose(2, 0, 1) if planes_first else pixels
    if len(sides) == 4:
        pixels = pixels[None]
    pixels = np.ascontiguousarray(np.rint(pixels) if kind is np.uint8 else pixels, kind)
    return {port.name: pixels}, (rows, columns)


def _first_output(session: Any, feed: dict[str, Array]) -> Array:
    checkpoint()
    try:
        [output] = session.run([session.get_outputs()[0].name], feed)
    except Exception as error:
        raise ValueError(f"it failed on this photo. {error}") from error
    if not isinstance(output, np.ndarray) or output.dtype.kind not in "fiub":
        raise ValueError("its first output is not an array of numbers.")
    if not np.isfinite(output).all():
        raise ValueError("its output is not finite. Check the scaling.")
    return output


def _coverages(output: Array, fed: Shape, named: int) -> dict[int, Array]:
    """The classes that are there, from a map of class numbers, of scores, or of chances."""
    planes = _as_planes(output, fed, named)
    top = int(planes.max())
    whole = planes.dtype.kind != "f" or (planes == np.rint(planes)).all()
    if len(planes) == 1 and whole and (named > 1 or top > 1) and planes.min() >= 0:
        if 0 < named <= top:
            raise ValueError(f"it found class {top}, but `classes` names only 0 to {named - 1}.")
        return {int(n): (planes[0] == n).astype(np.float32) for n in np.unique(planes)}
    if named not in (0, len(planes)):
        raise ValueError(f"it has {len(planes)} classes, but `classes` names {named}.")
    planes = planes.astype(np.float32)
    bounded = planes.min() >= 0 and planes.max() <= 1
    if bounded and not (len(planes) > 1 and np.allclose(planes.sum(axis=0), 1, atol=0.01)):
        chances = planes
    else:
        scores = np.log(planes + 1e-9) if bounded else planes
        if len(planes) > 1:  # Against the best other class, so that the winner is above a half.
            second, best = np.partition(scores, -2, axis=0)[-2:]
            scores = scores - np.where(scores == best, second, best)
        chances = 0.5 + 0.5 * np.tanh(scores / 2)
    return {n: firmed(chance) for n, chance in enumerate(chances) if chance.max() > 0.5}


def _as_planes(output: Array, fed: Shape, named: int) -> Array:
    """As (classes, height, width). Height and width are the axes shaped most like the input."""
    stack = output[0] if output.ndim == 4 and len(output) == 1 else output
    stack = stack[None] if stack.ndim == 2 else stack

    def misfit(planes: Array) -> tuple[float, bool]:
        skew = np.log(planes.shape[1] * fed[1] / (planes.shape[2] * fed[0]))
        return round(abs(skew), 1), len(planes) != named

    if stack.ndim == 3 and stack.size:
        planes = min(stack, stack.transpose(2, 0, 1), key=misfit)
        if min(planes.shape[1:]) > 1:
            return planes
    raise ValueError(f"its first output, {list(output.shape)}, is not a map of the picture.")
