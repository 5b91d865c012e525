"""Under-sampling by k-means."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from .._docs import shared_entries
from .._draws import Positions
from .._labels import Labels
from .._params import NONE, RANDOM_STATE, SEARCH_RULES, has_methods, one_of
from .._plan import Keep, Part, Plan, Recipe
from .._rows import RowSource
from .._searching import SearchingMixin
from ..base import Targets
from ..kernels.jit import Array
from ..neighbors import NearestNeighbors
from .base import BaseUnderSampler


class _Centroids(Part):
    is_synthetic = has_own_numbers = True

    def __init__(self, nearest: Array, numbers: Array) -> None:
        self.count, self.classmate = len(nearest), int(nearest[0])
        self._nearest, self._numbers = nearest, numbers

    def recipe(self, positions: Positions) -> Recipe:
        return Recipe(self._nearest[positions], values=self._numbers[positions])


@shared_entries
class ClusterCentroids(SearchingMixin, BaseUnderSampler):
    """Replace a class by the centres of its k-means clusters.

    Parameters
    ----------
    {under_strategy}
    {random_state}
    estimator : estimator or None, default=None
        A clusterer with ``n_clusters`` and ``cluster_centers_``. None is scikit-learn's ``KMeans``.
    voting : {{"auto", "hard", "soft"}}, default="auto"
        "soft" returns the centres, and "hard" the row nearest to each. "auto" is hard for sparse X.
    {search_options}

    Attributes
    ----------
    estimator_ : estimator
        The clusterer, as fitted on the last targeted class.
    voting_ : str
        "hard" or "soft".
    {fitted}

    Examples
    --------
    >>> from resample_fast.under_sampling import ClusterCentroids
    >>> ClusterCentroids(random_state=0).fit_resample([[1.0], [2.0], [9.0]], [0, 0, 1])
    ([[1.5], [9.0]], [0, 1])
    """

    _parameter_rules = {
        **BaseUnderSampler._parameter_rules,
        **SEARCH_RULES,
        "random_state": RANDOM_STATE,
        "estimator": has_methods("fit", "predict") | NONE,
        "voting": one_of("auto", "hard", "soft"),
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        estimator: Any = None,
        voting: str = "auto",
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.estimator = estimator
        self.voting = voting
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        from sklearn.cluster import KMeans

        self.estimator_ = (
            KMeans(random_state=self.random_state) if self.estimator is None else clone(self.estimator)
        )
        if "n_clusters" not in self.estimator_.get_params():
            raise ValueError(
                "`estimator` should be a clustering estimator exposing a parameter `n_clusters` and a fitted "
                f"parameter `cluster_centers_`. {type(self.estimator_).__name__} is not one."
            )

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        self.voting_ = ("hard" if rows.is_sparse else "soft") if self.voting == "auto" else self.voting
        return Plan(
            self._summary(rows, labels.rows(code), targets[code])
            if code in targets
            else Keep(labels.rows(code))
            for code in range(len(labels.classes))
        )

    def _summary(self, rows: RowSource, members: Array, count: int) -> Part:
        if count == 0:
            return Keep(members[:0])
        matrix = rows.matrix(members)
        centres = getattr(self.estimator_.set_params(n_clusters=count).fit(matrix), "cluster_centers_", None)
        if centres is None:
            raise RuntimeError(
                "`estimator` should be a clustering estimator exposing a fitted parameter "
                "`cluster_centers_`. "
                f"{type(self.estimator_).__name__} has none."
            )
        centres = centres.toarray() if sparse.issparse(centres) else np.asarray(centres)
        finder = NearestNeighbors(1, **self._search_options()).fit(matrix)
        nearest = members[finder.kneighbors(centres, return_distance=False)[:, 0]]
        return (
            Keep(nearest)
            if self.voting_ == "hard"
            else _Centroids(nearest, centres[:, : rows.metric.numeric])
        )
