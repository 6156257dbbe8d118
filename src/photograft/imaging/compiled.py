"""Inner loops that Numba compiles.

Numba takes half a second to load, so a module of kernels is imported only when it is first used.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

Kernel: TypeAlias = Callable[..., Any]


class _CacheIfPossible(FunctionCache):  # type: ignore[misc]
    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next run compiles again.
            super().save_overload(sig, data)


def _compiled(function: Kernel, **options: bool) -> Kernel:
    compiled: Any = numba.njit(fastmath=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No folder can be written, as in a read-only container.
        compiled._cache = _CacheIfPossible(function)
    return cast(Kernel, compiled)


def kernel(function: Kernel) -> Kernel:
    """Compiles a function once for each machine. It lets other threads run, and expects no NaN."""
    return _compiled(function, nogil=True)


def inlined(function: Kernel) -> Kernel:
    """For a function on single numbers. A loop cannot run on vectors while it makes a call."""
    return _compiled(function, forceinline=True)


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
