"""Lower bounds on distances from a matrix product, with an error bound for each pair.

A pair's *score* is ``sign * (|p|^2 / 2 - q.p)``, plus half the penalty of each differing category. Twice the
score plus ``sign * |q|^2`` would be the signed, squared distance, but for rounding. That rounding is at most
``error * (|q|^2 + |p|^2)``, so an outlier loosens the bounds of its own pairs only. Each norm is lowered by
its share of the error, which makes the sum a true lower bound.

In wide rows, a few columns that dwarf the rest, such as a timestamp, would drown them in that error. They are
left out of the product, and their squared differences are added to the score instead.
"""

from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from resample_fast._core.costs import COLUMNS_PER_DOMINANT
from resample_fast._core.matrices import as_csr, is_whole, row_norms
from resample_fast._core.threads import evenly, one_blas_thread, run_tasks, slices
from resample_fast._core.types import Array, Matrix
from resample_fast._index.base import Block, Settings
from resample_fast._index.centres import centre_of, middle_values, moved
from resample_fast.kernels.values import Metric

_VALUES_AT_ONCE = 1 << 16
_MOST_DOMINANT = 8
_PROBED_ROWS, _PROBED_COLUMNS, _RESOLVED = 24, 256, 0.02
# Under this norm, float64 holds a score of whole numbers exactly, with room for a fraction that breaks ties.
_EXACT_NORM = 2.0**26


class Centred(NamedTuple):
    """Rows as the product takes them."""

    numbers: Matrix
    codes: Array  # a row for each category
    dominant: Array  # a row for each of the columns that are left out of the product
    norms: Array  # squared, in float64
    is_whole: bool  # whether they held only whole numbers before centring; checked for float64 only

    def part(self, some: slice | Array) -> "Centred":
        return Centred(
            self.numbers[some], self.codes[:, some], self.dominant[:, some], self.norms[some], self.is_whole
        )


