"""Each row's nearest centre, kept up to date as k-means moves the centres.

A centre's *score* for a row is their squared distance less the row's squared norm. A round scores only the
centres that moved, in float32. The rows that this leaves in doubt are then scored against every centre, as
scikit-learn scores them, since its rounding decides their ties.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_dense, row_norms
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array, Matrix

_SCORES_AT_ONCE, _FEWEST_ROWS, _MOST_ROWS = 1 << 16, 128, 2048
_LARGEST_IN_FLOAT32 = 1e30  # of a squared norm, with room for any score
_MOST_MOVED = 0.8  # Beyond this share, scoring every centre costs less than the doubts that it spares.


class _Ranking(NamedTuple):
    best: Array
    labels: Array
    runner_up: Array  # no other centre's score is lower

    @classmethod
    def blank(cls, count: int, dtype: np.dtype) -> "_Ranking":
        return cls(np.full(count, np.inf, dtype), np.zeros(count, np.int32), np.full(count, np.inf, dtype))


class Assignment:
    def __init__(self, X: Matrix, threads: int) -> None:
        self._X, self._threads, norms, dtype, self._error = X, threads, row_norms(X), X.dtype, 0.0
        if isinstance(X, np.ndarray) and dtype == np.float64 and norms.max() < _LARGEST_IN_FLOAT32:
            dtype, self._error = np.dtype(np.float32), (X.shape[1] + 4) * 2.0**-22
        self._rough, self._ranking = _with_ones(X, dtype), _Ranking.blank(X.shape[0], dtype)
        # A centre near enough to compete has a norm of at most the row's plus their distance.
        self._margins = (self._error * 5 * norms + 1e-30).astype(dtype)
        self.labels = self._ranking.labels

    def follow(self, centres: Matrix, has_moved: Array) -> None:
        best, labels, runner_up = self._ranking
        moved = np.flatnonzero(has_moved)
        if len(moved) > _MOST_MOVED * len(has_moved):
            moved, best[:], runner_up[:] = np.arange(len(has_moved)), np.inf, np.inf
        else:
            best[has_moved.take(labels)] = np.inf
        self._offer(self._rough, centres, moved, self._ranking)
        if len(doubtful := np.flatnonzero(runner_up - best <= self._margins + self._error * best)):
            # BLAS would round a small product in another way, so it is filled up with repeats.
            doubtful = np.resize(doubtful, -(-len(doubtful) // _FEWEST_ROWS) * _FEWEST_ROWS)
            decided = _Ranking.blank(len(doubtful), self._X.dtype)
            self._offer(
                _with_ones(self._X[doubtful], self._X.dtype), centres, np.arange(len(has_moved)), decided
            )
            best[doubtful], labels[doubtful], runner_up[doubtful] = decided

    def _offer(self, X: Matrix, centres: Matrix, among: Array, ranking: _Ranking) -> None:
        count, chosen, is_dense = X.shape[0], centres[among], isinstance(X, np.ndarray)
        if not len(among):
            return
        norms, among = row_norms(chosen).astype(X.dtype), among.astype(np.int32)
        if is_dense:
            factors = np.concatenate([-2 * chosen, norms[:, None]], axis=1, dtype=X.dtype)
        else:
            factors = as_dense(sparse.csr_matrix(-2 * chosen.T))
        if is_dense and kernel_pays("learn.kmeans", numpy_seconds(count * (50 + 3 * len(among)))):
            from resample_fast.kernels.learn.kmeans import absorb_scores
        else:
            absorb_scores = _absorb_scores
        # The blocks do not depend on the threads, so neither does the rounding.
        size = min(max(1, _SCORES_AT_ONCE // len(among) // _FEWEST_ROWS) * _FEWEST_ROWS, _MOST_ROWS)
        blocks = slices(count, size)

        def search(share: slice) -> None:
            for some in blocks[share]:
                scores = factors @ X[some].T if is_dense else (X[some] @ factors + norms).T
                absorb_scores(scores, among, *(values[some] for values in ranking))

        cost = size * (len(among) + 8) * (X.size / count + 8) / 128
        run_tasks(search, shares(len(blocks), cost, self._threads), self._threads)


def _with_ones(X: Matrix, dtype: np.dtype) -> Matrix:
    """With a column of ones, the product of a dense row and a centre is their whole score."""
    return np.hstack([X, np.ones((len(X), 1))], dtype=dtype) if isinstance(X, np.ndarray) else X


def _absorb_scores(scores: Array, centres: Array, best: Array, labels: Array, runner_up: Array) -> None:
    places = scores.argmin(axis=0), np.arange(len(best))
    lowest, scores[places] = scores[places], np.inf
    np.minimum(runner_up, np.minimum(scores.min(axis=0), np.maximum(lowest, best)), out=runner_up)
    np.copyto(labels, centres[places[0]], where=lowest < best)
    np.minimum(best, lowest, out=best)
