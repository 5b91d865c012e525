"""The exact squared distance of given pairs of rows, by a kernel or, with the same bits, by NumPy."""

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.costs import BUSY_SHARE
from resample_fast._core.matrices import as_csr
from resample_fast._core.threads import slices
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._index.base import Block, absorb, empty_lists, part_of
from resample_fast._write.sparse import as_kernel_csr
from resample_fast.kernels.values import WIDTH, Metric, NeighborLists, as_floats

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


def offer_passing(
    queries: Block, points: Block, passing: Array, metric: Metric, sign: float, lists: NeighborLists
) -> None:
    """Measure the pairs that are set in ``passing``, and merge them into the queries' lists."""
    count = np.count_nonzero(passing)
    is_busy = isinstance(points.matrix, np.ndarray) and count > passing.size // BUSY_SHARE
    if is_busy and kernel_pays("search.distance", numpy_seconds(count * (3 * points.matrix.shape[1] + 50))):
        from resample_fast.kernels.search.distance import measure_passing

        found = empty_lists(len(passing), int(passing.sum(axis=1, dtype=np.uint32).max()))
        places = np.empty(passing.shape[1] + 1, np.int64)
        most = measure_passing(
            queries.for_kernel(), points.for_kernel(), passing, metric, sign, lists, places, found
        )
        absorb(lists, part_of(found, np.s_[:, :most]))
        return
    owners, places = np.divmod(np.flatnonzero(passing), passing.shape[1])
    is_other = points.rows[places] != queries.rows[owners]
    owners, places = owners[is_other], places[is_other]
    distances = pair_distances(
        queries.matrix, queries.positions[owners], points.matrix, points.positions[places], metric
    )
    merge_pairs(lists, owners, sign * distances, points.rows[places])


def merge_pairs(lists: NeighborLists, owners: Array, distances: Array, rows: Array) -> None:
    """Offer entry i to the list ``owners[i]``. The owners ascend."""
    radii, last_rows = lists.distances[:, -1][owners], lists.rows[:, -1][owners]
    enters = (distances < radii) | ((distances == radii) & (rows < last_rows))
    owners, distances, rows = owners[enters], distances[enters], rows[enters]
    counts = np.bincount(owners, minlength=len(lists.rows))
    # The few queries with many entries go apart, so that the others' rows need not be as long.
    is_long = counts > 2 * lists.rows.shape[1] + 8
    for chosen in (~is_long & (counts > 0), is_long):
        if len(which := np.flatnonzero(chosen)):
            own, width = chosen[owners], counts[which].max()
            found, is_filled = empty_lists(len(which), width), np.arange(width) < counts[which, None]
            found.distances[is_filled], found.rows[is_filled] = distances[own], rows[own]
            merged = part_of(lists, which)
            absorb(merged, found)
            lists.distances[which], lists.rows[which] = merged


def _dense_distances(A: Array, B: Array, metric: Metric) -> Array:
    assert metric.group == 1, "only the tree measures groups of columns"
    n_numbers = metric.n_numbers
    gaps = np.zeros((len(A), -(-n_numbers // WIDTH) * WIDTH))
    np.subtract(A[:, :n_numbers], B[:, :n_numbers], out=gaps[:, :n_numbers], dtype=np.float64)
    # NumPy adds along an outer axis in order. Only along the innermost does it add in pairs.
    distances = _fold(np.square(gaps, out=gaps).reshape(len(A), gaps.shape[1] // WIDTH, WIDTH).sum(axis=1))
    if n_numbers < A.shape[1]:
        distances += metric.penalty * np.count_nonzero(A[:, n_numbers:] != B[:, n_numbers:], axis=1)
    return distances


def _sparse_distances(A: SparseMatrix, B: SparseMatrix, metric: Metric) -> Array:
    gaps = A - B
    lanes = np.repeat(np.arange(A.shape[0]) * WIDTH, np.diff(gaps.indptr)) + gaps.indices % WIDTH
    return _fold(np.bincount(lanes, gaps.data**2, A.shape[0] * WIDTH).reshape(-1, WIDTH))


def _fold(lanes: Array) -> Array:
    """Add up each row's lanes by halves, as the kernels do."""
    lanes = lanes.T
    while half := len(lanes) // 2:
        lanes = lanes[:half] + lanes[half:]
    return lanes[0]
