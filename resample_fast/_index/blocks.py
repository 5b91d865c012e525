"""Chooses the index for a block of rows, and searches block against block where one is not enough."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from resample_fast._core.costs import SPARSE_SHARE
from resample_fast._core.matrices import as_csr, as_dense
from resample_fast._core.threads import slices
from resample_fast._index.approximate import ApproximateIndex
from resample_fast._index.base import Block, Index, Settings, improve_some, short_of_goal
from resample_fast._index.converted import ConvertedIndex
from resample_fast._index.cosine import UnitSpace
from resample_fast._index.cuda import CudaIndex, half_packing, is_small_for_gpu, require_gpu
from resample_fast._index.exact import ExactIndex
from resample_fast.kernels.values import Metric, NeighborLists

_MOST_MADE_DENSE = 1 << 24  # values; a dense copy must take little memory


def index_block(points: Block, metric: Metric, settings: Settings) -> Index:
    if settings.route == "cuda":
        require_gpu()
    # Between rows of categories alone, the angle ranks as the Euclidean distance does.
    if settings.cosine and metric.n_numbers:
        euclidean = partial(index_block, settings=replace(settings, cosine=False))
        return ConvertedIndex(points, UnitSpace(points, metric, settings.threads).block, euclidean)
    if sparse.issparse(points.matrix):
        values = math.prod(points.matrix.shape)
        if values <= min(_MOST_MADE_DENSE, SPARSE_SHARE * points.matrix.nnz):
            at_once = _MOST_MADE_DENSE // points.matrix.shape[1]
            return ConvertedIndex(points, _made_dense, partial(ExactIndex, settings=settings), at_once)
        return ExactIndex(points, metric, settings)
    if settings.route == "cuda":
        return _index_on_gpu(points, metric, settings)
    is_euclidean = metric.n_numbers == points.matrix.shape[1] and metric.group == 1
    if settings.route == "approximate" and is_euclidean and not settings.farthest:
        return ApproximateIndex(points, metric, settings)
    return ExactIndex(points, metric, settings)


def _made_dense(rows: Block) -> Block:
    return Block(as_dense(as_csr(rows.values())), np.arange(len(rows.rows)), rows.rows)


def _index_on_gpu(points: Block, metric: Metric, settings: Settings) -> Index:
    if is_small_for_gpu(points, settings) or (halves := half_packing(points, metric)) is None:
        return ExactIndex(points, metric, settings)
    from resample_fast._index.gpu import most_points

    if len(points.rows) <= (most := most_points(len(halves[0]))):
        return CudaIndex(points, metric, settings, *halves)
    return BlockedIndex(
        lambda some, how: CudaIndex(points.part(some), metric, how, *halves),
        slices(len(points.rows), most),
        settings,
    )


class BlockedIndex:
    """Rows that do not fit in memory together: each search indexes one of their ``blocks`` at a time."""

    points = None

    def __init__(
        self, index: Callable[[slice, Settings], Index], blocks: list[slice], settings: Settings
    ) -> None:
        self._index, self._blocks, self._settings = index, blocks, settings

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        scored = 0
        for some in self._blocks[:1] if nearby_only else self._blocks:
            open_queries = np.arange(len(queries.rows)) if goals is None else short_of_goal(lists, goals)
            self._settings.advance((len(queries.rows) - len(open_queries)) * (some.stop - some.start))
            if len(open_queries):
                index = self._index(some, replace(self._settings, queries=len(open_queries)))
                scored += improve_some(index, queries, lists, goals, nearby_only, open_queries)
                del index  # free it before the next block is read
        return scored
