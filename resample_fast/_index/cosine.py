"""The search by angle. Between rows of unit length, the squared distance is twice the cosine distance."""

import numpy as np
from scipy import sparse

from resample_fast._core.matrices import as_csr
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._index.base import Block
from resample_fast._index.pairs import pair_distances
from resample_fast.kernels.values import WIDTH, Metric

# The squares of a tiny row would underflow, so it is multiplied by a power of two first.
_TINY_NORM, _MAGNIFIED = 1e-200, 2.0**600
_MOST_DENSE_LEVELS = 128
_VALUES_AT_ONCE = 1 << 16


class UnitSpace:
    """Scales rows to unit length, with the same bits whether they are dense or sparse, and in any block.

    A row of zeros has no direction, so it gets a last column of its own, at right angles to every other row.
    Categories count as one-hot columns, of the height that gives them their Euclidean weight.
    """

    def __init__(self, points: Block, metric: Metric, threads: int = 1) -> None:
        self._metric, self._threads, self._levels = metric, threads, 0
        if isinstance(points.matrix, np.ndarray) and metric.n_numbers < points.matrix.shape[1]:
            self._levels = (
                int(points.matrix[points.positions, metric.n_numbers :].max()) // WIDTH * WIDTH + WIDTH
            )

    def block(self, rows: Block) -> Block:
        count = len(rows.rows)
        if self._levels:
            rows = Block(self._one_hot(rows.values()), np.arange(count), rows.rows)
        is_dense = isinstance(rows.matrix, np.ndarray)
        matrix = self._dense(rows) if is_dense else _sparse_units(as_csr(rows.values()))
        return Block(matrix, np.arange(count), rows.rows)

    def _one_hot(self, values: Array) -> Matrix:
        n_numbers, levels = self._metric.n_numbers, self._levels
        codes = values[:, n_numbers:].astype(np.int64)
        # Levels that no point has share a few spare columns, each in the lane that it would have had.
        codes = np.where(codes < levels, codes, levels + codes % WIDTH)
        count, n_categories = codes.shape
        columns = (codes * n_categories + np.arange(n_categories)).ravel()
        heights, starts = (
            np.full(codes.size, (self._metric.penalty / 2) ** 0.5),
            np.arange(count + 1) * n_categories,
        )
        hot = sparse.csr_matrix((heights, columns, starts), (count, (levels + WIDTH) * n_categories))
        if levels * n_categories <= _MOST_DENSE_LEVELS:
            return np.hstack([values[:, :n_numbers], hot.toarray()])
        return sparse.hstack([as_csr(values[:, :n_numbers]), hot], "csr").sorted_indices()

    def _dense(self, rows: Block) -> Array:
        count, columns = len(rows.rows), rows.matrix.shape[1]
        out = np.empty((count, columns + 1))

        def scale(share: slice) -> None:
            for some in slices(share.stop - share.start, max(1, _VALUES_AT_ONCE // columns)):
                own = out[share][some]
                own[:, :columns], own[:, columns] = rows.matrix[rows.positions[share][some]], 0
                norms = _squared_norms(own)
                if len(tiny := np.flatnonzero(norms < _TINY_NORM)):
                    own[tiny] *= _MAGNIFIED
                    own[tiny, columns] = ~own[tiny].any(axis=1)
                    norms[tiny] = _squared_norms(own[tiny])
                own /= np.sqrt(norms)[:, None]

        run_tasks(scale, shares(count, 2 * columns, self._threads), self._threads)
        return out


def _squared_norms(matrix: Matrix) -> Array:
    count, columns = matrix.shape
    origin = np.zeros((1, columns)) if isinstance(matrix, np.ndarray) else sparse.csr_matrix((1, columns))
    return pair_distances(matrix, np.arange(count), origin, np.zeros(count, np.int64), Metric(columns))


def _sparse_units(matrix: SparseMatrix) -> SparseMatrix:
    norms = _squared_norms(matrix)
    units = sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (len(norms), matrix.shape[1] + 1))
    if (is_tiny := norms < _TINY_NORM).any():
        units.data = units.data * np.where(is_tiny, _MAGNIFIED, 1.0).repeat(np.diff(units.indptr))
        empty = np.flatnonzero(_squared_norms(units) == 0)
        places = empty, np.full(len(empty), matrix.shape[1])
        units = units + sparse.csr_matrix((np.ones(len(empty)), places), units.shape)
        norms = _squared_norms(units)
    units.data = units.data / np.sqrt(norms).repeat(np.diff(units.indptr))
    return units
