"""Row counts and row selection for whatever a caller passes: arrays, sparse matrices, frames, lists."""

from collections.abc import Mapping, Sized
from typing import Any

from resample_fast._core.types import Array, FeaturesT
from resample_fast._data.containers import read
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import checked_rows


def count_rows(values: object) -> int | None:
    """The length of the first axis, or None for what has no rows."""
    if hasattr(values, "shape"):
        return int(values.shape[0]) if len(values.shape) else None
    if isinstance(values, Sized) and not isinstance(values, str | bytes | Mapping | set):
        return len(values)
    return None


def take_rows(values: FeaturesT, rows: Array, n_rows: int | None = None) -> FeaturesT:
    """These rows, in the same kind of container. If ``n_rows`` is given, there must be so many values."""
    data = read(values)
    if n_rows not in (None, data.shape[0]):
        raise ValueError(f"values has {data.shape[0]} rows, but the sampler was given {n_rows}.")
    taken: Any = data.write(Plan.keeping(checked_rows(rows, data.shape[0], "The rows to take")))
    return taken
