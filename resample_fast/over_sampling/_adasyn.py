"""ADASYN."""

from typing import Literal

import numpy as np

from resample_fast._core.docs import shared_entries
from resample_fast._core.routes import Distance, Route
from resample_fast._core.types import Array, Label, NeighborsLike, RandomStateLike, SamplingStrategy
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, other_class_share, share_out, smote
from resample_fast.over_sampling._smote import AUTO_NEIGHBORS, BaseInterpolator

_TOLERANCE = 0.1


@shared_entries
class ADASYN(BaseInterpolator):
    """SMOTE that starts more rows where more neighbours are of other classes (He et al., 2008).

    Each row's share is rounded, as in the paper. If that adds no row, or misses the requested class size
    by more than 10%, the size is met exactly instead.

    Parameters
    ----------
    {over_strategy}
    {random_state}
    n_neighbors : int, "auto" or neighbours object, default=5
        How many neighbours weigh a row, and how many of its own class it may move toward. "auto" is the
        default, lowered for a class too small for it. An object's ``n_neighbors`` counts the row itself.
    {search_options}

    Attributes
    ----------
    weights_ : dict of ndarray
        For each grown class, the distribution over its rows.
    nn_ : estimator
        The neighbours object for ``n_neighbors``.
    {fitted}

    Examples
    --------
    >>> from resample_fast.over_sampling import ADASYN
    >>> adasyn = ADASYN(n_neighbors=1, random_state=0)
    >>> _ = adasyn.fit_resample([[0], [1], [2], [3], [4], [5], [8], [9]], [0, 0, 0, 0, 0, 1, 1, 1])
    >>> adasyn.weights_[1]
    array([1., 0., 0.])
    """

    _parameter_rules = {**BaseInterpolator._parameter_rules, "n_neighbors": AUTO_NEIGHBORS}
    _k_parameter = "n_neighbors"

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        n_neighbors: NeighborsLike | Literal["auto"] = 5,
        metric: Distance = "euclidean",
        n_jobs: int | None = None,
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._k_estimator()
        self.weights_: dict[Label, Array] = {}

    def make_rows(self, data: Dataset, group: Group) -> Part:
        k = self._k(self.nn_, group)
        weights = other_class_share(data, group, data.neighbors(group.rows, k, using=self.nn_).rows)
        if not weights.any():
            raise RuntimeError(
                f"No row of {group} has another class among its {k} nearest neighbours, so ADASYN has "
                "nothing to weigh by. Use SMOTE instead, or raise n_neighbors."
            )
        self.weights_[group.label] = weights = weights / weights.sum()
        quotas = np.rint(weights * group.count).astype(np.int64)
        if not quotas.any() or abs(quotas.sum() - group.count) > _TOLERANCE * (group.size + group.count):
            quotas = share_out(group.count, weights)
        seeds, quotas = group.rows[quotas > 0], quotas[quotas > 0]
        neighbors = data.same_class_neighbors(group, k, seeds, using=self.nn_).rows
        return smote(data, seeds, neighbors, quotas.sum(), quotas=quotas)
