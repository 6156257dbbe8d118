"""Running a user's own ONNX file on pictures, in such a way that the file can only compute."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import checkpoint
from photograft.values import Array, Shape
from photograft_nodes.backbones.runtime import open_session

Scaling: TypeAlias = Literal["imagenet", "0 to 1", "-1 to 1", "0 to 255"]
Channels: TypeAlias = Literal["rgb", "bgr"]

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


def read_model(path: Path) -> bytes:
    """The file's content. Raises OSError or ValueError."""
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ValueError("it is over the limit of 2 GB.")
    return path.read_bytes()


@dataclass(frozen=True)
class PictureNetwork:
    """A network whose one input is a picture. Its methods raise ValueError with the cause."""

    session: Any
    planes_first: bool
    is_grey: bool
    fixed_sides: tuple[int | None, int | None]
    """The height and width that it takes, or None where it takes any."""

    @classmethod
    def opened(cls, content: bytes) -> Self:
        session = sandboxed_session(content)
        inputs = session.get_inputs()
        if len(inputs) != 1:
            raise ValueError(f"it has {len(inputs)} inputs, and must have one: the photo.")
        [port] = inputs
        sides = [side if isinstance(side, int) and side > 0 else None for side in port.shape]
        if len(sides) not in (3, 4) or port.type not in _INPUT_TYPES:
            raise ValueError(f"its input, {port.type} of {port.shape}, is not a picture.")
        planes_first = sides[-3] in (1, 3) or sides[-1] is None
        depth, height, width = sides[-3:] if planes_first else (sides[-1], *sides[-3:-1])
        if depth not in (None, 1, 3) or max(height or 0, width or 0) > MAX_SIDE:
            raise ValueError(
                f"its input, {port.shape}, is not grey or RGB up to {MAX_SIDE} pixels."
            )
        return cls(session, planes_first, depth == 1, (height, width))

    def input_shape(self, wanted: Shape) -> Shape:
        """The size at which a picture is fed: the wanted one, unless the network fixes another."""
        return self.fixed_sides[0] or wanted[0], self.fixed_sides[1] or wanted[1]

    def as_planes(self, output: Array, wanted: Shape, count: int = 0) -> Array | None:
        """An output as (planes, height, width), or None if it is no map of the picture.

        Height and width are the axes shaped most like the input. If that leaves a doubt, the
        number of planes decides, and then the input's layout.
        """
        stack = output[0] if output.ndim == 4 and len(output) == 1 else output
        stack = stack[None] if stack.ndim == 2 else stack
        if stack.ndim != 3 or not stack.size:
            return None
        height, width = self.input_shape(wanted)

        def misfit(planes: Array) -> tuple[float, bool]:
            skew = np.log(planes.shape[1] * width / (planes.shape[2] * height))
            return round(abs(skew), 1), len(planes) != count

        layouts = stack, stack.transpose(2, 0, 1)
        planes = min(layouts if self.planes_first else layouts[::-1], key=misfit)
        return planes if min(planes.shape[1:]) > 1 else None

    def run(self, srgb: Array, wanted: Shape, scaling: Scaling, channels: Channels) -> Array:
        """Its first output, for float32 sRGB pixels scaled to `input_shape(wanted)`."""
        checkpoint()
        [port] = self.session.get_inputs()
        kind = _INPUT_TYPES[port.type]
        mean, spread = _MEAN_AND_SPREAD["0 to 255" if kind is np.uint8 else scaling]
        pixels = ((resize(srgb, self.input_shape(wanted)) - mean) / spread).astype(np.float32)
        if self.is_grey:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        pixels = pixels[..., ::-1] if channels == "bgr" else pixels
        pixels = pixels.transpose(2, 0, 1) if self.planes_first else pixels
        if len(port.shape) == 4:
            pixels = pixels[None]
        pixels = np.ascontiguousarray(np.rint(pixels) if kind is np.uint8 else pixels, kind)
        try:
            [output] = self.session.run([self.session.get_outputs()[0].name], {port.name: pixels})
        except Exception as error:
            raise ValueError(f"it failed on this photo. {error}") from error
        if not isinstance(output, np.ndarray) or output.dtype.kind not in "fiub":
            raise ValueError("its first output is not an array of numbers.")
        if not np.isfinite(output).all():
            raise ValueError("its output is not finite. Check the scaling.")
        return output


def sandboxed_session(content: bytes) -> Any:
    """Opened from bytes and with no operator libraries, so the runtime reads no other file."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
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
