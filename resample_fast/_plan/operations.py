"""What can be done to a copy of a row. `evaluate` defines each operation's arithmetic.

Every field of an operation has one entry for each output row.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self, TypeVar

import numpy as np

from resample_fast._core.types import Array
from resample_fast._plan.row_sets import Positions, RowSet, as_array, rows_at


@dataclass(frozen=True)
class Operation:
    # The field that holds input row numbers, if there is one.
    row_field: ClassVar[str | None] = None

    def at(self, positions: Positions) -> Self:
        given = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(None if values is None else values[positions] for values in given))

    def parents(self) -> list[Array]:
        return [getattr(self, self.row_field)] if self.row_field else []

    def renumbered(self, renumber: Callable[[RowSet], Array]) -> Self:
        return replace(self, **{self.row_field: renumber(*self.parents())}) if self.row_field else self


@dataclass(frozen=True)
class Interpolate(Operation):
    """Move the numbers ``step`` of the way to the row ``neighbor``."""

    neighbor: Array
    step: Array
    # A second factor on the difference. It is kept apart because imbalanced-learn rounds between the two.
    shrink: Array | None = None

    row_field = "neighbor"

    @property
    def whole_step(self) -> Array:
        return self.step if self.shrink is None else self.step * self.shrink


@dataclass(frozen=True)
class Blend(Operation):
    """Move each number its own random share of the way to the row ``neighbor``."""

    neighbor: Array
    key: Array  # 64 random bits, from which the row's steps follow

    row_field = "neighbor"

    @staticmethod
    def steps(keys: Array, columns: Array) -> Array:
        """Uniform from 0 to 1. Each is a hash (SplitMix64), so that no table of them is ever held."""
        bits = keys + (columns.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits ^= bits >> np.uint64(shift)
            bits *= np.uint64(factor)
        return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)).view(np.int64) * 2.0**-53


@dataclass(frozen=True)
class WeightedSum(Operation):
    """Replace the numbers by a weighted sum of several input rows."""

    rows: Array
    weights: Array

    row_field = "rows"


@dataclass(frozen=True)
class SetValues(Operation):
    """Replace the numbers by these, which are in the feature space's units."""

    values: Array


@dataclass(frozen=True)
class AddNoise(Operation):
    """Add these to the numbers. They are in the feature space's units."""

    offsets: Array


@dataclass(frozen=True)
class TakeCategories(Operation):
    """Take category column j from the input row ``donors[:, j]``."""

    donors: Array

    row_field = "donors"


@dataclass(frozen=True)
class SetTarget(Operation):
    """Give the rows this y: numbers, or a sparse matrix of labels. It leaves X alone."""

    values: Array


OperationT = TypeVar("OperationT", bound=Operation)


@dataclass(frozen=True)
class Recipe:
    """Some output rows: copies of the input rows ``source``, changed by each operation in turn."""

    source: RowSet
    operations: tuple[Operation, ...] = ()

    def then(self, operation: Operation) -> "Recipe":
        return Recipe(self.source, (*self.operations, operation))

    def only(self, *kinds: type[Operation]) -> "Recipe":
        return Recipe(self.source, tuple(one for one in self.operations if isinstance(one, kinds)))

    def find(self, kind: type[OperationT]) -> OperationT | None:
        """The last operation of a kind."""
        return next((one for one in reversed(self.operations) if isinstance(one, kind)), None)

    def at(self, positions: Positions) -> "Recipe":
        return Recipe(rows_at(self.source, positions), tuple(one.at(positions) for one in self.operations))

    @property
    def on_numbers(self) -> list[Operation]:
        return [one for one in self.operations if not isinstance(one, TakeCategories | SetTarget)]

    def nearest_parent(self) -> Array:
        """The input row that gives whatever cannot be computed, such as a category."""
        source = as_array(self.source)
        if line := self.find(Interpolate):
            return np.where(line.whole_step > 0.5, line.neighbor, source)
        if mix := self.find(WeightedSum):
            return as_array(mix.rows[np.arange(len(source)), mix.weights.argmax(axis=1)])
        return source

    def donors(self, category: int) -> Array:
        """The input row that gives each output row its value in a category column."""
        taken = self.find(TakeCategories)
        return self.nearest_parent() if taken is None else taken.donors[:, category]

    def parents(self) -> list[RowSet]:
        """All the input rows that it reads."""
        return [self.source, *(rows for one in self.operations for rows in one.parents())]

    def renumbered(self, renumber: Callable[[RowSet], Array]) -> "Recipe":
        """The same for an input in which the rows lie elsewhere. It renumbers `parents` in their order."""
        return Recipe(renumber(self.source), tuple(one.renumbered(renumber) for one in self.operations))

    def compacted(self) -> tuple[Array, "Recipe"]:
        """The distinct input rows that it reads, and the same recipe for an input of just those."""
        read = [as_array(rows) for rows in self.parents()]
        distinct, places = np.unique(np.concatenate([rows.ravel() for rows in read]), return_inverse=True)
        pieces = iter(np.split(places, np.cumsum([rows.size for rows in read])))
        return distinct, self.renumbered(
            lambda rows: next(pieces).reshape(len(rows), *np.shape(rows[:1])[1:])
        )
