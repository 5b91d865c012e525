"""Ranks the candidates that a filter proposes by the exact distance."""

from resample_fast.kernels.jit import kernel
from resample_fast.kernels.lanes import prefetch
from resample_fast.kernels.search.distance import distance
from resample_fast.kernels.search.lists import finish, offer
from resample_fast.kernels.values import WIDTH, Candidates, Metric, NeighborLists, Rows


@kernel
def offer_candidates(
    queries: Rows, points: Rows, found: Candidates, metric: Metric, sign: float, lists: NeighborLists
) -> None:
    for i in range(len(found.owners)):
        owner, first, stop = found.owners[i], found.starts[i], found.starts[i] + found.counts[i]
        for at in range(first, stop):  # candidates are scattered in memory, so fetch ahead
            for column in range(0, min(points.matrix.shape[1], 8 * WIDTH), WIDTH):
                prefetch(points.matrix, points.positions[found.places[at]], column)
        for at in range(first, stop):
            place = found.places[at]
            apart = distance(
                queries.matrix, queries.positions[owner], points.matrix, points.positions[place], metric
            )
            offer(lists, owner, sign * apart, points.rows[place])
        finish(lists, owner)
