"""Approximate search: a graph proposes candidates, and the exact distance ranks them.

A sample of the queries is first searched exactly. That shows what the exact search would cost on this data,
and what recall a graph reaches. Unless a graph is both cheaper and good enough, the search stays exact.
"""

import numpy as np

from resample_fast._core.costs import GRAPH_WORDS_PER_CANDIDATE, GRAPH_WORDS_PER_CANDIDATE_WORD
from resample_fast._core.threads import run_tasks, slices
from resample_fast._core.types import Array
from resample_fast._index.base import NO_ROW, Block, Settings, empty_lists, improve_some
from resample_fast._index.candidates import rank_candidates
from resample_fast._index.exact import ExactIndex
from resample_fast._index.graph import Graph
from resample_fast.kernels.values import Candidates, Metric, NeighborLists

_SAMPLE = 1024
_RECALL = 0.96  # on the sample, so that all the queries reach 0.95
_HOPELESS_RECALL = 0.5  # widening would cost more than it could save
_SPARE_CANDIDATES = 15
_QUERIES_PER_TASK = 1 << 13


class ApproximateIndex:
    """Of dense rows without category codes, for nearest neighbours."""

    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._exact = ExactIndex(points, metric, settings)
        self._graph: Graph | None = None
        self._words = metric.n_numbers / 2 + 2

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        """Counts only the pairs of the queries that were searched exactly."""
        unanswered = np.ones(len(queries.rows), bool)
        if not nearby_only and len(queries.rows) > _SAMPLE:
            is_indexed = self.points.rows[self._places(queries)] == queries.rows
            for indexed in (True, False):
                which = np.flatnonzero(is_indexed == indexed)
                if graph := self._graph_for(queries.part(which), indexed, lists.rows.shape[1]):
                    unanswered[self._answer(graph, queries, lists, which, indexed)] = False
        rest = np.flatnonzero(unanswered)
        return improve_some(self._exact, queries, lists, goals, nearby_only, rest) if len(rest) else 0

    def _places(self, queries: Block) -> Array:
        return np.searchsorted(self.points.rows, queries.rows).clip(max=len(self.points.rows) - 1)

    def _pays(self, width: int, queries: int, indexed: bool, pairs_each: float) -> bool:
        """Whether a graph this wide is cheaper than scoring so many pairs for each query."""
        points, to_come = len(self.points.rows), self._settings.queries
        is_built = self._graph is not None and self._graph.width == width
        if not is_built and to_come != NO_ROW:
            queries = max(queries, to_come)  # the cost of building is spread over all queries
        # Queries from outside use one thread, while the exact search would use them all.
        searched = (0 if is_built else points) + (0 if indexed else queries * self._settings.threads)
        cost = searched * width * (GRAPH_WORDS_PER_CANDIDATE + GRAPH_WORDS_PER_CANDIDATE_WORD * self._words)
        return width < points and cost < queries * pairs_each * self._words

    def _graph_for(self, queries: Block, indexed: bool, k: int) -> Graph | None:
        """The narrowest graph that is good enough for these queries, if it beats the exact search."""
        count, points = len(queries.rows), len(self.points.rows)
        width = max(k + _SPARE_CANDIDATES, self._graph.width if self._graph else 0)
        if count <= _SAMPLE or not self._pays(width, count, indexed, points):
            return None
        sample = queries.part(np.random.default_rng(0).choice(count, _SAMPLE, replace=False))
        truth = empty_lists(_SAMPLE, k)
        self._exact.prefer_kernels()  # or the choice of a graph would depend on what this process did before
        pairs_each = min(points, self._exact.improve(sample, truth) / _SAMPLE)
        self._settings.advance(-_SAMPLE * points)  # the full search reports this progress again
        while self._pays(width, count, indexed, pairs_each):
            if self._graph is None or self._graph.width != width:
                self._graph = None  # free this graph before building the next
                self._graph = Graph(self.points, width, self._settings.threads)
            found = empty_lists(_SAMPLE, k)
            self._offer(self._graph, sample, found, np.arange(_SAMPLE), indexed)
            # By distance, so that of equally near rows any will do.
            recall = np.mean(found.distances <= truth.distances[:, -1:])
            if recall >= _RECALL:
                return self._graph
            if recall < _HOPELESS_RECALL:
                break
            width *= 2
        return None

    def _offer(
        self, graph: Graph, queries: Block, lists: NeighborLists, which: Array, indexed: bool
    ) -> Array:
        """Improve the lists of those of the queries ``which`` that get enough candidates, and return them."""
        block = queries.part(which)
        places = graph.around_points[self._places(block)] if indexed else graph.around(block)
        is_usable = (places >= 0) & (self.points.rows[places] != block.rows[:, None])
        counts = is_usable.sum(axis=1)
        enough, starts = counts >= lists.rows.shape[1], np.cumsum(counts) - counts
        found = Candidates(which[enough], starts[enough], counts[enough], places[is_usable])
        rank_candidates(queries, self.points, found, self._metric, 1.0, lists)
        return found.owners

    def _answer(
        self, graph: Graph, queries: Block, lists: NeighborLists, which: Array, indexed: bool
    ) -> Array:
        def answer(some: slice) -> Array:
            served = self._offer(graph, queries, lists, which[some], indexed)
            self._settings.advance(len(served) * len(self.points.rows))
            return served

        threads = self._settings.threads if indexed else 1
        return np.concatenate(run_tasks(answer, slices(len(which), _QUERIES_PER_TASK), threads))
