"""Row counts and row selection for whatever a caller passes: arrays, sparse matrices, frames, lists."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from ._containers import read
from ._plan import Plan


def count_rows(values: Any) -> int | None:
    """The length of the first axis, or None for what has no rows."""
    if hasattr(values, "shape"):
        return values.shape[0] if len(values.shape) else None
    has_rows = isinstance(values, Sized) and not isinstance(values, str | bytes | Mapping | set)
    return len(values) if has_rows else None


def take_rows(values: Any, rows: np.ndarray, n_rows: int | None = None) -> Any:
    """``values[rows]`` as NumPy reads it, in the same kind of container. There must be ``n_rows`` values."""
    data = read(values)
    if n_rows not in (None, data.shape[0]):
        raise ValueError(f"values has {data.shape[0]} rows, but the sampler was given {n_rows}.")
    # The writers check no bounds, and know neither masks nor negative numbers.
    return data.write(Plan.keeping(np.arange(data.shape[0])[rows]))
