"""Drives the tree and tile kernels over one block of dense rows."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from resample_fast._core.costs import (
    FEWEST_COLUMNS_FOR_BYTES,
    FLOAT64_PAIRS_PER_DISTANCE,
    WORDS_FOR_COARSE_TILE,
    WORDS_PER_NEIGHBOR,
    WORDS_PER_SPLIT,
    WORDS_PER_TASK,
)
from resample_fast._core.threads import run_tasks, shares, slices
from resample_fast._core.types import Array
from resample_fast._index.base import NO_ROW, Block, Settings, empty_lists
from resample_fast._index.centres import middle_values
from resample_fast._index.pairs import pair_distances
from resample_fast._index.precision import harmless_move, telling_categories
from resample_fast.kernels.codegen import VNNI
from resample_fast.kernels.search.dense import search_dense
from resample_fast.kernels.search.grid import enclose_children, make_words, pack_leaves
from resample_fast.kernels.search.tile import LARGEST_LEAF, PANEL, QUERIES
from resample_fast.kernels.search.tree import IDENTICAL, NODE, Limits, Tree, find_leaves, grow_subtree
from resample_fast.kernels.search.workspace import Queries, cache_aligned, heaps_for, make_workspace
from resample_fast.kernels.values import Metric, NeighborLists, as_floats

_NO_GOALS = NeighborLists(np.empty(0), np.empty(0, np.int64))
_QUERY_BLOCK = 256
_CACHED_BYTES = 4 << 20
_SAMPLE, _PROBED_VALUES = 32, 1 << 15
# A grid is too coarse if rounding can move a row by this share of a typical row's distance from the middle.
_COARSE_MOVE = 0.01
_SHELL_RATIO, _QUERIES_PER_COLUMN = 4, 2.5
_USUAL_PER_NEIGHBOR = 12  # exact distances, even under a good filter


class _Shells(NamedTuple):
    """Rows grouped by their distance from the middle, with a subtree for each group.

    A split seldom sees a rare outlier, and a single one widens the grid of its whole leaf.
    """

    middle: Array
    typical_distance: float
    metric: Metric
    present: Array  # the levels that hold points

    def levels(self, rows: Block) -> Array:
        origin = np.zeros_like(rows.positions)
        distances = np.sqrt(pair_distances(rows.matrix, rows.positions, self.middle, origin, self.metric))
        with np.errstate(over="ignore", divide="ignore"):
            return (
                (np.log(distances / self.typical_distance) / np.log(_SHELL_RATIO))
                .clip(0, 30)
                .astype(np.uint8)
            )

    def roots(self, queries: Block) -> Array:
        """The node of each query's own shell in the `_chain`, or of the next one inside."""
        places = (np.searchsorted(self.present, self.levels(queries), "right") - 1).clip(min=0)
        return np.minimum(2 * places + 1, 2 * len(self.present) - 2)


