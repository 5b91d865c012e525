"""The questions that samplers ask about distances, over any row source."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from resample_fast._core.routes import Distance, Route
from resample_fast._core.threads import slices
from resample_fast._core.types import Array
from resample_fast._data.row_sources import RowSource
from resample_fast._index.base import Block, Index, Settings, empty_lists, part_of
from resample_fast._index.cosine import UnitSpace
from resample_fast._index.pairs import pair_distances
from resample_fast._plan.row_sets import RowSet, as_array
from resample_fast.kernels.values import Metric, NeighborLists
from resample_fast.neighbors._shared import Answer, shared


class Search:
    """Exact search among the rows of a source. Distances are squared; row sets of points ascend."""

    def __init__(
        self,
        source: RowSource,
        threads: int = 1,
        title: str = "",
        route: Route = "exact",
        metric: Distance = "euclidean",
    ) -> None:
        """With a ``title``, each search shows a progress bar."""
        self.source, self.threads, self.route, self._title = source, threads, route, title
        self._cosine = metric == "cosine"
        self._bar: Any = None

    def _advance(self, pairs: int) -> None:
        if self._bar is not None:
            with self._bar.get_lock():
                self._bar.update(pairs)

    @contextlib.contextmanager
    def progress(self, total: int, unit: str = "pair") -> Iterator[Any]:
        """A progress bar for the searches inside the block. Yields its ``update``. Nested bars are hidden."""
        if not self._title:
            yield lambda _: None
            return
        from tqdm.auto import tqdm

        title, self._title = self._title, ""
        try:
            with tqdm(total=total, desc=title, unit=unit, unit_scale=True, leave=False) as bar:
                self._bar = bar if unit == "pair" else None
                yield bar.update
        finally:
            self._title, self._bar = title, None

    def index(self, points: RowSet, queries: int, farthest: bool = False) -> Index:
        """An index of ``points``, fit for about so many queries."""
        return self.source.index(
            points, Settings(self.threads, farthest, self.route, queries, self._advance, self._cosine)
        )

    def chunks(self, count: int) -> list[slice]:
        """Cuts ``count`` queries into as many as memory allows at once."""
        return slices(count, self.source.block_rows or count)

    def squared(self, ranked: Array) -> Array:
        """The squares of the metric's own distances, from the values in lists, which only rank alike."""
        if not self._cosine:
            return ranked
        metric = self.source.metric
        return np.square(ranked / (2 if metric.n_numbers else metric.penalty * self.source.n_columns))

    def block(self, queries: RowSet, index: Index) -> Block:
        held = index.points
        if (
            held is not None
            and len(held.rows) == len(queries)
            and np.array_equal(held.rows, as_array(queries))
        ):
            return held
        return self.source.block(queries, self.threads)

    def lists(
        self, queries: RowSet, index: Index, points: int, k: int, include_self: bool = False
    ) -> NeighborLists:
        """Each query's k best in an index of so many points."""
        lists = empty_lists(len(queries), k)
        with self.progress(len(queries) * points):
            for some in self.chunks(len(queries)):
                block = self.block(queries[some], index)
                index.improve(block.without_row_numbers() if include_self else block, part_of(lists, some))
        return lists

    def nearest(self, queries: RowSet, points: RowSet, k: int, include_self: bool = False) -> NeighborLists:
        """The k nearest of ``points``, nearest first and then by row number. A row skips itself."""

        def search() -> NeighborLists:
            return self.lists(queries, self.index(points, len(queries)), len(points), k, include_self)

        return NeighborLists(*self.once(("nearest", include_self), points, queries, k, search))

    def once(
        self, question: Hashable, among: RowSet, queries: RowSet, k: int, search: Callable[[], Answer]
    ) -> Answer:
        """Run ``search``, unless its answer is known. ``question`` and ``among`` say what it asks."""
        if self.route == "approximate":  # Its short lists are not the start of its long ones.
            return search()
        return shared(
            self.source, lambda: (question, self._cosine, as_array(among).tobytes()), queries, k, search
        )

    def farthest(self, queries: RowSet, points: RowSet, k: int) -> Array:
        """The k largest `squared` distances to ``points``, ascending."""
        index = self.index(points, len(queries), farthest=True)
        return self.squared(-self.lists(queries, index, len(points), k, include_self=True).distances[:, ::-1])

    def within(self, rows: RowSet) -> Array:
        """The distance from each row of a small set to those after it. The rest of the table is 0."""
        block, metric = self.source.block(rows), self.source.metric
        if self._cosine and metric.n_numbers:
            block = UnitSpace(block, metric).block(block)
            metric = Metric(block.matrix.shape[1])
        matrix, positions, (is_pair, left, right) = block.matrix, block.positions, _pairs_among(len(rows))
        table = np.zeros(is_pair.shape)
        table[is_pair] = pair_distances(matrix, positions[left], matrix, positions[right], metric)
        return table


@lru_cache(maxsize=2)
def _pairs_among(count: int) -> tuple[Array, Array, Array]:
    is_pair = ~np.tri(count, dtype=bool)
    left, right = np.nonzero(is_pair)
    return is_pair, left.copy(), right.copy()  # contiguous indices are quicker to follow
