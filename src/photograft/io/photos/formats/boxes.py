"""The boxes that HEIF, AVIF and JPEG XL files are made of."""

from collections.abc import Iterator


def boxes_in(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and the content of each, without looking inside them."""
    rest = memoryview(data)
    while len(rest) >= 8:
        size, start = int.from_bytes(rest[:4]) or len(rest), 8
        if size == 1:
            size, start = int.from_bytes(rest[8:16]), 16
        yield bytes(rest[4:8]), rest[start:size]
        rest = rest[max(size, start) :]


def boxes_at(data: bytes | memoryview, *path: bytes) -> Iterator[memoryview]:
    """The content of each box at the end of a path of kinds."""
    for kind, content in boxes_in(data):
        if kind == path[0]:
            inner = content[4:] if kind in (b"meta", b"iref") else content  # Past their version.
            yield from boxes_at(inner, *path[1:]) if path[1:] else [content]
