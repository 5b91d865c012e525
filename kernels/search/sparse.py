"""Exact k-NN on CSR rows with sorted columns. Nothing here is ever densified.

Dot products through an inverted index give each point a lower bound, and the points that pass get the exact
distance one by one. Where many pass, as under near ties, one sweep through the index measures them all.
"""

from typing import NamedTuple

import numpy as np

from resample_fast.kernels.csr import next_entry
from resample_fast.kernels.jit import inline, kernel, pasted, unsigned
from resample_fast.kernels.lanes import load, total
from resample_fast.kernels.search.lists import finish, offer
from resample_fast.kernels.values import WIDTH, Array, Csr, NeighborLists

_STRETCH = 32
_UNDERFLOW = 1e-280
LARGEST_NORM = 1e300


class SparsePoints(NamedTuple):
    matrix: Csr
    postings: Csr  # the transpose, with the columns of lane 0 first, and as many for each lane
    centred: Csr  # the postings of the rows less their centre, for the bounds
    norms: Array  # of those rows, squared
    rows: Array
    sign: float
    rounding: float  # a dot product's error is at most this times the two norms; 0 where it is exact
    most_alone: int  # a sweep is quicker than measuring more points one by one


@inline
def _distance(A: Csr, a_row: int, B: Csr, b_row: int, lanes: Array) -> float:
    """The dense distance to the last bit: each column goes to the lane that it has there."""
    a, a_stop, b, b_stop = A.starts[a_row], A.starts[a_row + 1], B.starts[b_row], B.starts[b_row + 1]
    for lane in range(WIDTH):
        lanes[0, lane] = 0.0
    while a < a_stop or b < b_stop:
        (a_column, a_value), (b_column, b_value) = next_entry(A, a, a_stop), next_entry(B, b, b_stop)
        in_a, in_b = a_column <= b_column, b_column <= a_column
        gap = a_value * in_a - b_value * in_b
        lanes[0, min(a_column, b_column) & (WIDTH - 1)] += gap * gap
        a, b = a + in_a, b + in_b
    return total(load(lanes, 0, 0, WIDTH))


