"""The scratch memory of one dense search, and moving a block of queries in and out of it."""

from typing import NamedTuple

import numpy as np

from resample_fast.kernels.jit import inline
from resample_fast.kernels.lanes import load, prefetch, store
from resample_fast.kernels.search.grid import ON_GRID, make_words
from resample_fast.kernels.search.lists import finish
from resample_fast.kernels.search.tile import LARGEST_LEAF, PANEL, QUERIES, TERMS
from resample_fast.kernels.values import WIDTH, Array, Floats, NeighborLists

_LONGEST_SORTED = 128
_AHEAD = 8
DONE = -np.inf  # the radius of a query that has reached its goal
VISIT = np.dtype(
    [
        ("node", np.int64),
        ("column", np.int64),  # the one that parts the node from its sibling
        ("start", np.int64),  # of its queries in `Workspace.active`
        ("stop", np.int64),
    ]
)


class Queries(NamedTuple):
    """Query i is ``matrix[positions[i]]``, and never finds the row numbered ``rows[i]``.

    Where ``goal_rows`` is not empty, it stops once its whole list precedes its goal.
    """

    matrix: Floats
    positions: Array
    rows: Array
    goal_distances: Array
    goal_rows: Array


class QueryBlock(NamedTuple):
    """The queries that walk the tree together, copied to where they stay in the cache."""

    values: Array  # in float64
    own_rows: Array
    homes: Array
    distances: Array  # their lists, padded at the front if they are kept sorted
    rows: Array
    radius: Array  # the distance of each list's last entry, or DONE
    goal_distances: Array
    goal_rows: Array


class Tile(NamedTuple):
    """The few queries that are scored together. `tile` describes the layouts."""

    queries: Array  # their places in the block
    words: Array
    terms: Array
    on_grid: Array
    floors: Array  # their lowest scores not yet taken
    scores: Array
    places: Array
    hits: Array


class Workspace(NamedTuple):
    block: QueryBlock
    tile: Tile
    active: Array  # a stack of runs of the block's queries that are still in play
    pending: Array  # a stack of visits


def cache_aligned(rows: int, columns: int) -> Array:
    """An int32 matrix that starts on a cache line."""
    buffer = np.empty(rows * columns + 16, np.int32)
    skip = -buffer.__array_interface__["data"][0] % 64 // 4
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


def heaps_for(k: int) -> bool | None:
    """Whether lists are heaps. None, not False, lets Numba leave that code out."""
    return True if k > _LONGEST_SORTED else None


def make_workspace(size: int, columns: int, k: int, depth: int) -> Workspace:
    width = k if heaps_for(k) else -(-k // WIDTH) * WIDTH
    lists, panels = cache_aligned(2 * size, 2 * width), LARGEST_LEAF // PANEL
    block = QueryBlock(
        values=np.empty((size, columns)),
        own_rows=np.empty(size, np.int64),
        homes=np.empty(size, np.int64),
        distances=lists[:size].view(np.float64),
        rows=lists[size:].view(np.int64),
        radius=np.empty(size),
        goal_distances=np.full(size, -np.inf),
        goal_rows=np.empty(size, np.int64),
    )
    tile = Tile(
        queries=np.empty(QUERIES, np.int64),
        words=make_words(columns),
        terms=np.zeros((QUERIES, TERMS), np.int32),
        on_grid=np.zeros(QUERIES, ON_GRID),
        floors=np.empty(QUERIES, np.int64),
        scores=cache_aligned(panels, QUERIES * PANEL),
        places=np.empty((1, panels), np.int64),
        hits=np.empty((1, QUERIES * max(panels, k // PANEL + 1)), np.int64),
    )
    return Workspace(
        block, tile, np.empty((depth + 2) * size + 1, np.int64), np.empty(depth + 2 + size, VISIT)
    )


@inline
def enter(
    queries: Queries,
    lists: NeighborLists,
    order: Array,
    homes: Array,
    first: int,
    count: int,
    block: QueryBlock,
) -> None:
    """Copy in the queries ``order[first:first + count]`` and their lists."""
    columns, k, padding = (
        block.values.shape[1],
        lists.rows.shape[1],
        block.rows.shape[1] - lists.rows.shape[1],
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
                block.values,
                i,
                column,
                columns,
                load(queries.matrix, queries.positions[query], column, columns),
            )
        for rank in range(-padding, k):
            block.distances[i, padding + rank] = lists.distances[query, rank] if rank >= 0 else -np.inf
            block.rows[i, padding + rank] = lists.rows[query, rank] if rank >= 0 else -1
        block.own_rows[i], block.radius[i] = queries.rows[query], lists.distances[query, k - 1]
        block.homes[i] = homes[first + i]
        if len(queries.goal_rows):
            block.goal_distances[i], block.goal_rows[i] = (
                queries.goal_distances[query],
                queries.goal_rows[query],
            )


@inline
def leave(
    lists: NeighborLists, order: Array, first: int, count: int, block: QueryBlock, heaps: bool | None
) -> None:
    k, width = lists.rows.shape[1], block.rows.shape[1]
    for i in range(count):
        if heaps is not None:
            finish(NeighborLists(block.distances, block.rows), i)
        for rank in range(k):
            lists.distances[order[first + i], rank] = block.distances[i, width - k + rank]
            lists.rows[order[first + i], rank] = block.rows[i, width - k + rank]
