"""The scratch memory of one dense search, and moving a block of queries in and out of it."""

from typing import NamedTuple

import numpy as np

from .grid import make_words
from .jit import Array, inline
from .lanes import WIDTH, load, prefetch, store
from .shortlist import Shortlists, finish
from .tile import LARGEST_LEAF, PANEL, QUERIES, TERMS

_LONGEST_SORTED = 128
_AHEAD = 8


class Queries(NamedTuple):
    """Query i is ``matrix[positions[i]]``, and never finds the row numbered ``rows[i]``.

    Where ``goal_rows`` is not empty, it stops once its whole list precedes its goal.
    """

    matrix: Array
    positions: Array
    rows: Array
    goal_distances: Array
    goal_rows: Array


class Members(NamedTuple):
    """The queries of a block."""

    values: Array  # in float64
    own_rows: Array
    distances: Array  # their lists, padded at the front if they are kept sorted
    rows: Array
    reach: Array  # the distance of each one's last entry, or -inf once it is done


class Tile(NamedTuple):
    words: Array
    terms: Array
    norms: Array  # of its queries, squared, on the leaf's grid
    floors: Array  # their lowest scores not yet taken
    scores: Array
    places: Array
    hits: Array


class Workspace(NamedTuple):
    members: Members
    tile: Tile
    active: Array  # a stack of lists of the members still in play
    pending: Array  # a stack of (node, its parent's column, start and stop in active)


def aligned(rows: int, columns: int) -> Array:
    """An int32 matrix that starts on a cache line."""
    buffer = np.empty(rows * columns + 16, np.int32)
    skip = -buffer.__array_interface__["data"][0] % 64 // 4
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


def heaps_for(k: int) -> bool | None:
    """Whether lists are heaps. None, not False, lets Numba leave that code out."""
    return True if k > _LONGEST_SORTED else None


def make_workspace(block: int, columns: int, k: int, depth: int) -> Workspace:
    width = k if heaps_for(k) else -(-k // WIDTH) * WIDTH
    lists, panels = aligned(2 * block, 2 * width), LARGEST_LEAF // PANEL
    return Workspace(
        Members(
            np.empty((block, columns)),
            np.empty(block, np.int64),
            lists[:block].view(np.float64),
            lists[block:].view(np.int64),
            np.empty(block),
        ),
        Tile(
            make_words(columns),
            np.zeros((QUERIES, TERMS), np.int32),
            np.empty(QUERIES),
            np.empty(QUERIES, np.int64),
            aligned(panels, QUERIES * PANEL),
            np.empty((1, panels), np.int64),
            np.empty((1, QUERIES * max(panels, k // PANEL + 1)), np.int64),
        ),
        np.empty((depth + 2) * block + 1, np.int64),
        np.empty((depth + 2 + block, 4), np.int64),
    )


@inline
def enter(
    queries: Queries, lists: Shortlists, order: Array, first: int, count: int, members: Members
) -> None:
    """Copy in the queries ``order[first:first + count]`` and their lists."""
    columns, k, padding = (
        members.values.shape[1],
        lists.rows.shape[1],
        members.rows.shape[1] - lists.rows.shape[1],
    )
    for i in range(count):
        # They are scattered over memory, and this loop is too long for the CPU to look ahead by itself.
        coming = order[min(first + i + _AHEAD, len(order) - 1)]
        prefetch(lists.distances, coming, 0)
        prefetch(lists.rows, coming, 0)
        query, coming = order[first + i], queries.positions[coming]
        for column in range(0, columns, WIDTH):
            prefetch(queries.matrix, coming, column)
            store(
                members.values,
                i,
                column,
                columns,
                load(queries.matrix, queries.positions[query], column, columns),
            )
        for rank in range(-padding, k):
            members.distances[i, padding + rank] = lists.distances[query, rank] if rank >= 0 else -np.inf
            members.rows[i, padding + rank] = lists.rows[query, rank] if rank >= 0 else -1
        members.own_rows[i], members.reach[i] = queries.rows[query], lists.distances[query, k - 1]


@inline
def leave(
    lists: Shortlists, order: Array, first: int, count: int, members: Members, heaps: bool | None
) -> None:
    k, width = lists.rows.shape[1], members.rows.shape[1]
    for i in range(count):
        if heaps is not None:
            finish(Shortlists(members.distances, members.rows), i)
        for rank in range(k):
            lists.distances[order[first + i], rank] = members.distances[i, width - k + rank]
            lists.rows[order[first + i], rank] = members.rows[i, width - k + rank]
