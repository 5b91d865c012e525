"""The support vectors of scikit-learn's default ``SVC``.

The solver takes libsvm's steps in libsvm's order, so it stops at the same rows. It differs in computing the
similarities: for several likely rows at once, as a matrix product, on threads.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from scipy import sparse

from resample_fast._core.matrices import as_dense, row_norms
from resample_fast._core.threads import one_blas_thread, run_tasks, shares, slices
from resample_fast._core.types import Array, Matrix
from resample_fast.kernels.learn.svm import improve_pairs
from resample_fast.kernels.values import (
    FIRST,
    NEEDS_ROW,
    OPTIMAL,
    SECOND,
    SVM_RUN,
    SVM_TOLERANCE,
    WIDTH,
    Dual,
)

CACHE_BYTES = 200_000_000  # as SVC's
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 16, 1792
_STEPS_BETWEEN_SHRINKS = 1000


class _Similarities:
    """Rows of the RBF kernel's matrix in float32, of which the oldest make way for new ones."""

    def __init__(self, X: Matrix, gamma: float, threads: int) -> None:
        count, is_dense = X.shape[0], isinstance(X, np.ndarray)
        # Threads wake for every few rows, which short rows do not repay.
        self._threads = min(threads, len(shares(count, _ROWS_AT_ONCE + X.shape[1], threads)))
        norms = gamma * row_norms(X)[:, None]
        # With two more columns, the product of two rows is their whole exponent.
        join: Callable[..., Matrix] = np.hstack if is_dense else partial(sparse.hstack, format="csr")
        ones = np.ones((count, 1))
        self._left, right = join([X * (2 * gamma), ones, -norms]), join([X, -norms, ones])
        self._blocks = [
            (some, right[some].T.copy() if is_dense else sparse.csr_matrix(right[some].T))
            for some in slices(count, _COLUMNS_AT_ONCE)
        ]
        room = min(count, max(2 * _ROWS_AT_ONCE, CACHE_BYTES // (4 * count)))
        self.cache, self.slots = np.zeros((room, count), np.float32), np.full(count, -1)
        self._owners, self._next = np.full(room, -1), 0

    def add(self, rows: Array, keep: int) -> None:
        """Compute these rows, which are not held, without dropping the row ``keep``."""
        turn = (self._next + np.arange(min(len(rows) + 1, len(self.cache)))) % len(self.cache)
        places = turn[self._owners[turn] != keep][: len(rows)]
        self._next, dropped = places[-1] + 1, self._owners[places]
        self.slots[dropped[dropped >= 0]] = -1
        self._owners[places], self.slots[rows] = rows, places
        left = self._left[rows]

        def fill(block: tuple[slice, Matrix]) -> None:
            exponents = as_dense(left @ block[1])
            self.cache[places, block[0]] = np.exp(exponents, out=exponents)

        run_tasks(fill, self._blocks, self._threads)


class _Solver:
    def __init__(self, X: Matrix, signs: Array, gamma: float, threads: int) -> None:
        count, rows = len(signs), np.arange(len(signs))
        merits = np.zeros((2, -(-count // WIDTH) * WIDTH))
        bars, tops = np.full(merits.shape, -np.inf, np.float32), np.empty(-(-count // SVM_RUN))
        self._dual = Dual(signs, np.zeros(count), merits, bars, tops, rows, rows.copy())
        (self._slopes, self._gains), self._bars = merits[:, :count], bars[:, :count]
        self._slopes[:], self._has_restarted = signs, False
        self._similarities = _Similarities(X, gamma, threads)
        self._activate(count)

    def solve(self) -> Array:
        """Each row's weight."""
        count, held = len(self._dual.signs), self._similarities
        until_shrink = between_shrinks = min(count, _STEPS_BETWEEN_SHRINKS)
        while True:
            reason, steps, i, j = improve_pairs(self._dual, held.cache, held.slots, until_shrink)
            until_shrink -= steps
            if reason == NEEDS_ROW:
                held.add(self._likely_rows(j), keep=i)
            elif reason != OPTIMAL:
                self._shrink()
                until_shrink = between_shrinks
            elif self._active == count:
                return self._dual.weights
            else:
                self._activate(count)
                until_shrink = 1

    def _likely_rows(self, needed: int) -> Array:
        """That row, and those not held that come next on either side of a pair."""
        rows, is_absent = [np.array([needed])], self._similarities.slots < 0
        is_absent[needed] = False
        floors = (self._slopes - self._bars[SECOND]).min(), 0
        for merits, bars, floor in zip((self._slopes, self._gains), self._bars, floors, strict=True):
            some = np.flatnonzero((bars == 0) & is_absent & (merits > floor))
            if len(some) > _ROWS_AT_ONCE // 2:
                some = some[np.argpartition(merits[some], -_ROWS_AT_ONCE // 2)[-_ROWS_AT_ONCE // 2 :]]
            is_absent[some] = False
            rows.append(some)
        return np.concatenate(rows)

    def _activate(self, count: int) -> None:
        """Let just the first ``count`` rows in ``order`` be chosen."""
        dual, self._active = self._dual, count
        is_below, is_above, is_active = dual.weights < 1, dual.weights > 0, dual.positions < count
        allowed = np.where(dual.signs > 0, (is_below, is_above), (is_above, is_below)) & is_active
        self._bars[:] = np.where(allowed, 0, -np.inf)

    def _shrink(self) -> None:
        """Set aside the rows at a bound that seem sure to stay there. It changes which pairs come next."""
        dual, slopes = self._dual, self._slopes
        highest, lowest = (slopes + self._bars[FIRST]).max(), (slopes - self._bars[SECOND]).min()
        if not self._has_restarted and highest - lowest <= 10 * SVM_TOLERANCE:
            self._has_restarted = True
            self._activate(len(dual.signs))
        is_settled = ((self._bars < 0) & [slopes > highest, slopes < lowest]).any(axis=0)
        leaves = is_settled[dual.order[: self._active]]
        staying = self._active - int(np.count_nonzero(leaves))
        # Each that leaves from the front changes places with the last that stays.
        front, back = np.flatnonzero(leaves[:staying]), staying + np.flatnonzero(~leaves[staying:])[::-1]
        dual.order[front], dual.order[back] = dual.order[back], dual.order[front]
        dual.positions[dual.order] = np.arange(len(dual.order))
        self._activate(staying)


def support_vectors(X: Matrix, codes: Array, threads: int) -> tuple[Array, float]:
    """Their row numbers, grouped by class as in ``SVC.support_``, and the value of ``gamma="scale"``."""
    X = (
        np.ascontiguousarray(X, np.float64)
        if isinstance(X, np.ndarray)
        else sparse.csr_matrix(X, dtype=np.float64)
    )
    variance = X.var() if isinstance(X, np.ndarray) else X.multiply(X).mean() - X.mean() ** 2
    gamma = 1 / (X.shape[1] * variance) if variance else 1.0
    classes, is_support = (
        [np.flatnonzero(codes == code) for code in np.unique(codes)],
        np.zeros(len(codes), bool),
    )
    with one_blas_thread(_ROWS_AT_ONCE * X.shape[0] * X.shape[1]):
        for first, second in combinations(classes, 2):
            rows, signs = np.concatenate([first, second]), np.repeat([1.0, -1.0], [len(first), len(second)])
            is_support[rows] |= _Solver(X[rows], signs, gamma, threads).solve() > 0
    return np.concatenate([rows[is_support[rows]] for rows in classes]), float(gamma)
