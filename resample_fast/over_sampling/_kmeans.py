"""K-means SMOTE."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from .._docs import shared_entries
from .._labels import Labels
from .._params import NONE, has_methods, integer, number, one_of
from .._plan import Keep, Part, Plan
from .._rows import RowSource
from .._threads import run_tasks, slices
from ..base import Targets
from ..kernels.jit import Array
from ._smote import BaseSMOTE

_AUTO_OR_NUMBER = one_of("auto") | number(-math.inf)


@shared_entries
class KMeansSMOTE(BaseSMOTE):
    """SMOTE within the clusters where a class is common, most where it is sparse (Last et al., 2017).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    k_neighbors : int, "auto" or neighbours object, default=2
        How many class-mates in its cluster a new row may move toward. "auto" is the default, lowered
        for a class too small for it.
    kmeans_estimator : int, estimator or None, default=None
        A clusterer, or the number of clusters for scikit-learn's ``MiniBatchKMeans``.
    cluster_balance_threshold : float or "auto", default="auto"
        The least share of a cluster that the class must hold. "auto" is half of the class's share of
        all new rows.
    density_exponent : float or "auto", default="auto"
        The power of the mean distance in a cluster's sparsity.
    {search_options}

    Attributes
    ----------
    kmeans_estimator_ : estimator
        The fitted clusterer.
    cluster_balance_threshold_ : float or "auto"
        The threshold in force; none applies to a single cluster.
    nn_k_ : estimator
        The neighbours object for ``k_neighbors``.
    {fitted}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from resample_fast.over_sampling import KMeansSMOTE
    >>> X, y = make_blobs([90, 10], centers=[[0, 0], [9, 9]], random_state=0)
    >>> np.bincount(KMeansSMOTE(kmeans_estimator=2, random_state=0).fit_resample(X, y)[1])
    array([90, 90])
    """

    _parameter_rules = {
        **BaseSMOTE._parameter_rules,
        "kmeans_estimator": has_methods("fit", "predict") | integer(1) | NONE,
        "cluster_balance_threshold": _AUTO_OR_NUMBER,
        "density_exponent": _AUTO_OR_NUMBER,
    }
    _auto_k = 2

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 2,
        n_jobs: int | None = None,
        kmeans_estimator: Any = None,
        cluster_balance_threshold: Any = "auto",
        density_exponent: Any = "auto",
        search: str = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.kmeans_estimator = kmeans_estimator
        self.cluster_balance_threshold = cluster_balance_threshold
        self.density_exponent = density_exponent
        self.n_jobs, self.search, self.verbose = n_jobs, search, verbose

    def _validate_estimator(self) -> None:
        from sklearn.cluster import MiniBatchKMeans

        super()._validate_estimator()
        given = self.kmeans_estimator
        if given is None or isinstance(given, Integral):
            self.kmeans_estimator_ = MiniBatchKMeans(given or 8, random_state=self.random_state)
        else:
            self.kmeans_estimator_ = clone(given)
        single = self.kmeans_estimator_.n_clusters == 1
        self.cluster_balance_threshold_ = -np.inf if single else self.cluster_balance_threshold

    def _plan(self, rows: RowSource, labels: Labels, targets: Targets) -> Plan:
        search, kmeans, clusters = self._search_with(self.nn_k_, rows), self.kmeans_estimator_, None
        parts: list[Part] = [Keep(rows.everything)]
        for code, count in targets.items():
            if count == 0:
                continue
            k, threshold = self._k(self.nn_k_, labels, code), self.cluster_balance_threshold_
            # A refit changes nothing under an int seed.
            if clusters is None or not isinstance(getattr(kmeans, "random_state", None), Integral):
                clusters = kmeans.fit_predict(rows.matrix(rows.everything))
            if isinstance(threshold, str):
                threshold = count / sum(targets.values()) / 2
            groups = _chosen_groups(clusters, labels, code, k, threshold)
            for members, weight in zip(groups, self._weights(rows, groups), strict=True):
                if share := math.ceil(count * weight):
                    parts.append(self._draw(rows, members, search.nearest(members, members, k).rows, share))
        return Plan(parts)

    def _weights(self, rows: RowSource, groups: list[Array]) -> Array:
        """Each group's share of the new rows: its sparsity, normalised."""
        if len(groups) == 1:
            return np.ones(1)
        sizes = np.array([len(members) for members in groups])
        power = self.density_exponent
        power = (np.log(sizes) / math.log(1.6)) ** 1.8 * 0.16 if isinstance(power, str) else power
        distances = np.array([self._mean_distance(rows, members) for members in groups])
        # In logarithms, since the power of a large or tiny distance leaves the range of floats.
        logs = power * np.log(np.maximum(distances, np.finfo(float).tiny)) - np.log(sizes)
        sparsities = np.exp(logs - logs.max())
        return sparsities / sparsities.sum()

    def _mean_distance(self, rows: RowSource, members: Array) -> float:
        search = self._native_search(rows.subset(members))

        def from_some(some: slice) -> float:
            distances = np.sqrt(search.between(range(some.start, len(members)), range(some.start, some.stop)))
            return float(2 * distances.sum() - distances[: some.stop - some.start].sum())

        return sum(run_tasks(from_some, slices(len(members), 64), search.threads)) / (
            len(members) * (len(members) - 1)
        )


def _chosen_groups(clusters: Array, labels: Labels, code: int, k: int, threshold: float) -> list[Array]:
    """A class's rows in each cluster where it is common enough, and has k neighbours."""
    members, sizes = labels.rows(code), np.bincount(clusters)
    shares = np.bincount(clusters[members], minlength=len(sizes)) / np.maximum(sizes, 1)
    big_enough = shares * sizes >= k + 1
    if not big_enough.any():
        raise RuntimeError(
            f"No clusters found for class {labels.name(code)}: none has the {k + 1} rows of it that "
            f"k_neighbors={k} needs. Lower k_neighbors, or use fewer clusters."
        )
    if (best := shares[big_enough].max()) < threshold:
        digits = 2 - math.floor(math.log10(best))
        workable = math.floor(best * 10**digits * (1 - 1e-12)) / 10**digits
        raise RuntimeError(
            f"No clusters found for class {labels.name(code)}: its best share of one is {best:.4g}, "
            "under the "
            f"threshold of {threshold:.4g}. cluster_balance_threshold={workable} "
            "would work, as might more clusters."
        )
    return [
        members[clusters[members] == cluster]
        for cluster in np.flatnonzero(big_enough & (shares >= threshold))
    ]
