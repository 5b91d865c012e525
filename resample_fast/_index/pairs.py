"""The exact squared distance of given pairs of rows, by a kernel or, with the same bits, by NumPy."""

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_csr
from resample_fast._core.threads import slices
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._write.sparse import as_kernel_csr
from resample_fast.kernels.values import WIDTH, Metric, as_floats

_VALUES_AT_ONCE = 1 << 16


def pair_distances(A: Matrix, a: Array, B: Matrix, b: Array, metric: Metric) -> Array:
    """The distance from ``A[a[i]]`` to ``B[b[i]]`` for each i."""
    out = np.empty(len(a))
    if isinstance(A, np.ndarray):
        width = A.shape[1] + WIDTH
        if kernel_pays("search.distance", numpy_seconds(3 * len(a) * width)):
            from resample_fast.kernels.search import distance

            distance.pair_distances(as_floats(A), a, as_floats(B), b, metric, out)
            return out
        measure = _dense_distances
    else:
        A, B = as_csr(A), as_csr(B)
        width = A.nnz // A.shape[0] + B.nnz // B.shape[0] + WIDTH
        if kernel_pays("search.sparse", numpy_seconds(12 * len(a) * width)):
            from resample_fast.kernels.search.sparse import sparse_pair_distances

            sparse_pair_distances(as_kernel_csr(A), a, as_kernel_csr(B), b, np.empty((1, WIDTH)), out)
            return out
        measure = _sparse_distances
    with np.errstate(over="ignore"):
        for some in slices(len(a), max(1, _VALUES_AT_ONCE // width)):
            out[some] = measure(A[a[some]], B[b[some]], metric)
    return out


def _dense_distances(A: Array, B: Array, metric: Metric) -> Array:
    n_numbers = metric.n_numbers
    gaps = np.zeros((len(A), -(-n_numbers // WIDTH) * WIDTH))
    np.subtract(A[:, :n_numbers], B[:, :n_numbers], out=gaps[:, :n_numbers], dtype=np.float64)
    if metric.group > 1:
        apart = _sum_in_order(np.abs(gaps[:, :n_numbers]).reshape(len(A), -1, metric.group))
        return _sum_in_order(apart * apart)
    # NumPy adds along an outer axis in order. Only along the innermost does it add in pairs.
    distances = _fold(np.square(gaps, out=gaps).reshape(len(A), gaps.shape[1] // WIDTH, WIDTH).sum(axis=1))
    if n_numbers < A.shape[1]:
        distances += metric.penalty * np.count_nonzero(A[:, n_numbers:] != B[:, n_numbers:], axis=1)
    return distances


def _sparse_distances(A: SparseMatrix, B: SparseMatrix, metric: Metric) -> Array:
    gaps = A - B
    lanes = np.repeat(np.arange(A.shape[0]) * WIDTH, np.diff(gaps.indptr)) + gaps.indices % WIDTH
    return _fold(np.bincount(lanes, gaps.data**2, A.shape[0] * WIDTH).reshape(-1, WIDTH))


def _sum_in_order(values: Array) -> Array:
    return values.cumsum(axis=-1)[..., -1]


def _fold(lanes: Array) -> Array:
    """Add up each row's lanes by halves, as the kernels do."""
    lanes = lanes.T
    while half := len(lanes) // 2:
        lanes = lanes[:half] + lanes[half:]
    return lanes[0]
