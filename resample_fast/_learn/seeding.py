"""Greedy k-means++, with scikit-learn's random draws.

Each step draws a few candidates, in proportion to their squared distance from the centres so far, and keeps
the one that leaves the lowest sum of those distances. Two candidates often tie, so the sums are added up
just as scikit-learn adds them up to 1.9, the last that imbalanced-learn allows: their rounding decides.
"""

import numpy as np
import sklearn
from numpy.random import RandomState

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_csr, row_norms
from resample_fast._core.threads import evenly, run_tasks, shares, slices
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._index.pairs import pair_distances
from resample_fast.kernels.values import Metric

_SMALL_PRODUCT = 1 << 19  # multiply-adds that BLAS does without packing its operands
_LANES = 64
# Before 1.8, scikit-learn's running sum was in float64 for any X.
_RUNNING_SUM_DTYPE = np.float64 if sklearn.__version__.startswith(("1.6.", "1.7.")) else None


class _DenseDistances:
    """A float32 product rules most pairs of a row and a candidate out. The others get the exact distance."""

    def __init__(self, X: Array, trials: int, threads: int) -> None:
        count, columns = X.shape
        self._X, self._threads, self._scale = X, threads, 1 / max(float(X.max()), -float(X.min()), 1e-150)
        size = _LANES * max(1, min(count, _SMALL_PRODUCT // (trials * (columns + 2))) // _LANES)
        # Blocks of rows, column by column. With a norm and a 1, the product of two rows is their distance.
        self._blocks = np.ones((-(-count // size), columns + 2, size), np.float32)
        self._factors = np.ones((count, columns + 2), np.float32)
        # Rounding moves a squared distance by less than this share of its two rows' squared norms.
        margin = (columns + 8) * 2.0**-22
        for block, some in zip(self._blocks, slices(count, size), strict=True):
            scaled = X[some] * np.float64(self._scale)
            norms = row_norms(scaled) * (1 - margin) - 1e-30
            block[:-2, : len(scaled)], block[-2, : len(scaled)] = scaled.T, norms
            self._factors[some, :-2], self._factors[some, -1] = -2 * scaled, norms
        self._bounds = np.empty((len(self._blocks), trials, size), np.float32)
        self._shares = evenly(len(self._blocks), min(threads, len(shares(count, 12 + columns / 4, threads))))

    def lower(self, candidates: Array, nearest: Array, out: Array) -> None:
        """``out[t]`` is each row's distance to its nearest centre, if candidate t becomes one."""
        X, factors, size = self._X, self._factors[candidates], self._blocks.shape[2]
        uses_kernel = kernel_pays("learn.kmeans", 4 * numpy_seconds(out.size))

        def measure(some: slice) -> None:
            bounds = np.matmul(factors, self._blocks[some], out=self._bounds[some, : len(factors)])
            start, stop = some.start * size, min(some.stop * size, len(X))
            if uses_kernel:
                from resample_fast.kernels.learn.kmeans import lower_distances

                marks = np.zeros(size, np.uint8)
                lower_distances(
                    X, candidates, nearest, self._bounds, self._scale**2, some.start, some.stop, marks,
                    marks.view(np.uint64), Metric(X.shape[1]), out,
                )  # fmt: skip
                return
            out[:, start:stop] = nearest[start:stop]
            limits = nearest[start:stop] * np.float64(self._scale**2)
            passing = np.hstack(list(bounds))[:, : stop - start] < limits
            trials, rows = np.divmod(np.flatnonzero(passing), stop - start)
            distances = pair_distances(X, rows + start, X, candidates[trials], Metric(X.shape[1]))
            out[trials, rows + start] = np.minimum(distances, nearest[rows + start])

        run_tasks(measure, self._shares, self._threads)


class _SparseDistances:
    """SciPy adds up a sparse product in one order, so its result can serve as it is."""

    def __init__(self, X: SparseMatrix) -> None:
        self._X = as_csr(X)
        self._by_column, self._norms = self._X.T.tocsr() * -2, row_norms(self._X)

    def lower(self, candidates: Array, nearest: Array, out: Array) -> None:
        distances = (self._X[candidates] @ self._by_column).toarray()
        distances += self._norms[candidates, None]
        distances += self._norms
        np.minimum(np.maximum(distances, 0, out=distances), nearest, out=out)


def _rows_at(nearest: Array, goals: Array, running: Array) -> Array:
    """The first row at which the running sum reaches each goal."""
    if kernel_pays("learn.kmeans", numpy_seconds(2 * len(nearest))):
        from resample_fast.kernels.learn.kmeans import running_sum

        running_sum(nearest, running)
    else:
        np.cumsum(nearest, dtype=running.dtype, out=running)
    # A goal is rounded up, since comparing in float64 would first convert the whole sum.
    narrow = goals.astype(running.dtype, copy=False)
    if narrow is not goals:
        narrow = np.where(narrow < goals, np.nextafter(narrow, np.inf), narrow)
    return running[:-1].searchsorted(narrow)


def choose_seeds(X: Matrix, count: int, generator: RandomState, threads: int) -> Array:
    """The rows at which ``count`` centres start. X holds float32 or float64."""
    n_rows, trials, ones = X.shape[0], 2 + int(np.log(count)), np.ones(X.shape[0], X.dtype)
    distances = _DenseDistances(X, trials, threads) if isinstance(X, np.ndarray) else _SparseDistances(X)
    seeds = np.full(count, generator.choice(n_rows, p=ones / ones.sum()))
    by_trial, nearest = np.empty((trials, n_rows), X.dtype), np.full(n_rows, np.inf, X.dtype)
    distances.lower(seeds[:1], nearest, by_trial[:1])
    best, totals, running = 0, by_trial[:1] @ ones, np.empty(n_rows, _RUNNING_SUM_DTYPE or X.dtype)
    for step, draws in enumerate(generator.uniform(size=(count - 1, trials)), 1):
        nearest[:] = by_trial[best]
        candidates = _rows_at(nearest, draws * totals[best], running)
        distances.lower(candidates, nearest, by_trial)
        totals = by_trial @ ones[:, None]
        best = int(totals.argmin())
        seeds[step] = candidates[best]
    return seeds
