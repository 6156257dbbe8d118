"""A user's own image-to-image network, such as an upscaler or a denoiser, run tile by tile."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from photograft.imaging.deferred import Deferred, is_large
from photograft.imaging.resample import resize
from photograft.sdk import FileError, Range, file_digest, node
from photograft.values import Array, Image, Shape, Window
from photograft_nodes.backbones.onnx_file import MAX_SIDE, Channels, PictureNetwork, read_model

Levels: TypeAlias = Literal["0 to 1", "-1 to 1", "0 to 255"]

_BLACK_AND_WHITE: dict[Levels, tuple[int, int]] = {
    "0 to 1": (0, 1),
    "-1 to 1": (-1, 1),
    "0 to 255": (0, 255),
}
_STRIDE = 64
"""Most networks that take any size halve it up to six times, and need it to divide evenly."""
_FADE, _MOST_ZOOM = 16, 16


@node("filter.onnx")
def onnx_filter(
    image: Image,
    model: Path,
    scaling: Levels = "0 to 1",
    channels: Channels = "rgb",
    tile: Annotated[int, Range(_STRIDE, MAX_SIDE, slider=(128, 1024))] = 512,
    margin: Annotated[int, Range(0, 512, slider=(0, 128))] = 32,
) -> Image:
    """Run the picture through your own ONNX network, such as an upscaler or a denoiser.

    The network gives RGB as it takes it, at the same size or a whole multiple. It sees overlapping
    tiles, of the size that it fixes or else of `tile` pixels. Their `margin` only gives it context.
    """
    with _naming(model):
        network = _Network(_opened(model, file_digest(model)), scaling, channels)
        tiles = _Tiles(image, network, tile // _STRIDE * _STRIDE, margin)

    def draw(window: Window) -> Array:
        with _naming(model):
            return tiles.draw(window)

    pixels = Deferred(tiles.shape, draw)
    alpha = None if image.alpha is None else resize(image.alpha, tiles.shape)
    return image.changed(pixels=pixels if is_large(tiles.shape) else pixels.whole(), alpha=alpha)


@contextmanager
def _naming(model: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot use the model {model}: {error}") from error


@lru_cache(maxsize=2)
def _opened(path: Path, digest: str) -> PictureNetwork:
    return PictureNetwork.opened(read_model(path))


class _Network(NamedTuple):
    inner: PictureNetwork
    scaling: Levels
    channels: Channels

    def filtered(self, pixels: Array) -> Array:
        """A tile. What lies beyond black and white, which no network has seen, bypasses it."""
        seen = pixels.clip(0, 1)
        if self.inner.is_grey:
            result = np.dstack([self._fitted(seen[..., [n] * 3])[..., 0] for n in range(3)])
        else:
            result = self._fitted(seen)
        result = result.clip(0, 1)
        if np.array_equal(seen, pixels):
            return result
        restored: Array = result + resize(pixels - seen, result.shape[:2])
        return restored

    def _fitted(self, pixels: Array) -> Array:
        """A tile that is too small for the network, or of a size that it refuses, is padded."""
        shape = pixels.shape[:2]
        if self.inner.input_shape(shape) == shape:
            with suppress(ValueError):
                return self._run(pixels)
        fed = self.inner.input_shape(
            (shape[0] + -shape[0] % _STRIDE, shape[1] + -shape[1] % _STRIDE)
        )
        below, right = fed[0] - shape[0], fed[1] - shape[1]
        result = self._run(cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT))
        zoom = len(result) // fed[0]
        return result[: shape[0] * zoom, : shape[1] * zoom]

    def _run(self, pixels: Array) -> Array:
        rows, columns, _ = pixels.shape
        output = self.inner.run(pixels, (rows, columns), self.scaling, self.channels)
        result = output[0] if output.ndim == 4 and len(output) == 1 else output
        result = np.moveaxis(result, 0, -1) if self.inner.planes_first and result.ndim else result
        zoom = len(result) // rows if result.ndim == 3 else 0
        if result.shape != (rows * zoom, columns * zoom, 1 if self.inner.is_grey else 3):
            raise ValueError(
                f"its first output, {list(output.shape)}, is not the picture of {columns} x {rows} "
                "pixels that it was given, at that size or a whole multiple."
            )
        black, white = _BLACK_AND_WHITE["0 to 255" if output.dtype == np.uint8 else self.scaling]
        result = (result.astype(np.float32) - black) / (white - black)
        dark, middling = np.percentile(result[::8, ::8], [2, 50])
        if not 0 < zoom <= _MOST_ZOOM or dark < -0.4 or middling > 2:
            raise ValueError(f"its output is too large, or does not run from {self.scaling}.")
        return np.ascontiguousarray(result[..., ::-1] if self.channels == "bgr" else result)


class _Span(NamedTuple):
    """The rows, or the columns, of a tile."""

    source: slice
    weights: Array
    """Its share in each of its pixels in the result. With its neighbours' they add up to 1."""
    used: slice
    """The pixels of the result in which it has a share."""


