"""The space in which a table's rows are compared: which columns count, and in what units."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from resample_fast._core.types import Array, DType
from resample_fast._data.columns import Column
from resample_fast._data.packed_dates import as_dates
from resample_fast._data.roles import Decision, Role, places_of
from resample_fast.kernels.values import Metric

_NARROWEST = np.dtype(np.uint8)


class ColumnStatistics(NamedTuple):
    """What the space needs to know of a whole column, wherever that column lies."""

    dtype: DType  # of its numbers, or of its category codes
    deviation: float = 1.0
    fill: float | None = None  # what stands in for its missing numbers, if it has any


@dataclass(frozen=True)
class FeatureSpace:
    """Its columns are the table's ``numbers``, then its ``categories``. The table's others pass through.

    It serves the search alone. New rows are always made from the table's own columns, in their own units.
    Each mapping is by a column's place in the table.
    """

    numbers: Sequence[int]
    categories: Sequence[int]
    number_dtype: DType  # the numbers' common type, in which differences are taken
    code_dtype: DType = _NARROWEST
    scales: Sequence[float] | None = None  # what each number is divided by
    fills: Mapping[int, float] = field(default_factory=dict)
    date_units: Mapping[int, str] = field(default_factory=dict)  # of the numbers that stand for dates
    level_orders: Mapping[int, Array] = field(default_factory=dict)  # codes other than ascending ones
    penalty: float = 1.0  # what a differing category adds to a squared distance
    is_whole_table: bool = False  # every column is a number as it stands, which the fastest writers need

    @classmethod
    def of_numbers(cls, n_columns: int, dtype: DType) -> Self:
        return cls(range(n_columns), (), dtype, is_whole_table=True)

    @classmethod
    def from_statistics(
        cls, decisions: Sequence[Decision], statistics: Mapping[int, ColumnStatistics], scale: bool
    ) -> Self:
        """With ``scale``, numbers are in standard deviations. A differing category weighs a typical one."""
        numbers, categories = places_of(decisions, Role.NUMBER), places_of(decisions, Role.CATEGORY)
        deviations = [statistics[place].deviation for place in numbers]
        usable = [deviation if 0 < deviation < np.inf else 1.0 for deviation in deviations]
        return cls(
            numbers,
            categories,
            common_dtype(statistics[place].dtype for place in numbers),
            common_dtype(statistics[place].dtype for place in categories),
            scales=usable if scale else None,
            fills={place: fill for place in numbers if (fill := statistics[place].fill) is not None},
            date_units={place: one.date_unit for place, one in enumerate(decisions) if one.date_unit},
            penalty=float(np.median(usable)) ** 2 if usable and not scale else 1.0,
        )

    @property
    def n_columns(self) -> int:
        return len(self.numbers) + len(self.categories)

    @property
    def metric(self) -> Metric:
        return Metric(len(self.numbers), float(self.penalty) if self.categories else 0.0)

    @property
    def dtype(self) -> DType:
        """The type that holds the space's rows."""
        if self.scales is not None or self.fills:
            return np.dtype(np.float64)
        if not self.categories:
            return self.number_dtype
        fits_float32 = self.number_dtype == np.float32 and self.code_dtype.itemsize <= 2
        return np.dtype(np.float32 if fits_float32 else np.float64)

    def column(self, columns: Sequence[Column], place: int) -> Column:
        """One of the table's columns, as the space reads it."""
        return as_dates(columns[place], self.date_units.get(place))

    def codes(self, column: Column, place: int) -> Array:
        """The category codes of a whole column."""
        codes = column.coded[0]
        return self.level_orders[place][codes] if place in self.level_orders else codes


def common_dtype(dtypes: Iterable[DType]) -> DType:
    return np.result_type(*(set(dtypes) or {np.dtype(float)}))
