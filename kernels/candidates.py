"""Ranks the candidates that a filter proposes by the exact distance."""

from typing import NamedTuple

from .distance import Metric, distance
from .jit import Array, kernel
from .lanes import WIDTH, prefetch
from .shortlist import Shortlists, finish, offer


class Candidates(NamedTuple):
    """The list numbered ``owners[i]`` is offered ``counts[i]`` points, from ``places[starts[i]]`` on."""

    owners: Array
    starts: Array
    counts: Array
    places: Array


@kernel
def offer_candidates(
    queries: Array, query_positions: Array, points: Array, positions: Array, rows: Array,
    found: Candidates, metric: Metric, sign: float, lists: Shortlists,
) -> None:  # fmt: skip
    for i in range(len(found.owners)):
        owner, first, stop = found.owners[i], found.starts[i], found.starts[i] + found.counts[i]
        for at in range(first, stop):  # they lie all over memory
            for column in range(0, min(points.shape[1], 8 * WIDTH), WIDTH):
                prefetch(points, positions[found.places[at]], column)
        for at in range(first, stop):
            place = found.places[at]
            apart = distance(queries, query_positions[owner], points, positions[place], metric)
            offer(lists, owner, sign * apart, rows[place])
        finish(lists, owner)
