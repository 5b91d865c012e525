"""The parts of a plan that need no random numbers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from resample_fast._core.types import Array
from resample_fast._plan.operations import Blend, Interpolate, Operation, Recipe
from resample_fast._plan.row_sets import Positions, RowSet, as_array
from resample_fast._plan.streams import Stream


class Pool(NamedTuple):
    """Output row i is a copy of the input row ``rows[picks[i]]``."""

    rows: Array
    picks: Stream


class Part(ABC):
    """A run of output rows that are all made the same way. The functions of `extend` return these.

    Attributes
    ----------
    count : int
        The number of rows.
    is_synthetic : bool
        False if they are copies of input rows.

    Examples
    --------
    >>> from resample_fast import extend
    >>> extend.keep(extend.Dataset.of([[0], [1], [2]], [0, 0, 1]), [2, 0]).count
    2
    """

    count: int
    is_synthetic = False
    # Whether NumPy computes its numbers, through temporaries that limit the size of a batch.
    uses_temporaries = False
    # Whether an array of narrow floats comes back as float64, as it does from imbalanced-learn.
    widens = False
    # An input row whose class all of these rows share, if one is known. It spares looking up each label.
    label_row: int | None = None

    @property
    def pool(self) -> Pool | None:
        """Given by a part that copies a few rows many times."""
        return None

    @abstractmethod
    def recipe(self, positions: Positions) -> Recipe:
        """How to build the rows at ``positions`` within this part. There is at least one."""

    def forget(self) -> None:
        """Let go of the random numbers that can be drawn again."""
        for value in vars(self).values():
            if isinstance(value, Stream | Part):
                value.forget()


class Explicit(Part):
    """Rows whose recipe is written out in full."""

    def __init__(self, whole: Recipe, is_synthetic: bool | None = None, widens: bool = False) -> None:
        self.whole, self.count, self.widens = whole, len(whole.source), widens
        self.is_synthetic = bool(whole.operations) if is_synthetic is None else is_synthetic
        self.uses_temporaries = not all(isinstance(one, Interpolate | Blend) for one in whole.on_numbers)

    def recipe(self, positions: Positions) -> Recipe:
        return self.whole.at(positions)


def copies_of(rows: RowSet) -> Explicit:
    return Explicit(Recipe(rows))


class AllBut(Part):
    """Every input row but a few, without a list of the many. The ``dropped`` rows are distinct and ascend."""

    def __init__(self, n_rows: int, dropped: Array) -> None:
        self.count, self.dropped = n_rows - len(dropped), dropped
        self._kept_before = dropped - np.arange(len(dropped))

    def recipe(self, positions: Positions) -> Recipe:
        if not isinstance(positions, slice):
            return Recipe(positions + np.searchsorted(self._kept_before, positions, "right"))
        first, last = np.searchsorted(self._kept_before, [positions.start, positions.stop - 1], "right")
        kept = np.ones(positions.stop - positions.start + last - first, bool)
        kept[self._kept_before[first:last] - positions.start + np.arange(last - first)] = False
        return Recipe(np.flatnonzero(kept) + (positions.start + first))


class DerivedPart(Part):
    """Another part, changed in some way."""

    def __init__(self, base: Part) -> None:
        self.base, self.count, self.label_row = base, base.count, base.label_row
        self.is_synthetic, self.uses_temporaries, self.widens = (
            base.is_synthetic,
            base.uses_temporaries,
            base.widens,
        )


class WithOperation(DerivedPart):
    """Another part's rows after one more operation, which has an entry for each of them."""

    def __init__(self, base: Part, operation: Operation) -> None:
        super().__init__(base)
        self.operation, self.is_synthetic = operation, True
        self.uses_temporaries |= bool(Recipe(range(0), (operation,)).on_numbers)

    def recipe(self, positions: Positions) -> Recipe:
        return self.base.recipe(positions).then(self.operation.at(positions))


class Selection(DerivedPart):
    """The rows of another part that lie at ``positions``."""

    def __init__(self, base: Part, positions: Array) -> None:
        super().__init__(base)
        self.positions, self.count = positions, len(positions)

    def recipe(self, positions: Positions) -> Recipe:
        return self.base.recipe(as_array(self.positions[positions]))
