"""What each sampler needs of a file, and of memory."""

from numbers import Integral
from typing import Any, NamedTuple

from sklearn.base import clone

from .._blockwise import BLOCKWISE, COMBINATIONS, method_of, obstacle
from .._labels import Labels
from .._strategy import OVER, UNDER, resolve
from ..base import can_plan
from ..over_sampling import RandomOverSampler
from ..under_sampling import EditedNearestNeighbours, NearMiss, RandomUnderSampler, TomekLinks
from ._budget import Budget

# The bytes that a method keeps for every row that it is given, if any.
_BYTES_PER_ROW: dict[Any, int] = {
    RandomUnderSampler: 8,
    NearMiss: 4,
    TomekLinks: 4,
    EditedNearestNeighbours: 13,
}
_LABEL_BYTES = 1.5  # a code, and a place in the map of the rows that are held
_NEIGHBOR_PARAMETERS = ("k_neighbors", "m_neighbors", "n_neighbors", "n_neighbors_ver3")
_WAY_OUT = (
    ", or use a method that works out of core: a random sampler, SMOTE, Borderline-SMOTE, ADASYN, "
    "NearMiss, Tomek links, ENN, SMOTE+ENN or SMOTE+Tomek"
)


def _steps(sampler: Any) -> list[Any]:
    if not (method_of(sampler, COMBINATIONS) and can_plan(sampler)):
        return [sampler]
    combination = clone(sampler)
    combination._validate_estimator()
    return [combination.smote_, combination._cleaner]


class _Sizes(NamedTuple):
    """The rows that a step is given, those that it lists one by one, and those that it returns at most."""

    given: int
    listed: int
    returned: int


class Demands:
    """Of one sampler, on a table of so many feature ``columns``.

    Attributes
    ----------
    out_of_core : bool
        Whether the sampler can do with a block of rows at a time.
    reads_features : bool
        Whether it looks at anything but the labels.
    starts_with_input : bool
        Whether its output is known to begin with every input row, in order.
    """

    def __init__(self, sampler: Any, columns: int) -> None:
        self._name, self._steps, self._columns = type(sampler).__name__, _steps(sampler), columns
        given = [getattr(step, name, None) for step in self._steps for name in _NEIGHBOR_PARAMETERS]
        counts = [getattr(value, "n_neighbors", value) for value in given]
        self._neighbors = max([5, *(int(count) for count in counts if isinstance(count, Integral))])
        self.out_of_core = not any(obstacle(step, BLOCKWISE) for step in self._steps)
        self.reads_features = type(sampler) is not RandomUnderSampler and not (
            type(sampler) is RandomOverSampler and sampler.shrinkage is None
        )
        self.starts_with_input = not obstacle(sampler, BLOCKWISE) and sampler._sampling_type == OVER

    @property
    def block_row_bytes(self) -> int:
        """For each row of a block: up to three indexes and their float64 rows, and the queries' lists."""
        return 3 * (10 * self._columns + 56) + 64 * (self._neighbors + 1)

    def grown_classes(self, labels: Labels) -> list[int]:
        """The classes whose rows become the parents of new ones."""
        first = self._steps[0]
        if getattr(first, "_sampling_type", None) != OVER:
            return []
        return [code for code, count in resolve(first.sampling_strategy, labels, OVER).items() if count]

    def check(self, budget: Budget, n_rows: int) -> None:
        """Refuse a hopeless job from the table's shape alone."""
        self._left(budget, [_Sizes(n_rows, 0, n_rows)] * len(self._steps))

    def reserve(self, budget: Budget, labels: Labels) -> Budget:
        """What is left beside everything that grows with the number of rows."""
        first = self._steps[0]
        kind, n_rows = getattr(first, "_sampling_type", None), len(labels)
        targets = resolve(first.sampling_strategy, labels, kind) if kind in (OVER, UNDER) else {}
        if kind == OVER:
            parents = int(labels.counts[self.grown_classes(labels)].sum())
            sizes = _Sizes(n_rows, parents, n_rows + sum(targets.values()))
        else:
            sizes = _Sizes(n_rows, n_rows - int(labels.counts.max()) + sum(targets.values()), n_rows)
        cleaning = _Sizes(sizes.returned, 0, sizes.returned)
        return self._left(budget, [sizes, cleaning][: len(self._steps)])

    def _left(self, budget: Budget, sizes: list[_Sizes]) -> Budget:
        n_rows = sizes[0].given
        if not self.out_of_core:
            size = sizes[-1].given * self.block_row_bytes + 64 * sizes[-1].returned
            return budget.without(size, f"{self._name} holds all {n_rows:,} rows in memory, which", _WAY_OUT)
        size = sum(map(self._bookkeeping, self._steps, sizes))
        if len(sizes) > 1:
            size += 4 * sizes[-1].returned  # which of the grown rows stay
        return budget.without(size, f"Keeping track of {n_rows:,} rows for {self._name}")

    def _bookkeeping(self, step: Any, sizes: _Sizes) -> int:
        per_listed_row = 24
        if getattr(step, "shrinkage", None) is not None:
            per_listed_row += 16 * self._columns
        elif hasattr(step, "search"):
            per_listed_row += 40 + (24 * self._neighbors if step._sampling_type == OVER else 0)
        per_row = _LABEL_BYTES + _BYTES_PER_ROW.get(method_of(step, BLOCKWISE), 0)
        return int(sizes.given * per_row) + sizes.listed * per_listed_row
