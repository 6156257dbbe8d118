"""Reading `.cube` files, in Adobe's form and in DaVinci Resolve's, which may add a shaper."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.console import count
from photograft.sdk import FileError, read_bytes
from photograft.values import Array

MAX_BYTES = 128 * 2**20
_MAX_SIZES = {1: 65_536, 3: 129}
_NO_NUMBER = re.compile(r"^[ \t]*((?![-+.\d]|nan\b|inf\b)\S.*)$", re.MULTILINE | re.IGNORECASE)
_COMMENT = re.compile(r"#.*")


class Table(NamedTuple):
    values: Array
    """(size, 3) for one curve a channel, or (blue, green, red, 3)."""
    low: Array
    high: Array
    """The inputs, by channel, that its first and last entries stand for."""


def read_cube(path: Path) -> list[Table]:
    """The tables to apply, in order: curves, a cube, or both."""
    content = read_bytes(path, MAX_BYTES)
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return _parsed(content.decode(encoding, "replace").replace("\r", "\n"))
    except ValueError as error:
        raise FileError(f"Cannot use {path} as a LUT: {error}.") from error


def _parsed(text: str) -> list[Table]:
    text = _COMMENT.sub("", text)
    header = {words[0].upper(): words[1:] for words in map(str.split, _NO_NUMBER.findall(text))}
    sizes = {n: _size(header, n) for n in _MAX_SIZES if f"LUT_{n}D_SIZE" in header}
    if not sizes:
        raise ValueError("it has no line LUT_1D_SIZE or LUT_3D_SIZE, as a .cube file must")
    try:
        numbers = np.fromstring(_NO_NUMBER.sub("", text).strip(), np.float32, sep=" ")
    except ValueError:
        raise ValueError("its table holds something that is not a number") from None
    if len(numbers) != 3 * (rows := sum(size**n for n, size in sizes.items())):
        raise ValueError(f"it should have {rows:,} rows of three, but has {len(numbers):,} numbers")
    if not np.isfinite(numbers).all():
        raise ValueError("its table holds a number that is not finite")
    tables: list[Table] = []
    for n, size in sizes.items():
        values, numbers = np.split(numbers, [3 * size**n])
        tables.append(Table(values.reshape(*[size] * n, 3), *_domain(header, n, not tables)))
    return tables


def _size(header: dict[str, list[str]], dimensions: int) -> int:
    [size] = _numbers(header, keyword := f"LUT_{dimensions}D_SIZE", [0])
    if size not in range(2, _MAX_SIZES[dimensions] + 1):
        raise ValueError(f"{keyword} must be from 2 to {_MAX_SIZES[dimensions]:,}, not {size:g}")
    return int(size)


def _domain(header: dict[str, list[str]], dimensions: int, is_first: bool) -> tuple[Array, Array]:
    low, high = ([end] * 3 for end in _numbers(header, f"LUT_{dimensions}D_INPUT_RANGE", [0, 1]))
    if is_first:
        low, high = _numbers(header, "DOMAIN_MIN", low), _numbers(header, "DOMAIN_MAX", high)
    if not all(-1e30 < a < b - 1e-20 < 1e30 for a, b in zip(low, high, strict=True)):
        raise ValueError("its domain must run from a lower number to a higher one")
    return np.array(low, np.float32), np.array(high, np.float32)


def _numbers(header: dict[str, list[str]], keyword: str, default: list[float]) -> list[float]:
    with suppress(ValueError):
        if len(numbers := [*map(float, header.get(keyword, default))]) == len(default):
            return numbers
    raise ValueError(f"{keyword} must be followed by {count(len(default), 'number')}")
