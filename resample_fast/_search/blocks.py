"""Chooses the index for a block of rows, and searches block against block where one is not enough."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from .._plan import RowSet
from .._threads import slices
from ..kernels.distance import Metric
from ..kernels.shortlist import Shortlists
from .approximate import ApproximateIndex
from .dense import DenseIndex
from .index import Block, Index, Settings, improve_some, short_of_goal
from .sparse import SparseIndex

if TYPE_CHECKING:
    from .._rows import RowSource


def index_block(points: Block, metric: Metric, settings: Settings) -> Index:
    if sparse.issparse(points.matrix):
        return SparseIndex(points, settings)
    is_euclidean = metric.numeric == points.matrix.shape[1] and metric.group == 1
    if settings.route == "approximate" and is_euclidean and not settings.farthest:
        return ApproximateIndex(points, metric, settings)
    return DenseIndex(points, metric, settings)


class BlockedIndex:
    """Rows that do not fit in memory together: each search indexes one block of them at a time."""

    points = None

    def __init__(self, source: "RowSource", rows: RowSet, settings: Settings) -> None:
        self._source, self._rows, self._settings = source, rows, settings

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        blocks, scored = slices(len(self._rows), self._source.block_rows or len(self._rows)), 0
        for some in blocks[:1] if glance else blocks:
            open_queries = np.arange(len(queries.rows)) if goals is None else short_of_goal(lists, goals)
            self._settings.advance((len(queries.rows) - len(open_queries)) * (some.stop - some.start))
            if len(open_queries):
                index = self._source.index(
                    self._rows[some], replace(self._settings, queries=len(open_queries))
                )
                scored += improve_some(index, queries, lists, goals, glance, open_queries)
                del index  # before the next block is read
        return scored
