"""Under-sampling by k-means."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.base import clone

from resample_fast._core.docs import shared_entries
from resample_fast._core.needs import IN_MEMORY
from resample_fast._core.params import NONE, RANDOM_STATE, SEARCH_RULES, has_methods, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Estimator, RandomStateLike, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, from_values
from resample_fast.neighbors import NearestNeighbors
from resample_fast.neighbors._options import SearchingMixin
from resample_fast.under_sampling.base import BaseUnderSampler


@shared_entries
class ClusterCentroids(SearchingMixin, BaseUnderSampler):
    """Replace a class by the centres of its k-means clusters.

    Parameters
    ----------
    {under_strategy}
    {random_state}
    estimator : estimator or None, default=None
        A clusterer with ``n_clusters`` and ``cluster_centers_``. None is scikit-learn's ``KMeans``,
        fitted by our own faster code. Where rounding decides a tie, the centres can differ.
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
    _has_sample_indices = False
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        estimator: Estimator | None = None,
        voting: str = "auto",
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.estimator = estimator
        self.voting = voting
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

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

    def plan(self, data: Dataset) -> Iterable[Part]:
        self.voting_ = ("hard" if data.is_sparse else "soft") if self.voting == "auto" else self.voting
        return super().plan(data)

    def keep_rows(self, data: Dataset, group: Group) -> Array | Part:
        if group.count == 0:
            return group.rows[:0]
        matrix = data.matrix(group.rows)
        self.estimator_.set_params(n_clusters=group.count)
        if self.estimator is None:
            from resample_fast._learn.kmeans import fit_kmeans

            fit_kmeans(self.estimator_, matrix, self._threads())
        else:
            self.estimator_.fit(matrix)
        centres = getattr(self.estimator_, "cluster_centers_", None)
        if centres is None:
            raise RuntimeError(
                "`estimator` should be a clustering estimator exposing a fitted parameter "
                "`cluster_centers_`. "
                f"{type(self.estimator_).__name__} has none."
            )
        centres = centres.toarray() if sparse.issparse(centres) else np.asarray(centres)
        finder = NearestNeighbors(1, **self._search_options()).fit(matrix)
        nearest = group.rows[finder.kneighbors(centres, return_distance=False)[:, 0]]
        return nearest if self.voting_ == "hard" else from_values(data, nearest, centres[:, : data.n_numbers])
