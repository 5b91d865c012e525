"""Which columns of a table make up the space in which its rows are compared, and that space's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from .._plan import RowSet, as_index
from .._rows import HeldRows
from .._threads import run_tasks, slices
from ..kernels.distance import LARGEST_VALUE, Metric
from ..kernels.jit import Array
from .columns import Column, Kind, Numbers
from .packed_dates import PackedDateColumn

_VALUES_AT_ONCE = 1 << 18


@dataclass
class Layout:
    """The space's columns are the table's ``numbers``, then its ``categories``; the rest pass through."""

    numbers: list[int]
    categories: list[int]
    dtype: Any  # the numbers' common type, in which differences are taken
    scales: Sequence[float] | None = None  # what each number is divided by
    fills: dict[int, float] = field(default_factory=dict)  # by column, what stands in for a missing number
    penalty: float = 1.0
    codes: list[Array] = field(default_factory=list)  # of each category
    date_units: dict[int, str] = field(default_factory=dict)  # of the numbers that stand for dates

    def read(self, column: Column, place: int) -> Column:
        return PackedDateColumn(column, self.date_units[place]) if place in self.date_units else column

    @property
    def metric(self) -> Metric:
        return Metric(len(self.numbers), float(self.penalty) if self.categories else 0.0)

    @property
    def space_dtype(self) -> Any:
        if self.scales is not None or self.fills:
            return np.dtype(np.float64)
        if not self.categories:
            return self.dtype
        few_levels = all(codes.dtype.itemsize <= 2 for codes in self.codes)
        return np.dtype(np.float32 if self.dtype == np.float32 and few_levels else np.float64)


def column_places(wanted: Any, names: Sequence[Any] | None, count: int, parameter: str) -> list[int]:
    """The places of columns given by name, by place or by a mask."""
    keys = (
        [wanted]
        if isinstance(wanted, str)
        else [getattr(key, "item", lambda key=key: key)() for key in wanted]
    )
    if keys and all(isinstance(key, bool) for key in keys):
        if len(keys) != count:
            raise ValueError(f"{parameter} is a mask of {len(keys)} entries, but X has {count} columns.")
        return [place for place, chosen in enumerate(keys) if chosen]
    places = []
    for key in keys:
        if isinstance(key, int):
            if not -count <= key < count:
                raise ValueError(
                    f"{parameter} has {key}, but all features must be in [{-count}, {count - 1}]."
                )
            places.append(key % count)
        elif names is not None and key in names:
            places += [place for place, name in enumerate(names) if name == key]
        else:
            known = "X has no column names" if names is None else f"the columns are {list(names)}"
            raise ValueError(f"{parameter} names {key!r}, but {known}.")
    return list(dict.fromkeys(places))


def common_dtype(columns: Sequence[Column]) -> Any:
    return (
        np.result_type(*{column.numbers.values.dtype for column in columns}) if columns else np.dtype(float)
    )


class UnusableColumnError(ValueError):
    """A column holds something other than numbers. A sampler adds its own remedy to the message."""


class TextColumnError(UnusableColumnError):
    """It holds text or categories."""


def is_in_range(values: Array) -> Array:
    """Which floats are small enough to have a distance. NaN is not."""
    return np.abs(values) <= np.float64(LARGEST_VALUE)


def refuse_out_of_range(name: Any, values: Array, missing: int) -> NoReturn:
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


def numeric_layout(columns: Sequence[Column], categories: Sequence[int] = ()) -> Layout:
    """Every column but ``categories`` as a number in its own units."""
    numbers = sorted(set(range(len(columns))) - set(categories))
    for place in numbers:
        checked_numbers(columns[place])
    return Layout(numbers, list(categories), common_dtype([columns[place] for place in numbers]))


class ColumnRows(HeldRows):
    """A table's space, gathered from its columns as rows are asked for."""

    def __init__(self, columns: Sequence[Column], layout: Layout, threads: int) -> None:
        self._numbers = [layout.read(columns[place], place).numbers for place in layout.numbers]
        self._layout, self._threads = layout, threads
        n_rows = len(self._numbers[0].values if self._numbers else layout.codes[0])
        super().__init__((n_rows, len(layout.numbers) + len(layout.codes)), layout.space_dtype, layout.metric)

    def gather(self, rows: RowSet, dtype: Any, threads: int) -> Array:
        out, layout = np.empty((len(rows), self.n_columns), dtype), self._layout

        def gather(some: slice) -> None:
            chosen, by_column = (
                as_index(rows[some]),
                np.empty((self.n_columns, some.stop - some.start), dtype),
            )
            for i, (values, missing) in enumerate(self._numbers):
                by_column[i] = values[chosen]
                if missing is not None:
                    by_column[i, missing[chosen]] = layout.fills[layout.numbers[i]]
                if layout.scales is not None:
                    by_column[i] /= layout.scales[i]
            for i, codes in enumerate(layout.codes, len(self._numbers)):
                by_column[i] = codes[chosen]
            out[some] = by_column.T

        run_tasks(gather, slices(len(rows), max(4096, _VALUES_AT_ONCE // self.n_columns)), threads)
        return out

    def take(self, rows: RowSet) -> Array:
        return self.gather(rows, self.dtype, self._threads)
