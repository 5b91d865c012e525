"""The memory that a sampler takes on a file, worked out from what it declares in its `Needs`."""

from numbers import Integral
from typing import NamedTuple

from resample_fast._core.types import ClassSizes, Estimator
from resample_fast._data.labels import Labels
from resample_fast._data.strategy import OVER, UNDER, resolve
from resample_fast.base import BaseSampler
from resample_fast.base._inspect import needs_of, steps_of, why_in_memory
from resample_fast.batch._budget import Budget

_LABEL_BYTES = 1  # for each row that a step is given
_CACHE_MAP_BYTES = 0.5  # for each row of the file
_USUAL_NEIGHBORS = 5
_WAY_OUT = (
    ", or use a method that works out of core: a random sampler, SMOTE, Borderline-SMOTE, ADASYN, "
    "NearMiss, Tomek links, ENN, SMOTE+ENN or SMOTE+Tomek"
)


class _RowCounts(NamedTuple):
    """The rows that a step is given, those that it lists one by one, and those that it returns at most."""

    given: int
    listed: int
    returned: int


def _most_neighbors(step: Estimator) -> int:
    given = (getattr(step, name) for name in needs_of(step).neighbor_parameters)
    counts = (getattr(value, "n_neighbors", value) for value in given)
    return max([_USUAL_NEIGHBORS, *(int(count) for count in counts if isinstance(count, Integral))])


def _is_cosine(step: Estimator) -> bool:
    holders = [step, *(getattr(step, name) for name in needs_of(step).neighbor_parameters)]
    return any(getattr(holder, "metric", None) == "cosine" for holder in holders)


class MemoryModel:
    """Of one sampler, on a table of so many feature ``columns``.

    Attributes
    ----------
    out_of_core : bool
        Whether the sampler can do with a block of rows at a time.
    """

    def __init__(self, sampler: Estimator, columns: int) -> None:
        self._name, self._steps, self._columns = type(sampler).__name__, steps_of(sampler), columns
        self._neighbors = max(map(_most_neighbors, self._steps))
        self.out_of_core = why_in_memory(sampler, ["block"]) is None

    @property
    def block_row_bytes(self) -> int:
        """For each row of a block: up to three indexes and their float64 rows, and the queries' lists."""
        per_value = 12 + (11 if any(map(_is_cosine, self._steps)) else 0)  # which copies the rows again
        return 3 * (per_value * self._columns + 56) + 64 * (self._neighbors + 1)

    def _sizes(self, labels: Labels, kind: str) -> ClassSizes:
        first = self._steps[0]
        is_of_kind = getattr(first, "_sampling_type", None) == kind
        return resolve(first.sampling_strategy, labels, kind) if is_of_kind else {}

    def grown_classes(self, labels: Labels) -> list[int]:
        """The classes whose rows become the parents of new ones."""
        return [code for code, count in self._sizes(labels, OVER).items() if count]

    def check(self, budget: Budget, n_rows: int) -> None:
        """Refuse a hopeless job from the table's shape alone."""
        self._left(budget, [_RowCounts(n_rows, 0, n_rows)] * len(self._steps))

    def reserve(self, budget: Budget, labels: Labels) -> Budget:
        """What is left beside everything that grows with the number of rows."""
        n_rows = len(labels)
        if added := self._sizes(labels, OVER):
            parents = int(labels.counts[self.grown_classes(labels)].sum())
            first = _RowCounts(n_rows, parents, n_rows + sum(added.values()))
        else:
            kept = sum(self._sizes(labels, UNDER).values())
            first = _RowCounts(n_rows, n_rows - int(labels.counts.max()) + kept, n_rows)
        cleaning = _RowCounts(first.returned, 0, first.returned)
        return self._left(budget, [first, *[cleaning] * (len(self._steps) - 1)])

    def _left(self, budget: Budget, counts: list[_RowCounts]) -> Budget:
        n_rows, last = counts[0].given, counts[-1]
        if not self.out_of_core:
            size = last.given * self.block_row_bytes + 64 * last.returned
            return budget.without(size, f"{self._name} holds all {n_rows:,} rows in memory, which", _WAY_OUT)
        size = int(_CACHE_MAP_BYTES * n_rows) + sum(map(self._bookkeeping, self._steps, counts))
        return budget.without(size, f"Keeping track of {n_rows:,} rows for {self._name}")

    def _bookkeeping(self, step: BaseSampler, counts: _RowCounts) -> int:
        needs, grows = step.needs, step._sampling_type == OVER
        neighbor_table = 24 * self._neighbors
        per_row = (0 if grows else neighbor_table) if needs.bytes_per_row is None else needs.bytes_per_row
        per_listed_row = 64.0 if needs.reads_features else 24.0
        if grows and needs.reads_features:
            per_listed_row += neighbor_table + needs.bytes_per_seed_value * self._columns
        new_rows = (counts.returned - counts.given) * needs.bytes_per_new_row
        return int(counts.given * (_LABEL_BYTES + per_row) + counts.listed * per_listed_row + new_rows)
