"""Row sources: the only way in which samplers reach X."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from resample_fast._core.matrices import as_dense
from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array, DType, Matrix, SparseMatrix
from resample_fast._data.columns import Column
from resample_fast._data.feature_space import FeatureSpace
from resample_fast._index.base import Block, Index, Settings
from resample_fast._index.blocks import BlockedIndex, index_block
from resample_fast._plan.plan import Plan
from resample_fast._plan.row_sets import RowSet, as_array, as_index
from resample_fast._write.column_groups import ColumnGroup, gather_rows
from resample_fast._write.dense import build_rows, row_major, write_dense
from resample_fast._write.sparse import write_sparse
from resample_fast.kernels.values import Metric

_MOST_DENSE_LEVELS = 256
_VALUES_AT_ONCE = 1 << 18


class RowSource(ABC):
    """The rows of the space in which samplers compare: numbers first, then any category codes.

    Attributes
    ----------
    block_rows : int or None
        The most rows to hold at once, or None where all of them fit in memory.
    """

    is_sparse = False

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: DType,
        metric: Metric | None = None,
        block_rows: int | None = None,
    ) -> None:
        self.n_rows, self.n_columns = shape
        self.dtype, self.block_rows = np.dtype(dtype), block_rows
        self.metric = metric or Metric(self.n_columns)
        self.everything = range(self.n_rows)

    @abstractmethod
    def take(self, rows: RowSet) -> Matrix:
        """A matrix of these rows, which the caller must not change."""

    @property
    def row_bytes(self) -> float:
        return self.n_columns * self.dtype.itemsize

    @property
    def in_memory(self) -> bool:
        return self.block_rows is None

    @property
    def search_dtype(self) -> DType:
        """The narrower float that holds the values."""
        return np.dtype(np.float32 if np.can_cast(self.dtype, np.float32) else np.float64)

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        return Block(
            row_major(self.take(rows), self.search_dtype, threads), np.arange(len(rows)), as_array(rows)
        )

    def index(self, rows: RowSet, settings: Settings) -> Index:
        """An index of these rows, which ascend."""
        if self.block_rows is None or len(rows) <= self.block_rows:
            return self._index_one_block(rows, settings)
        blocks = slices(len(rows), self.block_rows)
        return BlockedIndex(lambda some, how: self._index_one_block(rows[some], how), blocks, settings)

    def _index_one_block(self, rows: RowSet, settings: Settings) -> Index:
        return index_block(self.block(rows, settings.threads), self.metric, settings)

    def after(self, plan: Plan, threads: int) -> "RowSource":
        """The rows that ``plan`` makes of these."""
        if not self.in_memory:
            return PlannedRows(self, plan)
        return DenseRows(
            write_dense(self.take(self.everything), plan, threads, self.metric.n_numbers), self.metric
        )

    def subset(self, rows: RowSet) -> "RowSource":
        """These rows alone, in memory and numbered from 0."""
        return (SparseRows if self.is_sparse else DenseRows)(self.take(rows), self.metric)

    def with_metric(self, metric: Metric) -> "RowSource":
        other = copy.copy(self)
        other.metric = metric
        return other

    def matrix(self, rows: RowSet, one_hot_sparse: bool = False) -> Matrix:
        """These rows for a scikit-learn estimator: the same distances, with categories one-hot."""
        n_numbers = self.metric.n_numbers
        if n_numbers == self.n_columns:
            return self.take(rows)
        whole = self.take(self.everything)
        codes = as_dense(whole[:, n_numbers:]).astype(np.int64)
        ends = np.cumsum(codes.max(axis=0) + 1)
        hot = (codes[as_index(rows)] + np.r_[0, ends[:-1]]).ravel()
        heights, starts = (
            np.full(len(hot), np.sqrt(self.metric.penalty / 2)),
            np.arange(len(rows) + 1) * len(ends),
        )
        levels = sparse.csr_matrix((heights, hot, starts), (len(rows), ends[-1]))
        numbers = whole[as_index(rows), :n_numbers]
        if self.is_sparse or one_hot_sparse or ends[-1] > _MOST_DENSE_LEVELS:
            return sparse.hstack([sparse.csr_matrix(numbers), levels], "csr")
        return np.hstack([numbers, levels.toarray()])


class HeldRows(RowSource):
    """Dense rows in memory. Once a search needs many of them, it gets a row-major float copy of all."""

    _searchable: Array | None = None
    _threads = 1

    def take(self, rows: RowSet) -> Array:
        return self.gather(rows, self.dtype, self._threads)

    @abstractmethod
    def gather(self, rows: RowSet, dtype: DType, threads: int) -> Array:
        """A new row-major matrix of these rows."""

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        numbers = as_array(rows)
        if self._searchable is None:
            if 4 * len(rows) < self.n_rows:
                return Block(self.gather(rows, self.search_dtype, threads), np.arange(len(rows)), numbers)
            self._searchable = self.gather(self.everything, self.search_dtype, threads)
        return Block(self._searchable, numbers, numbers)


class DenseRows(HeldRows):
    """An array or a memory map, of any layout and numeric dtype."""

    def __init__(self, array: Array, metric: Metric | None = None) -> None:
        super().__init__((len(array), array[:1].size), array.dtype, metric)
        self._array = array
        ready = array.flags.c_contiguous and array.flags.aligned and array.dtype == self.search_dtype
        self._searchable = array if ready else None

    def take(self, rows: RowSet) -> Array:
        return self._array[as_index(rows)]

    def gather(self, rows: RowSet, dtype: DType, threads: int) -> Array:
        return row_major(self._array, dtype, threads, rows)


class GroupRows(HeldRows):
    """A frame of numbers, read where its columns lie."""

    def __init__(self, groups: Sequence[ColumnGroup], threads: int) -> None:
        shape = groups[0].n_rows, sum(len(group.places) for group in groups)
        super().__init__(shape, np.result_type(*(group.dtype for group in groups)))
        self._groups, self._threads = groups, threads

    def gather(self, rows: RowSet, dtype: DType, threads: int) -> Array:
        return gather_rows(self._groups, rows, np.empty((len(rows), self.n_columns), dtype), threads)


class SparseRows(RowSource):
    """A CSR matrix with sorted columns and no duplicates."""

    is_sparse = True

    def __init__(self, matrix: SparseMatrix, metric: Metric | None = None) -> None:
        super().__init__(matrix.shape, matrix.dtype, metric)
        self._matrix = matrix

    @property
    def row_bytes(self) -> float:
        return (self.dtype.itemsize + 4) * self._matrix.nnz / self.n_rows

    def take(self, rows: RowSet) -> Matrix:
        whole = isinstance(rows, range) and rows == self.everything
        return self._matrix if whole else self._matrix[as_index(rows)]

    def block(self, rows: RowSet, threads: int = 1) -> Block:
        return Block(self.matrix(rows), np.arange(len(rows)), as_array(rows))

    def after(self, plan: Plan, threads: int) -> RowSource:
        categories = range(self.metric.n_numbers, self.n_columns)
        return SparseRows(write_sparse(self._matrix, plan, threads, categories), self.metric)


class UnreadRows(RowSource):
    """For samplers that choose rows without looking at them: only their number and size are known."""

    def __init__(self, n_rows: int, row_bytes: float, block_rows: int | None = None) -> None:
        super().__init__((n_rows, int(row_bytes)), np.dtype(np.uint8), block_rows=block_rows)

    def take(self, rows: RowSet) -> Matrix:
        raise TypeError("The sampler's needs say that it reads no features, so X was not read.")


class PlannedRows(RowSource):
    """The output of a plan, built only as it is asked for."""

    def __init__(self, base: RowSource, plan: Plan) -> None:
        super().__init__((len(plan), base.n_columns), base.dtype, base.metric, base.block_rows)
        self.base, self.plan = base, plan

    def take(self, rows: RowSet) -> Array:
        out = np.empty((len(rows), self.n_columns), self.dtype)
        for batch in self.plan.select(as_array(rows)).batches():
            recipe = batch.recipe()
            if batch.part.is_synthetic:
                parents, recipe = recipe.compacted()
                build_rows(
                    np.ascontiguousarray(self.base.take(parents)),
                    recipe,
                    out[batch.span],
                    self.metric.n_numbers,
                )
            else:
                out[batch.span] = self.base.take(recipe.source)
        return out


class ColumnRows(HeldRows):
    """A table's feature space, gathered from its columns as rows are asked for."""

    def __init__(
        self, columns: Sequence[Column], codes: Sequence[Array], space: FeatureSpace, threads: int
    ) -> None:
        self._numbers = [space.column(columns, place).numbers for place in space.numbers]
        self._codes, self._space, self._threads = codes, space, threads
        n_rows = len(self._numbers[0].values if self._numbers else codes[0])
        super().__init__((n_rows, space.n_columns), space.dtype, space.metric)

    def gather(self, rows: RowSet, dtype: DType, threads: int) -> Array:
        out, space = np.empty((len(rows), self.n_columns), dtype), self._space

        def gather(some: slice) -> None:
            chosen = as_index(rows[some])
            by_column = np.empty((self.n_columns, some.stop - some.start), dtype)
            for i, (values, missing) in enumerate(self._numbers):
                by_column[i] = values[chosen]
                if missing is not None:
                    by_column[i, missing[chosen]] = space.fills[space.numbers[i]]
                if space.scales is not None:
                    by_column[i] /= space.scales[i]
            for i, codes in enumerate(self._codes, len(self._numbers)):
                by_column[i] = codes[chosen]
            out[some] = by_column.T

        run_tasks(gather, slices(len(rows), max(4096, _VALUES_AT_ONCE // self.n_columns)), threads)
        return out
