"""Exact k-NN on CSR rows with sorted columns. Nothing here is ever densified."""

import numpy as np

from resample_fast.kernels.csr import next_entry
from resample_fast.kernels.jit import inline, kernel
from resample_fast.kernels.lanes import WIDTH, load, total
from resample_fast.kernels.search.lists import finish, offer, precedes
from resample_fast.kernels.values import Array, Csr, NeighborLists

_STRETCH = 32
LARGEST_NORM = 1e300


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
def sparse_pair_distances(A: Csr, B: Csr, lanes: Array, out: Array) -> None:
    for a in range(out.shape[0]):
        for b in range(out.shape[1]):
            out[a, b] = _distance(A, a, B, b, lanes)


@inline
def _any_within(scores: Array, first: int, limit: float) -> bool:
    passing = 0
    for point in range(np.uint64(first), np.uint64(min(first + _STRETCH, len(scores)))):
        passing += not scores[point] > limit
    return passing > 0


@kernel
def search_sparse(
    points: Csr,
    postings: Csr,
    norms: Array,
    rows: Array,
    queries: Csr,
    own_rows: Array,
    lists: NeighborLists,
    start: int,
    stop: int,
    sign: float,
    rounding: float,
    scores: Array,
    best: NeighborLists,
    lanes: Array,
) -> None:
    """Improve the lists of queries ``start:stop``. ``postings`` is ``points`` transposed.

    Dot products through the postings filter; ``norms`` are signed, and lowered by their share of the
    rounding error, which is at most ``rounding`` times the two squared norms. ``best`` is scratch for
    one list of k + 1.
    """
    for query in range(start, stop):
        for point in range(len(scores)):
            scores[point] = norms[point]
        own_norm = 0.0
        for at in range(queries.starts[query], queries.starts[query + 1]):
            column, value = queries.columns[at], queries.values[at]
            own_norm += value * value
            factor = 2.0 * sign * value
            for entry in range(np.uint64(postings.starts[column]), np.uint64(postings.starts[column + 1])):
                scores[np.uint64(postings.columns[entry])] -= factor * postings.values[entry]
        offset = (rounding - sign) * own_norm + 1e-300
        if not own_norm < LARGEST_NORM or rounding == np.inf:  # scores that may overflow prove nothing
            offset = np.inf

        # The exact distance is dear, so it goes to the best scores first, and then to what still passes.
        spare = best.rows.shape[1] - 1
        for rank in range(spare + 1):
            best.distances[0, rank], best.rows[0, rank] = np.inf, -1
        for first in range(0, len(scores), _STRETCH):
            if _any_within(scores, first, best.distances[0, spare]):
                for point in range(first, min(first + _STRETCH, len(scores))):
                    if scores[point] < best.distances[0, spare] and rows[point] != own_rows[query]:
                        offer(best, 0, scores[point], point)
        for rank in range(spare):
            point = best.rows[0, rank]
            if point >= 0:
                offer(lists, query, sign * _distance(queries, query, points, point, lanes), rows[point])
        for first in range(0, len(scores), _STRETCH):
            limit = lists.distances[query, -1] + offset
            if sign > 0 and lists.distances[query, -1] == 0 and lists.rows[query, -1] < rows[first]:
                break  # k duplicates, and only higher row numbers to come
            if limit < best.distances[0, spare]:
                break
            if _any_within(scores, first, limit):
                for point in range(first, min(first + _STRETCH, len(scores))):
                    tried = precedes(scores[point], point, best.distances[0, spare], best.rows[0, spare])
                    if not (tried or scores[point] > limit or rows[point] == own_rows[query]):
                        offer(
                            lists, query, sign * _distance(queries, query, points, point, lanes), rows[point]
                        )
        finish(lists, query)
