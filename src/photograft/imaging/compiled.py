"""Inner loops that Numba compiles.

Numba takes half a second to load, so a module of kernels is imported only when it is first used.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np

Kernel: TypeAlias = Callable[..., Any]

kernel: Callable[[Kernel], Kernel] = numba.njit(
    cache=True, nogil=True, fastmath=True, error_model="numpy"
)
"""Compiles a function once for each machine. It lets other threads run, and expects no NaN."""
inlined: Callable[[Kernel], Kernel] = numba.njit(
    cache=True, fastmath=True, error_model="numpy", forceinline=True
)
"""For a function on single numbers. A kernel's loop cannot run on vectors while it makes a call."""

_f, _i = np.float32, np.int32
_ROOT_OF_A_HALF = _f(0.5**0.5).view(_i)


@inlined
def log2(value: np.float32) -> np.float32:
    """Of a number above 0, to within 0.00001. Unlike NumPy's, it lets a loop run on vectors."""
    bits = _f(value).view(_i)
    octaves = _i(_i(bits - _ROOT_OF_A_HALF) >> _i(23))
    near_one = _i(bits - _i(octaves << _i(23))).view(_f)
    t = (near_one - _f(1)) / (near_one + _f(1))
    series = _f(1) + t * t * (_f(1 / 3) + t * t * (_f(1 / 5) + t * t * _f(1 / 7)))
    return _f(_f(octaves) + _f(2 / math.log(2)) * t * series)


@inlined
def exp2(power: np.float32) -> np.float32:
    """The inverse of `log2`, for powers within 126 of 0."""
    octaves = np.floor(power + _f(0.5))
    x = (power - octaves) * _f(math.log(2))
    tail = _f(1 / 6) + x * (_f(1 / 24) + x * (_f(1 / 120) + x * _f(1 / 720)))
    series = _f(1) + x * (_f(1) + x * (_f(1 / 2) + x * tail))
    return _f(series * _i(_i(_i(octaves) + _i(127)) << _i(23)).view(_f))
