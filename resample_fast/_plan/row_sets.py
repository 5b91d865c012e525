"""Sets of row numbers. A range stands for consecutive rows, so that all of a huge X costs no memory."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from resample_fast._core.spill import walk
from resample_fast._core.types import Array

RowSet: TypeAlias = Array | range
# Places within a run of rows.
Positions: TypeAlias = slice | Array


def as_array(rows: RowSet) -> Array:
    if isinstance(rows, range):
        return np.arange(rows.start, rows.stop, dtype=np.int64)
    return np.ascontiguousarray(rows, np.int64)


def as_index(rows: RowSet) -> Positions:
    """What indexes an array by ``rows``, as a view where it can."""
    return slice(rows.start, rows.stop) if isinstance(rows, range) else rows


def rows_at(rows: RowSet, positions: Positions) -> RowSet:
    """``rows[positions]``, which a range cannot do for an array of positions."""
    if isinstance(positions, slice):
        return rows[positions]
    return positions + np.int64(rows.start) if isinstance(rows, range) else rows[positions]


def narrowed(rows: Array) -> Array:
    """A copy of the row numbers, in half the room if they allow it."""
    return rows.astype(np.int32 if rows.max(initial=0) < 2**31 else np.int64)


def checked_rows(rows: ArrayLike, n_rows: int, what: str) -> Array:
    """Row numbers from code that is not ours. Kernels check no bounds, and NumPy reads -1 as the last row."""
    numbers = np.asarray(rows)
    if numbers.ndim == 0:
        raise ValueError(f"{what} must be a list of row numbers, not a single value.")
    if numbers.size == 0:
        return numbers.astype(np.int64)
    if numbers.dtype.kind not in "iu":
        raise ValueError(f"{what} must be row numbers, not values of type {numbers.dtype}.")
    usable = numbers if numbers.dtype in (np.int32, np.int64) else numbers.astype(np.int64)
    # Read as unsigned, a negative number is too large, so one pass finds both faults.
    unsigned, limit = usable.view(f"u{usable.itemsize}"), min(n_rows, 1 << (8 * usable.itemsize - 1))
    for some in walk(len(usable)):
        if unsigned[some].max() >= limit:
            raise ValueError(
                f"{what} must be row numbers from 0 to {n_rows - 1}, but they run from {numbers.min()} to "
                f"{numbers.max()}."
            )
    return usable
