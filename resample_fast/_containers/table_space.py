"""Builds the space for any table: what each column is, how numbers are scaled, and what fills a gap."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._threads import run_tasks, slices
from ..exceptions import ResamplingWarning
from ..kernels.jit import Array
from .columns import Column, Kind, Numbers
from .layout import Layout, checked_numbers, column_places, common_dtype

# Spreads are summed in pieces of this size, so that a streamed column gives the same bits as a whole one.
PIECE = 1 << 16
# How many leading rows decide whether a column looks like an id, and the fewest that can.
ID_ROWS, _FEWEST_ID_ROWS = 10_000, 50
_ID_NAME = re.compile(r"(^|[\W_])(id|ID|Id|key|uuid)$|[a-z](Id|ID)$")
_CATEGORY_KINDS = (Kind.CATEGORY, Kind.TEXT, Kind.BOOL)


def _own_places(wanted: Any, names: Sequence[Any] | None, count: int, parameter: str) -> list[int]:
    """As `column_places`, but an int that names a column means that column, not the one in that place."""
    if isinstance(wanted, str) or names is None or all(isinstance(key, bool | np.bool_) for key in wanted):
        return column_places(wanted, names, count, parameter)
    named = [place for place, name in enumerate(names) if name in list(wanted)]
    return named + column_places([key for key in wanted if key not in names], names, count, parameter)


def _categories_of(sampler: Any, names: Sequence[Any] | None, count: int) -> list[int]:
    """The columns that SMOTENC or SMOTEN, alone or as a combination's first step, takes for categories."""
    sampler = getattr(sampler, "smote", None) or sampler
    if not hasattr(sampler, "categorical_encoder"):
        return []
    own = getattr(sampler, "categorical_features", range(count))
    return [] if isinstance(own, str) else column_places(own, names, count, "categorical_features")


def assign_roles(
    columns: Sequence[Column],
    names: Sequence[Any] | None,
    categorical: Any,
    passthrough: Any,
    sampler: Any = None,
) -> tuple[list[int], list[int]]:
    """The places of the numbers and of the categories. Columns that cannot be numbers need no listing."""
    passed = _own_places(passthrough, names, len(columns), "passthrough")
    listed = (
        [] if isinstance(categorical, str) else _own_places(categorical, names, len(columns), "categorical")
    )
    if both := [columns[place].name for place in listed if place in passed]:
        raise ValueError(f"column {both[0]!r} is listed in both categorical and passthrough.")
    listed += _categories_of(sampler, names, len(columns))
    numbers: list[int] = []
    categories: list[int] = []
    for place, column in enumerate(columns):
        if place in passed:
            continue
        if column.kind == Kind.OTHER:
            raise ValueError(f"column {column.name!r} holds {column.kind} values: list it in passthrough.")
        (categories if place in listed or column.kind in _CATEGORY_KINDS else numbers).append(place)
        if place not in listed and _looks_like_id(column):
            warnings.warn(
                f"column {column.name!r} looks like an id, yet it counts in the distances: "
                "list it in passthrough.",
                ResamplingWarning,
                stacklevel=2,
            )
    if not numbers + categories:
        raise ValueError("Every column is in passthrough, so nothing is left to compare rows by.")
    return numbers, categories


def _looks_like_id(column: Column) -> bool:
    if column.kind == Kind.NUMBER and column.numbers.values.dtype.kind != "f":
        values = column.numbers.values[:ID_ROWS]
    elif column.kind in (Kind.TEXT, Kind.CATEGORY):
        values = column.coded[0][:ID_ROWS]
    else:
        return False
    distinct = len(np.unique(values))
    if _ID_NAME.search(str(column.name)):
        return 2 * distinct > len(values)
    return len(values) >= _FEWEST_ID_ROWS and distinct >= len(values) * (
        1 if column.kind == Kind.NUMBER else 0.95
    )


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


def deviation_and_fill(column: Column) -> tuple[float, float | None]:
    """A column's standard deviation, and what stands in for its missing numbers if it has any."""
    held, spread = checked_numbers(column, allow_missing=True), Spread()
    for piece in slices(len(held.values), PIECE):
        spread.add(present(held, piece))
    return spread.deviation, None if held.missing is None else median(present(held))


def set_scales(layout: Layout, deviations: Iterable[float], scale: bool) -> None:
    """Scale the numbers if asked, and let a differing category weigh one typical standard deviation."""
    usable = [deviation if 0 < deviation < np.inf else 1.0 for deviation in deviations]
    if scale:
        layout.scales = usable
    elif usable:
        layout.penalty = float(np.median(usable)) ** 2


def table_layout(
    columns: Sequence[Column], numbers: list[int], categories: list[int], scale: bool, threads: int
) -> Layout:
    layout = Layout(numbers, categories, common_dtype([columns[place] for place in numbers]))

    def describe(place: int) -> float:
        deviation, fill = deviation_and_fill(columns[place])
        if fill is not None:
            layout.fills[place] = fill
        return deviation

    set_scales(layout, run_tasks(describe, numbers, threads), scale)
    layout.codes = [columns[place].coded[0] for place in categories]
    return layout
