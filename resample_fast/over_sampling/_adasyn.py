"""ADASYN."""

from typing import Any

import numpy as np

from .._docs import shared_entries
from .._draws import generator_for
from .._labels import Labels
from .._plan import Keep, Part, Plan
from .._rows import RowSource
from .._search.neighborhoods import Neighborhoods
from ..base import Targets
from ..kernels.jit import Array
from ..kernels.neighborhoods import stranger_shares
from ._parts import Interpolated
from ._smote import AUTO_NEIGHBORS, BaseInterpolator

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
        How many neighbours weigh a row, and how many class-mates it may move toward. "auto" is the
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
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        n_neighbors: Any = 5,
        n_jobs: int | None = None,
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def _validate_estimator(self) -> None:
        self.nn_ = self._mates_estimator()

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        generator, search = generator_for(self.random_state), self._search_with(self.nn_, rows)
        sizes = {code: self._k(self.nn_, labels, code) for code, count in targets.items() if count}
        around = Neighborhoods(search, labels, labels.counts[list(sizes)].sum())
        parts: list[Part] = [Keep(rows.everything)]
        self.weights_ = {}
        for code, k in sizes.items():
            members, weights = labels.rows(code), np.empty(labels.counts[code])
            stranger_shares(around.exact_labels(members, k), code, weights)
            if not weights.any():
                raise RuntimeError(
                    f"No row of class {labels.name(code)} has another class among its {k} nearest "
                    "neighbours, "
                    "so ADASYN has nothing to weigh by. Use SMOTE instead, or raise n_neighbors."
                )
            weights /= weights.sum()
            self.weights_[labels.classes[code]] = weights
            quotas = _quotas(weights, targets[code])
            origins, quotas = members[quotas > 0], quotas[quotas > 0]
            mates = search.nearest(origins, members, k).rows
            parts.append(
                Interpolated(origins, mates, int(quotas.sum()), generator, rows.in_memory, quotas=quotas)
            )
        return Plan(parts)


def _quotas(weights: Array, count: int) -> Array:
    """How many new rows each row starts."""
    shares = weights * count
    quotas = np.rint(shares).astype(np.int64)
    if quotas.any() and abs(quotas.sum() - count) <= _TOLERANCE * (len(weights) + count):
        return quotas
    quotas = np.floor(shares).astype(np.int64)
    quotas[np.argsort(quotas - shares, kind="stable")[: count - quotas.sum()]] += 1
    return quotas
