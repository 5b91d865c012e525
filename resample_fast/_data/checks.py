"""Refuses a column that cannot be a number in a distance, by its name."""

from typing import NoReturn

import numpy as np

from resample_fast._core.types import Array, ColumnName
from resample_fast._data.columns import Column, Kind, Numbers
from resample_fast.kernels.values import LARGEST_VALUE


class UnusableColumnError(ValueError):
    """A column holds something other than numbers. A sampler adds its own remedy to the message."""


class TextColumnError(UnusableColumnError):
    """It holds text or categories."""


def is_in_range(values: Array) -> Array:
    """Which floats are small enough to have a distance. NaN is not."""
    return np.abs(values) <= np.float64(LARGEST_VALUE)


def refuse_out_of_range(name: ColumnName, values: Array, missing: int) -> NoReturn:
    if missing:
        raise UnusableColumnError(f"column {name!r} has {missing} missing values (NaN): impute them")
    if count := np.count_nonzero(np.isinf(values)):
        raise ValueError(f"column {name!r} has {count} values that are infinity: replace or drop them.")
    count = np.count_nonzero(np.abs(values) > np.float64(LARGEST_VALUE))
    raise ValueError(
        f"column {name!r} has {count} values beyond {LARGEST_VALUE:g}, whose squared distances overflow: "
        "rescale the column, or replace them."
    )


def checked_numbers(column: Column, allow_missing: bool = False) -> Numbers:
    """A column's numbers, or an error that names it."""
    refusal = f"column {column.name!r} holds {column.kind} values, not numbers: encode or drop it"
    if column.kind == Kind.OTHER or (column.kind == Kind.TIME and not allow_missing):
        raise UnusableColumnError(refusal)
    try:
        values, missing = column.numbers
    except (ValueError, TypeError) as error:
        raise TextColumnError(refusal) from error
    if missing is not None and not allow_missing:
        refuse_out_of_range(column.name, values, int(missing.sum()))
    if values.dtype.kind == "f" and (np.abs(values) > np.float64(LARGEST_VALUE)).any():
        refuse_out_of_range(column.name, values, 0)
    return column.numbers
