"""K-means SMOTE."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Literal

import numpy as np
from sklearn.base import clone

from resample_fast._core.docs import shared_entries
from resample_fast._core.matrices import as_dense, row_norms
from resample_fast._core.needs import IN_MEMORY
from resample_fast._core.params import NONE, has_methods, integer, number, one_of
from resample_fast._core.routes import Distance, Route
from resample_fast._core.threads import one_blas_thread, run_tasks, slices
from resample_fast._core.types import Array, Estimator, NeighborsLike, RandomStateLike, SamplingStrategy
from resample_fast._index.base import Block
from resample_fast._index.centres import moved, sparse_centre
from resample_fast._plan.parts import Part
from resample_fast.extend import Dataset, Group, smote
from resample_fast.over_sampling._smote import BaseSMOTE

_AUTO_OR_NUMBER = one_of("auto") | number(-math.inf)

_AT_ONCE = 128  # rows whose distances to all others are found together


@shared_entries
class KMeansSMOTE(BaseSMOTE):
    """SMOTE within the clusters where a class is common, most where it is sparse (Last et al., 2017).

    Parameters
    ----------
    {over_strategy}
    {random_state}
    k_neighbors : int, "auto" or neighbours object, default=2
        How many same-class rows in its cluster a new row may move toward. "auto" is the default, lowered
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
    needs = IN_MEMORY

    def __init__(
        self,
        *,
        sampling_strategy: SamplingStrategy = "auto",
        random_state: RandomStateLike = None,
        k_neighbors: NeighborsLike | Literal["auto"] = 2,
        n_jobs: int | None = None,
        kmeans_estimator: Estimator | int | None = None,
        cluster_balance_threshold: float | Literal["auto"] = "auto",
        density_exponent: float | Literal["auto"] = "auto",
        metric: Distance = "euclidean",
        search: Route = "exact",
        verbose: bool = False,
    ) -> None:
        super().__init__(
            sampling_strategy=sampling_strategy, random_state=random_state, k_neighbors=k_neighbors
        )
        self.kmeans_estimator = kmeans_estimator
        self.cluster_balance_threshold = cluster_balance_threshold
        self.density_exponent = density_exponent
        self.metric, self.n_jobs, self.search, self.verbose = metric, n_jobs, search, verbose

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

    def plan(self, data: Dataset) -> Iterator[Part]:
        try:
            yield from super().plan(data)
        finally:
            self.__dict__.pop("_clusters", None)

    def make_rows(self, data: Dataset, group: Group) -> list[Part]:
        k, threshold, kmeans = (
            self._k(self.nn_k_, group),
            self.cluster_balance_threshold_,
            self.kmeans_estimator_,
        )
        # Clustering again for the next class changes nothing under an int seed.
        if "_clusters" not in vars(self) or not isinstance(getattr(kmeans, "random_state", None), Integral):
            from resample_fast._learn.minibatch import fit_clusters

            is_ours = self.kmeans_estimator is None or isinstance(self.kmeans_estimator, Integral)
            self._clusters = (
                fit_clusters(kmeans, data.matrix()) if is_ours else kmeans.fit_predict(data.matrix())
            )
        if isinstance(threshold, str):
            threshold = group.count / sum(each.count for each in data.groups) / 2
        clusters, parts = _chosen_clusters(self._clusters, group, k, threshold), []
        for seeds, weight in zip(clusters, self._weights(data, clusters), strict=True):
            if count := math.ceil(group.count * weight):
                neighbors = data.neighbors(seeds, k, among=seeds, using=self.nn_k_).rows
                parts.append(smote(data, seeds, neighbors, count, generator=data.new_generator()))
        return parts

    def _weights(self, data: Dataset, clusters: list[Array]) -> Array:
        """Each cluster's share of the new rows: its sparsity, normalised."""
        if len(clusters) == 1:
            return np.ones(1)
        sizes = np.array([len(members) for members in clusters])
        power = self.density_exponent
        power = (np.log(sizes) / math.log(1.6)) ** 1.8 * 0.16 if isinstance(power, str) else power
        distances = np.array([self._mean_distance(data, members) for members in clusters])
        # In logarithms, since the power of a large or tiny distance leaves the range of floats.
        logs = power * np.log(np.maximum(distances, np.finfo(float).tiny)) - np.log(sizes)
        sparsities = np.exp(logs - logs.max())
        return sparsities / sparsities.sum()

    def _mean_distance(self, data: Dataset, members: Array) -> float:
        # The clusters are Euclidean whatever the metric, so their density is too.
        points, count = data.matrix(members).astype(np.float64), len(members)
        # Measured from among them, so that an offset costs the products no digits.
        if isinstance(points, np.ndarray):
            points -= points[0]
        else:
            points = moved(points, sparse_centre(Block(points, np.arange(count), members)))
        norms = row_norms(points)

        def to_later_rows(some: slice) -> float:
            squares = as_dense(points[some.start :] @ (-2 * points[some]).T)
            squares += norms[some.start :, None]
            squares += norms[some]
            distances = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
            return float(np.tril(distances[:_AT_ONCE], -1).sum() + distances[_AT_ONCE:].sum())

        with one_blas_thread(count * points.size):
            total = sum(run_tasks(to_later_rows, slices(count, _AT_ONCE), self._threads()))
        return 2 * total / (count * (count - 1))


def _chosen_clusters(clusters: Array, group: Group, k: int, threshold: float) -> list[Array]:
    """A class's rows in each cluster where it is common enough, and has k neighbours."""
    members, sizes = group.rows, np.bincount(clusters)
    shares = np.bincount(clusters[members], minlength=len(sizes)) / np.maximum(sizes, 1)
    big_enough = shares * sizes >= k + 1
    if not big_enough.any():
        raise RuntimeError(
            f"No clusters found for {group}: none has the {k + 1} rows of it that "
            f"k_neighbors={k} needs. Lower k_neighbors, or use fewer clusters."
        )
    if (best := shares[big_enough].max()) < threshold:
        digits = 2 - math.floor(math.log10(best))
        workable = math.floor(best * 10**digits * (1 - 1e-12)) / 10**digits
        raise RuntimeError(
            f"No clusters found for {group}: its best share of one is {best:.4g}, "
            "under the "
            f"threshold of {threshold:.4g}. cluster_balance_threshold={workable} "
            "would work, as might more clusters."
        )
    return [
        members[clusters[members] == cluster]
        for cluster in np.flatnonzero(big_enough & (shares >= threshold))
    ]
