"""Exact search by matrix products, in plain NumPy.

It needs no compiler, so small jobs use it. It is also the floor under the tree: its time depends little on
the data. Scores in float32 pick the candidates, and the exact distance ranks them. If too many pass, it
changes to float64, and sets aside the duplicates and ties that cannot win.
"""

import threading

import numpy as np

from resample_fast._core.threads import one_blas_thread, run_tasks, shares, slices
from resample_fast._core.types import Array
from resample_fast._index.base import NO_ROW, Block, Settings, absorb, part_of, short_of_goal
from resample_fast._index.pairs import pair_distances
from resample_fast._index.scores import Centred, Scorer
from resample_fast.kernels.values import Metric, NeighborLists

# A few queries meet a slab of points at a time, so that their scores stay in the cache.
_SLAB, _SCORES_AT_ONCE, _FEWEST_QUERIES = 4096, 1 << 20, 32
_PRODUCTS_PER_TASK = 10**10  # a fraction of a second, so that Ctrl-C is prompt
_CROWDED_SHARE = 64  # measuring one pair in so many takes as long as scoring them all


class ProductIndex:
    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._earlier_copies: Array | None = None
        self._refining = threading.Lock()
        is_dense = isinstance(points.matrix, np.ndarray)
        self._scorer = Scorer(points, metric, settings, np.float32 if is_dense else np.float64)

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        (count, k), n_points, threads = lists.rows.shape, len(self.points.rows), self._settings.threads
        slabs = _even_slices(n_points, max(_SLAB, 16 * k))[: 1 if nearby_only else None]
        columns = self.points.matrix.shape[1] if isinstance(self.points.matrix, np.ndarray) else 64
        size = min(_SCORES_AT_ONCE // slabs[0].stop, _PRODUCTS_PER_TASK // (n_points * columns))
        workers = min(threads, len(shares(count, n_points * (1 + columns / 32) / 4, threads)))
        pieces = -(-count // (max(_FEWEST_QUERIES, size) * workers)) * workers if count else 1

        def run(some: slice) -> int:
            scored = self._search(
                queries.part(some), part_of(lists, some), goals and part_of(goals, some), slabs
            )
            self._settings.advance((some.stop - some.start) * n_points)
            return scored

        with one_blas_thread(count * n_points * columns):
            return sum(run_tasks(run, slices(count, -(-count // pieces)), threads))

    def _search(
        self, queries: Block, lists: NeighborLists, goals: NeighborLists | None, slabs: list[slice]
    ) -> int:
        scorer, k, scored = self._scorer, lists.rows.shape[1], 0
        centred = scorer.read(queries)
        for slab in slabs:
            if goals is not None and len(short_of_goal(lists, goals)) == 0:
                break
            size = len(queries.rows) * (slab.stop - slab.start)
            passing = self._passing(scorer, centred, slab, lists)
            is_crowded = np.count_nonzero(passing) > size // _CROWDED_SHARE + 3 * (k + 1) * len(queries.rows)
            if is_crowded and (scorer is not self._scorer or self._earlier_copies is None):
                scorer = self._refined()
                centred = scorer.read(queries)
                passing = self._passing(scorer, centred, slab, lists)
            owners, places = np.divmod(np.flatnonzero(passing), passing.shape[1])
            self._offer(queries, owners, places + slab.start, lists)
            scored += size
        return scored

    def _passing(self, scorer: Scorer, queries: Centred, slab: slice, lists: NeighborLists) -> Array:
        """For each query, which points of a slab may belong in its list."""
        if scorer.may_overflow(queries):
            return np.ones((len(queries.norms), slab.stop - slab.start), bool)
        # One more than k, since a query may be among the points and skips itself.
        wanted, is_exact = lists.rows.shape[1] + 1, scorer.is_exact(queries)
        scores = scorer.scores(queries, slab, is_exact)
        if self._earlier_copies is not None:
            scores += np.where(self._earlier_copies[slab] < wanted, 0, np.inf)
        limits = scorer.limits(queries, _kth_or_higher(scores, wanted), lists.distances[:, -1], is_exact)
        return scores <= limits[:, None]

    def _refined(self) -> Scorer:
        with self._refining:
            if self._earlier_copies is None:
                if self._scorer.dtype != np.float64:
                    self._scorer = Scorer(self.points, self._metric, self._settings, np.float64)
                self._earlier_copies = _earlier_copies(self.points, self._scorer.points)
        return self._scorer

    def _offer(self, queries: Block, owners: Array, places: Array, lists: NeighborLists) -> None:
        """Measure pairs of a query and a point, and merge them into the lists. The ``owners`` ascend."""
        points = self.points
        is_other = points.rows[places] != queries.rows[owners]
        owners, places = owners[is_other], places[is_other]
        distances = self._settings.sign * pair_distances(
            queries.matrix, queries.positions[owners], points.matrix, points.positions[places], self._metric
        )
        merge_pairs(lists, owners, distances, points.rows[places])


def merge_pairs(lists: NeighborLists, owners: Array, distances: Array, rows: Array) -> None:
    """Offer entry i to the list ``owners[i]``. The owners ascend."""
    if (lists.rows[:, -1] != NO_ROW).any():
        radii, last_rows = lists.distances[:, -1][owners], lists.rows[:, -1][owners]
        enters = (distances < radii) | ((distances == radii) & (rows < last_rows))
        owners, distances, rows = owners[enters], distances[enters], rows[enters]
    counts = np.diff(np.searchsorted(owners, np.arange(len(lists.rows) + 1)))
    # The few queries with many entries go apart, so that the others' rows need not be as long.
    is_long = counts > 2 * lists.rows.shape[1] + 8
    for chosen in (~is_long & (counts > 0), is_long):
        if len(which := np.flatnonzero(chosen)):
            own = slice(None) if counts[which].sum() == len(owners) else np.repeat(chosen, counts)
            is_filled = np.arange(counts[which].max()) < counts[which, None]
            found = NeighborLists(np.full(is_filled.shape, np.inf), np.full(is_filled.shape, NO_ROW))
            found.distances[is_filled], found.rows[is_filled] = distances[own], rows[own]
            merged = part_of(lists, which)
            absorb(merged, found)
            lists.distances[which], lists.rows[which] = merged


def _even_slices(count: int, most: int) -> list[slice]:
    return slices(count, -(-count // -(-count // most)))


def _kth_or_higher(scores: Array, k: int) -> Array:
    """For each row, a score that k of its scores do not exceed, and that is seldom far above the k-th."""
    if scores.shape[1] < k:
        return np.full(len(scores), np.inf)
    groups = max(64, 16 * k)
    if scores.shape[1] >= 3 * groups:  # the least of each group is quicker to find, and few share a group
        whole = scores.shape[1] // groups * groups
        least, rest = scores[:, :whole].reshape(len(scores), -1, groups).min(axis=1), scores[:, whole:]
        np.minimum(least[:, : rest.shape[1]], rest, out=least[:, : rest.shape[1]])
        scores = least
    return np.partition(scores, k - 1, axis=1)[:, k - 1].astype(np.float64)


def _earlier_copies(points: Block, centred: Centred) -> Array:
    """For each point, how many before it are identical. A lower count is safe, and only costs time."""
    weights = np.random.default_rng(0).random(points.matrix.shape[1])
    n_numbers = centred.numbers.shape[1]
    with np.errstate(over="ignore", invalid="ignore"):
        keys = centred.numbers @ weights[:n_numbers] + weights[n_numbers:] @ centred.codes
    order = np.argsort(keys, kind="stable")
    is_copy = np.zeros(len(order), bool)
    suspects = np.flatnonzero(keys[order[1:]] == keys[order[:-1]]) + 1
    for some in slices(len(suspects), _SLAB):
        own, before = (points.matrix[points.positions[order[suspects[some] - back]]] for back in (0, 1))
        is_copy[suspects[some]] = np.asarray((own != before).sum(axis=1)).ravel() == 0
    copies, places = np.empty(len(order), np.int64), np.arange(len(order))
    copies[order] = places - np.maximum.accumulate(np.where(is_copy, 0, places))
    return copies
