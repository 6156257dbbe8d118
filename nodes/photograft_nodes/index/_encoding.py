"""What is kept of a photo, as bytes. They are far smaller and quicker to read than the codec's."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from photograft.sdk import PhotograftError
from photograft.values import Array, Descriptors, Edges, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.index._damage import decoding

Stored: TypeAlias = Edges | Descriptors | Vectors

MOST_VIEWS = 64


class Views(NamedTuple):
    """A row for each view of some photos. Those of one photo lie together."""

    photos: Array
    boxes: Array
    vectors: Array


def encode(value: Stored) -> bytes:
    if isinstance(value, Edges):
        lines = value.lines.astype(np.uint8)
        return bytes(cv2.imencode(".png", lines, [cv2.IMWRITE_PNG_BILEVEL, 1])[1])
    if isinstance(value, Descriptors):
        return encode_table(value.rows)
    if len(value.rows) > MOST_VIEWS:
        raise PhotograftError(f"An index keeps {MOST_VIEWS} views at most, not {len(value.rows)}.")
    return encode_table(np.hstack([value.boxes, normalised(value.rows)]))


def decode(data: bytes, kind: type[Stored]) -> Stored:
    with decoding():
        if kind is Descriptors:
            return Descriptors(_table(data))
        if kind is Vectors:
            table = _table(data)
            return Vectors(table[:, 4:], table[:, :4])
        lines = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE) if data else None
        if lines is None:
            raise ValueError("a photo's edges cannot be read")
        return Edges(lines > 0)


def decode_views(stored: Mapping[int, bytes]) -> Views:
    """The vectors of many photos, by their ids. A search reads hundreds, so it is done at once."""
    with decoding():
        tables = [*map(_table, stored.values())]
        is_empty = not any(map(len, tables))
        table = np.zeros((0, 4), np.float32) if is_empty else _widened(np.concatenate(tables))
        if table.shape[1] < 4 or not np.isfinite(table).all():
            raise ValueError("a photo's vectors cannot be read")
    photos = np.repeat(np.array([*stored], np.int64), [*map(len, tables)])
    return Views(photos, table[:, :4], table[:, 4:])


def encode_table(table: Array) -> bytes:
    """The number of columns, and then the rows as float16."""
    return int(table.shape[1]).to_bytes(4, "little") + bytes(table.astype("<f2").tobytes())


def _widened(halves: Array) -> Array:
    """As float32. OpenCV does it five times as fast as NumPy."""
    return np.asarray(cv2.add(halves, 0.0, dtype=cv2.CV_32F))


def _table(data: bytes) -> Array:
    return np.frombuffer(data, "<f2", offset=4).reshape(-1, int.from_bytes(data[:4], "little"))
