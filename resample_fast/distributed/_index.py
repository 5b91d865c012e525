"""Searches block against block on the cluster.

A block of queries meets the blocks of points in a chain of tasks, each of which hands its lists on to the
next. Where there are too few queries to occupy the workers, each block has several chains, and the client
merges what they found.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed
from scipy import sparse

from resample_fast._core.costs import PAIRS_PER_CLUSTER_TASK
from resample_fast._core.threads import evenly, slices
from resample_fast._core.types import Array, DType, Matrix
from resample_fast._index.base import Block, Settings, absorb, improve_some, part_of, short_of_goal
from resample_fast._index.blocks import index_block
from resample_fast._plan.row_sets import as_array
from resample_fast._write.dense import row_major
from resample_fast.distributed._cluster import Cluster, task
from resample_fast.distributed._partitions import Partitions
from resample_fast.kernels.values import Metric, NeighborLists

# Chains for each worker thread, so that a slow one is not left to finish alone.
CHAINS_PER_SLOT = 4
# Each block of queries indexes the points again, so it should not be much smaller than this.
_QUERIES_PER_CHAIN = 8192


class _Chain(NamedTuple):
    """What one task hands on to the next."""

    rows: Array
    lists: NeighborLists
    goals: NeighborLists | None
    scored: int


def _start(rows: Array, bounds: NeighborLists, goals: NeighborLists | None, k: int) -> _Chain:
    """Lists filled with copies of the entry to beat, which is all that a search needs of the real ones."""
    return _Chain(rows, NeighborLists(*(last[:, None].repeat(k, axis=1) for last in bounds)), goals, 0)


def _block(matrix: Matrix, rows: Array, dtype: DType) -> Block:
    ready = matrix if sparse.issparse(matrix) else np.require(row_major(matrix, dtype, 1), requirements="A")
    return Block(ready, np.arange(len(rows)), rows)


def _search_pair(
    chain: _Chain, queries: Matrix, points: Matrix, rows: Array, metric: Metric, settings: Settings,
    dtype: DType, nearby_only: bool,
) -> _Chain:  # fmt: skip
    wanting = np.arange(len(chain.rows)) if chain.goals is None else short_of_goal(chain.lists, chain.goals)
    if len(wanting) == 0:
        return chain
    index = index_block(
        _block(points, as_array(rows), dtype), metric, replace(settings, queries=len(wanting))
    )
    # A copy, since a task may be run again on its inputs.
    lists = NeighborLists(*(np.array(table) for table in chain.lists))
    scored = improve_some(index, _block(queries, chain.rows, dtype), lists, chain.goals, nearby_only, wanting)
    return chain._replace(lists=lists, scored=chain.scored + scored)


def _outcome(chain: _Chain) -> tuple[NeighborLists, int]:
    return chain.lists, chain.scored


class ClusterIndex:
    """An `Index` whose blocks have `Partitions` for a matrix, or else a matrix of the client's.

    A task holds two blocks of at most ``task_rows``, as floats of ``dtype``.
    """

    def __init__(
        self,
        cluster: Cluster,
        points: Block,
        metric: Metric,
        settings: Settings,
        dtype: DType,
        task_rows: int,
    ) -> None:
        self._cluster, self._points, self._settings, self._task_rows = cluster, points, settings, task_rows
        self.points = None if isinstance(points.matrix, Partitions) else points
        on_worker = Settings(farthest=settings.farthest, route=settings.route, cosine=settings.cosine)
        self._how = {"metric": metric, "settings": on_worker, "dtype": dtype}

    def _matrix(self, block: Block) -> Delayed:
        if isinstance(block.matrix, Partitions):
            return block.matrix.gather(block.positions)
        return self._cluster.send(block.matrix[block.positions])

    def _cut(self, queries: int, nearby_only: bool) -> tuple[list[slice], list[slice], int]:
        """The blocks of queries and of points, and how many chains each block of queries gets."""
        points, slots = len(self._points.rows), self._cluster.slots()
        if nearby_only:
            return slices(queries, self._task_rows), slices(points, self._task_rows)[:1], 1
        wanted = min(CHAINS_PER_SLOT * slots, max(1, queries * points // PAIRS_PER_CLUSTER_TASK))
        query_blocks = max(-(-queries // self._task_rows), min(wanted, queries // _QUERIES_PER_CHAIN))
        if query_blocks > slots:
            query_blocks += -query_blocks % slots  # round up, so that every worker gets the same number
        chains = -(-wanted // query_blocks)
        point_blocks = evenly(points, max(-(-points // self._task_rows), chains))
        return evenly(queries, query_blocks), point_blocks, min(chains, len(point_blocks))

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        if len(queries.rows) == 0 or len(self._points.rows) == 0:
            return 0
        query_blocks, point_blocks, chains = self._cut(len(queries.rows), nearby_only)
        send, owners, ends = self._cluster.send, [], []
        points = [(self._matrix(block), send(block.rows)) for block in map(self._points.part, point_blocks)]
        for some in query_blocks:
            block, bounds = queries.part(some), part_of(lists, (some, -1))
            given = (block.rows, bounds, goals and part_of(goals, some))
            start = task(_start, *map(send, given), k=lists.rows.shape[1])
            matrix = self._matrix(block)
            for first in range(chains):
                chain = start
                for pair in points[first::chains]:
                    chain = task(_search_pair, chain, matrix, *pair, nearby_only=nearby_only, **self._how)
                owners.append(some)
                ends.append(task(_outcome, chain))
        outcomes = self._cluster.compute(ends)
        for some, (found, _) in zip(owners, outcomes, strict=True):
            absorb(part_of(lists, some), found)
        self._settings.advance(len(queries.rows) * point_blocks[-1].stop)
        return sum(scored for _, scored in outcomes)
