"""SMOTE's interpolation, written straight into the output."""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.extending import overload

from .jit import Array, kernel


class Blend(NamedTuple):
    """New row i is ``step[i]`` of the way from row ``source[i]`` to row ``neighbor[i]``."""

    source: Array
    neighbor: Array
    step: Array
    shrink: Array  # a second factor on the difference, or empty
    single: bool  # whether differences round to float32
    boolean: bool  # whether the values are bools, viewed as uint8


def blend(start: Any, end: Any, step: float, shrink: float, how: Blend) -> Any:
    """One interpolated value. Floats match NumPy's bit for bit; integers round and saturate."""
    raise NotImplementedError("only kernels can call this")


@overload(blend, jit_options={"forceinline": True}, strict=False)
def _blend(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
    def floats(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
        gap = np.float64(end) - np.float64(start)
        gap = np.float64(np.float32(np.float32(gap) * shrink)) if how.single else gap * shrink
        return start + step * gap

    if isinstance(start, types.Float):
        return floats
    limits = np.iinfo(str(start))
    lowest, highest = np.uint64(limits.min % 2**64), np.uint64(limits.max)

    def integers(start: Any, end: Any, step: Any, shrink: Any, how: Any) -> Any:
        # Unsigned offsets from the start neither wrap nor lose the low digits of a large value.
        origin, target = np.uint64(start), np.uint64(end)
        gap = target - origin if end >= start else origin - target
        upward = (end >= start) == (step >= 0)
        room = (np.uint64(1) if how.boolean else highest) - origin if upward else origin - lowest
        room = gap if step >= 0 else room
        length = np.rint(abs(step) * (gap * shrink))
        move = room if length >= room else np.uint64(length)
        return origin + move if upward else origin - move

    return integers


@kernel
def interpolate_rows(X: Array, how: Blend, out: Array) -> None:
    for i in range(len(out)):
        source, neighbor, step = how.source[i], how.neighbor[i], how.step[i]
        shrink = how.shrink[i] if len(how.shrink) else 1.0
        for column in range(X.shape[1]):
            out[i, column] = blend(X[source, column], X[neighbor, column], step, shrink, how)


@kernel
def interpolate_columns(columns: Array, how: Blend, out: Array, offset: int) -> None:
    """The same where ``columns[j]`` is column j, writing from ``out[j, offset]`` on."""
    for j in range(len(columns)):
        values, written = columns[j], out[j, offset:]
        for i in range(len(how.step)):
            shrink = how.shrink[i] if len(how.shrink) else 1.0
            start, end = values[np.uint64(how.source[i])], values[np.uint64(how.neighbor[i])]
            written[i] = blend(start, end, how.step[i], shrink, how)


@kernel
def copy_columns(columns: Array, rows: Array, out: Array, offset: int) -> None:
    """Gather ``rows`` of each column, writing from ``out[j, offset]`` on."""
    for j in range(len(columns)):
        values, written = columns[j], out[j, offset:]
        for i in range(len(rows)):
            written[i] = values[np.uint64(rows[i])]
