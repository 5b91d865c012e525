"""A row in the middle of a block. Filters measure from it, so that an offset costs them no digits."""

import numpy as np
from scipy import sparse

from resample_fast._core.matrices import as_csr
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._index.base import Block
from resample_fast.kernels.values import Metric

_SAMPLED_ROWS = 9


def middle_values(sample: Array) -> Array:
    """Each column's median, but always one of its own values, so that whole numbers stay whole around it."""
    return np.sort(sample, axis=0)[len(sample) // 2]


def centre_of(points: Block, metric: Metric) -> Matrix:
    if isinstance(points.matrix, np.ndarray):
        return middle_values(points.sample(_SAMPLED_ROWS)[:, : metric.n_numbers])
    return sparse_centre(points)


def sparse_centre(points: Block) -> SparseMatrix:
    """One row, with a value in the columns whose values all lie far from zero, as timestamps do."""
    sample = as_csr(points.sample(_SAMPLED_ROWS))
    columns, counts = np.unique(sample.indices, return_counts=True)
    columns = columns[2 * counts > sample.shape[0]]
    if len(columns) == 0:
        return sparse.csr_matrix((1, sample.shape[1]))
    values = sample[:, columns].toarray()
    middle = middle_values(values)
    is_far = np.abs(middle) > 100 * middle_values(np.abs(values - middle))
    return sparse.csr_matrix((middle[is_far], columns[is_far], [0, is_far.sum()]), (1, sample.shape[1]))


def moved(matrix: SparseMatrix, centre: SparseMatrix) -> SparseMatrix:
    """Each row less the centre; the matrix itself, if that is all zeros."""
    return matrix - centre[np.zeros(matrix.shape[0], int)] if centre.nnz else matrix
