"""SMOTE's interpolation, written straight into the output."""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload

from resample_fast.kernels.jit import kernel, unsigned
from resample_fast.kernels.values import Array, Interpolation
from resample_fast.kernels.write.columns import column_at

_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def blend(start: Any, end: Any, step: float, shrink: float, how: Interpolation) -> Any:
    """One interpolated value. Floats match NumPy's bit for bit, integers round, and both saturate."""
    raise NotImplementedError("only kernels can call this")


@overload(blend, jit_options={"forceinline": True}, strict=False)
def _blend(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
    def floats(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
        gap = np.float64(end) - np.float64(start)
        # NumPy rounds the difference to float32, where that of two extreme values would overflow.
        rounds = how.in_float32 & (abs(gap) <= _LARGEST_SINGLE)
        gap = np.float64(np.float32(np.float32(gap) * shrink)) if rounds else gap * shrink
        value = start + step * gap
        return min(max(value, -largest), largest)

    if isinstance(start, types.Float):
        largest = float(np.finfo(str(start)).max)
        return floats
    limits = np.iinfo(str(start))
    lowest, highest = np.uint64(limits.min % 2**64), np.uint64(limits.max)

    def integers(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
        # Unsigned offsets from the start neither wrap nor lose the low digits of a large value.
        origin, target = np.uint64(start), np.uint64(end)
        gap = target - origin if end >= start else origin - target
        upward = (end >= start) == (step >= 0)
        room = (np.uint64(1) if how.is_bool else highest) - origin if upward else origin - lowest
        room = gap if (step >= 0) & (step <= 1) else room
        length = np.rint(abs(step) * (gap * shrink))
        move = room if length >= room else np.uint64(length)
        return origin + move if upward else origin - move

    return integers


@kernel
def interpolate_rows(X: Array, how: Interpolation, out: Array) -> None:
    for i in range(len(out)):
        source, neighbor, step = how.source[i], how.neighbor[i], how.step[i]
        shrink = how.shrink[i] if len(how.shrink) else 1.0
        for column in range(X.shape[1]):
            out[i, column] = blend(X[source, column], X[neighbor, column], step, shrink, how)


@kernel
def interpolate_columns(
    first: Array, addresses: Array, how: Interpolation, out: Array, offset: int, parents: Array | None
) -> None:
    """The same for columns (see `columns`), writing from ``out[j, offset]`` on.

    Integers pass through the two rows of ``parents``: their arithmetic only sheds its branches in vectors.
    """
    count, run = len(how.step), len(how.step) if parents is None else parents.shape[1]
    for j in range(len(addresses)):
        values = column_at(first, addresses[j])
        for begin in range(0, count, run):
            if parents is not None:
                for i in range(min(run, count - begin)):
                    parents[0, i] = values[0, unsigned(how.source[unsigned(begin + i)])]
                    parents[1, i] = values[0, unsigned(how.neighbor[unsigned(begin + i)])]
            for i in range(min(run, count - begin)):
                at = unsigned(begin + i)
                if parents is None:
                    start, end = values[0, unsigned(how.source[at])], values[0, unsigned(how.neighbor[at])]
                else:
                    start, end = parents[0, i], parents[1, i]
                shrink = how.shrink[at] if len(how.shrink) else 1.0
                out[j, unsigned(offset + begin + i)] = blend(start, end, how.step[at], shrink, how)
