"""The value difference metric: two levels are as far apart as their distributions over the classes."""

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.costs import FEWEST_ROWS_FOR_TREE, MOST_CLASSES_FOR_TREE
from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array
from resample_fast._data.labels import Labels
from resample_fast._data.row_sources import DenseRows, RowSource
from resample_fast._index.base import Block, Index, Settings, part_of
from resample_fast._index.pairs import merge_pairs
from resample_fast._plan.row_sets import RowSet, as_array
from resample_fast.kernels.values import Metric, NeighborLists

_DISTANCES_AT_ONCE = 1 << 18


class ValueDifferences:
    """``codes`` has a row for each column of X."""

    def __init__(self, codes: Array, labels: Labels) -> None:
        self._codes, self._classes = codes, len(labels.classes)
        self._shares = []  # for each column, a row for each class and a column for each level
        for levels in codes:
            size = (levels.max() + 1) * self._classes
            counts = np.bincount(levels * self._classes + labels.codes, minlength=size).reshape(
                -1, self._classes
            )
            self._shares.append((counts / counts.sum(axis=1, keepdims=True).clip(min=1)).T)

    def source(self, rows: Array) -> RowSource:
        """These rows, numbered from 0, for a search by this metric."""
        columns = list(zip(self._shares, self._codes[:, rows], strict=True))
        if self._classes == 2:  # one share is enough, and the metric is Euclidean
            return DenseRows(2 * np.column_stack([shares[0, levels] for shares, levels in columns]))
        # The tree filters by the Euclidean distance between shares, which proves less with more classes.
        suits_tree = self._classes <= MOST_CLASSES_FOR_TREE and len(rows) >= FEWEST_ROWS_FOR_TREE
        if suits_tree and kernel_pays("search.dense", numpy_seconds(len(rows) ** 2 * (len(columns) + 6))):
            by_class = np.hstack([shares.T[levels] for shares, levels in columns])
            return DenseRows(by_class, Metric(by_class.shape[1], group=self._classes))
        return _LevelRows(self, rows)

    def between(self, rows: Array, others: Array) -> Array:
        """Every distance, from a table for each column of just the levels that occur."""
        distances = np.zeros((len(rows), len(others)))
        for shares, levels in zip(self._shares, self._codes, strict=True):
            (own, own_places), (other, other_places) = (
                np.unique(levels[some], return_inverse=True) for some in (rows, others)
            )
            table, other_shares = np.empty((len(own), len(other))), shares.take(other, axis=1)[:, None]
            for some in slices(len(own), max(1, _DISTANCES_AT_ONCE // other_shares.size)):
                # Along an outer axis, NumPy adds the classes in order, as the kernel does.
                gaps = np.subtract(shares[:, own[some], None], other_shares, order="C")
                table[some] = np.abs(gaps, out=gaps).sum(axis=0) ** 2
            distances += table.take(other_places, axis=1)[own_places]
        return distances


class _LevelRows(DenseRows):
    """Each row holds only its own number in the whole table."""

    def __init__(self, metric: ValueDifferences, rows: Array) -> None:
        super().__init__(rows[:, None])
        self._differences, self._numbers = metric, rows

    def index(self, rows: RowSet, settings: Settings) -> Index:
        return _LevelIndex(self._differences, self._numbers, as_array(rows), settings)


class _LevelIndex:
    """Measures every pair, at a cost that does not grow with the number of classes."""

    points = None

    def __init__(self, metric: ValueDifferences, numbers: Array, rows: Array, settings: Settings) -> None:
        self._metric, self._numbers, self._rows, self._settings = metric, numbers, rows, settings

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        rows, wanted = self._rows, min(lists.rows.shape[1] + 1, len(self._rows))

        def run(some: slice) -> None:
            own = queries.rows[some]
            distances = self._metric.between(self._numbers[own], self._numbers[rows])
            radii = np.partition(distances, wanted - 1, axis=1)[:, wanted - 1, None]
            # Of the many rows that may tie for the last place, only the first few can win.
            is_tied = distances == radii
            passing = (distances < radii) | (is_tied & (is_tied.cumsum(axis=1, dtype=np.int32) <= wanted))
            owners, places = np.nonzero(passing & (rows != own[:, None]))
            merge_pairs(part_of(lists, some), owners, distances[owners, places], rows[places])
            self._settings.advance(distances.size)

        size = max(64, _DISTANCES_AT_ONCE // len(rows))
        run_tasks(run, slices(len(queries.rows), size), self._settings.threads)
        return len(queries.rows) * len(rows)
