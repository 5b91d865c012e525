"""The exact search on the CPU. It chooses among three indexes, which all give the same lists."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from resample_fast._core.compiling import kernel_pays, numpy_seconds
from resample_fast._core.costs import (
    LARGE_K,
    MOST_TREE_COLUMNS,
    POINTS_PER_NEIGHBOR_FOR_TREE,
    PRODUCT_PER_COLUMN,
    PRODUCT_PER_NEIGHBOR,
    PRODUCT_PER_PAIR,
    SPARSE_SHARE,
    SPARSE_WIDTH,
)
from resample_fast._index.base import NO_ROW, Block, Index, Settings, improve_some
from resample_fast._index.product import ProductIndex
from resample_fast.kernels.values import Metric, NeighborLists

if TYPE_CHECKING:
    from resample_fast._index.tree import TreeIndex

# More dense rows of mostly zeros try the tree first, since it alone gains from their duplicates.
_MOST_ROWS_AS_SPARSE = 20_000
_MOST_TREE_CATEGORIES = 4 * 255  # The tile counts the differing ones in four bytes.


class ExactIndex:
    """Each index is built when it is first needed. The imports are as late, since they load Numba."""

    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._has_kernels: bool | None = None

    @cached_property
    def _product(self) -> Index:
        return ProductIndex(self.points, self._metric, self._settings)

    @cached_property
    def _tree(self) -> "TreeIndex":
        from resample_fast._index.tree import TreeIndex

        return TreeIndex(self.points, self._metric, self._settings)

    @cached_property
    def _inverted(self) -> Index:
        from resample_fast._index.sparse import SparseIndex

        return SparseIndex(self.points, self._settings)

    @property
    def _is_sparse(self) -> bool:
        is_dense = isinstance(self.points.matrix, np.ndarray)
        return not is_dense or (len(self.points.rows) <= _MOST_ROWS_AS_SPARSE and self._is_mostly_zeros)

    @cached_property
    def _is_mostly_zeros(self) -> bool:
        columns = self.points.matrix.shape[1]
        if columns < SPARSE_WIDTH or self._metric != Metric(columns):
            return False
        sample = self.points.sample(16)
        return bool(np.count_nonzero(sample) * SPARSE_SHARE <= sample.size)

    def prefer_kernels(self) -> None:
        self._has_kernels = kernel_pays("search.dense", np.inf)

    def _kernels_pay(self, count: int, k: int) -> bool:
        """Asked once if the number of queries to come is known, and else for each call."""
        expected = self._settings.queries
        if self._has_kernels is None or (expected == NO_ROW and not self._has_kernels):
            count = count if expected == NO_ROW else max(count, expected)
            is_dense = isinstance(self.points.matrix, np.ndarray)
            pair = PRODUCT_PER_PAIR + PRODUCT_PER_COLUMN * (self.points.matrix.shape[1] if is_dense else 100)
            seconds = (
                count * (len(self.points.rows) * pair + k * PRODUCT_PER_NEIGHBOR) / self._settings.threads
            )
            module = "search.sparse" if self._is_sparse else "search.dense"
            self._has_kernels = kernel_pays(module, 10 * numpy_seconds(0) + seconds)
        return self._has_kernels

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        count, k = lists.rows.shape
        # A long list is quicker to sort once than to keep in order, and a wide row does not fit the tile.
        is_long = k >= LARGE_K and len(self.points.rows) < POINTS_PER_NEIGHBOR_FOR_TREE * k
        n_categories = self.points.matrix.shape[1] - self._metric.n_numbers
        is_wide = self._metric.n_numbers > MOST_TREE_COLUMNS or n_categories > _MOST_TREE_CATEGORIES
        suits_products = not self._is_sparse and (is_long or is_wide)
        if self._metric.group == 1 and (suits_products or not self._kernels_pay(count, k)):
            return self._product.improve(queries, lists, goals, nearby_only)
        if self._is_sparse:
            return self._inverted.improve(queries, lists, goals, nearby_only)
        scored, unanswered = self._tree.search(queries, lists, goals, nearby_only)
        if len(unanswered):
            other = (
                self._inverted if self._is_mostly_zeros and kernel_pays("search.sparse", 0) else self._product
            )
            scored += improve_some(other, queries, lists, goals, nearby_only, unanswered)
        return scored
