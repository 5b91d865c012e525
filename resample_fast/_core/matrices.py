"""Helpers for code that takes dense and sparse matrices alike."""

import numpy as np
from scipy import sparse

from resample_fast._core.types import Array, Matrix, SparseMatrix


def as_dense(matrix: Matrix) -> Array:
    return np.asarray(matrix) if isinstance(matrix, np.ndarray) else matrix.toarray()


def as_csr(matrix: Matrix) -> SparseMatrix:
    """As float64."""
    if not isinstance(matrix, np.ndarray):
        return matrix.astype(np.float64, copy=False)
    places, width = np.flatnonzero(matrix != 0), matrix.shape[1]  # several times faster than SciPy's way
    starts = np.searchsorted(places, np.arange(len(matrix) + 1) * width)
    return sparse.csr_matrix((matrix.take(places).astype(np.float64), places % width, starts), matrix.shape)


def row_norms(matrix: Matrix) -> Array:
    """Squared."""
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix)
    owners = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    with np.errstate(over="ignore"):
        return np.bincount(owners, matrix.data**2, matrix.shape[0]).astype(np.float64, copy=False)


def is_whole(matrix: Matrix) -> bool:
    """Whether it holds only whole numbers."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return bool((values == np.rint(values)).all())