class _Tiles:
    """A tile is run when it is first read. Only those of the rows being drawn are held."""

    def __init__(self, image: Image, network: _Network, tile: int, margin: int) -> None:
        self._image, self._network, self._lock = image, network, Lock()
        sides = network.inner.input_shape((tile, tile))
        first = network.filtered(
            image.region(corner := Window.whole(sides) & Window.whole(image.shape))
        )
        self._zoom = len(first) // corner.shape[0]
        self.shape: Shape = image.shape[0] * self._zoom, image.shape[1] * self._zoom
        self._rows, self._columns = (
            _spans(length, side, margin, self._zoom)
            for length, side in zip(image.shape, sides, strict=True)
        )
        self._held = OrderedDict({(0, 0): first})
        self._most_held = 2 * len(self._columns) * max(cv2.getNumThreads(), 1)

    def draw(self, window: Window) -> Array:
        pixels = np.zeros((*window.shape, 3), np.float32)
        for row, down in enumerate(self._rows):
            for column, across in enumerate(self._columns):
                if (part := window & Window(down.used, across.used)).is_empty:
                    continue
                own = part.moved(-across.source.start * self._zoom, -down.source.start * self._zoom)
                weights = np.outer(down.weights[own.rows], across.weights[own.columns])
                pixels[part.inside(window)] += self._tile(row, column)[own] * weights[..., None]
        return pixels

    def _tile(self, row: int, column: int) -> Array:
        with self._lock:
            if (row, column) in self._held:
                self._held.move_to_end((row, column))
                return self._held[row, column]
        # Read outside the lock, since drawing the source may wait for threads that wait for us.
        source = self._image.region(Window(self._rows[row].source, self._columns[column].source))
        with self._lock:  # One run at a time: the network has threads, and much memory, of its own.
            if (row, column) not in self._held:
                self._held[row, column] = self._network.filtered(source)
            result = self._held[row, column]
            while len(self._held) > self._most_held:
                self._held.popitem(last=False)
        if len(result) != len(source) * self._zoom:
            raise ValueError("it does not enlarge every tile alike.")
        return result


def _spans(length: int, side: int, margin: int, zoom: int) -> list[_Span]:
    """Tiles along one axis. Within its margins each fades into the next, which hides any step."""
    margin, fade = min(margin, side // 4), min(_FADE, side // 8)
    side = min(side, length)
    starts = [*range(0, length - side, max(side - 2 * margin - fade, 1)), length - side]
    ramp = (((np.arange(side * zoom) + 0.5) / zoom - margin) / max(fade, 1e-3)).clip(0, 1)
    total, shares = np.zeros(length * zoom), []
    for start in starts:
        share = ramp if start else np.ones_like(ramp)
        if start < starts[-1]:
            share = share * ramp[::-1]
        total[start * zoom :][: len(share)] += share
        shares.append(share)
    spans = []
    for start, share in zip(starts, shares, strict=True):
        first, last = (start * zoom + np.flatnonzero(share)[[0, -1]]).tolist()
        weights = (share / total[start * zoom :][: len(share)]).astype(np.float32)
        spans.append(_Span(slice(start, start + side), weights, slice(first, last + 1)))
    return spans
