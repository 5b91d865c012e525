"""Searches block against block on the cluster.

A block of queries meets the blocks of points in a chain of tasks, each of which hands its lists on to the
next. Where there are too few queries to occupy the workers, each block has several chains, and the client
merges what they found.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed
from scipy import sparse

from .._plan import as_array
from .._search.blocks import index_block
from .._search.index import Block, Settings, absorb, improve_some, part_of, short_of_goal
from .._threads import slices
from .._write import row_major
from ..kernels.distance import Metric
from ..kernels.jit import Array
from ..kernels.shortlist import Shortlists
from ._cluster import Cluster, task
from ._partitions import Partitions

# Chains for each worker thread, so that a slow one is not left to finish alone.
CHAINS_PER_SLOT = 4
# Fewer pairs than this do not repay a task, and fewer queries do not repay indexing the points again.
_PAIRS_PER_CHAIN, _QUERIES_PER_CHAIN = 200_000_000, 8192


class _Chain(NamedTuple):
    """What one task hands on to the next."""

    rows: Array
    lists: Shortlists
    goals: Shortlists | None
    scored: int


def _start(rows: Array, bounds: Shortlists, goals: Shortlists | None, k: int) -> _Chain:
    """Lists filled with copies of the entry to beat, which is all that a search needs of the real ones."""
    return _Chain(rows, Shortlists(*(last[:, None].repeat(k, axis=1) for last in bounds)), goals, 0)


def _block(matrix: Any, rows: Array, dtype: Any) -> Block:
    ready = matrix if sparse.issparse(matrix) else np.require(row_major(matrix, dtype, 1), requirements="A")
    return Block(ready, np.arange(len(rows)), rows)


def _search_pair(
    chain: _Chain, queries: Any, points: Any, rows: Any, metric: Metric, settings: Settings, dtype: Any,
    glance: bool,
) -> _Chain:  # fmt: skip
    wanting = np.arange(len(chain.rows)) if chain.goals is None else short_of_goal(chain.lists, chain.goals)
    if len(wanting) == 0:
        return chain
    index = index_block(
        _block(points, as_array(rows), dtype), metric, replace(settings, queries=len(wanting))
    )
    lists = Shortlists(*(np.array(table) for table in chain.lists))  # a task may be run again on its inputs
    scored = improve_some(index, _block(queries, chain.rows, dtype), lists, chain.goals, glance, wanting)
    return chain._replace(lists=lists, scored=chain.scored + scored)


def _outcome(chain: _Chain) -> tuple[Shortlists, int]:
    return chain.lists, chain.scored


def _evenly(count: int, pieces: int) -> list[slice]:
    return slices(count, -(-count // pieces))


class ClusterIndex:
    """An `Index` whose blocks have `Partitions` for a matrix, or else a matrix of the client's.

    A task holds two blocks of at most ``task_rows``, as floats of ``dtype``.
    """

    def __init__(
        self, cluster: Cluster, points: Block, metric: Metric, settings: Settings, dtype: Any, task_rows: int
    ) -> None:
        self._cluster, self._points, self._settings, self._task_rows = cluster, points, settings, task_rows
        self.points = None if isinstance(points.matrix, Partitions) else points
        on_worker = Settings(farthest=settings.farthest, route=settings.route)
        self._how = {"metric": metric, "settings": on_worker, "dtype": dtype}

    def _matrix(self, block: Block) -> Delayed:
        if isinstance(block.matrix, Partitions):
            return block.matrix.gather(block.positions)
        return self._cluster.send(block.matrix[block.positions])

    def _cut(self, queries: int, glance: bool) -> tuple[list[slice], list[slice], int]:
        """The blocks of queries and of points, and how many chains each block of queries gets."""
        points, slots = len(self._points.rows), self._cluster.slots()
        if glance:
            return slices(queries, self._task_rows), slices(points, self._task_rows)[:1], 1
        wanted = min(CHAINS_PER_SLOT * slots, max(1, queries * points // _PAIRS_PER_CHAIN))
        query_blocks = max(-(-queries // self._task_rows), min(wanted, queries // _QUERIES_PER_CHAIN))
        if query_blocks > slots:
            query_blocks += -query_blocks % slots  # whole rounds
        chains = -(-wanted // query_blocks)
        point_blocks = _evenly(points, max(-(-points // self._task_rows), chains))
        return _evenly(queries, query_blocks), point_blocks, min(chains, len(point_blocks))

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        if len(queries.rows) == 0 or len(self._points.rows) == 0:
            return 0
        query_blocks, point_blocks, chains = self._cut(len(queries.rows), glance)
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
                    chain = task(_search_pair, chain, matrix, *pair, glance=glance, **self._how)
                owners.append(some)
                ends.append(task(_outcome, chain))
        outcomes = self._cluster.compute(ends)
        for some, (found, _) in zip(owners, outcomes, strict=True):
            absorb(part_of(lists, some), found)
        self._settings.advance(len(queries.rows) * point_blocks[-1].stop)
        return sum(scored for _, scored in outcomes)