class Scorer:
    """Scores queries against one block of points, in float32 or float64."""

    def __init__(self, points: Block, metric: Metric, settings: Settings, dtype: type[np.floating]) -> None:
        self.dtype, self._block, self._metric, self._sign = dtype, points, metric, settings.sign
        self._centre, limits = centre_of(points, metric), np.finfo(dtype)
        columns = metric.n_numbers if isinstance(points.matrix, np.ndarray) else points.matrix.shape[1]
        # Products are summed in runs of columns. Wider rows lie closer together, so their runs are shorter.
        self._run = int(np.clip(2**17 / (columns + 1) ** 0.5, 256, 2048))
        # float64 must also cover the rounding of the exact distance, which adds all columns up in one run.
        additions = min(columns, self._run) + columns // self._run if dtype == np.float32 else 2 * columns
        self._error = (additions + 16) * float(limits.eps)
        self._underflow = (columns + 16) * 16 * float(limits.smallest_normal)
        self._norm_limit = float(limits.max) / 1e6
        self._all_penalties = metric.penalty * (points.matrix.shape[1] - columns)
        self._dominant = _dominant_columns(points, metric)
        self.points = self._read_points(settings.threads)
        self._half_norms = self._cast(0.5 * (self._sign - self._error) * self.points.norms)

    def _cast(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return values.astype(self.dtype)

    def _read_points(self, threads: int) -> Centred:
        return self._centred(self._block, threads)

    def _centred(self, rows: Block, threads: int = 1) -> Centred:
        count, n_numbers, run = len(rows.rows), self._metric.n_numbers, self._run
        if not isinstance(rows.matrix, np.ndarray):
            matrix = moved(as_csr(rows.values()), self._centre)
            return Centred(
                matrix, np.empty((0, count)), np.empty((0, count)), row_norms(matrix), self._is_whole(rows)
            )
        numbers, norms = np.empty((count, n_numbers), self.dtype), np.zeros(count)

        def centre(some: slice) -> None:
            own, runs = self._subtract(rows, some, slice(0, n_numbers), numbers[some]), n_numbers // run
            whole, rest = own[:, : runs * run].reshape(len(own), runs, run), own[:, runs * run :]
            with np.errstate(over="ignore", invalid="ignore"):
                norms[some] = np.vecdot(whole, whole).sum(axis=1, dtype=np.float64) + np.vecdot(rest, rest)

        run_tasks(centre, slices(count, max(1, _VALUES_AT_ONCE // (n_numbers + 1))), threads)
        return Centred(numbers, *self._other_columns(rows), norms, self._is_whole(rows))

    def _subtract(self, rows: Block, some: slice, columns: slice, out: Array) -> Array:
        values = rows.matrix[_as_slice(rows.positions[some]), columns]
        with np.errstate(over="ignore", invalid="ignore"):
            np.subtract(values, self._centre[columns], out, dtype=np.result_type(out, values, self._centre))
        dominant = self._dominant[(columns.start <= self._dominant) & (self._dominant < columns.stop)]
        out[:, dominant - columns.start] = 0
        return out

    def _other_columns(self, rows: Block) -> tuple[Array, Array]:
        codes = np.ascontiguousarray(rows.matrix[rows.positions, self._metric.n_numbers :].T, np.int32)
        return codes, rows.matrix[rows.positions, self._dominant[:, None]].astype(np.float64)

    def read(self, queries: Block) -> Centred:
        """Queries that are among the points need not be centred again."""
        places = self._block.places_of(queries)
        return self._centred(queries) if places is None else self.points.part(_as_slice(places))

    def _products(self, queries: Centred, some: slice) -> Array:
        left, right, run = queries.numbers, self.points.numbers[some], self._run
        if not isinstance(left, np.ndarray):
            return (left @ right.T).toarray()
        products = left[:, :run] @ right[:, :run].T
        for start in range(run, left.shape[1], run):
            products += left[:, start : start + run] @ right[:, start : start + run].T
        return products

    def may_overflow(self, queries: Centred) -> bool:
        return not _largest_norm(queries) + self._largest + self._all_penalties < self._norm_limit

    @cached_property
    def _largest(self) -> float:
        return _largest_norm(self.points)

    def _is_whole(self, rows: Block) -> bool:
        return self.dtype == np.float64 and is_whole(rows.sample(1)) and is_whole(rows.values())

    def is_exact(self, queries: Centred) -> bool:
        """Whether nothing is rounded, so that equal scores are true ties."""
        if not (self.points.is_whole and queries.is_whole) or self._metric.penalty % 1 or len(self._dominant):
            return False
        return max(self._largest, _largest_norm(queries)) + self._all_penalties < _EXACT_NORM

    def scores(self, queries: Centred, some: slice, is_exact: bool) -> Array:
        """Against the points ``some``. Exact scores get a fraction that orders ties by row number."""
        codes, half_norms = self.points.codes[:, some], self._half_norms[some]
        if is_exact:
            half_norms = 0.5 * self._sign * self.points.norms[some] + np.arange(len(half_norms)) * 2.0**-24
        scores = self._products(queries, some)
        if self._sign > 0:
            np.subtract(half_norms, scores, out=scores)
        else:
            scores += half_norms
        for own, others in zip(queries.dominant, self.points.dominant[:, some], strict=True):
            scores += 0.5 * (self._sign - self._error) * np.square(own[:, None] - others)
        if len(codes):
            unequal = np.zeros(scores.shape, np.min_scalar_type(len(codes)))
            for own, others in zip(queries.codes, codes, strict=True):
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
            1 - 6 * error * sign
        )
        return np.nextafter(self._cast(0.5 * (np.minimum(radii, reaches) - own_parts)), np.inf)


class GramScorer(Scorer):
    """For a few wide rows that are their own queries: all their products at once.

    Each pair is then multiplied only once, and the rows are never copied whole. A row's ``numbers`` here are
    its products with every point.
    """

    def _read_points(self, threads: int) -> Centred:
        rows, columns = self._block, self._metric.n_numbers
        count, n_runs = len(rows.rows), -(-columns // self._run)
        workers = min(threads, n_runs)
        runs = evenly(columns, n_runs + -n_runs % workers)  # as many for each worker
        self._error += 2 * workers * float(np.finfo(self.dtype).eps)  # there may now be a few more runs

        def add_up(worker: int) -> Array:
            total, buffer = np.zeros((count, count), self.dtype), np.empty((count, runs[0].stop), self.dtype)
            for run in runs[worker::workers]:
                own = self._subtract(rows, slice(None), run, buffer[:, : run.stop - run.start])
                with np.errstate(over="ignore", invalid="ignore"):
                    total += own @ own.T
            return total

        with one_blas_thread(count * count * self._run), np.errstate(over="ignore", invalid="ignore"):
            products = reduce(np.add, run_tasks(add_up, range(workers), threads))
        return Centred(
            products, *self._other_columns(rows), products.diagonal().astype(np.float64), self._is_whole(rows)
        )

    def _products(self, queries: Centred, some: slice) -> Array:
        return queries.numbers[:, some].copy()


def _largest_norm(rows: Centred) -> float:
    with np.errstate(over="ignore"):
        return float((rows.norms + np.square(rows.dominant).sum(axis=0)).max())


def _dominant_columns(points: Block, metric: Metric) -> Array:
    most = min(_MOST_DOMINANT, metric.n_numbers // COLUMNS_PER_DOMINANT)
    if most == 0 or not isinstance(points.matrix, np.ndarray):
        return np.empty(0, np.int64)
    with np.errstate(over="ignore", invalid="ignore"):
        # The median of a few gaps, so that one outlier does not mark its column.
        spreads = np.square(np.diff(points.sample(3)[:, : metric.n_numbers], axis=0), dtype=np.float64)
        spreads = middle_values(spreads) if len(spreads) else np.zeros(metric.n_numbers)
        widest = np.argpartition(spreads, -most)[-most:]
        return widest[spreads[widest] > 10 * np.delete(spreads, widest).sum() + 1]


def resolves_in_float32(points: Block, metric: Metric) -> bool:
    """Whether a few rows lie far enough apart, beside their norms. In tight, distant clusters they do not."""
    columns = np.arange(0, metric.n_numbers, max(1, metric.n_numbers // _PROBED_COLUMNS))
    columns = np.setdiff1d(columns, _dominant_columns(points, metric))
    sample = points.matrix[points.positions[:: max(1, len(points.rows) // _PROBED_ROWS), None], columns]
    with np.errstate(over="ignore", invalid="ignore"):
        sample = sample.astype(np.float64) - middle_values(sample)
        norms = np.vecdot(sample, sample)
        distances = norms[:, None] + norms - 2 * sample @ sample.T
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1)
        is_blurred = (nearest > 1e-13 * norms) & (nearest < _RESOLVED * norms)  # the others are duplicates
    return bool(is_blurred.mean() < 0.25)


def _as_slice(places: Array) -> Array | slice:
    """A slice where it can, which indexes without a copy."""
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places
