"""Greedy k-means++, with scikit-learn's random draws.

Each step draws a few candidates, in proportion to their squared distance from the centres so far, and keeps
the one that lowers the sum of those distances most.
"""

import numpy as np
from numpy.random import RandomState

from resample_fast._core.matrices import row_norms
from resample_fast._core.threads import slices
from resample_fast._core.types import Array, Matrix, SparseMatrix
from resample_fast._index.pairs import pair_distances
from resample_fast.kernels.values import Metric

_RUN = 256  # rows whose distances are summed together, so that a draw need not add up all of them
_SMALL_PRODUCT = 1 << 19  # multiply-adds that BLAS does without packing its operands

# Where a candidate may be nearer to a row than the row's centre is: the places of both, and the distance.
Pairs = tuple[Array, Array, Array]


class _DenseGains:
    """A float32 product rules most pairs out, and the others get the exact distance."""

    def __init__(self, X: Array, trials: int) -> None:
        self._X, self._metric = X, Metric(X.shape[1])
        self._scale = 1 / (max(X.max(), -X.min()) or 1.0)
        norms = np.einsum("ij,ij->i", X, X) * self._scale**2
        self._margin = (X.shape[1] + 8) * 2.0**-22
        self._norms = norms * (1 - self._margin) - 1e-30
        size = max(_RUN, _SMALL_PRODUCT // (trials * (X.shape[1] + 1)) // _RUN * _RUN)
        self._size = size = min(size, len(X))
        # Blocks of rows, column by column. The last entry of a row is its norm less its distance so far.
        self._blocks = np.zeros((-(-len(X) // size), X.shape[1] + 1, size), np.float32)
        self._blocks[:, -1] = np.inf
        for block, some in zip(self._blocks, slices(len(X), size), strict=True):
            block[:-1, : some.stop - some.start] = X[some].T * self._scale

    def to(self, row: int) -> Array:
        rows = np.arange(len(self._X))
        return pair_distances(self._X, rows, self._X, np.full(len(rows), row), self._metric)

    def note(self, rows: Array, distances: Array) -> None:
        widened = distances * (self._scale**2 * (1 + self._margin))
        self._blocks[rows // self._size, -1, rows % self._size] = self._norms[rows] - widened

    def pairs(self, candidates: Array) -> Pairs:
        left = np.ones((len(candidates), self._blocks.shape[1]), np.float32)
        left[:, :-1] = self._X[candidates] * (-2 * self._scale)
        with np.errstate(invalid="ignore"):  # BLAS may multiply the padding by zero.
            passing = np.flatnonzero(left @ self._blocks < -self._norms[candidates, None].astype(np.float32))
        lines, places = np.divmod(passing, self._size)
        blocks, trials = np.divmod(lines, len(candidates))
        rows = blocks * self._size + places
        return trials, rows, pair_distances(self._X, rows, self._X, candidates[trials], self._metric)


class _SparseGains:
    """SciPy adds up a sparse product in one order, so its result can serve as it is."""

    def __init__(self, X: SparseMatrix) -> None:
        self._X, self._by_column, self._norms = X, X.T.tocsr(), row_norms(X)
        self._so_far = np.empty(X.shape[0])

    def _distances(self, rows: Array) -> Array:
        products = (self._X[rows] @ self._by_column).toarray()
        return np.maximum(-2 * products + self._norms[rows, None] + self._norms, 0)

    def to(self, row: int) -> Array:
        return self._distances(np.array([row]))[0]

    def note(self, rows: Array, distances: Array) -> None:
        self._so_far[rows] = distances

    def pairs(self, candidates: Array) -> Pairs:
        distances = self._distances(candidates)
        trials, rows = np.nonzero(distances < self._so_far)
        return trials, rows, distances[trials, rows]


def choose_seeds(X: Matrix, count: int, generator: RandomState) -> Array:
    """The rows at which ``count`` centres start. X holds float64."""
    n_rows, trials = X.shape[0], 2 + int(np.log(count))
    gains = _DenseGains(X, trials) if isinstance(X, np.ndarray) else _SparseGains(X)
    seeds = np.full(count, generator.choice(n_rows, p=np.full(n_rows, 1 / n_rows)))
    runs = np.zeros((-(-n_rows // _RUN), _RUN))
    nearest = runs.reshape(-1)[:n_rows]
    nearest[:] = gains.to(seeds[0])
    gains.note(np.arange(n_rows), nearest)
    for step, draws in enumerate(generator.uniform(size=(count - 1, trials)), 1):
        candidates = np.minimum(_draw(runs, draws), n_rows - 1)
        trial, rows, distances = gains.pairs(candidates)
        best = np.bincount(trial, np.maximum(nearest[rows] - distances, 0), trials).argmax()
        is_won = (trial == best) & (distances < nearest[rows])
        nearest[rows[is_won]], seeds[step] = distances[is_won], candidates[best]
        gains.note(rows[is_won], distances[is_won])
    return seeds


def _draw(runs: Array, draws: Array) -> Array:
    """The first row at which the running sum reaches each of these shares of the whole."""
    sums = runs.sum(axis=1)
    ends = np.cumsum(sums)
    goals = draws * ends[-1]
    chosen = np.searchsorted(ends, goals)
    within = (np.cumsum(runs[chosen], axis=1) < (goals - (ends - sums)[chosen])[:, None]).sum(axis=1)
    return chosen * _RUN + within
