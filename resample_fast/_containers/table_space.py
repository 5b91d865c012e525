"""Builds the space for any table: how numbers are scaled, and what fills a gap."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._threads import run_tasks, slices
from ..kernels.jit import Array
from .columns import Column, Numbers
from .layout import Layout, checked_numbers, common_dtype
from .roles import Decision, Role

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


def unmeasured_layout(columns: Sequence[Column], decisions: Sequence[Decision]) -> Layout:
    numbers, categories = (
        [place for place, decision in enumerate(decisions) if decision.role == role]
        for role in (Role.NUMBER, Role.CATEGORY)
    )
    layout = Layout(numbers, categories, np.dtype(float))
    layout.date_units = {place: one.date_unit for place, one in enumerate(decisions) if one.date_unit}
    layout.dtype = common_dtype([layout.read(columns[place], place) for place in numbers])
    return layout


def table_layout(
    columns: Sequence[Column], decisions: Sequence[Decision], scale: bool, threads: int
) -> Layout:
    layout = unmeasured_layout(columns, decisions)

    def describe(place: int) -> float:
        deviation, fill = deviation_and_fill(layout.read(columns[place], place))
        if fill is not None:
            layout.fills[place] = fill
        return deviation

    set_scales(layout, run_tasks(describe, layout.numbers, threads), scale)
    layout.codes = [columns[place].coded[0] for place in layout.categories]
    return layout
