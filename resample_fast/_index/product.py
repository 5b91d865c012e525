"""Exact search by matrix products, in plain NumPy.

It needs no compiler, so small jobs use it. It is also the floor under the tree: its time depends little on
the data. Scores in float32 pick the candidates, and the exact distance ranks them. If too many pass, it
changes to float64, and sets aside the duplicates and ties that cannot win.
"""

import threading

import numpy as np

from resample_fast._core.costs import FLOAT32_PAIRS_PER_DISTANCE, PRODUCTS_PER_TASK
from resample_fast._core.threads import evenly, one_blas_thread, run_tasks, shares, slices
from resample_fast._core.types import Array
from resample_fast._index.base import NEARBY_ROWS, NO_ROW, Block, Settings, part_of, short_of_goal
from resample_fast._index.pairs import offer_passing
from resample_fast._index.scores import Centred, GramScorer, Scorer, resolves_in_float32
from resample_fast.kernels.values import Metric, NeighborLists

# A few queries meet a slab of points at a time, so that their scores stay in the cache.
_SLAB, _SCORES_AT_ONCE, _FEWEST_QUERIES = 4096, 1 << 20, 32
_WIDE = 512  # from this many columns on, the products take most of the time


class ProductIndex:
    def __init__(self, points: Block, metric: Metric, settings: Settings) -> None:
        self.points, self._metric, self._settings = points, metric, settings
        self._earlier_copies: Array | None = None
        self._refining = threading.Lock()
        self._scorer: Scorer | None = None
        self._fine: Scorer | None = None

    def _prepare_for(self, queries: Block) -> Scorer:
        points, scorer, expected = self.points, self._scorer, self._settings.queries
        is_dense, n_points = isinstance(points.matrix, np.ndarray), len(points.rows)
        # Each thread holds a matrix of all products, and together they must not far outgrow the rows.
        is_wide = (
            is_dense and max(n_points * max(2, self._settings.threads) / 4, _WIDE) <= self._metric.n_numbers
        )
        are_own = is_wide and points.places_of(queries) is not None
        if scorer is None or (isinstance(scorer, GramScorer) and not are_own):
            are_many = 2 * (len(queries.rows) if expected == NO_ROW else expected) > n_points
            kind = GramScorer if are_own and are_many else Scorer
            is_single = is_dense and (
                self._metric.n_numbers < _WIDE or resolves_in_float32(points, self._metric)
            )
            scorer = kind(points, self._metric, self._settings, np.float32 if is_single else np.float64)
            self._scorer = scorer
        return scorer

    def improve(
        self,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None = None,
        nearby_only: bool = False,
    ) -> int:
        (count, k), n_points, threads = lists.rows.shape, len(self.points.rows), self._settings.threads
        if count == 0:
            return 0
        longest = max(NEARBY_ROWS if goals or nearby_only else _SLAB, 16 * k)
        slabs = evenly(n_points, -(-n_points // longest))
        slabs = slabs[:1] if nearby_only else slabs
        columns = self.points.matrix.shape[1] if isinstance(self.points.matrix, np.ndarray) else 64
        # Long lists take more memory for each score.
        scores = _SCORES_AT_ONCE // (4 if k > 64 and columns < 64 else 1)
        size = min(scores // slabs[0].stop, PRODUCTS_PER_TASK // (n_points * columns))
        workers = min(threads, len(shares(count, n_points * (1 + columns / 32) / 4 + k * columns, threads)))
        pieces = -(-count // (max(_FEWEST_QUERIES, size) * workers)) * workers

        scorer = self._prepare_for(queries)

        def run(some: slice) -> int:
            scored = self._search(
                self._fine or scorer,
                queries.part(some),
                part_of(lists, some),
                goals and part_of(goals, some),
                slabs,
            )
            self._settings.advance((some.stop - some.start) * n_points)
            return scored

        with one_blas_thread(count * n_points * columns):
            return sum(run_tasks(run, evenly(count, pieces), threads))

    def _search(
        self,
        scorer: Scorer,
        queries: Block,
        lists: NeighborLists,
        goals: NeighborLists | None,
        slabs: list[slice],
    ) -> int:
        centred, k, scored = scorer.read(queries), lists.rows.shape[1], 0
        for slab in slabs:
            which = slice(None) if goals is None else short_of_goal(lists, goals)
            radii = lists.distances[which, -1]
            if len(radii) == 0:
                break
            passing = self._passing(scorer, centred.part(which), slab, radii, k)
            affordable = passing.size // FLOAT32_PAIRS_PER_DISTANCE + 3 * (k + 1) * len(radii)
            if np.count_nonzero(passing) > affordable and scorer is not self._fine:
                scorer = self._refined(scorer)
                centred = scorer.read(queries)
                passing = self._passing(scorer, centred.part(which), slab, radii, k)
            some = part_of(lists, which)
            offer_passing(
                queries.part(which), self.points.part(slab), passing, self._metric, self._settings.sign, some
            )
            lists.distances[which], lists.rows[which] = some
            scored += passing.size
        return scored

    def _passing(self, scorer: Scorer, queries: Centred, slab: slice, radii: Array, k: int) -> Array:
        """For each query, which points of a slab may belong in its list."""
        if scorer.may_overflow(queries):
            return np.ones((len(queries.norms), slab.stop - slab.start), bool)
        # One more than k, since a query may be among the points and skips itself.
        wanted, is_exact = k + 1, scorer.is_exact(queries)
        scores = scorer.scores(queries, slab, is_exact)
        if self._earlier_copies is not None:
            scores += np.where(self._earlier_copies[slab] < wanted, 0, np.inf)
        if np.isfinite(radii).all():  # lists from earlier slabs usually bound this one well enough
            passing = scores <= scorer.limits(queries, np.full(len(radii), np.inf), radii, is_exact)[:, None]
            if np.count_nonzero(passing) <= 2 * wanted * len(radii):
                return passing
        return scores <= scorer.limits(queries, _kth_or_higher(scores, wanted), radii, is_exact)[:, None]

    def _refined(self, scorer: Scorer) -> Scorer:
        with self._refining:
            if self._fine is None:
                if type(scorer) is not Scorer or scorer.dtype != np.float64:
                    scorer = Scorer(self.points, self._metric, self._settings, np.float64)
                self._earlier_copies, self._fine = _earlier_copies(self.points, scorer.points), scorer
            return self._fine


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