class TreeIndex:
    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._matrix = as_floats(points.matrix)
        self._columns = points.matrix.shape[1]
        self._coded, self._in_bytes = np.arange(metric.n_numbers, self._columns), False
        self._queries = len(points.rows) if settings.queries == NO_ROW else settings.queries
        # Only a long search repays a closer look at the rows. One for the farthest needs every difference.
        self._may_be_coarse = (
            settings.sign > 0 and self._queries * len(points.rows) * self._words >= WORDS_FOR_COARSE_TILE
        )
        if self._may_be_coarse and len(self._coded):
            self._coded = telling_categories(points, metric.n_numbers)
        self._shells: _Shells | None = None
        self._build([points.positions])
        shells = None if self._in_bytes else self._find_shells()
        # Few queries of wide rows do not repay a second build, and matrix products do not mind outliers.
        are_few = self._queries < _QUERIES_PER_COLUMN * self._columns and metric.group == 1
        self._gives_up = shells is not None and are_few
        if shells is not None and not are_few:
            levels = shells.levels(points)
            self._shells = shells._replace(present=np.flatnonzero(np.bincount(levels)))
            self._build([points.positions[levels == level] for level in self._shells.present])

    @property
    def _words(self) -> int:
        return -(-self._metric.n_numbers // (4 if self._in_bytes else 2)) + -(-len(self._coded) // 4)

    def _build(self, shells: list[Array]) -> None:
        order = np.concatenate(shells, dtype=np.int64)
        nodes = self._grow(order, _chain([len(shell) for shell in shells]))
        self._depth = int(nodes["depth"].max()) + 1
        leaves = np.flatnonzero((nodes["left"] == 0) & (nodes["stop"] > 0))
        self._leaves = leaves[np.argsort(nodes["start"][leaves])]
        self._sizes = (nodes["stop"] - nodes["start"])[self._leaves]
        allowed = self._harmless_move(nodes, order)
        self._in_bytes = allowed > 0
        self._tree = self._pack(nodes, order)
        if self._in_bytes and self._has_coarse_leaves(allowed):
            self._in_bytes = False
            self._tree = self._pack(nodes, order)

    def _harmless_move(self, nodes: Array, order: Array) -> float:
        """0 unless bytes seem to suit the rows."""
        n_numbers = self._metric.n_numbers
        if self._shells or not (VNNI and self._may_be_coarse and n_numbers >= FEWEST_COLUMNS_FOR_BYTES):
            return 0.0
        probed = nodes[self._leaves[len(self._leaves) // 6 :: 1 + len(self._leaves) // 3]]
        runs = (order[leaf["start"] : leaf["stop"]][: _PROBED_VALUES // n_numbers] for leaf in probed)
        with np.errstate(over="ignore", invalid="ignore"):
            return harmless_move([self.points.matrix[run, :n_numbers] for run in runs], len(order))

    def _has_coarse_leaves(self, allowed: float) -> bool:
        """Whether outliers that the probe did not see have widened the grids of too many rows."""
        leaves = self._tree.nodes[self._leaves]
        is_coarse = (leaves["scale"] != IDENTICAL) & (leaves["move"] > 2 * allowed * leaves["scale"])
        return bool(self._sizes[is_coarse].sum() > len(self.points.rows) // 100)

    def _find_shells(self) -> "_Shells | None":
        """None unless outliers have made the grids of many leaves too coarse."""
        points, n_numbers = self.points, self._metric.n_numbers
        if len(points.rows) * self._queries < LARGEST_LEAF**2 // 8:  # too little work to repay a second build
            return None
        sample = points.sample(_SAMPLE)
        middle = middle_values(sample)
        with np.errstate(over="ignore"):
            typical = middle_values(np.square(sample - middle, dtype=float)[:, :n_numbers].sum(axis=1)) ** 0.5
        if not 0 < typical < np.inf:
            return None
        scales = self._tree.nodes["scale"][self._leaves]
        is_coarse = (scales > 0) & (scales * _COARSE_MOVE * typical < n_numbers**0.5)
        if self._sizes[is_coarse].sum() < len(points.rows) // 20 or self._filters_well():
            return None
        return _Shells(middle[None], float(typical), Metric(n_numbers), np.empty(0))

    def _filters_well(self) -> bool:
        """Whether a few of the points measure so few others that a second build would not be repaid."""
        probes = self.points.part(np.arange(0, len(self.points.rows), 1 + len(self.points.rows) // _SAMPLE))
        affordable = 4 * _USUAL_PER_NEIGHBOR + 10 * len(self.points.rows) // self._queries
        order, homes = self._by_home(probes)
        return self._walk(probes, empty_lists(len(order), 3), None, False, order, homes, affordable)[0] > 0

    def _grow(self, order: Array, nodes: Array) -> Array:
        """Split the leaves of ``nodes``. Returns all nodes, some of them unused, and permutes ``order``."""
        threads, row_bytes = self._settings.threads, self._columns * self.points.matrix.itemsize
        leaf_size = min(LARGEST_LEAF, 128 + 64 * self._words)
        splitting = WORDS_PER_SPLIT * (3 if len(order) * row_bytes > 4 * _CACHED_BYTES else 1)
        limits = Limits(leaf_size, self._settings.queries * (self._words + 8) < splitting)
        # Larger nodes are split just once in a round, which shares the work and keeps subtrees in cache.
        subtree = max(min(_CACHED_BYTES // row_bytes, len(order) // (2 * threads)), 16 * leaf_size)
        spare = np.empty_like(order)

        def grow(job: tuple[int, int, int]) -> None:
            grow_subtree(
                self._matrix, order, spare, nodes, *job, self._metric, limits, np.empty((1, self._columns))
            )

        while True:
            sizes = nodes["stop"] - nodes["start"]
            roots = np.flatnonzero((sizes > leaf_size) & (nodes["left"] == 0) & (nodes["scale"] != IDENTICAL))
            if len(roots) == 0:
                return nodes
            slots = (2 if size > subtree else 2 + 4 * size // leaf_size for size in sizes[roots].tolist())
            edges = list(accumulate(slots, initial=len(nodes)))
            nodes, known = np.zeros(edges[-1], NODE), nodes
            nodes[: len(known)] = known
            run_tasks(grow, zip(roots.tolist(), edges, edges[1:], strict=False), threads)

    def _pack(self, nodes: Array, order: Array) -> Tree:
        leaves = self._leaves
        panels = (np.minimum(self._sizes, LARGEST_LEAF) + PANEL - 1) // PANEL
        nodes["first_panel"][leaves] = np.cumsum(panels) - panels
        rows = (
            order
            if self.points.rows is self.points.positions
            else self._per_position(self.points.rows)[order]
        )
        low, high, centre = np.empty((3, len(nodes), self._columns))
        storage = cache_aligned(int(panels.sum()), (self._words + 1) * PANEL)
        tree = Tree(
            nodes, order, rows, low, high, centre, storage, self._settings.sign, self._in_bytes, self._coded
        )

        def pack(some: slice) -> None:
            pack_leaves(self._matrix, tree, leaves[some], self._metric, make_words(self._columns))

        cost, threads = (self._columns + 16) * len(order) / len(leaves), self._settings.threads
        run_tasks(pack, shares(len(leaves), cost, threads), threads)
        enclose_children(nodes, low, high)
        return tree

    def _per_position(self, values: Array) -> Array:
        table = np.empty(len(self.points.matrix), np.int64)
        table[self.points.positions] = values
        return table

    def _by_home(self, queries: Block) -> tuple[Array, Array]:
        """The queries sorted by the leaf that each falls into (its home), and those leaves."""
        nodes, threads, count = self._tree.nodes, self._settings.threads, len(queries.rows)
        if queries.is_same_as(self.points):
            return self._per_position(np.arange(count))[self._tree.positions], self._leaves.repeat(
                self._sizes
            )
        homes = self._shells.roots(queries) if self._shells else np.zeros(count, np.int64)
        if len(self._leaves) == 1:
            return np.arange(count), homes
        matrix = as_floats(queries.matrix)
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

    def search(
        self, queries: Block, lists: NeighborLists, goals: NeighborLists | None, nearby_only: bool
    ) -> tuple[int, Array]:
        """As `Index.improve`, but it also returns the queries for which its filter failed, unanswered."""
        if self._gives_up:
            return 0, np.arange(len(queries.rows))
        order, homes = self._by_home(queries)
        points, threads = len(self._tree.rows), self._settings.threads
        words = (min(points, LARGEST_LEAF) if nearby_only else points) * (self._words + 2)
        pieces = len(shares(len(order), 100 * lists.rows.shape[1] + words / 32, threads))
        size = min(
            -(-len(order) // max(1, pieces)),
            max(4 * QUERIES, WORDS_PER_TASK // (words + WORDS_PER_NEIGHBOR * lists.rows.shape[1])),
        )
        size = -(-size // QUERIES) * QUERIES
        k = lists.rows.shape[1]
        # The filter has failed once a matrix product would be cheaper, but no other index takes
        # the value difference metric.
        most_measured = points if self._metric.group > 1 else points // FLOAT64_PAIRS_PER_DISTANCE
        most_measured += _USUAL_PER_NEIGHBOR * (k + 2) + PANEL  # The last panel's padding counts too.
        failures: list[bool] = []

        def run(some: slice) -> tuple[int, Array]:
            if sum(failures) > max(1, 0.75 * len(failures)):
                return 0, order[some]
            finished, scored = self._walk(
                queries, lists, goals, nearby_only, order[some], homes[some], most_measured
            )
            failures.append(finished == 0)
            self._settings.advance(finished * points)
            return scored, order[some][finished:]

        results = run_tasks(run, slices(len(order), size), threads)
        unanswered = np.concatenate([order[:0], *(left for _, left in results)])
        return sum(scored for scored, _ in results), np.sort(unanswered)

    def _walk(
        self, queries: Block, lists: NeighborLists, goals: NeighborLists | None, nearby_only: bool,
        order: Array, homes: Array, most_measured: int,
    ) -> tuple[int, int]:  # fmt: skip
        """One call of `search_dense`."""
        asked, k = Queries(*queries.for_kernel(), *(goals or _NO_GOALS)), lists.rows.shape[1]
        space = make_workspace(min(len(order), _QUERY_BLOCK), self._columns, k, self._depth)
        return search_dense(
            self._matrix, self._tree, self._metric, asked, lists, order, homes, nearby_only, most_measured,
            space, heaps_for(k),
        )  # fmt: skip


def _chain(sizes: list[int]) -> Array:
    """Nodes whose leaves are runs of these sizes. Run i is node 2 i + 1, and the last is the last node."""
    nodes, start = np.zeros(2 * len(sizes) - 1, NODE), 0
    nodes["stop"] = sum(sizes)
    for depth, size in enumerate(sizes[:-1], 1):
        left = 2 * depth - 1
        nodes["left"][left - 1], nodes["threshold"][left - 1] = left, np.inf
        nodes["start"][left : left + 2], nodes["depth"][left : left + 2] = (start, start + size), depth
        nodes["stop"][left] = start = start + size
    return nodes
