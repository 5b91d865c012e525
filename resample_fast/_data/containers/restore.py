"""Puts a matrix from a user's sampler back into a frame, undoing what flattening it to floats lost."""

from typing import Any

import numpy as np

from resample_fast._core.types import Array
from resample_fast._data.columns import EXACT_IN_FLOAT, Column
from resample_fast._data.containers.data import Data
from resample_fast._plan.evaluate import cast


def restore(data: Data, given: Any, out: Any, sources: Array | None) -> Any:
    """``out``, which a sampler made of the matrix ``given``, as the caller's kind of container.

    A cell that is still an input cell comes back as exactly that, whatever its type.
    """
    matrices = all(isinstance(m, np.ndarray) and m.ndim == 2 and m.dtype.kind in "biuf" for m in (given, out))
    aligned = matrices and given.shape == data.shape and out.shape[1:] == data.shape[1:]
    if not (data.is_frame and aligned and np.isfinite(out).all()):
        return data.wrap(out)
    columns = data.columns()
    if sources is None and not all(map(_survives_flattening, columns)):
        sources = _twins(given, out.astype(given.dtype))
    return data.assemble([_restored(c, given[:, j], out[:, j], sources) for j, c in enumerate(columns)])


def _survives_flattening(column: Column) -> bool:
    values = column.numbers.values
    exact = values.dtype.kind == "f" or np.abs(values.astype(float)).max() < EXACT_IN_FLOAT
    return bool(column.is_plain and column.interpolates and exact)


def _twins(given: Array, out: Array) -> Array:
    """For each output row, an equal input row (the one in its own place, if that is equal), or else 0."""
    places = {row.tobytes(): place for place, row in enumerate(given)}
    twins = np.array([places.get(row.tobytes(), 0) for row in out], np.int64)
    shared = min(len(given), len(out))
    unmoved = np.flatnonzero((given[:shared] == out[:shared]).all(axis=1))
    twins[unmoved] = unmoved
    return twins


def _restored(column: Column, given: Array, out: Array, sources: Array | None) -> Any:
    dtype = column.numbers.values.dtype
    values = cast(out, dtype).copy() if out.dtype.kind == "f" else out.astype(dtype)
    if sources is None or _survives_flattening(column):
        return column.from_numbers(values)
    order = np.argsort(given, kind="stable")
    ascending = given[order].astype(float)
    nearest = order[np.searchsorted(ascending[:-1] / 2 + ascending[1:] / 2, out)]
    rows = np.where(given[sources] == out, sources, nearest)
    if not column.interpolates:
        return column.take(rows)
    fresh = given[rows] != out
    rows[fresh] = len(given) + np.arange(np.count_nonzero(fresh))
    return column.splice(values[fresh], rows)
