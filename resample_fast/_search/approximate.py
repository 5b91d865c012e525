"""Approximate search: a graph proposes candidates, and the exact distance ranks them.

A sample of the queries is first searched exactly. That shows what the exact search would cost on this data,
and what recall a graph reaches. Unless a graph is both cheaper and good enough, the search stays exact.
"""

import numpy as np

from .._threads import run_tasks, slices
from ..kernels.distance import Metric, pair_distances
from ..kernels.jit import Array, frozen
from ..kernels.shortlist import Shortlists
from .dense import DenseIndex
from .graph import Graph
from .index import NOBODY, Block, Settings, absorb, empty_lists, improve_some, part_of

_SAMPLE = 1024
_RECALL = 0.96  # on the sample, so that all the queries reach 0.95
_HOPELESS_RECALL = 0.5  # widening would cost more than it could save
_SPARE_CANDIDATES = 15
# A graph's cost for each candidate, fixed and for each word of a row, in words scored by the exact search.
_CANDIDATE_COST, _CANDIDATE_COST_PER_WORD = 120_000, 2_000
_QUERIES_PER_TASK = 1 << 13


class ApproximateIndex:
    """Of dense rows without category codes, for nearest neighbours."""

    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._exact = DenseIndex(points, metric, settings)
        self._graph: Graph | None = None
        self._words = metric.numeric / 2 + 2

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        """Counts only the pairs of the queries that were searched exactly."""
        unanswered = np.ones(len(queries.rows), bool)
        if not glance and len(queries.rows) > _SAMPLE:
            is_indexed = self.points.rows[self._places(queries)] == queries.rows
            for indexed in (True, False):
                which = np.flatnonzero(is_indexed == indexed)
                if graph := self._graph_for(queries.part(which), indexed, lists.rows.shape[1]):
                    unanswered[self._answer(graph, queries, lists, which, indexed)] = False
        rest = np.flatnonzero(unanswered)
        return improve_some(self._exact, queries, lists, goals, glance, rest) if len(rest) else 0

    def _places(self, queries: Block) -> Array:
        return np.searchsorted(self.points.rows, queries.rows).clip(max=len(self.points.rows) - 1)

    def _pays(self, width: int, queries: int, indexed: bool, pairs_each: float) -> bool:
        """Whether a graph this wide is cheaper than scoring so many pairs for each query."""
        points, to_come = len(self.points.rows), self._settings.queries
        is_built = self._graph is not None and self._graph.width == width
        if not is_built and to_come != NOBODY:
            queries = max(queries, to_come)  # later calls share the building
        # Queries from outside use one thread, while the exact search would use them all.
        searched = (0 if is_built else points) + (0 if indexed else queries * self._settings.threads)
        cost = searched * width * (_CANDIDATE_COST + _CANDIDATE_COST_PER_WORD * self._words)
        return width < points and cost < queries * pairs_each * self._words

    def _graph_for(self, queries: Block, indexed: bool, k: int) -> Graph | None:
        """The narrowest graph that is good enough for these queries, if it beats the exact search."""
        count, points = len(queries.rows), len(self.points.rows)
        width = max(k + _SPARE_CANDIDATES, self._graph.width if self._graph else 0)
        if count <= _SAMPLE or not self._pays(width, count, indexed, points):
            return None
        sample = queries.part(np.random.default_rng(0).choice(count, _SAMPLE, replace=False))
        truth = empty_lists(_SAMPLE, k)
        pairs_each = self._exact.improve(sample, truth) / _SAMPLE
        self._settings.advance(-_SAMPLE * points)  # they will be counted again
        while self._pays(width, count, indexed, pairs_each):
            if self._graph is None or self._graph.width != width:
                self._graph = None  # before the next takes its memory
                self._graph = Graph(self.points, width, self._settings.threads)
            found = self._measured(sample, self._candidates(self._graph, sample, indexed)).distances
            # By distance, so that of equally near rows any will do.
            recall = np.mean(np.sort(found)[:, :k] <= truth.distances[:, -1:])
            if recall >= _RECALL:
                return self._graph
            if recall < _HOPELESS_RECALL:
                break
            width *= 2
        return None

    def _candidates(self, graph: Graph, queries: Block, indexed: bool) -> Array:
        return graph.around_points[self._places(queries)] if indexed else graph.around(queries)

    def _measured(self, queries: Block, candidates: Array) -> Shortlists:
        """The candidates' rows and exact distances, unsorted."""
        points, distances = self.points, np.empty(candidates.shape)
        pair_distances(
            frozen(queries.matrix), queries.positions, frozen(points.matrix), points.positions[candidates],
            self._metric, distances,
        )  # fmt: skip
        rows = points.rows[candidates]
        void = (candidates < 0) | (rows == queries.rows[:, None])
        distances[void], rows[void] = np.inf, NOBODY
        return Shortlists(distances, rows)

    def _answer(self, graph: Graph, queries: Block, lists: Shortlists, which: Array, indexed: bool) -> Array:
        """Improve the lists of those of the queries ``which`` that get enough candidates; return them."""

        def answer(some: slice) -> Array:
            block = queries.part(which[some])
            found = self._measured(block, self._candidates(graph, block, indexed))
            enough = (found.rows != NOBODY).sum(axis=1) >= lists.rows.shape[1]
            served = which[some][enough]
            own = part_of(lists, served)
            absorb(own, part_of(found, enough))
            lists.distances[served], lists.rows[served] = own
            self._settings.advance(len(served) * len(self.points.rows))
            return served

        threads = self._settings.threads if indexed else 1
        return np.concatenate(run_tasks(answer, slices(len(which), _QUERIES_PER_TASK), threads))
