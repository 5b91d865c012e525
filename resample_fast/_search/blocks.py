"""Chooses the index for a block of rows, and searches block against block where one is not enough."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from .._threads import slices
from ..kernels.distance import Metric
from ..kernels.shortlist import Shortlists
from .approximate import ApproximateIndex
from .cuda import CudaIndex, half_recipe, is_slight, require_card
from .dense import DenseIndex
from .index import Block, Index, Settings, improve_some, short_of_goal
from .sparse import SparseIndex


def index_block(points: Block, metric: Metric, settings: Settings) -> Index:
    if settings.route == "cuda":
        require_card()
    if sparse.issparse(points.matrix):
        return SparseIndex(points, settings)
    if settings.route == "cuda":
        return _index_on_card(points, metric, settings)
    is_euclidean = metric.numeric == points.matrix.shape[1] and metric.group == 1
    if settings.route == "approximate" and is_euclidean and not settings.farthest:
        return ApproximateIndex(points, metric, settings)
    return DenseIndex(points, metric, settings)


def _index_on_card(points: Block, metric: Metric, settings: Settings) -> Index:
    if is_slight(points, settings) or (halves := half_recipe(points, metric)) is None:
        return DenseIndex(points, metric, settings)
    from .card import most_points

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
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        scored = 0
        for some in self._blocks[:1] if glance else self._blocks:
            open_queries = np.arange(len(queries.rows)) if goals is None else short_of_goal(lists, goals)
            self._settings.advance((len(queries.rows) - len(open_queries)) * (some.stop - some.start))
            if len(open_queries):
                index = self._index(some, replace(self._settings, queries=len(open_queries)))
                scored += improve_some(index, queries, lists, goals, glance, open_queries)
                del index  # before the next block is read
        return scored
