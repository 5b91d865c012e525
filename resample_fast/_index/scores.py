"""Lower bounds on distances from a matrix product, with an error bound for each pair.

A pair's *score* is ``sign * (|p|^2 / 2 - q.p)``, plus half the penalty of each differing category. Twice the
score plus ``sign * |q|^2`` would be the signed, squared distance, but for rounding. That rounding is at most
``error * (|q|^2 + |p|^2)``, so an outlier loosens the bounds of its own pairs only. Each norm is lowered by
its share of the error, which makes the sum a true lower bound.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from resample_fast._core.matrices import as_csr, is_whole, row_norms
from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array, Matrix
from resample_fast._index.base import Block, Settings, middle_values
from resample_fast.kernels.values import Metric

# Products are summed in runs of this many columns, so that the error does not grow with the width.
_RUN = 512
_VALUES_AT_ONCE = 1 << 16
_CENTRE_ROWS = 9
# Under this norm, float64 holds a score of whole numbers exactly, with room for a fraction that breaks ties.
_EXACT_NORM = 2.0**26


class Centred(NamedTuple):
    """Rows as the product takes them."""

    numbers: Matrix
    codes: Array  # a row for each category
    norms: Array  # squared, in float64

    def part(self, some: slice | Array) -> "Centred":
        return Centred(self.numbers[some], self.codes[:, some], self.norms[some])


class Scorer:
    """Scores queries against one block of points, in float32 or float64."""

    def __init__(self, points: Block, metric: Metric, settings: Settings, dtype: type[np.floating]) -> None:
        self.dtype, self._block, self._metric, self._sign = dtype, points, metric, settings.sign
        columns, limits = metric.n_numbers, np.finfo(dtype)
        if isinstance(points.matrix, np.ndarray):
            self._centre = middle_values(points.sample(_CENTRE_ROWS)[:, :columns])
        else:
            columns = points.matrix.shape[1]
        # float64 must also cover the rounding of the exact distance, which adds all columns up in one run.
        additions = min(columns, _RUN) + columns // _RUN if dtype == np.float32 else 2 * columns
        self._error = (additions + 16) * float(limits.eps)
        self._underflow = (columns + 16) * 16 * float(limits.smallest_normal)
        self._largest_norm = float(limits.max) / 1e6
        self._all_penalties = metric.penalty * (points.matrix.shape[1] - columns)
        self.points = self._centred(points, settings.threads)
        self._half_norms = self._cast(0.5 * (self._sign - self._error) * self.points.norms)

    def _cast(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return values.astype(self.dtype)

    def _centred(self, rows: Block, threads: int = 1) -> Centred:
        count, n_numbers = len(rows.rows), self._metric.n_numbers
        if not isinstance(rows.matrix, np.ndarray):
            matrix = as_csr(rows.values())
            return Centred(matrix, np.empty((0, count)), row_norms(matrix))
        numbers, norms = np.empty((count, n_numbers), self.dtype), np.zeros(count)
        exact_enough = np.result_type(self.dtype, rows.matrix.dtype, self._centre.dtype)

        def centre(some: slice) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                own, values = numbers[some], rows.matrix[rows.positions[some], :n_numbers]
                np.subtract(values, self._centre, out=own, dtype=exact_enough)
                runs = n_numbers // _RUN
                whole, rest = own[:, : runs * _RUN].reshape(len(own), runs, _RUN), own[:, runs * _RUN :]
                norms[some] = np.vecdot(whole, whole).sum(axis=1, dtype=np.float64) + np.vecdot(rest, rest)

        run_tasks(centre, slices(count, max(1, _VALUES_AT_ONCE // (n_numbers + 1))), threads)
        return Centred(
            numbers, np.ascontiguousarray(rows.matrix[rows.positions, n_numbers:].T, np.int32), norms
        )

    def read(self, queries: Block) -> Centred:
        """Queries that are among the points need not be centred again."""
        held = self._block.positions
        if queries.matrix is self._block.matrix:
            places = np.searchsorted(held, queries.positions).clip(max=len(held) - 1)
            if np.array_equal(held[places], queries.positions):
                is_run = (np.diff(places) == 1).all()
                return self.points.part(slice(places[0], places[-1] + 1) if is_run else places)
        return self._centred(queries)

    def may_overflow(self, queries: Centred) -> bool:
        return not queries.norms.max() + self._largest + self._all_penalties < self._largest_norm

    @cached_property
    def _largest(self) -> float:
        return float(self.points.norms.max())

    @cached_property
    def _has_whole_points(self) -> bool:
        return self.dtype == np.float64 and self._is_whole(self.points)

    def _is_whole(self, rows: Centred) -> bool:
        fits = rows.norms.max() + self._all_penalties < _EXACT_NORM
        return bool(fits and self._metric.penalty % 1 == 0 and is_whole(rows.numbers))

    def is_exact(self, queries: Centred) -> bool:
        """Whether nothing is rounded, so that equal scores are true ties."""
        return self._has_whole_points and self._is_whole(queries)

    def scores(self, queries: Centred, some: slice, is_exact: bool) -> Array:
        """Against the points ``some``. Exact scores get a fraction that orders ties by row number."""
        points, half_norms = self.points.part(some), self._half_norms[some]
        if is_exact:
            half_norms = 0.5 * self._sign * points.norms + np.arange(len(half_norms)) * 2.0**-24
        scores = _products(queries.numbers, points.numbers)
        if self._sign > 0:
            np.subtract(half_norms, scores, out=scores)
        else:
            scores += half_norms
        if len(points.codes):
            unequal = np.zeros(scores.shape, np.min_scalar_type(len(points.codes)))
            for own, others in zip(queries.codes, points.codes, strict=True):
                unequal += (own[:, None] != others).view(np.uint8)
            scores += unequal * self.dtype(0.5 * self._sign * self._metric.penalty)
        return scores

    def limits(self, queries: Centred, kth_scores: Array, radii: Array, is_exact: bool) -> Array:
        """The highest score with which a point may still enter each query's list.

        It must be within the list's signed radius, and as near as the points up to ``kth_scores`` may be.
        """
        sign, error = self._sign, self._error
        if is_exact:
            return np.minimum(kth_scores, 0.5 * (radii - sign * queries.norms) + 0.25)
        sizes = queries.norms + self._all_penalties
        own_parts = sign * queries.norms - error * sizes - self._underflow
        # The upper bound needs no point's norm, since |p|^2 is at most 2 |q|^2 + 2 |q - p|^2.
        reaches = (2.0 * kth_scores + own_parts + 6 * error * sizes + 2 * self._underflow) / (
            1 - 4 * error * sign
        )
        return np.nextafter(self._cast(0.5 * (np.minimum(radii, reaches) - own_parts)), np.inf)


def _products(queries: Matrix, points: Matrix) -> Array:
    if not isinstance(queries, np.ndarray):
        return (queries @ points.T).toarray()
    products = queries[:, :_RUN] @ points[:, :_RUN].T
    for start in range(_RUN, queries.shape[1], _RUN):
        products += queries[:, start : start + _RUN] @ points[:, start : start + _RUN].T
    return products
