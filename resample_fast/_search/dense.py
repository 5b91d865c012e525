"""Drives the tree and tile kernels over one block of dense rows."""

import numpy as np

from .._threads import run_tasks, shares, slices
from ..kernels.distance import Metric
from ..kernels.grid import make_words, pack_leaves
from ..kernels.jit import Array, frozen
from ..kernels.search import Queries, aligned, make_workspace, search
from ..kernels.shortlist import Shortlists
from ..kernels.tile import LARGEST_LEAF, PANEL, QUERIES
from ..kernels.tree import NODE, Tree, find_leaves, split_nodes
from .index import Block, Settings

_NO_GOALS = Shortlists(np.empty(0), np.empty(0, np.int64))
_QUERY_BLOCK = 256
# Splitting a row into its leaf costs about as much as scoring this many of its words.
_WORDS_PER_SPLIT = 2_000
# Words scored in one task if nothing prunes: a fraction of a second, so that Ctrl-C is prompt.
_WORDS_PER_TASK = 4_000_000_000


class DenseIndex:
    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._matrix = frozen(points.matrix)
        self._columns = points.matrix.shape[1]
        self._words = (metric.numeric + 1) // 2 + self._columns - metric.numeric
        order = np.array(points.positions, np.int64)
        levels = self._grow(order)
        self._depth = len(levels)
        self._tree = self._pack(levels, order)

    def _grow(self, order: Array) -> list[Array]:
        """Split level by level, permuting ``order``; return each level's nodes."""
        leaf_size = min(LARGEST_LEAF, 128 + 64 * self._words)
        blind = self._settings.queries * (self._words + 2) < _WORDS_PER_SPLIT
        spare = np.empty_like(order)
        level = np.zeros(1, NODE)
        level["stop"] = len(order)
        levels, count = [level], 1
        while len(large := np.flatnonzero(level["stop"] - level["start"] > leaf_size)):
            nodes = level[large]
            if blind:
                nodes["threshold"], middles = np.inf, (nodes["start"] + nodes["stop"]) // 2
            else:
                middles = self._split(nodes, order, spare)
            parted = middles < nodes["stop"]
            nodes["left"] = np.where(parted, count + 2 * (np.cumsum(parted) - 1), 0)
            level[large] = nodes
            level = np.zeros(2 * np.count_nonzero(parted), NODE)
            level["start"][::2], level["stop"][1::2] = nodes["start"][parted], nodes["stop"][parted]
            level["stop"][::2] = level["start"][1::2] = middles[parted]
            levels.append(level)
            count += len(level)
        return levels

    def _split(self, nodes: Array, order: Array, spare: Array) -> Array:
        middles, threads = np.empty(len(nodes), np.int64), self._settings.threads

        def split(some: slice) -> None:
            spread = np.empty((1, self._columns))
            split_nodes(self._matrix, order, spare, nodes[some], self._metric, spread, middles[some])

        run_tasks(split, shares(len(nodes), 4 * len(order) / len(nodes), threads), threads)
        return middles

    def _pack(self, levels: list[Array], order: Array) -> Tree:
        nodes = np.frombuffer(bytearray().join(level.tobytes() for level in levels), NODE)
        leaves = np.flatnonzero(nodes["left"] == 0)
        self._leaves = leaves = leaves[np.argsort(nodes["start"][leaves])]
        self._sizes = (nodes["stop"] - nodes["start"])[leaves]
        panels = (np.minimum(self._sizes, LARGEST_LEAF) + PANEL - 1) // PANEL
        nodes["first_panel"][leaves] = np.cumsum(panels) - panels
        rows = (
            order
            if self.points.rows is self.points.positions
            else self._per_position(self.points.rows)[order]
        )
        low, high, centre = np.empty((3, len(nodes), self._columns))
        storage = aligned(int(panels.sum()), (self._words + 1) * PANEL)
        tree = Tree(nodes, order, rows, low, high, centre, storage, -1.0 if self._settings.farthest else 1.0)

        def pack(some: slice) -> None:
            pack_leaves(self._matrix, tree, leaves[some], self._metric, make_words(self._columns))

        cost, threads = (self._columns + 16) * len(order) / len(leaves), self._settings.threads
        run_tasks(pack, shares(len(leaves), cost, threads), threads)
        stop, first_rows = len(nodes), nodes["first_row"]
        for level in reversed(levels):
            parents = np.flatnonzero(level["left"])
            left = level["left"][parents]
            stop -= len(level)
            for bounds, outer in ((low, np.minimum), (high, np.maximum), (first_rows, np.minimum)):
                bounds[stop + parents] = outer(bounds[left], bounds[left + 1])
        return tree

    def _per_position(self, values: Array) -> Array:
        table = np.empty(len(self._matrix), np.int64)
        table[self.points.positions] = values
        return table

    def _by_home(self, queries: Block) -> tuple[Array, Array]:
        """The queries in the order of their leaves, and those leaves."""
        nodes, threads, count = self._tree.nodes, self._settings.threads, len(queries.rows)
        if queries.matrix is self.points.matrix and queries.positions is self.points.positions:
            return self._per_position(np.arange(count))[self._tree.positions], self._leaves.repeat(
                self._sizes
            )
        homes, matrix = np.empty(count, np.int64), frozen(queries.matrix)
        run_tasks(
            lambda some: find_leaves(nodes, matrix, queries.positions[some], homes[some]),
            shares(count, 4 * self._depth, threads),
            threads,
        )
        # A narrow type gets NumPy's radix sort.
        ranks = np.empty(len(nodes), np.min_scalar_type(len(self._leaves)))
        ranks[self._leaves] = np.arange(len(self._leaves))
        order = np.argsort(ranks[homes], kind="stable")
        return order, homes[order]

    def improve(
        self, queries: Block, lists: Shortlists, goals: Shortlists | None = None, glance: bool = False
    ) -> int:
        order, homes = self._by_home(queries)
        asked = Queries(frozen(queries.matrix), queries.positions, queries.rows, *(goals or _NO_GOALS))
        points, threads = len(self._tree.rows), self._settings.threads
        words = (min(points, LARGEST_LEAF) if glance else points) * (self._words + 2)
        pieces = len(shares(len(order), 100 * lists.rows.shape[1] + words / 32, threads))
        size = min(-(-len(order) // max(1, pieces)), max(4 * QUERIES, _WORDS_PER_TASK // words))
        size = -(-size // QUERIES) * QUERIES

        def run(some: slice) -> int:
            space = make_workspace(min(size, _QUERY_BLOCK), self._columns, self._depth)
            scored = search(
                self._matrix, self._tree, self._metric, asked, lists, order[some], homes[some], glance, space
            )
            self._settings.advance((some.stop - some.start) * points)
            return scored

        return sum(run_tasks(run, slices(len(order), size), threads))
