"""Measures columns for the feature space, with the same bits whether they come whole or in batches."""

from collections.abc import Sequence

import numpy as np

from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array
from resample_fast._data.checks import checked_numbers
from resample_fast._data.columns import Column, Numbers
from resample_fast._data.feature_space import ColumnStatistics
from resample_fast._data.packed_dates import as_dates
from resample_fast._data.roles import Decision, Role, places_of

# Spreads are summed in pieces of this size, so that a streamed column gives the same bits as a whole one.
PIECE = 1 << 16


class Spread:
    """The standard deviation of a column's present values, taken `PIECE` rows at a time."""

    def __init__(self) -> None:
        self.count, self._mean, self._squares, self._origin = 0, 0.0, 0.0, 0.0

    def add(self, values: Array) -> None:
        if len(values) == 0:
            return
        if self.count == 0:
            self._origin = float(values[0])  # makes a constant column's spread exactly 0
        centred = np.subtract(values, self._origin, dtype=np.float64)
        mean, count = centred.mean(), self.count + len(values)
        centred -= mean
        gap = mean - self._mean
        self._squares += np.square(centred, out=centred).sum() + gap * gap * self.count * len(values) / count
        self._mean, self.count = self._mean + gap * len(values) / count, count

    @property
    def deviation(self) -> float:
        return float(np.sqrt(self._squares / max(1, self.count)))


def present(numbers: Numbers, rows: slice = slice(None)) -> Array:
    values, missing = numbers
    return values[rows] if missing is None else values[rows][~missing[rows]]


def median(values: Array) -> float:
    """Of present values, which it may reorder; 0 if there are none."""
    return float(np.median(values, overwrite_input=True)) if len(values) else 0.0


def measure_column(column: Column, decision: Decision) -> ColumnStatistics:
    """Of a whole column that is a number or a category."""
    if decision.role == Role.CATEGORY:
        return ColumnStatistics(column.coded[0].dtype)
    numbers, spread = checked_numbers(as_dates(column, decision.date_unit), allow_missing=True), Spread()
    for piece in slices(len(numbers.values), PIECE):
        spread.add(present(numbers, piece))
    fill = None if numbers.missing is None else median(present(numbers))
    return ColumnStatistics(numbers.values.dtype, spread.deviation, fill)


def measure_table(
    columns: Sequence[Column], decisions: Sequence[Decision], threads: int
) -> dict[int, ColumnStatistics]:
    used = places_of(decisions, Role.NUMBER, Role.CATEGORY)
    found = run_tasks(lambda place: measure_column(columns[place], decisions[place]), used, threads)
    return dict(zip(used, found, strict=True))
