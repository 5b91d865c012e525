"""NearMiss."""

import warnings
from typing import Any

import numpy as np

from .._docs import shared_entries
from .._labels import Labels
from .._params import NEIGHBORS, SEARCH_RULES, integer
from .._plan import Plan
from .._rows import RowSource
from .._searching import SearchingMixin, check_enough
from ..base import Targets
from ..exceptions import ResamplingWarning
from ..kernels.jit import Array
from .base import BaseUnderSampler, by_class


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
    _has_sample_indices = True

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        version: int = 1,
        n_neighbors: Any = 3,
        n_neighbors_ver3: Any = 3,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.version = version
        self.n_neighbors = n_neighbors
        self.n_neighbors_ver3 = n_neighbors_ver3
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._neighbors("n_neighbors", self.n_neighbors, own_row=0)
        if self.version == 3:
            self.nn_ver3_ = self._neighbors("n_neighbors_ver3", self.n_neighbors_ver3, own_row=0)

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        minority, k = labels.rows(labels.minority), self.nn_.n_neighbors
        k = min(k, len(minority)) if self.version == 2 else k
        check_enough("n_neighbors", k, len(minority), f"class {labels.name(labels.minority)}", len(minority))
        search, kept = self._search_with(self.nn_, rows), {}
        for code, count in targets.items():
            candidates = self._pool(rows, labels, code, count) if self.version == 3 else labels.rows(code)
            best, scores = candidates[:0], np.empty(0)
            for some in search.chunks(len(candidates)):
                if self.version == 2:
                    squared = search.farthest(candidates[some], minority, k)
                else:
                    squared = search.nearest(candidates[some], minority, k, find_self=True).distances
                sums = np.sqrt(squared).sum(axis=1) * (-1 if self.version == 3 else 1)
                best, scores = _lowest(
                    np.concatenate([best, candidates[some]]), np.concatenate([scores, sums]), count
                )
            kept[code] = best
        return by_class(labels, kept)

    def _pool(self, rows: RowSource, labels: Labels, code: int, count: int) -> Array:
        members, name = labels.rows(code), f"class {labels.name(code)}"
        k = check_enough("n_neighbors_ver3", self.nn_ver3_.n_neighbors, len(members), name, len(members))
        search = self._search_with(self.nn_ver3_, rows)
        pool = np.unique(search.nearest(labels.rows(labels.minority), members, k, find_self=True).rows)
        if len(pool) < count:
            warnings.warn(
                f"NearMiss-3's pool has {len(pool)} rows of {name}, fewer than the {count} to keep, "
                "so it keeps "
                "them all: raise n_neighbors_ver3 for more.",
                ResamplingWarning,
                stacklevel=2,
            )
        return pool


def _lowest(rows: Array, scores: Array, count: int) -> tuple[Array, Array]:
    """The start of a stable sort by score."""
    if count < len(rows):
        within = scores <= np.partition(scores, count)[count]
        rows, scores = rows[within], scores[within]
    order = np.argsort(scores, kind="stable")[:count]
    return rows[order], scores[order]
