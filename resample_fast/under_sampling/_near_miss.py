"""NearMiss."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import LEAN
from resample_fast._core.params import NEIGHBORS, SEARCH_RULES, integer
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, NeighborsLike, SamplingStrategy
from resample_fast.exceptions import ResamplingWarning
from resample_fast.extend import Dataset, Group, Part
from resample_fast.extend._samplers import by_class
from resample_fast.neighbors._options import SearchingMixin, check_enough
from resample_fast.under_sampling.base import BaseUnderSampler

_MOST_ROWS_TOGETHER = 1 << 20


@shared_entries
class NearMiss(SearchingMixin, BaseUnderSampler):
    """Keep rows by their distances to the minority (Mani and Zhang, 2003).

    Parameters
    ----------
    {under_strategy}
    version : {{1, 2, 3}}, default=1
        1 keeps the rows closest to their nearest minority rows, and 2 those closest to their farthest.
        3 pools the nearest rows of each minority row, and keeps the pool's farthest from the minority.
    n_neighbors : int or neighbours object, default=3
        How many minority rows a row's distances are summed over.
    n_neighbors_ver3 : int or neighbours object, default=3
        How many rows each minority row adds to version 3's pool.
    {search_options}

    Attributes
    ----------
    nn_, nn_ver3_ : estimator
        The neighbours objects; the second for version 3 only.
    {fitted_selection}

    Examples
    --------
    >>> from resample_fast.under_sampling import NearMiss
    >>> NearMiss(n_neighbors=1).fit_resample([[0], [9], [2], [5]], [1, 0, 0, 0])
    ([[2], [0]], [0, 1])
    """

    _parameter_rules = {
        **BaseUnderSampler._parameter_rules,
        **SEARCH_RULES,
        "version": integer(1, 3),
        "n_neighbors": NEIGHBORS,
        "n_neighbors_ver3": NEIGHBORS,
    }
    needs = replace(LEAN, neighbor_parameters=("n_neighbors", "n_neighbors_ver3"), bytes_per_row=4)

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        version: int = 1,
        n_neighbors: NeighborsLike = 3,
        n_neighbors_ver3: NeighborsLike = 3,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.version = version
        self.n_neighbors = n_neighbors
        self.n_neighbors_ver3 = n_neighbors_ver3
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._neighbors("n_neighbors", self.n_neighbors, own_row=0)
        if self.version == 3:
            self.nn_ver3_ = self._neighbors("n_neighbors_ver3", self.n_neighbors_ver3, own_row=0)

    def plan(self, data: Dataset) -> Iterable[Part]:
        # Classes that are searched together share one index of the minority, but need a list of their rows.
        if data.groups and data.n_rows <= _MOST_ROWS_TOGETHER and type(self).keep_rows is NearMiss.keep_rows:
            return by_class(data, self._kept(data, data.groups))
        return super().plan(data)

    def keep_rows(self, data: Dataset, group: Group) -> Array:
        return self._kept(data, [group])[group.code]

    def _kept(self, data: Dataset, groups: list[Group]) -> dict[int, Array]:
        minority, k = data.minority, self.nn_.n_neighbors
        k = min(k, minority.size) if self.version == 2 else k
        check_enough("n_neighbors", k, minority.size, str(minority), minority.size)
        pools = [self._pool(data, group) if self.version == 3 else group.rows for group in groups]
        candidates = pools[0] if len(pools) == 1 else np.sort(np.concatenate(pools))
        best = {group.code: (candidates[:0], np.empty(0)) for group in groups}
        for rows in data.chunks(candidates, using=self.nn_):
            sums, codes = self._distance_sums(data, rows, k), data.codes[rows]
            for group in groups:
                own = slice(None) if len(groups) == 1 else codes == group.code
                kept, scores = best[group.code]
                best[group.code] = _lowest(
                    np.append(kept, rows[own]), np.append(scores, sums[own]), group.count
                )
        return {code: rows for code, (rows, _) in best.items()}

    def _distance_sums(self, data: Dataset, rows: Array, k: int) -> Array:
        """The rows with the lowest are kept."""
        if self.version == 2:
            return data.farthest_distances(rows, k, data.minority.rows, using=self.nn_).sum(axis=1)
        found = data.neighbors(rows, k, data.minority.rows, include_self=True, using=self.nn_)
        return found.distances.sum(axis=1) * (-1 if self.version == 3 else 1)

    def _pool(self, data: Dataset, group: Group) -> Array:
        k = check_enough("n_neighbors_ver3", self.nn_ver3_.n_neighbors, group.size, str(group), group.size)
        found = data.neighbors(data.minority.rows, k, group.rows, include_self=True, using=self.nn_ver3_)
        pool: Array = np.unique(found.rows)
        if len(pool) < group.count:
            warnings.warn(
                f"NearMiss-3's pool has {len(pool)} rows of {group}, fewer than the {group.count} to keep, "
                "so it keeps them all: raise n_neighbors_ver3 for more.",
                ResamplingWarning,
                stacklevel=2,
            )
        return pool


def _lowest(rows: Array, scores: Array, count: int) -> tuple[Array, Array]:
    """The rows with the lowest scores, and those scores, in the order that a stable sort gives."""
    if count < len(rows):
        within = scores <= np.partition(scores, count)[count]
        rows, scores = rows[within], scores[within]
    order = np.argsort(scores, kind="stable")[:count]
    return rows[order], scores[order]