@kernel
def sparse_pair_distances(A: Csr, a: Array, B: Csr, b: Array, lanes: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _distance(A, a[i], B, b[i], lanes)


@pasted
def _posting_of(column: int, postings: Csr) -> int:
    return (column & (WIDTH - 1)) * ((len(postings.starts) - 1) // WIDTH) + column // WIDTH


@inline
def _bound_all(points: SparsePoints, queries: Csr, query: int, bounds: Array) -> bool:
    """Lower bounds on the signed distances, from dot products. Returns False if they may have overflowed."""
    postings, sign, own_norm = points.centred, points.sign, 0.0
    for at in range(queries.starts[query], queries.starts[query + 1]):
        own_norm += queries.values[at] * queries.values[at]
    factor = sign - points.rounding
    own_part = factor * own_norm - points.rounding * _UNDERFLOW
    for point in range(len(bounds)):
        bounds[point] = factor * points.norms[point] + own_part
    for at in range(queries.starts[query], queries.starts[query + 1]):
        posting, value = _posting_of(queries.columns[at], postings), 2.0 * sign * queries.values[at]
        for entry in range(unsigned(postings.starts[posting]), unsigned(postings.starts[posting + 1])):
            bounds[unsigned(postings.columns[entry])] -= value * postings.values[entry]
    return own_norm < LARGEST_NORM and points.rounding < np.inf


@pasted
def _add_squares(postings: Csr, start: int, stop: int, sums: Array, lane: int) -> None:
    for entry in range(unsigned(start), unsigned(stop)):
        sums[lane, unsigned(postings.columns[entry])] += postings.values[entry] * postings.values[entry]


@inline
def _measure_all(points: SparsePoints, queries: Csr, query: int, sums: Array, out: Array) -> None:
    """`_distance` to every point at once, signed. It walks the columns of each lane in order."""
    postings, n_points = points.postings, len(out)
    for lane in range(WIDTH):
        for point in range(n_points):
            sums[lane, point] = 0.0
        done = postings.starts[_posting_of(lane, postings)]
        for at in range(queries.starts[query], queries.starts[query + 1]):
            if queries.columns[at] & (WIDTH - 1) == lane:
                posting, value = _posting_of(queries.columns[at], postings), queries.values[at]
                start, stop = postings.starts[posting], postings.starts[posting + 1]
                _add_squares(postings, done, start, sums, lane)
                # All points get the query's square, but those with a value here are then put right.
                for entry in range(unsigned(start), unsigned(stop)):
                    holder, gap = unsigned(postings.columns[entry]), value - postings.values[entry]
                    out[holder] = sums[lane, holder] + gap * gap
                for point in range(n_points):
                    sums[lane, point] += value * value
                for entry in range(unsigned(start), unsigned(stop)):
                    holder = unsigned(postings.columns[entry])
                    sums[lane, holder] = out[holder]
                done = stop
        _add_squares(
            postings, done, postings.starts[(lane + 1) * (len(postings.starts) // WIDTH)], sums, lane
        )
    for point in range(n_points):  # in the order of `total`
        evens = (sums[0, point] + sums[4, point]) + (sums[2, point] + sums[6, point])
        odds = (sums[1, point] + sums[5, point]) + (sums[3, point] + sums[7, point])
        out[point] = points.sign * (evens + odds)


@pasted
def _count_within(bounds: Array, first: int, stop: int, limit: float) -> int:
    passing = 0
    for point in range(unsigned(first), unsigned(min(stop, len(bounds)))):
        passing += bounds[point] <= limit
    return passing


@inline
def _limit(lists: NeighborLists, query: int | np.int64, next_row: int) -> float:
    """The highest bound that may enter a list. From its last row on, a tie is not enough."""
    radius = lists.distances[query, -1]
    return radius if next_row < lists.rows[query, -1] else np.nextafter(radius, -np.inf)


@inline
def _lowest_bounds(bounds: Array, best: NeighborLists) -> None:
    for rank in range(best.rows.shape[1]):
        best.distances[0, rank], best.rows[0, rank] = np.inf, -1
    limit, only = np.inf, np.int64(0)  # a literal 0 would have `offer` compiled again for it
    for first in range(0, len(bounds), _STRETCH):
        if _count_within(bounds, first, first + _STRETCH, limit):
            for point in range(first, min(first + _STRETCH, len(bounds))):
                if bounds[point] <= limit:
                    offer(best, only, bounds[point], point)
            limit = _limit(best, only, first + _STRETCH)


@kernel
def search_sparse(
    points: SparsePoints, queries: Csr, centred: Csr, own_rows: Array, lists: NeighborLists, start: int,
    stop: int, bounds: Array, best: NeighborLists, sums: Array,
) -> None:  # fmt: skip
    """Improve the lists of the queries ``start:stop``, which less the points' centre are ``centred``.

    The rest is scratch: ``bounds`` for each point, ``best`` for one list of k + 2, and ``sums`` for each lane
    of each point, and of eight points at least.
    """
    rows, sign, spare = points.rows, points.sign, best.rows.shape[1] - 1
    for query in range(start, stop):
        is_bounded, is_measured = _bound_all(points, centred, query, bounds), points.rounding == 0
        # The exact distance is dear, so it goes to the lowest bounds first, and then to what still passes.
        _lowest_bounds(bounds, best)
        tried = spare if is_bounded else 0
        for rank in range(tried):
            point = best.rows[0, rank]
            if point >= 0 and rows[point] != own_rows[query]:
                found = bounds[point]
                if not is_measured:
                    found = sign * _distance(queries, query, points.matrix, point, sums)
                offer(lists, query, found, rows[point])
        radius = lists.distances[query, -1]
        if not is_bounded or best.distances[0, spare] <= radius:
            passing = _count_within(bounds, 0, len(bounds), radius)
            if not is_bounded or (passing > points.most_alone and radius != 0 and not is_measured):
                _measure_all(points, queries, query, sums, bounds)
                is_measured = True
            for rank in range(tried):
                if best.rows[0, rank] >= 0:
                    bounds[best.rows[0, rank]] = np.nan  # offered already, and NaN passes no test
            for first in range(0, len(bounds), _STRETCH):
                limit = _limit(lists, query, rows[first])
                if sign > 0 and limit < 0:
                    break  # k duplicates, and only higher row numbers to come
                if _count_within(bounds, first, first + _STRETCH, limit):
                    for point in range(first, min(first + _STRETCH, len(bounds))):
                        found = bounds[point]
                        if found <= limit and rows[point] != own_rows[query]:
                            if not is_measured:
                                found = sign * _distance(queries, query, points.matrix, point, sums)
                            offer(lists, query, found, rows[point])
        finish(lists, query)
