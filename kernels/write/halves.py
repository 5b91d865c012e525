"""Interpolation of float16 rows, given as their bits. Numba has no such type, and NumPy is slow at it."""

import math

import numpy as np

from resample_fast.kernels.jit import inline, kernel
from resample_fast.kernels.values import Array, Interpolation

_LARGEST, _SMALLEST_NORMAL = 65504.0, 2.0**-14
# A half's bits are the leading ones of a float32 that is this many times smaller.
_BIAS, _DROPPED_BITS = np.float32(2.0**112), np.uint32(13)


@inline
def _value(bits: np.uint16) -> float:
    word = np.uint32(bits)
    single = np.uint32((word & 0x7FFF) << _DROPPED_BITS | (word & 0x8000) << 16).view(np.float32)
    return np.float64(single * _BIAS)


@inline
def _bits(value: float) -> np.uint16:
    """Of a value that a half holds exactly."""
    word = np.float32(np.float32(value) / _BIAS).view(np.uint32)
    return np.uint16((word >> _DROPPED_BITS & 0x7FFF) | (word >> 16 & 0x8000))


@inline
def _rounded(value: float) -> float:
    """To a half's 11 digits, ties to even: adding a large enough number pushes the other digits out."""
    power = np.uint64(np.float64(value).view(np.uint64) & np.uint64(0x7FF << 52)).view(np.float64)
    large = max(power, _SMALLEST_NORMAL) * (1.5 * 2.0**42)
    return math.copysign(value + large - large, value)


@kernel
def interpolate_halves(X: Array, how: Interpolation, out: Array) -> None:
    for i in range(len(out)):
        source, neighbor, step = how.source[i], how.neighbor[i], how.step[i]
        shrink = how.shrink[i] if len(how.shrink) else 1.0
        for column in range(X.shape[1]):
            start = _value(X[source, column])
            gap = _value(X[neighbor, column]) - start
            # NumPy rounds the difference to a half, unless that of two extreme values would overflow.
            narrow = _rounded(gap)
            gap = _rounded(narrow * shrink) if abs(narrow) <= _LARGEST else gap * shrink
            out[i, column] = _bits(_rounded(min(max(start + step * gap, -_LARGEST), _LARGEST)))
