"""Keeping a built network beside its weights.

Building takes seconds, and importing onnx for it holds up all other threads, the editor's too.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import xxhash

from photograft.sdk import FileError, Model, write_atomically


def stored(weights: Model, part: str, build: Callable[[], bytes], *sources: str) -> bytes:
    """What `build` gives. It runs again if the copy is damaged, or these files of code change."""
    code = (Path(__file__).with_name(name).read_bytes() for name in (*sources, "_builder.py"))
    prefix = f"{part}-{xxhash.xxh3_64_hexdigest(b''.join(code) + repr(weights.files).encode())}-"
    weights.fetch()
    for file in weights.folder.glob(f"{prefix}*.onnx"):
        with suppress(OSError):
            if xxhash.xxh3_64_hexdigest(model := file.read_bytes()) in file.name:
                return model
    model = build()
    with suppress(OSError, FileError):  # The store may be read-only.
        for file in weights.folder.glob(f"{part}-*.onnx"):
            file.unlink()
        write_atomically(weights.folder / f"{prefix}{xxhash.xxh3_64_hexdigest(model)}.onnx", model)
    return model
