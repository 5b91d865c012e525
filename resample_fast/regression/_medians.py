"""Each row's median distance to the other rows of a set.

SMOGN mostly asks only whether that median exceeds some radius. Counting the rows within the radius settles
that, and can be done in float32 with a bound on its error. The median itself is found only where that fails.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import euclidean_distances, paired_euclidean_distances

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.threads import one_blas_thread, run_tasks, slices
from resample_fast._core.types import Array, Matrix

_QUERIES, _POINTS = 96, 1024  # a block of products that stays in the cache
_PAIRS_AT_ONCE = 1 << 20
_FEW_ROWS = 300


class MedianDistances:
    def __init__(self, points: Matrix, threads: int) -> None:
        self._points, self._threads = points.astype(np.float64), threads

    def between(self, rows: Array, others: Array) -> Array:
        """From each row to each in its row of ``others``."""
        own = self._points[rows]
        return np.column_stack([paired_euclidean_distances(own, self._points[column]) for column in others.T])

    def exact(self, rows: Array) -> Array:
        count = self._points.shape[0]
        # A row's distance to itself comes first, so the middle of the others lies one place later.
        middle = [1 + (count - 2) // 2, 1 + (count - 1) // 2]
        measure = euclidean_distances if sparse.issparse(self._points) else cdist

        def medians(some: slice) -> Array:
            return np.partition(measure(self._points[rows[some]], self._points), middle)[:, middle].mean(
                axis=1
            )

        found = run_tasks(medians, slices(len(rows), max(1, _PAIRS_AT_ONCE // count)), self._threads)
        return np.concatenate([np.empty(0), *found])

    def exceed(self, rows: Array, radii: Array) -> Array:
        """Whether each row's median is above each in its row of ``radii``."""
        others = self._points.shape[0] - 1
        exceeds, is_open = np.zeros(radii.shape, bool), np.ones(len(rows), bool)
        if others >= _FEW_ROWS and not sparse.issparse(self._points):
            at_least, at_most = self._counts_within(rows, radii)
            exceeds = at_most - 1 <= (others - 1) // 2
            is_open = ~(exceeds | (at_least - 1 > others // 2)).all(axis=1)
        exceeds[is_open] = self.exact(rows[is_open])[:, None] > radii[is_open]
        return exceeds

    def _counts_within(self, rows: Array, radii: Array) -> tuple[Array, Array]:
        """Bounds on how many points lie within each radius, the row itself among them."""
        points = self._points - np.median(self._points[:: 1 + len(self._points) // 1000], axis=0)
        scale = np.abs(points).max() or 1.0
        points, squared = points / scale, np.square(radii / scale)
        norms = np.einsum("ij,ij->i", points, points)
        # Rounding moves a pair's squared distance by less than the sum of its two rows' errors.
        errors = (points.shape[1] + 8) * 2.0**-22 * norms + 1e-30
        left = np.column_stack([-2 * points[rows], np.ones(len(rows))]).astype(np.float32)
        right = np.column_stack([points, norms - errors]).astype(np.float32)
        blocks = [
            (right[some].T.copy(), (2 * errors[some]).astype(np.float32))
            for some in slices(len(right), _POINTS)
        ]
        slack = errors[rows, None] + 2.0**-22 * squared
        with np.errstate(over="ignore"):
            limits = np.stack(
                [squared - norms[rows, None] + sign * slack for sign in (-1, 1)], axis=2
            ).astype(np.float32)
        counts = np.zeros(limits.shape, np.int64)
        if kernel_pays("learn.counts", numpy_seconds(limits.size * len(points))):
            from resample_fast.kernels.learn.counts import add_counts
        else:
            add_counts = _add_counts

        def count(some: slice) -> None:
            for block, margins in blocks:
                add_counts(left[some] @ block, margins, limits[some], counts[some])

        with one_blas_thread(len(left) * right.size):
            run_tasks(count, slices(len(rows), _QUERIES), self._threads)
        return counts[..., 0], counts[..., 1]


def _add_counts(lowest: Array, margins: Array, limits: Array, counts: Array) -> None:
    counts[..., 0] += ((lowest + margins)[:, None] < limits[..., :1]).sum(axis=2)
    counts[..., 1] += (lowest[:, None] <= limits[..., 1:]).sum(axis=2)
