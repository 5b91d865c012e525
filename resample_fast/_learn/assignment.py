"""Each row's nearest centre, kept up to date as k-means moves the centres.

A centre's *score* for a row is their squared distance less the row's squared norm. A round scores only the
centres that moved, in float32. The rows that this leaves in doubt are scored against every centre. Those
that are still in doubt are scored as scikit-learn scores them, since its rounding decides their ties.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.matrices import as_dense, row_norms
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array, Matrix

_SCORES_AT_ONCE, _FEWEST_ROWS, _MOST_ROWS = 1 << 16, 128, 2048
_CHUNK = 256  # the rows that scikit-learn scores at a time
_LARGEST_IN_FLOAT32 = 1e30  # of a squared norm, with room for any score
_MOST_IN_DOUBT = 0.2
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
        self._X, self._threads, self._norms = X, threads, row_norms(X)
        fits = isinstance(X, np.ndarray) and self._norms.max() < _LARGEST_IN_FLOAT32
        self._start(np.dtype(np.float32) if fits else X.dtype)

    def _start(self, dtype: np.dtype) -> None:
        X, self._rough, self._error = self._X, self._X, 0.0
        if isinstance(X, np.ndarray):
            # With a column of ones, the product of a row and a centre is their whole score.
            self._rough = np.hstack([X, np.ones((len(X), 1))], dtype=dtype)
            self._error = 2 * (X.shape[1] + 4) * float(np.finfo(dtype).eps)
        # A centre near enough to compete has a norm of at most the row's plus their distance.
        self._margins = (self._error * 5 * self._norms + 1e-30).astype(dtype)
        self._ranking = _Ranking.blank(X.shape[0], dtype)

    @property
    def labels(self) -> Array:
        return self._ranking.labels

    def follow(self, centres: Matrix, has_moved: Array) -> None:
        best, labels, runner_up = self._ranking
        moved, every = np.flatnonzero(has_moved), np.arange(len(has_moved))
        if len(moved) > _MOST_MOVED * len(every):
            moved, best[:], runner_up[:] = every, np.inf, np.inf
        else:
            best[has_moved.take(labels)] = np.inf
        self._offer(self._rough, centres, moved, self._ranking)
        if len(moved) < len(every) and len(rows := self._in_doubt()):
            fresh = _Ranking.blank(len(rows), best.dtype)
            self._offer(self._rough[rows], centres, every, fresh)
            best[rows], labels[rows], runner_up[rows] = fresh
        if not self._error or not len(rows := self._in_doubt()):
            return
        if len(rows) > _MOST_IN_DOUBT * len(labels) and best.dtype != self._X.dtype:
            self._start(self._X.dtype)  # The rows lie too close together, beside their norms, for float32.
            self.follow(centres, np.ones_like(has_moved))
            return
        labels[rows] = _nearest_in_chunks(self._X, rows, centres, self._threads)
        runner_up[rows] = best[rows]  # which keeps them in doubt

    def _in_doubt(self) -> Array:
        best, _, runner_up = self._ranking
        return np.flatnonzero(runner_up - best <= self._margins + self._error * best)

    def _offer(self, X: Matrix, centres: Matrix, among: Array, ranking: _Ranking) -> None:
        if not len(among):
            return
        count, chosen, is_dense = X.shape[0], centres[among], isinstance(X, np.ndarray)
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


def _nearest_in_chunks(X: Array, rows: Array, centres: Array, threads: int) -> Array:
    """In products of scikit-learn's shape, since BLAS would round another shape in another way."""
    norms, factors = row_norms(centres), -2 * centres
    chunks = np.resize(rows, (-(-len(rows) // _CHUNK), _CHUNK))

    def nearest(some: slice) -> list[Array]:
        return [
            np.add(scores := X[chunk] @ factors.T, norms, out=scores).argmin(axis=1) for chunk in chunks[some]
        ]

    found = run_tasks(nearest, shares(len(chunks), _CHUNK * centres.size / 16, threads), threads)
    return np.concatenate(found, axis=None)[: len(rows)]


def _absorb_scores(scores: Array, centres: Array, best: Array, labels: Array, runner_up: Array) -> None:
    places = scores.argmin(axis=0), np.arange(len(best))
    lowest, scores[places] = scores[places], np.inf
    np.minimum(runner_up, np.minimum(scores.min(axis=0), np.maximum(lowest, best)), out=runner_up)
    np.copyto(labels, centres[places[0]], where=lowest < best)
    np.minimum(best, lowest, out=best)
